"""Facts and review items as a person or a script sees them."""

import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from extractor.collect.redact import redact
from extractor.memory import store
from extractor.memory.markdown import lines
from extractor.memory.proposals import Item, Step

_MOST_FACTS_SHOWN = 10
_MOST_QUOTES_SHOWN = 4  # of each fact
_QUOTE_WIDTH = 300


def describe(db: sqlite3.Connection, item: Item) -> str:
    """As in a diff: `-` is a line that goes, and `+` one that comes."""
    text = [f"{item.id} ({item.kind}): {one_line(item.reason)}"]
    quoted: set[str] = set()
    for step in item.steps[:_MOST_FACTS_SHOWN]:
        before, after = _before_and_after(db, step)
        marked = [(" ", before)] if before == after else [("-", before), ("+", after)]
        text += [f"{mark} {one_line(line)}" for mark, line in marked if line]
        evidence = [each for each in store.evidence(db, step.fact.id) if each.turn_key not in quoted]
        quoted |= {each.turn_key for each in evidence}
        text += [
            f"    {each.source} {each.role}: {one_line(each.quote, _QUOTE_WIDTH)}"
            for each in evidence[:_MOST_QUOTES_SHOWN]
        ]
    if len(item.steps) > _MOST_FACTS_SHOWN:
        text.append(f"  and {len(item.steps) - _MOST_FACTS_SHOWN:,} more, which --format json lists")
    return "\n".join(text)


def to_json(db: sqlite3.Connection, item: Item) -> dict[str, Any]:
    changes = [_step_to_json(db, step) for step in item.steps]
    return {"id": item.id, "kind": item.kind, "reason": item.reason, "changes": changes}


def _step_to_json(db: sqlite3.Connection, step: Step) -> dict[str, Any]:
    before, after = _before_and_after(db, step)
    return {
        "fact": step.fact.to_json(),
        "becomes": store.to_columns(step.fields),
        "before": before,
        "after": after,
        "evidence": [{"source": each.source, "quote": each.quote} for each in store.evidence(db, step.fact.id)],
    }


def one_line(text: str, width: int | None = None) -> str:
    text = " ".join(text.split())
    return f"{text[:width]}…" if width and len(text) > width else text


def abridged(entries: Sequence[str], most: int) -> list[str]:
    more = [f"and {len(entries) - most:,} more"] if len(entries) > most else []
    return [*entries[:most], *more]


def _before_and_after(db: sqlite3.Connection, step: Step) -> tuple[str | None, str | None]:
    """The fact's line in learned.md, where it has one."""
    line, old, new = store.line(db, step.fact.id), step.fact, replace(step.fact, **step.fields)
    before = line if old.status in store.IN_FILE else None
    after = lines.amend(line, old, new) if new.status in store.IN_FILE else None
    return before and redact(before), after and redact(after)  # a line of the user's may hold a secret
