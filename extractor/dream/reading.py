"""The shape of a step's answer, and reading it however the model wrapped it."""

import logging
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from extractor.collect.cleaning.redact import redact
from extractor.core.records import Fact
from extractor.core.terminal import count
from extractor.llm.protocol import Answer, RequestFailed
from extractor.propose import loose_json
from extractor.verify.gates.schema import one_line

log = logging.getLogger(__name__)

TEXT: dict[str, Any] = {"type": "string"}
IDS: dict[str, Any] = {"type": "array", "items": TEXT}
TRIPLE = dict.fromkeys(("subject", "predicate", "object"), TEXT)

# The longest answer that a step asks for has 30 items in about 25,000 characters.
LONGEST_ANSWER = 1_000_000
MOST_ITEMS = 1_000
_WRONG_SHAPE = "is not the JSON that was asked for"
_BARE_LIST = re.compile(r"(?:\A\s*+|```\w*+\s*+)(?:\{\s*+\"\w++\"\s*+:\s*+)?\[")  # or one under another key
_ID = re.compile(r"\w+")
_LONGEST_REASON = 300


def closed(properties: Mapping[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def list_of(key: str, item: Mapping[str, Any]) -> dict[str, Any]:
    return closed({key: {"type": "array", "items": item}})


def names_facts(item: object) -> bool:
    return isinstance(item, dict) and not {"id", "ids"}.isdisjoint(map(str.lower, item))


def read_list(answer: Answer, key: str, is_item: Callable[[object], bool]) -> list[Any]:
    """Fenced or bare, with or without its key. Of an answer that was cut off, the whole items. Raises RequestFailed."""
    try:
        entries = _entries(answer, key)
    except ValueError as error:
        raise RequestFailed(f"The answer of {answer.model} {error}. The next dream asks again.") from error
    items = list(filter(is_item, entries))
    if entries and not items:
        raise RequestFailed(f"The answer of {answer.model} {_WRONG_SHAPE}. The next dream asks again.")
    if passed_over := len(entries) - len(items):
        log.warning("Passed over %s of the wrong shape in the answer of %s.", count(passed_over, "item"), answer.model)
    return items


def _entries(answer: Answer, key: str) -> list[Any]:
    """Raises ValueError, with what is wrong with the answer."""
    if answer.stop not in ("complete", "cut-off"):
        raise ValueError(f"ended as {answer.stop}")
    if len(answer.text) > LONGEST_ANSWER:
        raise ValueError(f"is past the limit of {LONGEST_ANSWER:,} characters")
    text = answer.text.rpartition("</think>")[2]
    opening = re.search(rf'"{key}"\s*+:\s*+\[', text, re.IGNORECASE) or _BARE_LIST.search(text)
    if not opening:
        raise ValueError(_WRONG_SHAPE if answer.stop == "complete" else f"ended as {answer.stop}")
    entries = _list_at_start(text[opening.end() - 1 :])
    if len(entries) > MOST_ITEMS:
        raise ValueError(f"is past the limit of {MOST_ITEMS:,} items")
    return entries


def _list_at_start(text: str) -> list[Any]:
    """Of a list that is broken or cut off, the objects before the break."""
    with suppress(ValueError):
        first = next(loose_json.values(text), None)
        if first and first.start == 0:
            return list(first.value)
    whole: list[Any] = []
    with suppress(ValueError):
        for found in loose_json.values(text, 1):
            whole.append(found.value)
    if not whole:
        raise ValueError("is broken JSON")
    log.warning("A dream's answer was cut off or broken. Its first %s could be read.", count(len(whole), "item"))
    return whole


class Item:
    """One entry of an answer. A key that is missing or of the wrong type reads as empty."""

    def __init__(self, raw: Mapping[str, Any], shown: Mapping[str, Fact]) -> None:
        self._given = {key.lower(): value for key, value in raw.items()}
        self._shown = shown

    def text(self, key: str) -> str:
        value = self._given.get(key)
        return one_line(value) if isinstance(value, str | int | float) else ""

    def word(self, key: str) -> str:
        return re.sub("[ -]", "_", self.text(key).upper())

    def facts(self, *keys: str) -> list[Fact]:
        """Ids that the model was not shown are ignored."""
        # Read as text, which serves for one id, a list of them, or several in one string.
        ids = _ID.findall(" ".join(str(self._given.get(key)) for key in keys).lower())
        return [self._shown[id] for id in dict.fromkeys(ids) if id in self._shown]

    @property
    def triple(self) -> tuple[str, str, str] | None:
        parts = self.text("subject"), self.text("predicate"), self.text("object")
        return parts if any(parts) else None

    @property
    def reason(self) -> str:
        return redact(self.text("reason"))[:_LONGEST_REASON] or "the model gave no reason"
