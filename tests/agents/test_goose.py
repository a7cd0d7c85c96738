import pytest

from tests.agents.cases.goose import write
from tests.agents.subject import Subject


@pytest.fixture
def goose(home, workspace, db):
    return Subject("goose", home, workspace, db)


@pytest.mark.parametrize(
    ("kind", "roles"), [("acp", ["user"]), ("gateway", ["guest"]), ("scheduled", []), ("hidden", [])]
)
def test_the_kind_of_session_says_who_spoke(goose, kind, roles):
    write(goose.home, ["user: Use TLS."], kind)
    assert [turn.role for turn in goose.turns()] == roles
    assert goose.scan.errors == []


def test_a_new_kind_of_session_is_named(goose):
    path = write(goose.home, ["user: Use TLS."], "swarm")
    assert goose.turns() == []
    assert str(path) in goose.scan.errors[0]


def test_a_recipes_prompt_is_not_typed(goose):
    assert [turn.text for turn in goose.sample() if turn.arrival == "expanded"] == ["Tidy the changelog."]
