"""Reading the items of a step's answer."""

import logging
import re
from collections.abc import Callable, Mapping
from typing import Any

from extractor.collect.redact import redact
from extractor.core.records import Fact
from extractor.core.terminal import count
from extractor.llm import lists
from extractor.llm.protocol import Answer, RequestFailed
from extractor.llm.schemas import TEXT
from extractor.verify.draft import one_line

log = logging.getLogger(__name__)

TRIPLE = dict.fromkeys(("subject", "predicate", "object"), TEXT)

_ID = re.compile(r"\w+")
_LONGEST_REASON = 300


def names_facts(item: object) -> bool:
    return isinstance(item, dict) and not {"id", "ids"}.isdisjoint(map(str.lower, item))


def read_list(answer: Answer, key: str, is_item: Callable[[object], bool]) -> list[Any]:
    """Raises RequestFailed."""
    try:
        entries = lists.read_list(answer, key)
    except ValueError as error:
        raise RequestFailed(f"The answer of {answer.model} {error}. The next dream asks again.") from error
    items = list(filter(is_item, entries))
    if entries and not items:
        raise RequestFailed(f"The answer of {answer.model} {lists.WRONG_SHAPE}. The next dream asks again.")
    if passed_over := len(entries) - len(items):
        log.warning("Passed over %s of the wrong shape in the answer of %s.", count(passed_over, "item"), answer.model)
    return items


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
