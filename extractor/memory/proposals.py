"""The queue of changes that wait for a person. `Editor` fills it, and `review` empties it."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from extractor.core.records import Fact
from extractor.memory import changes, store

WAITING_FACT = "fact"  # the kind of an item that is one new fact; it has that fact's id
NOTED = "noted"  # the state of an item that needs no answer; see `links`


@dataclass(frozen=True, slots=True)
class Step:
    fact: Fact  # as it is now
    fields: Mapping[str, Any]  # what approval would set


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    kind: str
    reason: str
    steps: tuple[Step, ...]


def item_id(kind: str, fact_ids: Iterable[str]) -> str:
    """The same whenever this kind of change to these facts comes up again."""
    return store.short_hash(kind, sorted(fact_ids))


def record(
    db: sqlite3.Connection,
    run: str,
    item: str,
    kind: str,
    reason: str,
    steps: Mapping[str, Mapping[str, Any]],
    state: str = "pending",
) -> None:
    changes.apply(db, run, "propose", "review", item, {"kind": kind, "reason": reason, "state": state})
    db.execute("DELETE FROM review_steps WHERE item = ?", (item,))
    for id, fields in steps.items():
        fact = store.get(db, id)
        if fact is None:
            raise KeyError(id)
        row = (item, id, fingerprint(fact), json.dumps(store.to_columns(fields), ensure_ascii=False))
        db.execute("INSERT INTO review_steps VALUES (?, ?, ?, ?)", row)


def state(db: sqlite3.Connection, item: str) -> str | None:
    row = db.execute("SELECT state FROM review WHERE id = ?", (item,)).fetchone()
    return row[0] if row else None


def whole_id(db: sqlite3.Connection, start: str) -> str:
    """The one item's id that begins like this; else `start` as it is."""
    rows = db.execute("SELECT id FROM review WHERE id BETWEEN ?1 AND ?1 || '~'", (start,)).fetchall()
    return str(rows[0][0]) if len(rows) == 1 and len(start) >= store.SHORTEST_ID else start


def was_made(db: sqlite3.Connection, item: str) -> bool:
    """Whether it waits or was answered. One that lapsed because its facts changed may be made afresh."""
    return state(db, item) in ("approved", "rejected") or get(db, item) is not None


def get(db: sqlite3.Connection, item: str, state: str = "pending") -> Item | None:
    """The item, if it waits and its facts are still as they were when it was proposed."""
    row = db.execute("SELECT * FROM review WHERE id = ? AND state = ?", (item, state)).fetchone()
    if row is None:
        return None
    steps = []
    for step in db.execute("SELECT * FROM review_steps WHERE item = ? ORDER BY rowid", (item,)).fetchall():
        fact = store.get(db, step["fact_id"])
        if fact is None or fingerprint(fact) != step["expected"]:
            return None
        steps.append(Step(fact, store.from_columns(json.loads(step["fields"]))))
    return Item(item, row["kind"], row["reason"], tuple(steps))


def pending(db: sqlite3.Connection) -> list[Item]:
    """Oldest first."""
    rows = db.execute("SELECT id FROM review WHERE state = 'pending' ORDER BY rowid").fetchall()
    return [item for row in rows if (item := get(db, row[0]))]


def fingerprint(fact: Fact) -> str:
    return store.short_hash(fact.scope, fact.subject, fact.predicate, fact.object, fact.status)
