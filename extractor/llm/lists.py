"""Reads the list in an answer, however the model wrapped it."""

import logging
import re
from contextlib import suppress
from typing import Any

from extractor.core import loose_json
from extractor.core.terminal import count
from extractor.llm.protocol import Answer

log = logging.getLogger(__name__)

# The longest answer that is asked for has 40 items in about 25,000 characters.
LONGEST_ANSWER = 1_000_000
MOST_ITEMS = 1_000
WRONG_SHAPE = "is not the JSON that was asked for"
_BARE_LIST = re.compile(r"(?:\A\s*+|```\w*+\s*+)(?:\{\s*+\"\w++\"\s*+:\s*+)?\[")  # or one under another key


def read_list(answer: Answer, key: str) -> list[Any]:
    """Fenced or bare, with or without its key. Of an answer that was cut off, the whole items. Raises ValueError."""
    if answer.stop not in ("complete", "cut-off"):
        raise ValueError(f"ended as {answer.stop}")
    if len(answer.text) > LONGEST_ANSWER:
        raise ValueError(f"is past the limit of {LONGEST_ANSWER:,} characters")
    text = answer.text[loose_json.after_thinking(answer.text) :]
    opening = re.search(rf'"{key}"\s*+:\s*+\[', text, re.IGNORECASE) or _BARE_LIST.search(text)
    if not opening:
        raise ValueError(WRONG_SHAPE if answer.stop == "complete" else f"ended as {answer.stop}")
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
    log.warning("An answer was cut off or broken. Its first %s could be read.", count(len(whole), "item"))
    return whole
