"""Finds the facts in a model's answer or a host agent's file. The schema gate judges each of them."""

import re
from contextlib import suppress
from typing import Any

from extractor.llm import loose_json

MAX_CHARS = 10_000_000  # some 40,000 facts
TOO_LONG = f"it is longer than the limit of {MAX_CHARS:,} characters; split it"

_SHAPE = 'the shape is {"facts": [{"subject": ...}]}'
_KEYS_OF_A_FACT = frozenset(("subject", "predicate", "object", "source"))
_UP_TO_THE_FIRST_FACT = re.compile(r'\[|\{[^{}]*?"facts"\s*+:\s*+\[', re.IGNORECASE)
_STRAY_KEY = re.compile(r"""(?:subject|predicate)["'”’]\s*+:|\{\s*+(?:subject|facts)\s*+:""", re.IGNORECASE)


def read_facts(text: str) -> list[object]:
    """Takes `{"facts": [...]}`, bare lists and single facts, one or many, among any words and fences.

    Raises ValueError with the cause, rather than leave out anything that looks like a fact.
    """
    if len(text) > MAX_CHARS:
        raise ValueError(TOO_LONG)
    if not text.strip():
        raise ValueError('it is empty; a day with nothing to learn is {"facts": []}')
    facts: list[object] = []
    start = read_to = loose_json.after_thinking(text)
    for found in loose_json.values(text, start):
        _refuse_stray_keys(text, read_to, found.start)
        try:
            facts += _facts_in(found.value)
        except ValueError as error:
            raise ValueError(f"it {error} ({loose_json.place(text, found.start)}); {_SHAPE}") from error
        if len(facts) > loose_json.MAX_ITEMS:
            raise ValueError(loose_json.TOO_MANY)
        read_to = found.end
    _refuse_stray_keys(text, read_to, len(text))
    if read_to == start:
        raise ValueError(f"it holds no JSON list of facts; {_SHAPE}")
    return facts


def whole_facts(cut_off: str) -> list[object]:
    """The facts that were complete before the answer was cut off."""
    text = cut_off[:MAX_CHARS]
    facts, read_to = _leading_facts(text, loose_json.after_thinking(text))
    broken = loose_json.OPENING.search(text, read_to)
    if broken and (head := _UP_TO_THE_FIRST_FACT.match(text, broken.end() - 1)):
        facts += _leading_facts(text, head.end())[0]  # inside the list, each fact is a value of its own
    return facts if len(facts) <= loose_json.MAX_ITEMS else []


def _leading_facts(text: str, position: int) -> tuple[list[object], int]:
    """Those of the values before the first broken one, and where they end."""
    facts: list[object] = []
    with suppress(ValueError):
        for found in loose_json.values(text, position):
            facts += _facts_in(found.value)
            position = found.end
    return facts, position


def _refuse_stray_keys(text: str, start: int, end: int) -> None:
    if stray := _STRAY_KEY.search(text, start, end):
        raise ValueError(f"it has a fact that is not JSON ({loose_json.place(text, stray.start())}); {_SHAPE}")


def _facts_in(value: Any) -> list[object]:
    if isinstance(value, list):
        return [fact for item in value for fact in (_facts_in(item) if "facts" in _members(item) else [item])]
    members = _members(value)
    if "facts" not in members and not _KEYS_OF_A_FACT.isdisjoint(members):
        return [value]
    if not isinstance(listed := members.get("facts"), list | dict):
        raise ValueError("holds no list of facts")
    if not listed and members.get("error"):
        raise ValueError("holds an error in place of facts")
    return _facts_in(listed)


def _members(value: object) -> dict[str, Any]:
    """An object's members, by their keys in lower case. Anything else has none."""
    if not isinstance(value, loose_json.Members):
        return {}
    keys = [key.strip().lower() for key in value.written_keys]
    for key in ("facts", "subject"):  # the second would hide the first
        if keys.count(key) > 1:
            raise ValueError(f'has "{key}" twice in one object')
    return {key.strip().lower(): member for key, member in value.items()}
