"""What the judge said of each candidate that became a fact, or was folded into one."""

import sqlite3
from dataclasses import replace

import msgspec

from extractor.core.records import Fact, Verdict
from extractor.memory import store


def record(db: sqlite3.Connection, candidate: str, fact_id: str, verdict: Verdict, *, folded: bool = False) -> None:
    """A second reading of the same turns, which is folded, leaves the first verdict as it is."""
    verdict = replace(verdict, reason="") if folded else verdict  # nothing shows it, and `forget` could not trace it
    row = candidate, fact_id, folded, msgspec.json.encode(verdict).decode()
    db.execute(f"INSERT OR {'IGNORE' if folded else 'REPLACE'} INTO verdicts VALUES (?, ?, ?, ?)", row)


def of(db: sqlite3.Connection, fact_id: str) -> Verdict | None:
    """The one by which it was written. None for the user's own lines, and for facts from before there was a judge."""
    query = "SELECT verdict FROM verdicts WHERE fact_id = ? AND NOT folded ORDER BY rowid DESC"
    row = db.execute(query, (fact_id,)).fetchone()
    return msgspec.json.decode(row[0], type=Verdict) if row else None


def fact_of(db: sqlite3.Connection, id: str) -> Fact | None:
    """The fact with this id, or the one that the candidate with this id ended up as."""
    row = db.execute("SELECT fact_id FROM verdicts WHERE candidate = ?", (id,)).fetchone()
    return store.get(db, id) or (store.get(db, row[0]) if row else None)
