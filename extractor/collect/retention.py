"""How long a turn's text stays in the store."""

import json
import sqlite3
from datetime import datetime, timedelta

from extractor.collect import instants
from extractor.collect.messages import KEY_LENGTH
from extractor.core import clock
from extractor.core.database import transaction

KEPT_FOR = timedelta(days=7)

# Pieces of SQL about a row of `turns`.
IS_UNFINISHED = "EXISTS (SELECT 1 FROM progress WHERE progress.key = turns.key AND state != 'done')"
_FORGOTTEN = "(SELECT key FROM forgotten WHERE kind = 'turn')"
IS_FORGOTTEN = f"(key IN {_FORGOTTEN} OR substr(key, 1, {KEY_LENGTH}) IN {_FORGOTTEN})"  # itself, or its message
JOURNAL_VERDICT = "(SELECT verdict FROM journals JOIN copies USING (source) WHERE copies.id = copy)"  # else NULL
_IS_A_WAITING_JOURNAL = (
    f"coalesce({JOURNAL_VERDICT}, '') IN ('file', 'recirculate') AND reading > 0 "
    "AND key NOT IN (SELECT key FROM progress)"
)


def prune(db: sqlite3.Connection, cutoff: datetime) -> None:
    """Delete the turns that were collected by then, unless they wait to be extracted or judged."""
    expired = f"FROM turns WHERE collected <= ? AND NOT {IS_UNFINISHED} AND NOT ({_IS_A_WAITING_JOURNAL})"
    expired += " AND key NOT IN turns_for_the_judge"
    values = (instants.to_micros(cutoff),)
    with transaction(db):
        db.execute(f"UPDATE copy_days SET whole = 0 WHERE (copy, day) IN (SELECT copy, day {expired})", values)
        db.execute(f"DELETE {expired}", values)
        db.execute(  # a cited copy stays, as it alone tells whether the settings exclude what was learned from it
            "DELETE FROM copies WHERE source IS NULL AND NOT EXISTS (SELECT 1 FROM turns WHERE copy = id) "
            "AND session NOT IN cited_sessions"
        )


def postpone_pruning(db: sqlite3.Connection, start: int, end: int) -> None:
    """Give the turns in this span a day more, or another process could prune them between a scan and their use."""
    db.execute(
        "UPDATE turns SET collected = ?1 WHERE collected < ?1 AND at BETWEEN ?2 AND ?3 AND reading > 0 "
        "AND (SELECT source FROM copies WHERE id = copy) IS NOT NULL",
        (instants.to_micros(clock.now() - KEPT_FOR + timedelta(days=1)), start, end),
    )


def erase_unwanted(db: sqlite3.Connection, excluded_copies: list[int], excluded_folders: list[tuple[int, str]]) -> None:
    """What was forgotten, excluded or taken back is not kept, and no longer waits to be extracted."""
    with transaction(db):
        db.execute(
            "DELETE FROM turns WHERE copy IN (SELECT value FROM json_each(?) UNION "
            "SELECT id FROM forgotten JOIN copies ON session = key WHERE kind = 'session')",
            (json.dumps(excluded_copies),),
        )
        db.executemany("DELETE FROM turns WHERE copy = ? AND folder = ?", excluded_folders)
        db.execute(f"DELETE FROM turns WHERE {IS_FORGOTTEN}")
        db.execute(
            "DELETE FROM progress WHERE state IN ('pending', 'set-aside') "
            "AND NOT EXISTS (SELECT 1 FROM turns WHERE turns.key = progress.key AND NOT taken_back)"
        )
