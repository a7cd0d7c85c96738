import hashlib
import json

import pytest

from tests.agents.cases.gemini_cli import FOLDER, HEADER, messages, write_records
from tests.agents.subject import Subject
from tests.support.nights import told

CHAT = f"{FOLDER}/chats/session-2026-04-14T09-00-s1.json"


@pytest.fixture
def gemini(home, workspace, db):
    return Subject("gemini-cli", home, workspace, db)


def write_document(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(HEADER | {"messages": messages(lines)}, indent=2))


def test_an_older_chat_is_paid_for_once_as_it_is_rewritten_and_then_resumed_as_a_log(gemini, home, port_model):
    lines = []
    for service, port in ("API", 8443), ("queue", 5672):
        lines += told(service, port)
        write_document(home / CHAT, lines)
        assert gemini.run_on_the_day("extract").code == 0
    before = [(turn.key, turn.line) for turn in gemini.turns()]
    write_records(home, messages(lines))
    assert [(turn.key, turn.line) for turn in gemini.turns()] == before
    gemini.run_on_the_day("extract")
    assert (len(before), len(port_model.texts)) == (4, 2)


@pytest.mark.parametrize(
    ("content", "fix"), [('{"sessionId": "s1", "mess', "run again"), ('{"sessionId": "s1", "turns": []}', "upgrade")]
)
def test_an_older_chat_that_cannot_be_read_is_named(gemini, home, content, fix):
    write_document(home / CHAT, [])
    (home / CHAT).write_text(content)
    assert gemini.turns() == []
    [error] = gemini.scan.errors
    assert str(home / CHAT) in error
    assert fix in error


def test_a_folder_that_is_named_by_a_hash_is_traced_to_its_project(gemini, home):
    project = "/home/user/shop"
    write_document(home / CHAT.replace("proj", hashlib.sha256(project.encode()).hexdigest()), ["user: A"])
    (home / ".gemini/projects.json").write_text(json.dumps({"projects": {"/home/user/blog": "blog", project: "shop"}}))
    assert [turn.scope for turn in gemini.turns()] == ["shop"]


@pytest.mark.parametrize(("target", "kept"), [(0, ""), (2, "Aa"), (4, "AaBb"), (5, "AaBbCc")])
def test_a_rewind_counts_at_once_however_far_back_it_goes(gemini, home, target, kept):
    records = messages(["user: A", "assistant: a", "user: B", "assistant: b", "user: C", "assistant: c"])
    write_records(home, records)
    gemini.turns()
    write_records(home, [*records, {"$rewindTo": records[target]["id"]}])
    assert "".join(gemini.said()) == kept


def test_a_history_that_is_set_whole_adds_nothing(gemini, home):
    records = messages(["user: A", "assistant: a"])
    write_records(home, [*records, {"$set": {"messages": [each | {"id": "new"} for each in records]}}])
    assert gemini.said() == ["A", "a"]


def test_a_prompt_right_after_an_interruption_or_a_compaction_is_kept(gemini, home):
    first, second, restated, third = messages(["user: A", "user: B", "user: B", "user: C"])

    def its_own(text, beside):
        return {"id": text, "timestamp": beside["timestamp"], "type": "gemini", "content": [{"text": text}]}

    interrupted = its_own("[The previous response was interrupted before it completed.]", second)
    compaction = [its_own("Got it.", third), restated | {"timestamp": third["timestamp"]}, {"$patch": {}}]
    write_records(home, [first, interrupted, second, *compaction, third])
    assert gemini.said() == ["A", "B", "C"]


def test_words_typed_while_it_worked_are_kept_and_its_own_nudge_is_not(gemini, home):
    hint = "User steering update:\n<user_input>\nUse Redis.\n</user_input>\nInternal instruction: think again."
    steering, nudge, typed = messages([f"user: {hint}", "user: Please continue.", "user: Please continue."])
    write_records(home, [steering, nudge | {"displayContent": "Use Redis."}, typed])
    assert gemini.said() == ["Use Redis.", "Please continue."]


@pytest.mark.parametrize(("output", "kinds"), [("Output: ok", ["tool"]), ("Output: no\nExit Code: 1", [])])
def test_a_reply_that_recurs_is_one_turn_and_only_a_success_bears_out_the_next(gemini, home, output, kinds):
    asked, reply, done = messages(["user: Build it.", "assistant: Building.", "assistant: Built."])
    result = [{"functionResponse": {"id": "c1", "response": {"output": output}}}]
    call = {"id": "c1", "name": "run_shell_command", "args": {"command": "make"}, "status": "success", "result": result}
    write_records(home, [asked, reply, *[reply | {"toolCalls": [call]}] * 2, done])
    assert [[each.kind for each in turn.excerpts] for turn in gemini.turns()] == [[], [], kinds]


def test_a_call_of_our_server_is_known_for_a_recall(gemini, home):
    asked, empty, reply = messages(["user: Which port?", "assistant: ", "assistant: 8443."])
    result = [{"functionResponse": {"id": "c1", "response": {"output": "port 8443"}}}]
    call = {"id": "c1", "name": "mcp_dreaming-extractor_recall", "status": "success", "result": result}
    write_records(home, [asked, empty | {"toolCalls": [call]}, reply])
    assert [(each.kind, each.text) for each in gemini.turns()[-1].excerpts] == [("memory", "port 8443")]
