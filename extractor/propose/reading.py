"""Finds the list of facts in a model's answer or a host agent's file. The schema gate judges each item."""

import json
import re
from typing import Any

_DECODER = json.JSONDecoder(strict=False)  # models leave raw newlines in strings
_THINKING = re.compile(r"\s*<think>.*?</think>", re.DOTALL)
_FENCE = re.compile(r"^[ \t]*```[a-zA-Z0-9]*[ \t]*$", re.MULTILINE)
_FACTS_KEY = re.compile(r'"facts"\s*:\s*\[', re.IGNORECASE)
_SEPARATOR = re.compile(r"[\s,]*")


def read_facts(text: str) -> list[object]:
    """Takes `{"facts": [...]}`, a bare list, or one fact a line; fenced or not. Raises ValueError with the cause."""
    text = _without_wrapping(text)
    try:
        return _facts_in(_values(text))
    except json.JSONDecodeError as error:
        facts, closed = _leading_items(text)
        if closed and len(_FACTS_KEY.findall(text)) <= 1:  # words around the JSON, or a trailing comma
            return facts
        raise ValueError(f"it is not JSON ({error.msg}: line {error.lineno}, column {error.colno})") from error
    except RecursionError as error:
        raise ValueError("it is nested too deeply") from error


def whole_facts(cut_off: str) -> list[object]:
    """The facts that were complete before the answer was cut off."""
    return _leading_items(_without_wrapping(cut_off))[0]


def _without_wrapping(text: str) -> str:
    if thinking := _THINKING.match(text):
        text = text[thinking.end() :]
    fenced = _FENCE.split(text)[1::2]
    return "\n".join(fenced) if fenced else text


def _skip_separators(text: str, position: int) -> int:
    gap = _SEPARATOR.match(text, position)
    return gap.end() if gap else position


def _values(text: str) -> list[Any]:
    values, position = [], 0
    while (position := _skip_separators(text, position)) < len(text):
        value, position = _DECODER.raw_decode(text, position)
        values.append(value)
    if not values:
        raise ValueError('it is empty; a day with nothing to learn is {"facts": []}')
    return values


def _facts_in(values: list[Any]) -> list[object]:
    facts: list[object] = []
    for value in values:
        keys = {key.strip().lower(): item for key, item in value.items()} if isinstance(value, dict) else {}
        found = [value] if "subject" in keys else keys.get("facts", value)
        if not isinstance(found, list):
            raise ValueError('it holds no list of facts; the shape is {"facts": [{"subject": ...}]}')
        facts += found
    return facts


def _leading_items(text: str) -> tuple[list[object], bool]:
    """The items that parse, from the start of the list, and whether the list then ended."""
    opening = _FACTS_KEY.search(text) or re.match(r"\s*\[", text)
    if not opening:
        return [], False
    items: list[object] = []
    position = opening.end()
    while not text.startswith("]", position := _skip_separators(text, position)):
        try:
            item, position = _DECODER.raw_decode(text, position)
        except (ValueError, RecursionError):
            return items, False
        items.append(item)
    return items, opening.group().strip() != "[" or not text[position + 1 :].strip()
