"""Reading facts and their evidence. Writing goes through `editor.Editor`."""

import hashlib
import json
import sqlite3
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import fields
from datetime import date, datetime
from typing import Any, NamedTuple

from extractor.core.records import Evidence, Fact, Status

Columns = dict[str, Any]

IN_FILE: tuple[Status, ...] = ("active", "superseded")  # the facts that have a line in learned.md
FIELDS = tuple(field.name for field in fields(Fact))
AMONG = "IN (SELECT value FROM json_each(?))"  # of a JSON list, which may be longer than SQLite allows variables
_SESSION = "rtrim(rtrim(source, '0123456789'), ':')"  # of SESSION:LINE
_DATES = ("date", "day", "until", "superseded_on")
SAID_ON = "[said on "  # begins what stands for a quote whose words are on another machine
SHORTEST_ID = 6  # the start of an id will do, but not one so short that it could be a word or a port
_ID_LENGTH = 12  # 48 bits: among 100,000 facts, two share an id in about one memory of 56,000


class Quote(NamedTuple):
    """One piece of evidence, with its fact."""

    fact_id: str
    turn_key: str
    source: str
    at: str
    text: str

    @property
    def is_verbatim(self) -> bool:
        return not self.text.startswith(SAID_ON)

    @property
    def session(self) -> str:
        return self.source.rpartition(":")[0]


def short_hash(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:_ID_LENGTH]


def claim(scope: str, subject: str, predicate: str, object: str) -> str:
    """The same for one statement in any letter case or spacing, and from any source."""
    words = unicodedata.normalize("NFC", f"{subject} {predicate} {object}").casefold().split()
    return short_hash(scope, " ".join(words))


def claim_of(fact: Fact) -> str:
    return claim(fact.scope, *fact.triple)


def fact_id(scope: str, subject: str, predicate: str, object: str, source: str) -> str:
    return short_hash(scope, subject, predicate, object, source)


def facts(db: sqlite3.Connection, *, scope: str | None = None, statuses: Collection[str] = ("active",)) -> list[Fact]:
    """In the order in which they were learned."""
    where, values = f"status IN ({', '.join('?' * len(statuses))})", [*statuses]
    if scope is not None:
        where, values = f"scope = ? AND {where}", [scope, *values]
    return [fact_from_row(row) for row in db.execute(f"SELECT * FROM facts WHERE {where} ORDER BY number", values)]


def get(db: sqlite3.Connection, id: str) -> Fact | None:
    row = db.execute("SELECT * FROM facts WHERE id = ?", (id,)).fetchone()
    return fact_from_row(row) if row else None


def with_claim(db: sqlite3.Connection, fact: Fact) -> list[Fact]:
    """The facts that were stated in its very words, and still say them."""
    wanted = claim_of(fact)
    rows = db.execute("SELECT * FROM facts WHERE claim = ? AND status != 'archived' ORDER BY number", (wanted,))
    return [each for each in map(fact_from_row, rows) if claim_of(each) == wanted]


def ever_claiming(db: sqlite3.Connection, fact: Fact) -> set[str]:
    """The ids of the facts that were first stated in its very words, whatever has become of them."""
    return {id for (id,) in db.execute("SELECT id FROM facts WHERE claim = ?", (claim_of(fact),))}


def newest_current(db: sqlite3.Connection) -> Iterator[Fact]:
    """Newest first, less the syntheses."""
    query = "SELECT * FROM facts WHERE status = 'active' AND origin != 'synthesis' ORDER BY number DESC"
    return map(fact_from_row, db.execute(query).fetchall())


def syntheses(db: sqlite3.Connection) -> list[Fact]:
    """Newest first, the waiting and rejected ones too."""
    query = "SELECT * FROM facts WHERE origin = 'synthesis' AND status != 'archived' ORDER BY number DESC"
    return list(map(fact_from_row, db.execute(query)))


def count_subjects(db: sqlite3.Connection) -> int:
    """Of the current facts, less the syntheses."""
    query = "SELECT count(DISTINCT lower(subject)) FROM facts WHERE status = 'active' AND origin != 'synthesis'"
    number: int = db.execute(query).fetchone()[0]
    return number


def all_scopes(db: sqlite3.Connection) -> list[str]:
    return [scope for (scope,) in db.execute("SELECT DISTINCT scope FROM facts")]


def last_day(db: sqlite3.Connection, until: date) -> date | None:
    """The latest day on which a fact was stated."""
    (day,) = db.execute("SELECT max(day) FROM facts WHERE day <= ? AND status != 'pending'", (str(until),)).fetchone()
    return date.fromisoformat(day) if day else None


def line(db: sqlite3.Connection, id: str) -> str:
    """The line that a fact has in learned.md, or would have there."""
    text: str = json.loads(db.execute("SELECT line FROM facts WHERE id = ?", (id,)).fetchone()[0])
    return text


def evidence(db: sqlite3.Connection, id: str) -> list[Evidence]:
    """Oldest first."""
    rows = db.execute("SELECT * FROM evidence WHERE fact_id = ? ORDER BY at, rowid", (id,))
    return [
        Evidence(row["turn_key"], row["source"], row["role"], datetime.fromisoformat(row["at"]), row["quote"])
        for row in rows
    ]


def all_quotes(db: sqlite3.Connection) -> Iterator[Quote]:
    return _quotes(db, "TRUE")


def quotes_of_facts(db: sqlite3.Connection, ids: Iterable[str]) -> list[Quote]:
    return list(_quotes(db, f"fact_id {AMONG}", json.dumps([*ids])))


def quotes_of_turns(db: sqlite3.Connection, keys: Iterable[str]) -> list[Quote]:
    return list(_quotes(db, f"turn_key {AMONG}", json.dumps([*keys])))


def quotes_of_sessions(db: sqlite3.Connection, sessions: Iterable[str]) -> list[Quote]:
    return list(_quotes(db, f"{_SESSION} {AMONG}", json.dumps([*sessions])))


def quoted_sessions(db: sqlite3.Connection) -> set[str]:
    return {session for (session,) in db.execute(f"SELECT DISTINCT {_SESSION} FROM evidence")}


def _quotes(db: sqlite3.Connection, where: str, *values: str) -> Iterator[Quote]:
    return map(
        Quote._make, db.execute(f"SELECT fact_id, turn_key, source, at, quote FROM evidence WHERE {where}", values)
    )


def merged(db: sqlite3.Connection) -> dict[str, str]:
    """The id of each fact that was merged away, with that of the fact that took it in. Oldest first."""
    query = "SELECT id, superseded_by FROM facts WHERE superseded_by IS NOT NULL AND superseded_on IS NULL"
    return dict(db.execute(f"{query} ORDER BY +number"))


def last_heir(id: str, merged: Mapping[str, str]) -> str:
    """Where a fact ended up after any number of merges."""
    passed = set()
    while id in merged and id not in passed:
        passed.add(id)
        id = merged[id]
    return id


def fields_of(fact: Fact) -> dict[str, Any]:
    """All but its id."""
    return {name: getattr(fact, name) for name in FIELDS if name != "id"}


def fact_from_row(row: sqlite3.Row) -> Fact:
    return Fact(**from_columns({name: row[name] for name in FIELDS}))


def from_columns(columns: Mapping[str, Any]) -> dict[str, Any]:
    """Some of a fact's fields, from their stored form."""
    values = dict(columns)
    for name in _DATES:
        if values.get(name):
            values[name] = date.fromisoformat(values[name])
    if "rule" in values:
        values["rule"] = bool(values["rule"])
    return values


def to_columns(values: Mapping[str, Any]) -> Columns:
    """Some of a fact's fields, in their stored form."""
    return {name: value.isoformat() if isinstance(value, date) else value for name, value in values.items()}
