import pytest

from extractor.core import runs
from extractor.memory import review
from extractor.memory.undo import undo
from tests.memory.support import body, change_text, evidence, fact, learn, statements, text
from tests.support import cli

GUESTS = fact("deploy window/is on/Fridays")
ONE, TWO, MERGED = fact("ci/uses/Jenkins", 14, 2), fact("ci/runs on/Jenkins", 14, 3), fact("ci/is/Jenkins", 14, 4)


def command(memory, *words):
    return cli.run("review", *words, "--workspace", memory.workspace.root)


def propose_merge(memory):
    with memory.change(runs.start(memory.db, "dream")) as editor:
        archived = {each.id: {"status": "archived"} for each in (ONE, TWO)}
        return editor.propose("MERGE", "they say the same", archived, [(MERGED, evidence(ONE) + evidence(TWO))])


def test_a_waiting_fact_is_listed_with_its_evidence(memory):
    assert command(memory).out == "Nothing waits for review.\n"
    learn(memory, GUESTS, waits="only a guest said it")
    assert command(memory, "pending").out == (
        f"{GUESTS.id} (fact): only a guest said it\n"
        "+ [deploy window] [is on] [Fridays] | confidence: 0.90 | source: [s14:1]\n"
        "    s14:1 user: deploy window is on Fridays\n"
        "\nAnswer with `extractor review approve ID` or `extractor review reject ID`.\n"
    )
    assert [item["id"] for item in command(memory, "--format", "json").json["pending"]] == [GUESTS.id]


def test_approval_writes_the_line_and_undo_makes_it_wait_again(memory):
    learn(memory, GUESTS, waits="only a guest said it")
    assert command(memory, "approve", GUESTS.id) == cli.Result(
        0, f"Approved {GUESTS.id}: deploy window is on Fridays\nStill waiting: 0\n", ""
    )
    assert statements(memory) == [GUESTS.statement]
    assert "[Fridays]" in text(memory)
    undo(memory)
    assert [item.id for item in review.pending(memory.db)] == [GUESTS.id]
    assert not memory.workspace.learned.exists()


def test_an_approved_fact_replaces_the_value_that_it_outdates(memory):
    new = fact("staging API/listens on/port 8443", 16)
    learn(memory, fact("staging API/listens on/port 8080"))
    learn(memory, new, waits="only a guest said it")
    command(memory, "approve", "all")
    assert statements(memory) == [new.statement]


def test_a_rejected_fact_never_returns(memory):
    run = learn(memory, GUESTS, waits="only a guest said it")
    assert command(memory, "reject", "all", "--format", "json").json["rejected"] == [GUESTS.id]
    undo(memory, run)
    learn(memory, GUESTS, waits="only a guest said it")
    assert review.pending(memory.db) == []
    assert command(memory, "approve", GUESTS.id).err == f"error: {GUESTS.id} no longer waits: it was rejected before.\n"


def test_a_wrong_id_changes_nothing(memory):
    learn(memory, GUESTS, waits="only a guest said it")
    assert command(memory, "approve", GUESTS.id, "nope").code == 2
    assert command(memory, "approve").code == 2
    assert statements(memory) == []


def test_a_proposal_changes_nothing_until_approved_and_can_be_undone(memory):
    learn(memory, ONE, TWO)
    before = text(memory)
    item = propose_merge(memory)
    assert propose_merge(memory) is None
    assert text(memory) == before
    assert "\n- [ci] [uses] [Jenkins]" in command(memory).out
    command(memory, "approve", item)
    assert body(memory) == "## Learned — 2026-04-14\n[ci] [is] [Jenkins] | confidence: 0.90 | source: [s14:4]\n"
    undo(memory)
    assert text(memory) == before


def test_a_rejected_proposal_is_not_made_again(memory):
    learn(memory, ONE, TWO)
    command(memory, "reject", propose_merge(memory))
    assert propose_merge(memory) is None
    assert statements(memory) == [ONE.statement, TWO.statement]


def test_a_proposal_lapses_when_its_facts_change(memory):
    learn(memory, ONE, TWO)
    item = propose_merge(memory)
    change_text(memory, "[uses] [Jenkins]", "[uses] [Buildkite]")
    result = command(memory, "approve", item)
    assert result.code == 1
    assert "its facts have changed since it was proposed" in result.err
    assert statements(memory) == ["ci uses Buildkite", TWO.statement]


@pytest.mark.parametrize(("action", "done"), [("approve", "approved"), ("reject", "rejected")])
def test_the_same_answer_given_again_is_no_error(memory, action, done):
    learn(memory, GUESTS, waits="a guest said it")
    command(memory, action, GUESTS.id)
    again = command(memory, action, GUESTS.id)
    assert (again.code, again.out) == (0, f"{GUESTS.id} was {done} already.\nStill waiting: 0\n")


def test_restoring_lost_lines_does_not_advise_restoring_them(memory):
    learn(memory, ONE, TWO)
    memory.workspace.learned.unlink()
    result = cli.run("review", "approve", "lost-lines", "--workspace", memory.workspace.root)
    assert result.out == "Restored the lines of 2 facts.\nStill waiting: 0\n"
    assert "To restore them" not in result.err
