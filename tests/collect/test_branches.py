"""What is no longer part of a conversation, or never was."""

import json
from datetime import datetime

import pytest

from extractor.collect.progress import Progress
from tests.support import transcripts as write


def claude_code(folder, rows):
    records = write.claude_code_records("s1", [line for line, _ in rows])
    for record, (_, parent) in zip(records, rows, strict=True):
        record["parentUuid"] = None if parent is None else records[parent]["uuid"]
    write.write_jsonl(folder / "s1.jsonl", records)


def pi(folder, rows, name="2026-04-14T09-00-00-000Z_s1.jsonl"):
    header, *records = write.openclaw_records("s1", [line for line, _ in rows])
    for record, (_, parent) in zip(records, rows, strict=True):
        record["parentId"] = None if parent is None else records[parent]["id"]
    write.write_jsonl(folder / name, [header, *records])


def openclaw(folder, rows):
    pi(folder, rows, "s1.jsonl")


def prompts(collector):
    return "".join(turn.text for turn in collector.turns() if turn.role == "user")


def exchanges(*parents):
    """Prompts A, B, … with replies. Each follows the reply of the exchange that is named for it."""
    rows = []
    for name, parent in zip("ABCDEFG", parents, strict=False):
        rows.append((f"user: {name}", parent and 2 * "ABCDEFG".index(parent) + 1))
        rows.append((f"assistant: {name.lower()}", len(rows) - 1))
    return rows


@pytest.mark.parametrize("writer", [claude_code, pi, openclaw])
@pytest.mark.parametrize("growing", [False, True])
@pytest.mark.parametrize(
    ("parents", "kept"),
    [
        ((None, "A", "B", "A"), "AD"),
        ((None, "A", "A", "A", "D"), "ADE"),
        ((None, "A", "B", "B", "A"), "AE"),
        ((None, "A", "A", "B", "C"), "ABCDE"),  # two windows on one session
        ((None, "A", None), "ABC"),  # a resumed session that lost its chain
    ],
)
def test_a_rewind_takes_back_the_exchanges_that_it_left(collector, writer, growing, parents, kept):
    rows = exchanges(*parents)
    for length in range(1 if growing else len(rows), len(rows) + 1):
        writer(collector.folder, rows[:length])
        turns = collector.turns()
    assert "".join(turn.text for turn in turns) == "".join(name + name.lower() for name in kept)


def test_a_rewound_turn_no_longer_waits_to_be_extracted(collector, db):
    rows = exchanges(None, "A", "A")
    claude_code(collector.folder, rows[:4])
    Progress(db).enlist(collector.turns())
    claude_code(collector.folder, rows)
    assert prompts(collector) == "AC"
    assert Progress(db).counts()["pending"] == 2


def test_a_message_that_openclaw_stepped_around_was_not_taken_back(collector):
    openclaw(collector.folder, [*exchanges(None), ("user: B", 1), ("user: C", 1)])
    assert prompts(collector) == "ABC"


def event(kind, **more):
    return {"type": "event_msg", "payload": {"type": kind, **more}}


def test_codex_rolls_back_the_last_turns_that_still_count(collector):
    def back(turns):
        return event("thread_rolled_back", num_turns=turns)

    lines = ["user: A", "user: B", "user: C", back(1), "user: D", "assistant: d", back(2), "user: E"]
    for length in range(1, len(lines) + 1):
        write.write_codex(collector.folder / "r.jsonl", "r", lines[:length])
        said = collector.said()
    assert said == ["user: A", "user: E"]


def test_what_a_codex_fork_replays_is_left_out(collector):
    def minted(time):
        stamp = f"{int(datetime.fromisoformat(time).timestamp() * 1000):012x}"
        return f"{stamp[:8]}-{stamp[8:]}-7000-8000-000000000000"

    old, new = (event("task_started", turn_id=minted(time)) for time in ("2026-04-02T08:00Z", "2026-04-14T09:03Z"))
    lines = [old, "user: A", "assistant: a", new, "user: B"]
    write.write_codex(collector.folder / "r.jsonl", minted(write.START), lines, forked_from_id="parent")
    assert collector.said() == ["user: B"]


def test_a_replay_without_turn_ids_is_known_by_its_one_instant(collector):
    at_once = {"timestamp": write.START}
    lines = [
        {"type": "session_meta", "payload": {"id": "parent"}} | at_once,
        event("user_message", message="A") | at_once,
    ]
    write.write_codex(collector.folder / "r.jsonl", "fork", [*lines, "user: B"])
    assert collector.said() == ["user: B"]


@pytest.mark.parametrize("writer", [write.write_claude_code, write.write_codex])
@pytest.mark.parametrize(
    "prompt",
    [
        "<heartbeat>\n<automation_id>mail</automation_id>\nLook at the inbox.</heartbeat>",
        '<scheduled-task name="mail">Look at the inbox.</scheduled-task>',
        "Automation: Mail\nAutomation ID: mail\n\nLook at the inbox.",
    ],
)
def test_a_scheduled_prompt_goes_with_its_reply(collector, writer, prompt):
    writer(collector.folder / "s.jsonl", "s", ["user: A", "assistant: a", f"user: {prompt}", "assistant: Empty."])
    assert collector.said() == ["user: A", "assistant: a"]


@pytest.mark.parametrize("writer", [write.write_claude_code, write.write_codex])
@pytest.mark.parametrize(
    ("cwd", "kept"), [("/home/u/.agent-memory/runs", ""), ("/home/u/.config/nvim", "A"), ("/home/u/memory-game", "A")]
)
def test_a_memory_tools_own_sessions_are_left_out(collector, writer, cwd, kept):
    writer(collector.folder / "s.jsonl", "s", ["user: A", "assistant: a"], cwd=cwd)
    assert prompts(collector) == kept


def test_a_back_ends_copy_of_a_chat_and_pis_context_edits_are_passed_over(collector):
    edit = {"type": "context_edit", "replacement": {"content": [{"type": "text", "text": "shorter"}]}}
    write.write_openclaw(collector.folder / "agents/main/sessions/s.jsonl", "s", ["user: A", edit])
    write.write_codex(collector.folder / "agents/main/agent/codex-home/sessions/r.jsonl", "r", ["user: A"])
    assert (prompts(collector), collector.scan.warnings) == ("A", [])


@pytest.mark.parametrize(
    ("encoding", "text"), [("koi8-r", "Принтер внизу"), ("gbk", "打印机在楼下"), ("cp932", "プリンタ")]
)
def test_a_line_in_another_code_page_is_named_and_not_misread(collector, encoding, text):
    record = json.dumps({"role": "user", "content": text, "timestamp": write.START}, ensure_ascii=False)
    (collector.folder / "chat.jsonl").write_bytes(f"{record}\n".encode(encoding))
    assert collector.turns() == []
    assert "chat.jsonl, line 1: 1 line skipped, being neither Unicode" in collector.scan.warnings[0]
