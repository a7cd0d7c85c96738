"""What every kind of request is made of: its prompt's text, a schema that strict modes take, and the list it gets."""

import logging
import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from extractor.core.terminal import count
from extractor.llm import loose_json
from extractor.llm.protocol import Answer

_PACKAGE = Path(__file__).parent.parent

TEXT: dict[str, Any] = {"type": "string"}
TEXTS: dict[str, Any] = {"type": "array", "items": TEXT}
INTEGER: dict[str, Any] = {"type": "integer"}

log = logging.getLogger(__name__)

# The longest answer that is asked for has 40 items in about 25,000 characters.
LONGEST_ANSWER = 1_000_000
MOST_ITEMS = 1_000
WRONG_SHAPE = "is not the JSON that was asked for"
_BARE_LIST = re.compile(r"(?:\A\s*+|```\w*+\s*+)(?:\{\s*+\"\w++\"\s*+:\s*+)?\[")  # or one under another key


@cache
def load_prompt(name: str) -> str:
    """`name` is a file in `prompts/`, with its extension."""
    folder = _PACKAGE / "prompts" if (_PACKAGE / "prompts").is_dir() else _PACKAGE.parent / "prompts"
    return (folder / name).read_text(encoding="utf-8").strip()


def closed(properties: Mapping[str, Any]) -> dict[str, Any]:
    """Strict modes want every key required, so an unused one is an empty string."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def list_of(key: str, item: Mapping[str, Any]) -> dict[str, Any]:
    return closed({key: {"type": "array", "items": item}})


def one_of(words: Iterable[str]) -> dict[str, Any]:
    return {"type": "string", "enum": list(words)}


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
    first = next(loose_json.whole_values(text), None)
    if first and first.start == 0:
        return list(first.value)
    whole = [found.value for found in loose_json.whole_values(text, 1)]
    if not whole:
        raise ValueError("is broken JSON")
    log.warning("An answer was cut off or broken. Its first %s could be read.", count(len(whole), "item"))
    return whole
