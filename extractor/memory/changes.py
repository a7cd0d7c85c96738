"""The one function that changes the memory, and the append-only log that it keeps.

Undo, a fact's history and exports all read this log. An entry holds only the columns that changed, and a new row
holds none, so the log keeps a fact's words only where they were rewritten or deleted.
"""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from extractor.core import clock
from extractor.memory.store import IN_FILE, Columns

Target = Literal["facts", "evidence", "review"]

# The commands of the runs that take in what the user did to learned.md.
BY_HAND = ADOPT, EDIT, RETIRE = "adopt", "edit", "retire"
SYNC = "sync"  # the command of the runs that take in what other machines did
WITHDRAW = "withdraw"  # and of those that retire what was taken off the record
UNDO = "undo"  # both a command and the action that it logs
RESTYLE = "restyle"  # the action of an edit that changed only how a line looks


@dataclass(frozen=True, slots=True)
class Change:
    number: int  # only ever grows, so it serves as a cursor
    run: str
    at: datetime
    action: str  # a verb for people: add, supersede, archive, edit, retire, approve, undo and so on
    target: Target
    id: str  # of the fact, or of the review item
    turn_key: str | None  # of the evidence
    before: Columns | None  # None if the row is new
    after: Columns | None  # None if the row was deleted

    @property
    def is_arrival(self) -> bool:
        """Whether it made a fact, or moved one on from a status that has no line in learned.md."""
        return self.target == "facts" and (self.before is None or self.before.get("status", "active") not in IN_FILE)


def apply(
    db: sqlite3.Connection,
    run: str,
    action: str,
    target: Target,
    id: str,
    columns: Columns | None,
    turn_key: str | None = None,
) -> None:
    """Create a row, set some of its columns, or delete it (`columns` is None), and log how to reverse that."""
    key = {"fact_id": id, "turn_key": turn_key} if target == "evidence" else {"id": id}
    where = " AND ".join(f"{name} = :{name}" for name in key)
    found = db.execute(f"SELECT * FROM {target} WHERE {where}", key).fetchone()
    old = dict(found) if found else None
    before: Columns | None
    after: Columns | None
    if columns is None:
        if old is None:
            return
        db.execute(f"DELETE FROM {target} WHERE {where}", key)
        # An export needs a deleted fact's words to withdraw it. Nothing needs a deleted quote.
        before, after = old if target == "facts" else {}, None
    elif old is None:
        row = columns | key
        db.execute(f"INSERT INTO {target} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", [*row.values()])
        before, after = None, {}
    else:
        after = {name: value for name, value in columns.items() if old[name] != value}
        if not after:
            return
        db.execute(f"UPDATE {target} SET {', '.join(f'{name} = :{name}' for name in after)} WHERE {where}", after | key)
        before = {name: old[name] for name in after}
    db.execute(
        "INSERT INTO changes (run, at, action, target, id, turn_key, before, after) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (run, clock.stamp(clock.now()), action, target, id, turn_key, _to_json(before), _to_json(after)),
    )
    if target == "facts":
        _note_intent(db, id, old, None if columns is None else (old or {}) | columns)


def since(db: sqlite3.Connection, cursor: int = 0) -> Iterator[Change]:
    """The changes after the one with this number, oldest first."""
    return map(_from_row, db.execute("SELECT * FROM changes WHERE number > ? ORDER BY number", (cursor,)))


def history(db: sqlite3.Connection, id: str) -> list[Change]:
    """What has happened to one fact or review item, oldest first."""
    return [_from_row(row) for row in db.execute("SELECT * FROM changes WHERE id = ? ORDER BY number", (id,))]


def in_effect(db: sqlite3.Connection, *, run: str | None = None, id: str | None = None) -> Iterator[Change]:
    """The changes that have not been undone, newest first: all of them, or those of one run or one fact."""
    which = "changes.run = :run" if run else "id = :id" if id else "TRUE"
    rows = db.execute(
        f"""SELECT changes.* FROM changes LEFT JOIN undone USING (run)
            WHERE action != 'undo' AND number > coalesce(through, 0) AND {which} ORDER BY number DESC""",
        {"run": run, "id": id},
    )
    return map(_from_row, rows)


def mark_undone(db: sqlite3.Connection, run: str, *, through: int, by: str) -> None:
    """The run's changes, up to the one with this number, are no longer in effect."""
    db.execute("INSERT OR REPLACE INTO undone VALUES (?, ?, ?)", (run, through, by))


def command_of(db: sqlite3.Connection, run: str) -> str | None:
    row = db.execute("SELECT command FROM runs WHERE id = ?", (run,)).fetchone()
    return row[0] if row else None


def latest(db: sqlite3.Connection) -> int:
    """The cursor that stands after every change so far."""
    number: int = db.execute("SELECT coalesce(max(number), 0) FROM changes").fetchone()[0]
    return number


def changed_facts(db: sqlite3.Connection, cursor: int, *, but_by: str) -> list[str]:
    """The ids of the lines that commands other than `but_by` have changed since. Newest first, no synthesis."""
    rows = db.execute(
        """SELECT facts.id FROM facts WHERE status IN ('active', 'superseded') AND origin != 'synthesis' AND id IN (
               SELECT changes.id FROM changes JOIN runs ON runs.id = run
               WHERE number > ? AND target = 'facts' AND command != ? AND action != ?) ORDER BY number DESC""",
        (cursor, but_by, RESTYLE),
    )
    return [id for (id,) in rows]


def changed_by(db: sqlite3.Connection, command: str) -> set[str]:
    """The ids of the facts that any run of this command has changed."""
    query = "SELECT id FROM changes WHERE run IN (SELECT id FROM runs WHERE command = ?)"
    return {id for (id,) in db.execute(query, (command,))}


def count_changed_by(db: sqlite3.Connection, command: str, cursor: int) -> int:
    """The facts that runs of this command have changed since, or given evidence."""
    query = "SELECT count(DISTINCT changes.id) FROM changes JOIN runs ON runs.id = run WHERE number > ? AND command = ?"
    return int(db.execute(query, (cursor, command)).fetchone()[0])


def drop_idle_runs(db: sqlite3.Connection, *, idle_days: int, error_days: int) -> None:
    """Drop old records of runs that did nothing, and older ones of those with errors or gaps.

    A run that changed the memory stays, for undo. So does each command's first, from which missed nights are counted.
    """
    idle, troubled = (clock.stamp(clock.now() - timedelta(days=days)) for days in (idle_days, error_days))
    db.execute(
        """DELETE FROM runs
           WHERE CASE WHEN outcome IS NULL OR errors != '[]' OR json_array_length(details, '$.missed')
                           OR json_extract(details, '$.decay.new_findings') THEN started_at < :troubled
                      ELSE not_activity_reason IS NOT NULL AND started_at < :idle END
           AND NOT EXISTS (SELECT 1 FROM changes WHERE run = runs.id)
           AND rowid NOT IN (SELECT min(rowid) FROM runs GROUP BY command)""",
        {"idle": idle, "troubled": troubled},
    )


def _note_intent(db: sqlite3.Connection, id: str, old: Columns | None, new: Columns | None) -> None:
    """Record, in the change's own transaction, that learned.md has to follow."""
    was, now = _line_and_day(old), _line_and_day(new)
    if was != now:
        db.execute(
            "INSERT INTO unwritten (fact_id, line) VALUES (?, ?) ON CONFLICT DO UPDATE SET held = held AND ?",
            (id, was and was[0], now is not None),
        )


def _line_and_day(row: Columns | None) -> tuple[str, str] | None:
    return (row["line"], row["day"]) if row and row["status"] in IN_FILE else None


def _to_json(columns: Columns | None) -> str | None:
    return None if columns is None else json.dumps(columns, ensure_ascii=False)


def _from_row(row: sqlite3.Row) -> Change:
    before, after = (row[name] and json.loads(row[name]) for name in ("before", "after"))
    at = datetime.fromisoformat(row["at"])
    return Change(
        row["number"], row["run"], at, row["action"], row["target"], row["id"], row["turn_key"], before, after
    )
