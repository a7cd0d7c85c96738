import pytest

from tests.agents.cases.cline import write
from tests.agents.databases import START
from tests.agents.subject import Subject

LINES = ["user: Use TLS.", "assistant: Fine.", "user: Drop the table.", "assistant: Dropped."]
LATER, ENDED = f"{START + 60}000_later", "2026-04-14T09:01:03.000Z"


@pytest.fixture
def cline(home, workspace, db):
    return Subject("cline", home, workspace, db)


def test_an_undo_takes_back_turns_that_were_read_before_it(cline):
    path = write(cline.home, LINES)
    assert len(cline.turns()) == 4
    write(cline.home, LINES[:2], LATER)
    manifest = path.with_name(path.name.replace(".messages", ""))
    manifest.write_text(manifest.read_text().replace("{", f'{{"ended_at": "{ENDED}", '))
    assert [turn.text for turn in cline.turns()] == ["Use TLS.", "Fine."]


@pytest.mark.parametrize(
    ("lines", "manifest"),
    [([], {}), (LINES[:2], {"pid": 8}), (LINES[:2], {"metadata": {"fork": {"forkedFromSessionId": "a"}}})],
    ids=["new session", "other process", "fork"],
)
def test_another_session_that_begins_as_one_ends_is_no_undo(cline, lines, manifest):
    write(cline.home, LINES, ended_at=ENDED)
    write(cline.home, lines, LATER, **manifest)
    assert len(cline.turns()) == 4


@pytest.mark.parametrize(
    "written",
    [
        '<user_input mode="act"><mode_notice>The user switched.</mode_notice>\nUse TLS.</user_input>',
        '<user_command slash="team">Use TLS.</user_command>',
        "Use TLS.\n<environment_details>Open tabs</environment_details>",
    ],
)
def test_a_prompt_is_taken_out_of_its_wrapping(cline, written):
    notice = {"type": "text", "text": "[SYSTEM] You still have team obligations."}
    write(cline.home, [("user", {"type": "text", "text": written}), ("user", notice)])
    assert [turn.text for turn in cline.turns()] == ["Use TLS."]


@pytest.mark.parametrize(("interactive", "answers"), [(True, ["Which?", "Redis"]), (False, [])])
def test_an_answer_is_the_persons_only_if_one_was_there(cline, interactive, answers):
    asked = {"type": "tool_use", "id": "c", "name": "ask_question", "input": {"question": "Which?"}}
    answer = {"type": "tool_result", "tool_use_id": "c", "content": "Redis"}
    write(cline.home, ["user: Pick a queue.", ("assistant", asked), ("user", answer)], interactive=interactive)
    assert [turn.text for turn in cline.turns()[1:]] == answers


@pytest.mark.parametrize("mode", ["automation", "team"])
def test_a_session_with_no_person_is_left_out(cline, mode):
    write(cline.home, LINES, mode=mode)
    assert cline.turns() == []


def test_half_an_emoji_loses_no_message_and_half_a_file_is_named(cline):
    path = write(cline.home, ["user: Use TLS \ud83d", "assistant: Fine."])
    assert [turn.text for turn in cline.turns()] == ["Use TLS ?", "Fine."]
    path.write_text(path.read_text()[:-30])
    cline.turns()
    assert str(path) in cline.scan.errors[0]


def test_a_commands_result_rides_on_the_reply(cline):
    [reply] = [turn for turn in cline.sample() if turn.text == "The staging port is set."]
    assert [each.text for each in reply.excerpts if each.kind == "tool"] == ["run_commands echo port=8080\nport=8080"]
