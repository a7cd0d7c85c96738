"""The candidates that got no line, as they were rejected or folded. A person can list them and take one in."""

import sqlite3
from dataclasses import dataclass, replace
from datetime import date

import msgspec

from extractor.collect.redact import holds_secret, redact
from extractor.core.records import REDACTED, Candidate, Folded, Rejection
from extractor.core.shapes import Record
from extractor.memory import store
from extractor.memory.markdown.escaping import storable

REPEAT = "repeat"  # stands for the gate of one that was folded
_LONGEST_TEXT = 1000  # a malformed candidate can be of any size
_TEXTS = ("subject", "predicate", "object", "source", "gate", "reason")


@dataclass(frozen=True, slots=True)
class Stopped(Record):
    id: str
    day: date
    subject: str
    predicate: str
    object: str
    source: str
    gate: str
    reason: str
    into: str | None  # the fact that it was folded into


def record(
    db: sqlite3.Connection, run: str, day: date, stopped: Rejection | Folded, candidate: Candidate | None = None
) -> None:
    """Store it redacted: only the first failing check is named, so one from any check may hold a secret."""
    into = stopped.into if isinstance(stopped, Folded) else None
    why = (REPEAT, f"it says what {into} says") if isinstance(stopped, Folded) else (stopped.gate, stopped.reason)
    given = (stopped.subject, stopped.predicate, stopped.object, stopped.source, *why)
    texts = [redact(storable(text))[:_LONGEST_TEXT] for text in _without_split_secret(given)]
    kept = candidate and msgspec.json.encode(replace(candidate, before=(), after=())).decode()
    db.execute(
        f"INSERT INTO rejections (run, day, {', '.join(_TEXTS)}, fact_id, candidate) VALUES ({', '.join('?' * 10)})",
        (run, day.isoformat(), *texts, into, kept),
    )


def listed(db: sqlite3.Connection, day: date | None = None, *, written_too: bool = False) -> list[Stopped]:
    """Each once and oldest first, less those that have since been forgotten, or written."""
    query = "SELECT * FROM rejections WHERE source || subject != '' AND (?1 IS NULL OR day = ?1) ORDER BY day, rowid"
    facts = () if written_too else db.execute("SELECT subject, predicate, object, source FROM facts")
    written = set(map(tuple, facts))
    rows = (row for row in db.execute(query, (day and day.isoformat(),)) if _wording(row) not in written)
    found = (
        Stopped(_id(row), date.fromisoformat(row["day"]), into=row["fact_id"], **{name: row[name] for name in _TEXTS})
        for row in rows
    )
    return list({each.id: each for each in found}.values())


def candidate_of(db: sqlite3.Connection, stopped: Stopped) -> Candidate | None:
    """None if it did not pass the exact checks."""
    row = db.execute(
        "SELECT candidate FROM rejections WHERE (subject, predicate, object, source) = (?, ?, ?, ?) "
        "AND candidate NOT NULL ORDER BY rowid DESC",
        (stopped.subject, stopped.predicate, stopped.object, stopped.source),
    ).fetchone()
    return msgspec.json.decode(row[0], type=Candidate) if row else None


def _wording(row: sqlite3.Row) -> tuple[str, ...]:
    return row["subject"], row["predicate"], row["object"], row["source"]


def _id(row: sqlite3.Row) -> str:
    return store.short_hash("rejected", *_wording(row))


def _without_split_secret(texts: tuple[str, ...]) -> tuple[str, ...]:
    """In `[database password] [is] [...]`, the object is a secret only in the light of the subject."""
    subject, predicate, object, source, gate, reason = texts
    together = (f"{subject} {predicate} {object}", f"{subject}: {object}", f"{predicate}: {object}")
    if gate == "secret":
        return REDACTED, REDACTED, REDACTED, source, gate, reason
    if any(map(holds_secret, together)):
        return REDACTED, REDACTED, REDACTED, source, gate, REDACTED  # a reason may quote the value
    return texts
