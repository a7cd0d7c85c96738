"""The record of recalls. A fact is *surfaced* when it is put before someone, and *cited* when a reply then uses it."""

import sqlite3
from datetime import datetime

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
