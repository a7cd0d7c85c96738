"""Which turns have been extracted. A session can run for months, so progress is kept for each turn."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime

from extractor.core import clock
from extractor.core.database import transaction
from extractor.core.records import Turn

FAILED_RUNS_BEFORE_SETTING_ASIDE = 3


@dataclass(frozen=True, slots=True)
class Backlog:
    day: date
    turns: int
    reason: str | None


class Progress:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def enlist(self, turns: Sequence[Turn], *, reopen: Sequence[str] = ()) -> None:
        """Make new turns pending, and also those whose state is in `reopen`."""
        with transaction(self._db):
            self._db.executemany(
                "INSERT INTO progress (key, day, state) VALUES (?, ?, 'pending') "
                "ON CONFLICT (key) DO UPDATE SET day = excluded.day WHERE day != excluded.day",
                [(turn.key, turn.day.isoformat()) for turn in turns],
            )
            self._db.executemany(
                "UPDATE progress SET state = 'pending', failures = 0, reason = NULL WHERE key = ? AND state = ?",
                [(turn.key, state) for turn in turns for state in reopen],
            )

    def pending(self, day: date) -> dict[str, int]:
        """The keys of a day's pending turns, each with the number of runs that have failed on it."""
        query = "SELECT key, failures FROM progress WHERE state = 'pending' AND day = ?"
        return dict(self._db.execute(query, (day.isoformat(),)))

    def never_tried(self, keys: Iterable[str]) -> set[str]:
        """Those of these turns that no run has finished or failed on."""
        query = (
            "SELECT value FROM json_each(?) LEFT JOIN progress ON progress.key = value "
            "WHERE state IS NULL OR state = 'pending' AND NOT failures"
        )
        return {key for (key,) in self._db.execute(query, (json.dumps(list(keys)),))}

    def finish(self, keys: Iterable[str]) -> None:
        rows = [(key,) for key in keys]
        with transaction(self._db):
            self._db.executemany("UPDATE progress SET state = 'done', failures = 0, reason = NULL WHERE key = ?", rows)
            self._db.executemany("DELETE FROM progress_parts WHERE key = ?", rows)

    def drop(self, keys: Iterable[str]) -> None:
        self._db.executemany("DELETE FROM progress WHERE key = ?", [(key,) for key in keys])

    def finish_part(self, key: str, part: int, parts: int) -> None:
        self._db.execute("INSERT OR IGNORE INTO progress_parts VALUES (?, ?)", (key, part))
        if len(self.finished_parts(key)) >= parts:
            self.finish([key])

    def finished_parts(self, key: str) -> set[int]:
        return {part for (part,) in self._db.execute("SELECT part FROM progress_parts WHERE key = ?", (key,))}

    def fail(self, keys: Iterable[str], reason: str) -> None:
        """Count one failed run against each turn."""
        self._db.executemany(
            "UPDATE progress SET failures = failures + 1, reason = ?, "
            "state = CASE WHEN failures + 1 >= ? THEN 'set-aside' ELSE state END WHERE key = ? AND state = 'pending'",
            [(reason, FAILED_RUNS_BEFORE_SETTING_ASIDE, key) for key in keys],
        )

    def backlog(self, state: str) -> list[Backlog]:
        query = "SELECT day, count(*), max(reason) FROM progress WHERE state = ? GROUP BY day ORDER BY day"
        return [Backlog(date.fromisoformat(day), *rest) for day, *rest in self._db.execute(query, (state,))]

    def counts(self) -> dict[str, int]:
        found = self._db.execute("SELECT state, count(*) FROM progress GROUP BY state")
        return {"done": 0, "pending": 0, "set-aside": 0} | dict(found)

    def close_nights(self, days: Iterable[date]) -> None:
        """Record those of these past days that have nothing left to read."""
        with transaction(self._db):
            self._db.executemany(
                "INSERT INTO nights SELECT ?1, ?2, ?3 "
                "WHERE NOT EXISTS (SELECT 1 FROM progress WHERE state = 'pending' AND day = ?1) "
                "ON CONFLICT (day) DO UPDATE SET finished_at = coalesce(finished_at, ?2), sessions = ?3",
                [(day.isoformat(), clock.stamp(clock.now()), json.dumps(self._sessions(day))) for day in days],
            )

    def hold_nights(self, days: Iterable[date]) -> None:
        """Keep these past days open: they have records that a later version may understand."""
        self._db.executemany("INSERT OR REPLACE INTO nights (day) VALUES (?)", [(day.isoformat(),) for day in days])

    def held_nights(self) -> list[date]:
        rows = self._db.execute("SELECT day FROM nights WHERE finished_at IS NULL ORDER BY day")
        return [date.fromisoformat(day) for (day,) in rows]

    def nights(self) -> dict[date, datetime]:
        """When each finished day was finished."""
        rows = self._db.execute("SELECT day, finished_at FROM nights WHERE finished_at IS NOT NULL")
        return {date.fromisoformat(day): datetime.fromisoformat(at) for day, at in rows}

    def has_late_sessions(self, day: date) -> bool:
        """Whether a session of this day has turned up since the day was finished."""
        row = self._db.execute("SELECT sessions FROM nights WHERE day = ?", (day.isoformat(),)).fetchone()
        return row is not None and not set(json.loads(row[0])).issuperset(self._sessions(day))

    def _sessions(self, day: date) -> list[str]:
        query = "SELECT DISTINCT session FROM copy_days JOIN copies ON copy = copies.id WHERE day = ?"
        return [session for (session,) in self._db.execute(query, (day.toordinal(),))]
