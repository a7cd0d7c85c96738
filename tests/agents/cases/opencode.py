import json
from datetime import date

from tests.agents.cases import PROJECT, Case
from tests.agents.databases import START, Dump, messages, put

DUMP = Dump("opencode-1.19.5", ".local/share/opencode/opencode.db")


def write(home, lines):
    with DUMP.open(home) as db:
        about = {"project_id": "global", "slug": "s", "directory": PROJECT, "title": "", "version": "1.19.5"}
        put(db, "session", id="ses_1", **about, time_created=START * 1000, time_updated=START * 1000)
        now = (START + len(lines)) * 1000 + db.execute("SELECT coalesce(max(rowid), 0) FROM message").fetchone()[0]
        for number, role, content in messages(lines):
            shared = {"session_id": "ses_1", "time_created": (START + number) * 1000, "time_updated": now}
            part = {"type": "text", "text": content} if isinstance(content, str) else content
            put(db, "message", id=f"msg_{number}", **shared, data=json.dumps({"role": role}))
            put(db, "part", id=f"prt_{number}", message_id=f"msg_{number}", **shared, data=json.dumps(part))
    return home / DUMP.place


def write_unknown(home):
    """In the table that this version has, and leaves empty."""
    with DUMP.open(home) as db:
        times, data = dict.fromkeys(("time_created", "time_updated"), START * 1000), '{"text": "Use port 8443."}'
        put(db, "session_message", id="msg_1", session_id="ses_1", type="user", seq=1, **times, data=data)
    return write(home, [])


CASE = Case(
    DUMP.load,
    date(2026, 12, 31),
    typed=[
        "We decided to move billing from MySQL to PostgreSQL 16.",
        "Set the staging API port to 8080.",
        "Keep @notes.md in mind.",
        "Have a helper audit the backups.",
        "Keep the audit table.",
        "Tidy the changelog.",  # a custom command, whose text nothing marks
        "Releases go out on Thursdays.",
        "Dana reviews all schema changes.",
        "In this fork: releases go out on Fridays.",
    ],
    replies=["Billing will use PostgreSQL 16.", "The staging port is set.", "Thursdays it is.", "Fridays, then."],
    injected=["port 6379", "is a fern", "was executed by the user", "In short: billing"],
    undone=["Rename the shop.", "It is renamed."],
    subagent=["Check the backup schedule", "Audit result"],
    write=write,
    write_unknown=write_unknown,
)
