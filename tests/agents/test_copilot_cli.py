import pytest

from extractor.collect.progress import Progress
from tests.agents.cases.copilot_cli import events, write_events
from tests.agents.subject import Subject


@pytest.fixture
def copilot(home, workspace, db):
    return Subject("copilot-cli", home, workspace, db)


def test_a_rewind_takes_back_a_turn_that_was_waiting_to_be_extracted(copilot, home, db):
    made = events(["user: A", "assistant: a", "user: B", "assistant: b", "user: C", "assistant: c"])
    write_events(home, made[:4])
    Progress(db).enlist(copilot.turns())
    for left in (made[:2], made[:2] + made[4:5], made[:2] + made[4:]):
        write_events(home, left)
        assert copilot.said() == [event["data"]["content"] for event in left]


@pytest.mark.parametrize(
    ("marks", "kept"),
    [
        ({"source": "user"}, "AaBb"),
        ({"source": "skill-pdf"}, "Aab"),
        ({"isAutopilotContinuation": True}, "Aab"),
        ({"source": "schedule-1"}, "Aa"),
    ],
)
def test_a_message_that_a_program_sent_is_not_the_persons(copilot, home, marks, kept):
    made = events(["user: A", "assistant: a", "user: B", "assistant: b"])
    made[2]["data"] |= marks
    write_events(home, made)
    assert ("".join(copilot.said()), copilot.scan.warnings) == (kept, [])


def test_a_later_version_is_read_as_far_as_it_is_understood_with_a_warning(copilot, home):
    path = write_events(home, events(["user: A"]), version=2)
    assert copilot.said() == ["A"]
    assert copilot.scan.warnings[0].startswith(f"{path}, line 1: ")
