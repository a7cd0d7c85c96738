"""The candidates that wait for the judge. Their turns are finished, so nothing is proposed or paid for twice."""

import json
import sqlite3
from collections.abc import Collection, Iterable
from datetime import date

import msgspec

from extractor.core import clock
from extractor.core.records import Candidate, Relation, Turn
from extractor.memory import store

FAILED_RUNS_BEFORE_REVIEW = 3


def add(db: sqlite3.Connection, candidate: Candidate, last_cited: Turn, *, offered: bool) -> None:
    """`offered`: it came from --facts."""
    keys = json.dumps([*candidate.before, *candidate.cited, *candidate.after])
    said = candidate.fact.day.isoformat(), clock.stamp(last_cited.at), last_cited.line
    db.execute(
        "INSERT OR REPLACE INTO unjudged (id, day, at, line, offered, turns, candidate) VALUES (?, ?, ?, ?, ?, ?, ?)",
        (candidate.fact.id, *said, offered, keys, msgspec.json.encode(candidate).decode()),
    )


def ids(db: sqlite3.Connection, *, only_offered: bool = False) -> list[str]:
    """In the order of their evidence."""
    rows = db.execute("SELECT id FROM unjudged WHERE offered OR NOT ? ORDER BY at, line, rowid", (only_offered,))
    return [id for (id,) in rows]


def get(db: sqlite3.Connection, wanted: Collection[str]) -> list[Candidate]:
    """Those that still wait, in the order of their evidence."""
    query = f"SELECT candidate FROM unjudged WHERE id {store.AMONG} ORDER BY at, line, rowid"
    return [msgspec.json.decode(text, type=Candidate) for (text,) in db.execute(query, (json.dumps([*wanted]),))]


def note_relation(db: sqlite3.Connection, id: str, other: str, relation: Relation) -> None:
    db.execute(
        "UPDATE unjudged SET relations = json_patch(relations, json_object(?, ?)) WHERE id = ?", (other, relation, id)
    )


def noted_relations(db: sqlite3.Connection, id: str) -> dict[str, Relation]:
    (noted,) = db.execute("SELECT relations FROM unjudged WHERE id = ?", (id,)).fetchone()
    return msgspec.json.decode(noted, type=dict[str, Relation])


def remove(db: sqlite3.Connection, done: Iterable[str]) -> None:
    db.execute(f"DELETE FROM unjudged WHERE id {store.AMONG}", (json.dumps([*done]),))


def fail(db: sqlite3.Connection, id: str) -> bool:
    """Count one failed run against it. Returns whether that was the last."""
    rows = db.execute("UPDATE unjudged SET failures = failures + 1 WHERE id = ? RETURNING failures", (id,)).fetchall()
    return any(failures >= FAILED_RUNS_BEFORE_REVIEW for (failures,) in rows)


def by_day(db: sqlite3.Connection) -> dict[date, int]:
    rows = db.execute("SELECT day, count(*) FROM unjudged GROUP BY day ORDER BY day")
    return {date.fromisoformat(day): number for day, number in rows}
