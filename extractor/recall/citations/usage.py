"""The record of recalls. A fact is *surfaced* when it is put before someone, and *cited* when a reply then uses it."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from extractor.core import clock
from extractor.core.database import transaction
from extractor.core.records import Fact
from extractor.recall.reader import unless_busy

OWN_CALL = "call:"  # begins the `turn_key` of an answer of ours
_OF_KNOWN_FACTS = "FROM recalls WHERE fact_id IN (SELECT id FROM facts)"


def last_used(db: sqlite3.Connection) -> dict[str, datetime]:
    """When each fact was last cited or found by a search. A read of the whole file keeps nothing fresh."""
    rows = db.execute(f"SELECT fact_id, max(at) {_OF_KNOWN_FACTS} AND sought GROUP BY fact_id")
    return {id: datetime.fromisoformat(at) for id, at in rows}


def counts(db: sqlite3.Connection, id: str | None = None) -> dict[str, tuple[int, int]]:
    """How often each fact, or this one, was surfaced and cited. Facts that never were are left out."""
    which = "FROM recalls WHERE fact_id = :id" if id else _OF_KNOWN_FACTS
    query = f"SELECT fact_id, sum(kind = 'surfaced'), sum(kind = 'cited') {which} GROUP BY fact_id"
    rows = db.execute(query, {"id": id})
    return {id: (surfaced, cited) for id, surfaced, cited in rows}


def note_answer(db: sqlite3.Connection, facts: Sequence[Fact]) -> None:
    """Count the facts in an answer of ours as surfaced."""
    if not facts:
        return
    now = clock.stamp(clock.now())
    rows = [(fact.id, OWN_CALL + now, now) for fact in facts]
    with unless_busy("This answer was not counted in the metrics"), _without_waiting_for_the_disk(db), transaction(db):
        db.executemany("INSERT OR IGNORE INTO recalls VALUES (?, 'surfaced', ?, ?, 1)", rows)


@contextmanager
def _without_waiting_for_the_disk(db: sqlite3.Connection) -> Iterator[None]:
    if db.in_transaction:  # the caller's own commit decides, and SQLite refuses the setting here
        yield
        return
    db.execute("PRAGMA synchronous = NORMAL")
    try:
        yield
    finally:
        db.execute("PRAGMA synchronous = FULL")
