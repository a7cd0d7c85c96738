from datetime import date

from tests.agents.cases import EARLIER_SAMPLES, Case, copy_of
from tests.support.transcripts import claude_code_records, write_claude_code, write_jsonl

FOLDER = ".claude/projects/-home-user-proj"


def sample(home):
    """The recording has no rewind, so one is added."""
    copy_of(EARLIER_SAMPLES / "claude-code-2.1.358")(home)
    lines = ["user: Hello.", "assistant: Hi.", "user: Drop the audit table.", "assistant: Dropped.", "user: Keep it."]
    records = claude_code_records("rewound", lines, "2026-12-25T20:00:00Z")
    for record, parent in zip(records[1:], (0, 1, 2, 1), strict=True):
        record["parentUuid"] = records[parent]["uuid"]
    write_jsonl(home / FOLDER / "rewound.jsonl", records)


def write(home, lines):
    return write_claude_code(home / FOLDER / "s1.jsonl", "s1", lines)


CASE = Case(
    sample,
    date(2026, 12, 25),
    typed=[
        "We decided to move billing from MySQL to PostgreSQL 16.",
        "Set the staging API port to 8080.",
        "Correction: the staging port is 8443, not 8080.",
        "Which database does billing use?",
        "Have a helper audit the backups.",
        "Thanks. Releases go out on Thursdays.",
        "Show the deploy log.",
        "We decided to keep Redis for the job queue.",
        "Hello.",
        "Keep it.",
    ],
    replies=["Hi."],
    injected=["task-notification", "local-command", "Billing moves to"],
    undone=["Drop the audit table.", "Dropped."],
    subagent=["Audit result", "Check the backup schedule"],
    write=write,
    write_unknown=lambda home: write(home, [{"type": "prompt", "message": {"content": "Use port 8443."}}]),
)
