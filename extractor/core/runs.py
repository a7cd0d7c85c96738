"""The record that every run leaves."""

import json
import os
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from extractor.core import clock


@dataclass(frozen=True, slots=True)
class Run:
    id: str
    command: str
    started_at: datetime
    outcome: str | None  # None while it runs, and after a crash
    not_activity_reason: str | None
    errors: list[str]
    details: dict[str, Any]


def start(db: sqlite3.Connection, command: str) -> str:
    """Record that a run has begun, and return its id."""
    now = clock.now()
    run = f"{now:%Y%m%d-%H%M%S}-{os.urandom(3).hex()}"
    db.execute("INSERT INTO runs (id, command, started_at) VALUES (?, ?, ?)", (run, command, clock.stamp(now)))
    return run


def finish(
    db: sqlite3.Connection,
    run: str,
    outcome: str,
    *,
    not_activity_reason: str | None = None,
    errors: Sequence[str] = (),
    details: Mapping[str, Any] | None = None,
) -> None:
    db.execute(
        "UPDATE runs SET finished_at = ?, outcome = ?, not_activity_reason = ?, errors = ?, details = ? WHERE id = ?",
        (clock.stamp(clock.now()), outcome, not_activity_reason, json.dumps(errors), json.dumps(details or {}), run),
    )


def history(db: sqlite3.Connection, command: str | None = None, limit: int = -1) -> list[Run]:
    """Runs, newest first by the order in which they began, whatever the clock said."""
    rows = db.execute(
        "SELECT * FROM runs WHERE ?1 IS NULL OR command = ?1 ORDER BY rowid DESC LIMIT ?2", (command, limit)
    )
    return [
        Run(
            id=row["id"],
            command=row["command"],
            started_at=datetime.fromisoformat(row["started_at"]),
            outcome=row["outcome"],
            not_activity_reason=row["not_activity_reason"],
            errors=json.loads(row["errors"]),
            details=json.loads(row["details"]),
        )
        for row in rows
    ]


def first_start(db: sqlite3.Connection, command: str) -> datetime | None:
    row = db.execute("SELECT started_at FROM runs WHERE command = ? ORDER BY rowid LIMIT 1", (command,)).fetchone()
    return datetime.fromisoformat(row[0]) if row else None
