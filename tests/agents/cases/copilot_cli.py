from datetime import date

from tests.agents.cases import PROJECT, SAMPLES, Case, copy_of, stamped
from tests.real_agents.record import stage as played
from tests.support.transcripts import START, write_jsonl


def events(lines):
    return [
        {"type": f"{role}.message", "data": {"content": text}, "id": id, "timestamp": at}
        for id, at, role, text in stamped(lines)
    ]


def write_events(home, events, version=1):
    start = {"sessionId": "s1", "version": version, "context": {"cwd": PROJECT}}
    header = {"type": "session.start", "data": start, "id": "start", "timestamp": START}
    return write_jsonl(home / ".copilot/session-state/another-name/events.jsonl", [header, *events])


CASE = Case(
    copy_of(SAMPLES / "copilot-cli-1.0.102"),
    date(2026, 12, 31),
    typed=[*played.OPENING, "queue: Redis", played.DELEGATION, *played.ENDING],
    replies=[played.PORT_IS_SET, "Which queue?", "The table stays.", "I will ask Dana."],
    injected=["current_datetime", "port 6379", "In short"],
    undone=[played.MISTAKE],  # a hook's event still has it
    subagent=[played.TASK, "Audit result"],
    write=lambda home, lines: write_events(home, events(lines)),
    write_unknown=lambda home: write_events(home, [{"type": "prompt", "data": {"text": "Use port 8443."}}], version=2),
)
