from datetime import date

from tests.agents.cases import PROJECT, Case
from tests.agents.databases import START, Dump, messages, put

DUMP = Dump("hermes-0.19.0", ".hermes/state.db")


def write(home, lines, **session):
    """As it does for an editor: every row again, with a new id and a new time."""
    session = {"id": "s1", "source": "cli", "cwd": PROJECT, "started_at": START} | session
    with DUMP.open(home) as db:
        now = 60 + db.execute("SELECT coalesce(max(timestamp), ?) FROM messages", (START,)).fetchone()[0]
        put(db, "sessions", **session)
        db.execute("DELETE FROM messages WHERE session_id = ?", (session["id"],))
        for number, role, content in messages(lines):
            row = {"content": content} if isinstance(content, str) else content
            put(db, "messages", **{"session_id": session["id"], "role": role, "timestamp": now + number / 1e6} | row)
    return home / DUMP.place


def write_unknown(home):
    path = write(home, [])
    with DUMP.open(home) as db:
        db.execute("UPDATE schema_version SET version = 40")
        db.execute("CREATE TABLE events AS SELECT 's1' AS session_id, 'Use port 8443.' AS words")
    return path


CASE = Case(
    DUMP.load,
    date(2026, 12, 31),
    typed=[
        "We decided to move billing from MySQL to PostgreSQL 16.",
        "Set the staging API port to 8080.",
        "Keep in mind.",  # Hermes takes the file's name out
        "Have a helper audit the backups.",
        "Keep it short.",
        "Keep the audit table.",
        "Releases go out on Thursdays.",
        "Releases go out on Thursdays.",  # `/retry` in a terminal leaves no mark
        "In this fork: releases go out on Fridays.",
        "Dana reviews all schema changes.",
    ],
    replies=["Billing will use PostgreSQL 16.", "The helper has reported back.", "It is tidy.", "The table stays."],
    injected=["port 6379", "is a fern", "ASYNC DELEGATION", "Tidy the changelog.", "In short: billing"],
    undone=["Drop the audit table.", "The table is dropped."],
    subagent=["Check the backup schedule", "Audit result"],
    write=write,
    write_unknown=write_unknown,
)
