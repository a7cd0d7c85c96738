"""Plain transcripts are named after their files, and two folders may each hold a `chat.jsonl`."""

import sqlite3

from extractor.collect.messages import Portion

_MARK_LENGTH = 6


def session_name(db: sqlite3.Connection, portion: Portion) -> str:
    """The session's own name, marked if another conversation has it. A mark stays, as facts cite it."""
    info = portion.info
    query = "SELECT session FROM copies WHERE source = ? AND name = ? AND first_key = ?"
    earlier = db.execute(query, (portion.source, portion.name, info.first_key)).fetchone()
    if earlier and earlier[0].startswith(f"{info.session}~"):
        return str(earlier[0])
    key = _first_difference(db, portion)
    return info.session if key is None else f"{info.session}~{key[:_MARK_LENGTH]}"


def _first_difference(db: sqlite3.Connection, portion: Portion) -> str | None:
    """The key of the first turn that shows this not to be a copy of the others of its name."""
    query = "SELECT id, first_key FROM copies WHERE session = ? AND first_key != '' AND source != ?"
    others = db.execute(query, (portion.info.session, portion.source)).fetchall()
    if any(first_key != portion.info.first_key for _, first_key in others):
        return portion.info.first_key
    for copy, _ in others:  # they begin alike, as two undated chats do that both begin with "hi"
        lines = dict(db.execute("SELECT key, line FROM turns WHERE copy = ? AND reading > 0", (copy,)).fetchall())
        taken = set(lines.values())
        for key, line, *_ in portion.rows:
            if line in taken and key not in lines:
                return key
    return None
