from datetime import date

from tests.agents.cases import EARLIER_SAMPLES, Case, copy_of
from tests.support.transcripts import write_codex


def sample(home):
    """The recording has no rollback, so one is added."""
    copy_of(EARLIER_SAMPLES / "codex-0.177.3")(home)
    back = {"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 1}}
    lines = ["user: Drop the audit table.", "assistant: Dropped.", back, "user: Keep it.", "assistant: Kept."]
    write_codex(home / ".codex/sessions/2026/12/25/rollout-undone.jsonl", "undone", lines, "2026-12-25T20:00:00Z")


def write(home, lines):
    return write_codex(home / ".codex/sessions/2026/04/14/rollout-s1.jsonl", "s1", lines)


CASE = Case(
    sample,
    date(2026, 12, 25),
    typed=[
        "We decided to move billing from MySQL to PostgreSQL 16.",
        "Set the staging API port to 8080.",
        "Correction: the staging port is 8443, not 8080.",
        "Which database does billing use?",
        "Have a helper audit the backups.",
        "Releases go out on Thursdays.",
        "In this fork: releases go out on Fridays.",
        "Keep it.",
    ],
    replies=["Kept."],
    injected=["environment_context", "subagent_notification", "Billing moves to"],
    undone=["Drop the audit table.", "Dropped."],
    subagent=["Audit result"],
    write=write,
    write_unknown=lambda home: write(
        home, [{"type": "event_msg", "payload": {"type": "user_prompt", "message": "Use port 8443."}}]
    ),
)
