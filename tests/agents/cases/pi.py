from datetime import date

from tests.agents.cases import EARLIER_SAMPLES, Case, copy_of
from tests.support.transcripts import openclaw_records, write_jsonl, write_pi

FOLDER = ".pi/agent/sessions/--home-user-proj--"


def write_rewound(path):
    """No recording has a rewind, or what an extension adds."""
    added = {"type": "custom_message", "content": "The linter is strict today."}
    lines = ["user: Hello.", "assistant: Hi.", "user: Drop the audit table.", "assistant: Dropped.", "user: Keep it."]
    header, *records = openclaw_records("rewound", [*lines, added], "2026-12-25T20:00:00Z", "/home/user/proj")
    for record, parent in zip(records[1:], (0, 1, 2, 1, 4), strict=True):
        record["parentId"] = records[parent]["id"]
    write_jsonl(path, [header, *records])


def sample(home):
    copy_of(EARLIER_SAMPLES / "pi-0.73.1")(home)
    write_rewound(home / FOLDER / "2026-12-25T20-00-00-000Z_rewound.jsonl")


def write(home, lines):
    return write_pi(home / FOLDER, "s1", lines)


CASE = Case(
    sample,
    date(2026, 12, 25),
    typed=[
        "We decided to move billing from MySQL to PostgreSQL 16.",
        "Set the staging API port to 8080.",
        "Correction: the staging port is 8443, not 8080.",
        "Which database does billing use?",
        "Releases go out on Thursdays.",
        "Hello.",
        "Keep it.",
    ],
    replies=["Hi."],
    injected=["The linter is strict"],
    undone=["Drop the audit table.", "Dropped."],
    subagent=None,
    write=write,
    write_unknown=lambda home: write(home, [{"type": "prompt", "message": {"content": "Use port 8443."}}]),
)
