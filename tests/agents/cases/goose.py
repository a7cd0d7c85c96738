import json
from datetime import date

from tests.agents.cases import PROJECT, Case
from tests.agents.databases import START, Dump, messages, put

DUMP = Dump("goose-1.52.0", ".local/share/goose/sessions/sessions.db")


def write(home, lines, kind="user"):
    with DUMP.open(home) as db:
        put(db, "sessions", id="20260414_1", working_dir=PROJECT, session_type=kind)
        db.execute("DELETE FROM messages")
        for number, role, content in messages(lines):
            blocks = json.dumps([{"type": "text", "text": content} if isinstance(content, str) else content])
            about = {"message_id": f"msg_{number:036}", "session_id": "20260414_1", "created_timestamp": START + number}
            put(db, "messages", **about, role=role, content_json=blocks)
    return home / DUMP.place


CASE = Case(
    DUMP.load,
    date(2026, 12, 31),
    typed=[
        "We decided to move billing from MySQL to PostgreSQL 16.",
        "Set the staging API port to 8080.",
        "Have a helper audit the backups.",
        "Keep the audit table.",
        "Releases go out on Thursdays.",
        "Dana reviews all schema changes.",
        "In this fork: releases go out on Fridays.",
        "Tidy the changelog.",  # a recipe's prompt
    ],
    replies=["Billing will use PostgreSQL 16.", "The staging port is set.", "Thursdays it is.", "Fridays, then."],
    injected=["turn-context", "In short: billing", "Your context was compacted", "Compaction complete"],
    undone=None,  # an edit deletes the rows; see test_databases.py
    subagent=["Check the backup schedule", "Audit result"],
    write=write,
    write_unknown=lambda home: write(home, [("user", {"type": "speech", "words": "Use port 8443."})]),
)
