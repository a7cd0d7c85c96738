"""Cursor needs an account and cannot be pointed at another model, so this follows what its users have published."""

from datetime import date

from tests.agents.cases import Case
from tests.support.transcripts import write_jsonl

FOLDER = ".cursor/projects/home-user-proj/agent-transcripts/s1"
ENDED = {"type": "turn_ended", "status": "success"}


def record(role, text, *blocks):
    return {"role": role, "message": {"content": [{"type": "text", "text": text}, *blocks]}}


def prompt(words, minute, before="", time="Tuesday, Apr 14, 2026, 2:{:02} PM (UTC+5:30)"):
    return record("user", f"{before}<timestamp>{time.format(minute)}</timestamp>\n<user_query>\n{words}\n</user_query>")


def write(home, lines):
    """The mark of a turn's end is only ever the last line."""
    said = [line.split(": ", 1) for line in lines]
    records = [prompt(text, n) if role == "user" else record(role, text) for n, (role, text) in enumerate(said)]
    return write_jsonl(home / FOLDER / "s1.jsonl", [*records, ENDED])


def sample(home):
    task = {"type": "tool_use", "name": "Task", "input": {"prompt": "Check the backup schedule."}}
    notice = "<system_notification>\nThe following task has finished.\n</system_notification>\n"
    records = [
        prompt("Keep @notes.md in mind.", 1, "<attached_files>\nThe office plant is a fern.\n</attached_files>\n"),
        record("assistant", "I have read the notes.\n\n[REDACTED]"),
        record("user", "<user_info>\nOS Version: linux\n</user_info>"),
        prompt("Have a helper audit the backups.", 2),
        record("assistant", "[REDACTED]", task),
        prompt("Briefly inform the user about the task result.", 3, notice),
        record("assistant", "The audit has come back."),
        ENDED,
    ]
    write_jsonl(home / FOLDER / "s1.jsonl", records)
    helper = [prompt("Check the backup schedule.", 2), record("assistant", "Audit result: all is well.")]
    write_jsonl(home / FOLDER / "subagents/s2.jsonl", helper)
    write_jsonl(home / FOLDER / "../../agent-tools/output.jsonl", [{"rows": 3}])


CASE = Case(
    sample,
    date(2026, 4, 14),
    typed=["Keep @notes.md in mind.", "Have a helper audit the backups."],
    replies=["I have read the notes.", "The audit has come back."],
    injected=["OS Version", "a fern", "REDACTED", "Briefly inform", "has finished", "UTC+5"],
    undone=None,  # nothing that was published shows how one is written
    subagent=["Check the backup schedule.", "Audit result"],
    write=write,
    write_unknown=lambda home: write_jsonl(
        home / FOLDER / "s1.jsonl", [{"speaker": "user", "words": "Use port 8443."}]
    ),
)
