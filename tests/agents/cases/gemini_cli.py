from datetime import date

from tests.agents.cases import PROJECT, SAMPLES, Case, copy_of, stamped
from tests.real_agents.record import stage as played
from tests.support.transcripts import write_jsonl

FOLDER = ".gemini/tmp/proj"
HEADER = {"sessionId": "s1", "projectHash": "0" * 64, "startTime": "2026-04-14T09:00:00.000Z"}


def messages(lines):
    kinds = {"user": {"type": "user"}, "assistant": {"type": "gemini", "model": "gemini-2.5-pro"}}
    return [{"id": id, "timestamp": at, "content": text} | kinds[role] for id, at, role, text in stamped(lines)]


def write_records(home, records):
    path = write_jsonl(home / FOLDER / "chats/session-2026-04-14T09-00-s1.jsonl", [HEADER, *records])
    (home / FOLDER / ".project_root").write_text(PROJECT)
    return path


CASE = Case(
    copy_of(SAMPLES / "gemini-cli-0.72.0"),
    date(2026, 12, 31),
    typed=[*played.OPENING, "Redis", played.DELEGATION, played.MACRO, *played.ENDING],
    replies=[played.PORT_IS_SET, "Which queue?\nRedis: Already deployed", "The table stays.", "I will ask Dana."],
    injected=["session_context", "a fern", "as our guide says", "port 6379", "In short", "Got it.", "expr 6 + 36"],
    undone=[played.MISTAKE, played.REPLIES[played.MISTAKE]],
    subagent=[played.TASK, "Audit result"],
    write=lambda home, lines: write_records(home, messages(lines)),
    write_unknown=lambda home: write_records(home, [messages(["user: Use port 8443."])[0] | {"type": "prompt"}]),
)
