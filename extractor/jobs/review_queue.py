"""The review queue as a person sees and answers it. Agents run `review` too, so what is excluded stays out of it."""

import sqlite3
from collections.abc import Sequence
from datetime import date

from extractor.core import clock
from extractor.core.errors import UsageError
from extractor.core.records import Fact
from extractor.memory import lost_lines, rejections, review, standings, store
from extractor.memory.exclusion import Excluded, excluded
from extractor.memory.memory import Memory
from extractor.memory.proposals import Item
from extractor.memory.rejections import Stopped
from extractor.memory.selection import Visible
from extractor.recall.why import pick_fact


def pending(memory: Memory) -> list[Item]:
    return _items(memory)[0]


def stopped(memory: Memory, day: date | None) -> list[Stopped]:
    """The candidates that were rejected or folded."""
    hidden = excluded(memory.workspace, memory.db)
    return [each for each in rejections.listed(memory.db, day) if not _is_withheld(memory.db, each, hidden)]


def answer(memory: Memory, ids: Sequence[str], *, approve: bool) -> review.Answered:
    """`all` means all that is listed."""
    from extractor.jobs import reviewing

    shown, withheld = _items(memory)
    _refuse_withheld(memory, ids, withheld)
    if review.ALL in ids and withheld:
        named = [id for id in ids if id != review.ALL]
        ids = named + [item.id for item in shown if approve or item.id != lost_lines.ITEM]
    return reviewing.approve(memory, ids) if approve else review.reject(memory, ids)


def facts_in_file(memory: Memory, ids: Sequence[str], action: str) -> list[Fact]:
    """Those that `confirm` or `archive` is to act on."""
    visible = Visible(hidden=excluded(memory.workspace, memory.db))
    facts = [pick_fact(memory.db, id, visible=visible) for id in ids]
    for fact in facts:
        if fact.status not in (*store.IN_FILE, "archived"):
            raise UsageError(f"{fact.id} is {fact.status}, so it has no line in learned.md to {action}.")
    return facts


def confirm(memory: Memory, facts: Sequence[Fact]) -> None:
    for fact in facts:
        standings.confirm(memory.db, fact.id, clock.today(memory.workspace.settings.timezone))


def _items(memory: Memory) -> tuple[list[Item], list[Item]]:
    """Those that are shown, and those that are withheld. Lost lines are always shown, as they wait for the person."""
    hidden = excluded(memory.workspace, memory.db).quoting
    shown, withheld = list[Item](), list[Item]()
    for item in review.pending(memory.db):
        is_shown = item.id == lost_lines.ITEM or hidden.isdisjoint(step.fact.id for step in item.steps)
        (shown if is_shown else withheld).append(item)
    return shown, withheld


def _is_withheld(db: sqlite3.Connection, stopped: Stopped, hidden: Excluded) -> bool:
    candidate = rejections.candidate_of(db, stopped) if hidden.scopes else None
    return hidden.cites(stopped.source) or bool(candidate and candidate.fact.scope in hidden.scopes)


def _refuse_withheld(memory: Memory, ids: Sequence[str], withheld: Sequence[Item]) -> None:
    """An answer would print the item, and an approval would send it to the judge."""
    db, hidden = memory.db, excluded(memory.workspace, memory.db)
    candidates = rejections.listed(db, written_too=True) if hidden.scopes or hidden.sessions else []
    out = [*(item.id for item in withheld), *(each.id for each in candidates if _is_withheld(db, each, hidden))]
    for id in ids:
        if len(id) >= store.SHORTEST_ID and any(each.startswith(id) for each in out):
            raise UsageError(f"{id} is from an excluded project or agent. To answer it, change that setting first.")
