"""Answers are stored as they are paid for and applied later, so that a crash in between buys nothing twice."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable
from datetime import timedelta
from typing import NamedTuple, Self

from extractor.core import clock
from extractor.llm.protocol import Answer, Reply, Request

_KEPT_AFTER_USE = timedelta(days=7)


class Label(NamedTuple):
    """What is kept of a request. Its text is not."""

    digest: str
    purpose: str
    model: str
    covers: str  # JSON
    note: str  # JSON

    @classmethod
    def of(cls, model: str, request: Request) -> Self:
        asked = (request.system, request.examples, request.text, request.max_tokens, request.schema, request.options)
        covers, note = json.dumps(request.covers), json.dumps(dict(request.note), sort_keys=True)
        whole = json.dumps((model, asked, covers, note), sort_keys=True, default=dict)
        return cls(hashlib.sha256(whole.encode()).hexdigest(), request.purpose, model, covers, note)


def store(db: sqlite3.Connection, label: Label, reply: Reply) -> Answer:
    stored = db.execute(
        "INSERT INTO answers (digest, purpose, model, covers, note, text, stop) VALUES (?, ?, ?, ?, ?, ?, ?)",
        (*label, reply.text.encode(errors="replace").decode(), reply.stop),
    )
    return _answer(db.execute("SELECT * FROM answers WHERE id = ?", (stored.lastrowid,)).fetchone())


def find(db: sqlite3.Connection, label: Label) -> Answer | None:
    """The answer to this very request, if one is stored and not yet applied."""
    query = "SELECT * FROM answers WHERE purpose = ? AND digest = ? AND applied_at IS NULL"
    row = db.execute(query, (label.purpose, label.digest)).fetchone()
    return _answer(row) if row else None


def unapplied(db: sqlite3.Connection, purpose: str) -> list[Answer]:
    rows = db.execute("SELECT * FROM answers WHERE purpose = ? AND applied_at IS NULL ORDER BY id", (purpose,))
    return [_answer(row) for row in rows]


def mark_applied(db: sqlite3.Connection, ids: Iterable[int]) -> None:
    db.execute(
        "UPDATE answers SET applied_at = ? WHERE id IN (SELECT value FROM json_each(?))",
        (clock.stamp(clock.now()), json.dumps(list(ids))),
    )


def prune(db: sqlite3.Connection) -> None:
    db.execute("DELETE FROM answers WHERE applied_at < ?", (clock.stamp(clock.now() - _KEPT_AFTER_USE),))


def _answer(row: sqlite3.Row) -> Answer:
    covers = tuple(json.loads(row["covers"]))
    return Answer(row["id"], row["model"], row["text"], row["stop"], covers, json.loads(row["note"]))
