"""The record of recalls. A fact is *surfaced* when it is put before someone, and *cited* when a reply then uses it."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, timedelta
from typing import Literal

from extractor.core import clock
from extractor.core.database import transaction
from extractor.core.records import Fact, Turn

_OWN_CALL = "call:"  # begins the `turn_key` of an answer of ours
_CALL_SLACK = timedelta(minutes=10)  # between a call of ours and the reply that shows it
_OWN_LINES_AGE = timedelta(days=365)  # a line that the user wrote may be older than its date says
_OF_KNOWN_FACTS = "FROM recalls WHERE fact_id IN (SELECT id FROM facts)"

Use = Literal["surfaced", "cited"]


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


def count_used(db: sqlite3.Connection, since: datetime) -> int:
    """How many facts a reply has used since then."""
    query = "SELECT count(DISTINCT fact_id) FROM recalls WHERE kind = 'cited' AND at >= ?"
    number: int = db.execute(query, (clock.stamp(since),)).fetchone()[0]
    return number


def times(db: sqlite3.Connection, use: Use, before: datetime) -> list[tuple[str, datetime]]:
    """The fact's id and the time of each such use."""
    rows = db.execute(f"SELECT fact_id, at {_OF_KNOWN_FACTS} AND kind = ? AND at < ?", (use, clock.stamp(before)))
    return [(id, datetime.fromisoformat(at)) for id, at in rows]


def add(db: sqlite3.Connection, fact: Fact, use: Use, turn: Turn, *, sought: bool) -> bool:
    """Returns whether it was not counted before."""
    row = fact.id, use, turn.key, clock.stamp(turn.at), sought
    return db.execute("INSERT OR IGNORE INTO recalls VALUES (?, ?, ?, ?, ?)", row).rowcount > 0


def add_answer(db: sqlite3.Connection, facts: Sequence[Fact]) -> None:
    """Count the facts in an answer of ours as surfaced."""
    now = clock.stamp(clock.now())
    rows = [(fact.id, _OWN_CALL + now, now) for fact in facts]
    with _without_waiting_for_the_disk(db), transaction(db):
        db.executemany("INSERT OR IGNORE INTO recalls VALUES (?, 'surfaced', ?, ?, 1)", rows)


def drop_answers(db: sqlite3.Connection, fact: Fact, near: datetime, most: int) -> None:
    """Take back the counts of our answers around that time, because a transcript's count takes their place."""
    first, last = (_OWN_CALL + clock.stamp(near + offset) for offset in (-_CALL_SLACK, _CALL_SLACK))
    db.execute(
        "DELETE FROM recalls WHERE fact_id = ?1 AND kind = 'surfaced' AND turn_key IN (SELECT turn_key FROM recalls "
        "WHERE fact_id = ?1 AND kind = 'surfaced' AND turn_key BETWEEN ?2 AND ?3 ORDER BY at > ?4, at DESC LIMIT ?5)",
        (fact.id, first, last, clock.stamp(near), most),
    )


def statements(db: sqlite3.Connection) -> Iterable[tuple[str, str]]:
    """The id and the words of each fact that an agent may have read."""
    return db.execute("SELECT id, subject || ' ' || predicate || ' ' || object FROM facts WHERE status != 'pending'")


def earliest_day(db: sqlite3.Connection) -> date | None:
    """Before it there was nothing to recall."""
    first, any_own = db.execute("SELECT min(day), max(origin = 'user') FROM facts").fetchone()
    if first is None:
        return None
    return max(date.fromisoformat(first), date(1971, 1, 1)) - (_OWN_LINES_AGE if any_own else timedelta())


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
