from datetime import date

from tests.agents.cases import EARLIER_SAMPLES, Case, copy_of
from tests.agents.cases.pi import write_rewound
from tests.support.transcripts import write_openclaw_store

FOLDER = ".openclaw/agents/main"


def sample(home):
    copy_of(EARLIER_SAMPLES / "openclaw-2026.9.6")(home)
    write_rewound(home / FOLDER / "sessions/rewound.jsonl")


def write(home, lines):
    return write_openclaw_store(home / FOLDER / "agent/openclaw-agent.sqlite", "s1", lines, chat_type="direct")


CASE = Case(
    sample,
    date(2026, 12, 25),
    typed=[
        "We decided to move billing from MySQL to PostgreSQL 16.",
        "Set the staging API port to 8080.",
        "Correction: the staging port is 8443, not 8080.",
        "Show the deploy log.",
        "Which database does billing use?",
        "Have a helper audit the backups.",
        "Releases go out on Thursdays.",
        "Which database does billing use? I forgot.",
        "Dana reviews all schema changes.",
        "@claw_bot We decided that billing ships on Friday.",
        "@claw_bot anyone up for lunch?",
        "Hello.",
        "Keep it.",
    ],
    replies=["Hi."],
    injected=["OpenClaw heartbeat poll", "Disk usage", "The linter is strict"],
    undone=["Drop the audit table.", "Dropped."],
    subagent=["Audit result"],
    write=write,
    write_unknown=lambda home: write(home, [{"type": "prompt", "message": {"content": "Use port 8443."}}]),
    scope="main",
)
