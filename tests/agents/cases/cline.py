import json
from datetime import date

from tests.agents.cases import PROJECT, SAMPLES, Case, copy_of
from tests.agents.databases import START, messages

SESSION = f"{START}000_abcde"


def write(home, lines, session=SESSION, version=1, mode="user", **manifest):
    written = []
    for number, role, content in messages(lines):
        if isinstance(content, str):
            text = f'<user_input mode="act">{content}</user_input>' if role == "user" else content
            content = {"type": "text", "text": text}
        written.append({"id": f"msg_{number:08}", "role": role, "content": [content], "ts": (START + number) * 1000})
    path = home / f".cline/data/sessions/{session}/{session}.messages.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    document = {"version": version, "updated_at": "2026-04-14T10:00:00Z", "origin": {"mode": mode}, "messages": written}
    path.write_text(json.dumps(document, indent=2))
    path.with_name(f"{session}.json").write_text(json.dumps({"cwd": PROJECT, "pid": 7, "interactive": True} | manifest))
    return path


CASE = Case(
    copy_of(SAMPLES / "cline-3.0.76"),
    date(2026, 12, 31),
    typed=[
        "We decided to move billing from MySQL to PostgreSQL 16.",
        "Set the staging API port to 8080.",
        "Keep [file: notes.md] in mind.",
        "Have a helper audit the backups.",
        "Keep the audit table.",
        "Releases go out on Thursdays.",
        "Dana reviews all schema changes.",
    ],
    replies=["Billing will use PostgreSQL 16.", "The staging port is set.", "The table stays.", "I will ask Dana."],
    injected=["port 6379", "is a fern"],
    undone=["Drop the audit table.", "The table is dropped."],
    subagent=["Check the backup schedule", "Audit result"],
    write=write,
    write_unknown=lambda home: write(home, ["user: Use port 8443."], version=2),
)
