"""Facts that were learned from turns which were taken off the record only afterwards."""

import sqlite3

from extractor.core import runs
from extractor.core.terminal import count
from extractor.memory.editor import Editor

COMMAND = "withdraw"


def is_due(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM withdrawn_turns").fetchone() is not None


def retire_facts(db: sqlite3.Connection) -> str | None:
    """Those that rest on nothing else. Call it in a transaction; it returns what to tell the user.

    They are not erased, since the request may have been misunderstood.
    """
    rows = db.execute(
        """SELECT id FROM facts JOIN evidence ON fact_id = id
           WHERE origin = 'extracted' AND status IN ('active', 'superseded', 'pending')
           GROUP BY id HAVING min(turn_key IN withdrawn_turns) ORDER BY number"""
    )
    ids = [id for (id,) in rows]
    db.execute("DELETE FROM withdrawn_turns")
    if not ids:
        return None
    editor = Editor(db, runs.start(db, COMMAND))
    for id in ids:
        editor.revise("retire", id, {"status": "retired"})
    runs.finish(db, editor.run, "complete")
    return (
        f"Retired {count(len(ids), 'fact')} from turns that were taken off the record since: {', '.join(ids)}. "
        f"To erase one for good: extractor forget ID. To take that back: extractor undo {editor.run}"
    )
