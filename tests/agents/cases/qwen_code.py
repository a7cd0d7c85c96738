from datetime import date

from tests.agents.cases import PROJECT, SAMPLES, Case, copy_of, stamped
from tests.real_agents.record import stage as played
from tests.support.transcripts import write_jsonl

CHAT = ".qwen/projects/-home-user-proj/chats/s1.jsonl"


def records(lines):
    made, parent = [], None
    for id, at, role, text in stamped(lines):
        about = {"uuid": id, "parentUuid": parent, "sessionId": "s1", "timestamp": at, "cwd": PROJECT}
        made.append(about | {"type": role, "message": {"parts": [{"text": text}]}})
        parent = id
    return made


CASE = Case(
    copy_of(SAMPLES / "qwen-code-0.24.4"),
    date(2026, 12, 31),
    typed=[*played.OPENING, "Redis", played.DELEGATION, played.MACRO, *played.ENDING],
    replies=[
        played.PORT_IS_SET,
        "Which queue?\nRedis: Already deployed",
        "The audit has come back.",
        "The table stays.",
    ],
    injected=["a fern", "as our guide says", "port 6379", "In short", "task-notification", "was restored"],
    undone=[played.MISTAKE, played.REPLIES[played.MISTAKE]],
    subagent=[played.TASK, "Audit result"],
    write=lambda home, lines: write_jsonl(home / CHAT, records(lines)),
    write_unknown=lambda home: write_jsonl(home / CHAT, [records(["user: Use port 8443."])[0] | {"type": "prompt"}]),
)
