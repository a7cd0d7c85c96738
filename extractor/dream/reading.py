"""The shape of a step's answer, and reading it however the model wrapped it."""

import json
import re
from collections.abc import Mapping
from typing import Any

from extractor.collect.cleaning.redact import redact
from extractor.core.records import Fact
from extractor.llm.protocol import Answer, RequestFailed
from extractor.verify.gates.schema import one_line

TEXT: dict[str, Any] = {"type": "string"}
IDS: dict[str, Any] = {"type": "array", "items": TEXT}
TRIPLE = dict.fromkeys(("subject", "predicate", "object"), TEXT)

_DECODER = json.JSONDecoder(strict=False)
_BARE_LIST = re.compile(r"(?:\A\s*+|```\w*+\s*+)(?:\{\s*+\"\w++\"\s*+:\s*+)?\[")  # or one under another key
_GAP = re.compile(r"[\s,]*")
_LONGEST_REASON = 300


def closed(properties: Mapping[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def list_of(key: str, item: Mapping[str, Any]) -> dict[str, Any]:
    return closed({key: {"type": "array", "items": item}})


def read_list(answer: Answer, key: str) -> list[Any]:
    """Fenced or bare, with or without its key. Of an answer that was cut off, the whole items. Raises RequestFailed."""
    text = answer.text.rpartition("</think>")[2]
    opening = re.search(rf'"{key}"\s*+:\s*+\[', text, re.IGNORECASE) or _BARE_LIST.search(text)
    if answer.stop not in ("complete", "cut-off") or not opening:
        what = "is not the JSON that was asked for" if answer.stop == "complete" else f"ended as {answer.stop}"
        raise RequestFailed(f"The answer of {answer.model} {what}. The next dream asks again.")
    items: list[Any] = []
    position = opening.end()
    while (gap := _GAP.match(text, position)) and not text.startswith("]", gap.end()):
        try:
            item, position = _DECODER.raw_decode(text, gap.end())
        except (ValueError, RecursionError) as error:
            if items:
                break
            raise RequestFailed(f"The answer of {answer.model} is broken JSON. The next dream asks again.") from error
        items.append(item)
    return items


class Item:
    """One entry of an answer. A key that is missing or of the wrong type reads as empty."""

    def __init__(self, raw: object, shown: Mapping[str, Fact]) -> None:
        self._given = {str(key).lower(): value for key, value in raw.items()} if isinstance(raw, dict) else {}
        self._shown = shown

    def text(self, key: str) -> str:
        value = self._given.get(key)
        return one_line(value) if isinstance(value, str | int | float) else ""

    def word(self, key: str) -> str:
        return re.sub("[ -]", "_", self.text(key).upper())

    def facts(self, *keys: str) -> list[Fact]:
        """Ids that the model was not shown are ignored."""
        values = (self._given.get(key) for key in keys)
        ids = (str(id).strip().lower() for value in values for id in (value if isinstance(value, list) else [value]))
        return [self._shown[id] for id in dict.fromkeys(ids) if id in self._shown]

    @property
    def triple(self) -> tuple[str, str, str] | None:
        parts = self.text("subject"), self.text("predicate"), self.text("object")
        return parts if any(parts) else None

    @property
    def reason(self) -> str:
        return redact(self.text("reason"))[:_LONGEST_REASON] or "the model gave no reason"
