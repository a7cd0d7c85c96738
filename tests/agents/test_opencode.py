import pytest

from tests.agents.cases.opencode import DUMP, write
from tests.agents.subject import Subject


@pytest.fixture
def opencode(home, workspace, db):
    return Subject("opencode", home, workspace, db)


def test_an_undo_that_is_redone_counts_again(opencode):
    write(opencode.home, ["user: Use TLS.", "assistant: Fine.", "user: Drop it.", "assistant: Dropped."])
    for revert, turns in ('{"messageID": "msg_3"}', 2), (None, 4):
        with DUMP.open(opencode.home) as db:
            db.execute("UPDATE session SET revert = ?", (revert,))
        assert len(opencode.turns()) == turns


def test_a_reply_is_not_read_while_it_is_being_written(opencode):
    write(opencode.home, ["user: Use TLS.", ("assistant", {"type": "text", "text": "I will", "time": {"start": 1}})])
    assert [turn.text for turn in opencode.turns()] == ["Use TLS."]


def test_an_answer_to_its_question_is_the_persons(opencode):
    asked = {"questions": [{"question": "Which?", "options": [{"label": "Redis", "description": "Deployed"}]}]}
    state = {"status": "completed", "input": asked, "output": "", "metadata": {"answers": [["Redis"]]}}
    write(opencode.home, ["user: Pick a queue.", ("assistant", {"type": "tool", "tool": "question", "state": state})])
    assert [(turn.role, turn.text) for turn in opencode.turns()[1:]] == [
        ("assistant", "Which?\nRedis: Deployed"),
        ("user", "Redis"),
    ]


def test_our_tool_is_known_by_the_name_that_it_has_here(opencode):
    state = {"status": "completed", "input": {"query": "port"}, "output": "cache listens on port 6379"}
    call = {"type": "tool", "tool": "dreaming-extractor_recall", "callID": "c", "state": state}
    write(opencode.home, ["user: Which port?", ("assistant", call), "assistant: Port 6379."])
    assert [excerpt.kind for excerpt in opencode.turns()[-1].excerpts] == ["memory"]
