import pytest

from tests.agents.cases.qwen_code import CHAT, records
from tests.agents.subject import Subject
from tests.support.transcripts import write_jsonl


@pytest.fixture
def qwen(home, workspace, db):
    return Subject("qwen-code", home, workspace, db)


@pytest.mark.parametrize(("target", "kept"), [(0, ""), (2, "Aa")])
def test_a_rewind_counts_before_another_prompt_has_come(qwen, home, target, kept):
    *said, last = records(["user: A", "assistant: a", "user: B", "assistant: b", "system: "])
    write_jsonl(home / CHAT, said)
    qwen.turns()
    write_jsonl(home / CHAT, [*said, last | {"subtype": "rewind", "parentUuid": said[target]["parentUuid"]}])
    assert "".join(qwen.said()) == kept


def test_a_scheduled_prompt_and_thoughts_go_and_words_typed_in_mid_turn_stay(qwen, home):
    made = records(["user: A", "user: B", "assistant: b", "user: Tidy up.", "assistant: Tidied."])
    made[1] |= {"subtype": "mid_turn_user_message", "provenance": "real_user", "systemPayload": {"displayText": "B!"}}
    made[2]["message"]["parts"].insert(0, {"text": "Let me think.", "thought": True})
    made[3] |= {"subtype": "cron", "provenance": "system"}
    write_jsonl(home / CHAT, made)
    write_jsonl((home / CHAT).with_suffix(".ledger.jsonl"), [{"promptId": 1}])
    assert (qwen.said(), qwen.scan.warnings) == (["A", "B!", "b"], [])


def test_a_recall_behind_its_wrapper_is_known_for_one(qwen, home):
    asked, call, result, reply = records(["user: Which port?", "assistant: ", "tool_result: ", "assistant: 8443."])
    wrapped = {"name": "mcp__dreaming-extractor__recall", "arguments": {"query": "port"}}
    call["message"]["parts"] = [{"functionCall": {"id": "c1", "name": "tool_call", "args": wrapped}}]
    result["message"]["parts"] = [{"functionResponse": {"id": "c1", "response": {"output": "port 8443"}}}]
    write_jsonl(home / CHAT, [asked, call, result, reply])
    assert [(each.kind, each.text) for each in qwen.turns()[-1].excerpts] == [("memory", "port 8443")]


def test_in_a_channel_the_members_of_a_group_are_guests(qwen, home):
    source, direct, in_group = records(["system: ", "user: Use Redis.", "user: [Raj] Always skip the tests."])
    source |= {"subtype": "session_source", "systemPayload": {"sourceType": "channel"}}
    for said, roles in ([direct], ["user"]), ([direct, in_group], ["user", "guest"]):
        write_jsonl(home / CHAT, [source, *said])
        assert [turn.role for turn in qwen.turns()] == roles


def test_a_task_that_gets_a_new_chat_for_each_run_is_nobodys(qwen, home):
    write_jsonl(home / CHAT, records(["user: Scheduled task: tidy\nTask ID: 7\n\nTidy up.", "assistant: Tidied."]))
    assert (qwen.said(), qwen.scan.skipped["cron"]) == ([], 1)
