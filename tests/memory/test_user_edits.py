from dataclasses import replace

import pytest

from extractor.core import runs
from extractor.jobs import reviewing
from extractor.memory import lost_lines, review, store
from extractor.memory.undo import undo
from tests.memory.support import change_text, day, delete_lines, evidence, fact, learn, save, statements, text

PORT, BILLING, CI = fact("api/listens on/8080"), fact("billing/uses/Postgres", 14, 2), fact("ci/runs on/Jenkins", 14, 3)
NEW_PORT, CACHE = fact("api/listens on/8443", 16), fact("cache/uses/Redis", 16, 2)
CURRENT = [each.statement for each in (BILLING, CI, NEW_PORT, CACHE)]


@pytest.fixture
def two_runs(memory):
    """The file after each of two runs."""
    learn(memory, PORT, BILLING, CI)
    first = text(memory)
    learn(memory, NEW_PORT, CACHE, replacing=PORT)
    return first, text(memory)


def test_an_existing_file_is_adopted_as_it_is(memory, messages):
    content = "# Learned\n\n- billing | uses | PostgreSQL 16 (source: 0b9f:4-5) <!-- id:f1 -->\n- Dana | likes | tea\n"
    save(memory, content)
    assert statements(memory) == ["billing uses PostgreSQL 16", "Dana likes tea"]
    assert [(each.origin, each.source) for each in store.facts(memory.db)] == [("user", "0b9f:4-5"), ("user", "")]
    assert "Adopted 2 facts" in messages.text
    assert undo(memory) is None
    assert text(memory) == content


@pytest.mark.parametrize(
    ("old", "new", "fields"),
    [
        ("[Postgres]", "[MySQL 8]", {"object": "MySQL 8", "origin": "user"}),
        (
            "[billing] [uses] [Postgres]",
            "[pay] [is on] [PG]",
            {"subject": "pay", "predicate": "is on", "object": "PG", "origin": "user"},
        ),
        ("0.90 | source: [s14:2]", "1 | source: [s14:2]", {"confidence": 1.0, "origin": "user"}),
        ("[billing]", "- [billing]", {}),
        ("[s14:2]", "[s14:2] | owner: Dana", {}),
        ("[s14:2]", "[s14:2] | superseded: 20 April 2026", {"status": "superseded", "superseded_on": day(20)}),
    ],
)
def test_an_edit_is_taken_in_reported_and_can_be_undone_by_name(memory, two_runs, messages, old, new, fields):
    change_text(memory, old, new)
    edited = text(memory)
    memory.sync()
    assert store.get(memory.db, BILLING.id) == replace(BILLING, **fields)
    assert text(memory) == edited
    run = runs.history(memory.db, "edit")[0].id
    assert run in messages.text and BILLING.id in messages.text
    undo(memory, run)
    assert (text(memory), store.get(memory.db, BILLING.id)) == (two_runs[1], BILLING)


def test_removing_a_mark_makes_the_fact_current_again(memory, two_runs):
    change_text(memory, " | superseded: 2026-04-16", "")
    memory.sync()
    assert store.get(memory.db, PORT.id) == PORT
    assert "superseded" not in text(memory)


def test_an_added_line_is_the_users_fact_and_a_copied_one_is_no_new_fact(memory, two_runs):
    save(memory, text(memory) + "- Dana is away in May\n" + text(memory).splitlines()[-1] + "\n")
    assert statements(memory) == [*CURRENT, "Dana is away in May"]
    added = store.facts(memory.db)[-1]
    assert (added.origin, added.day, added.confidence, added.source) == ("user", day(16), 1.0, "")


def test_a_line_moved_under_another_heading_takes_that_day(memory, two_runs):
    line = next(each for each in text(memory).splitlines(keepends=True) if "billing" in each)
    save(memory, text(memory).replace(line, "") + line)
    memory.sync()
    assert store.get(memory.db, BILLING.id) == replace(BILLING, day=day(16), date=day(16))
    undo(memory, runs.history(memory.db, "edit")[0].id)
    assert text(memory) == two_runs[1]


def test_saving_with_other_line_ends_and_encoding_changes_no_fact(memory, two_runs):
    save(memory, text(memory).replace("\n", "\r\n").encode("utf-16"))
    assert statements(memory) == CURRENT
    assert [run.command for run in runs.history(memory.db)] == ["extract", "extract"]


def test_what_cannot_be_read_is_named_with_its_line(memory, messages):
    save(memory, "## Learned — 01/02/2026\n[a] [b] [c] | confidence: very\n")
    assert statements(memory) == ["a b c"]
    assert "line 1: the date in `## Learned — 01/02/2026` is unclear" in messages.text
    assert "line 2: ignored `confidence: very`: it is not a number from 0 to 1" in messages.text


def test_a_deleted_line_is_retired_and_plain_undo_puts_it_back(memory, two_runs, messages):
    delete_lines(memory, "billing")
    assert statements(memory, "retired") == [BILLING.statement]
    assert "Retired 1 fact" in messages.text and BILLING.statement in messages.text
    assert undo(memory).command == "retire"
    assert text(memory) == two_runs[1]


@pytest.mark.parametrize("how", ["deleted", "reworded"])
def test_what_the_user_threw_out_returns_only_on_new_evidence(memory, two_runs, how):
    delete_lines(memory, "billing") if how == "deleted" else change_text(memory, "Postgres", "MySQL")
    recited, said_again = fact("Billing/uses/postgres", source="s14:1-2"), fact("billing/uses/Postgres", 20)
    with memory.change("redo") as editor:
        assert editor.add(BILLING, evidence(BILLING)) is None
        assert editor.add(recited, evidence(recited)) is None
        assert editor.add(said_again, evidence(said_again)) == said_again


def test_a_line_that_is_cut_and_later_pasted_back_is_the_same_fact(memory, two_runs):
    delete_lines(memory, "billing")
    memory.sync()
    save(memory, two_runs[1])
    memory.sync()
    assert store.get(memory.db, BILLING.id) == BILLING


ACCIDENTS = {
    "is missing or empty": lambda memory, first: memory.workspace.learned.unlink(),
    "has lost most of its facts": lambda memory, first: delete_lines(memory, "api", "billing", "This file"),
    "has lost what the latest runs wrote": save,
}


@pytest.mark.parametrize("cause", ACCIDENTS)
def test_an_accident_retires_nothing_and_is_restored_byte_for_byte(memory, two_runs, messages, cause):
    ACCIDENTS[cause](memory, two_runs[0])
    assert statements(memory) == CURRENT
    assert cause in messages.text
    assert "extractor review approve lost-lines" in messages.text
    assert "extractor review reject lost-lines" in messages.text
    assert memory.restore() > 0
    assert text(memory) == two_runs[1]
    assert review.pending(memory.db) == []


@pytest.mark.parametrize("cause", ACCIDENTS)
def test_new_facts_are_written_while_an_accident_is_open(memory, two_runs, cause):
    ACCIDENTS[cause](memory, two_runs[0])
    learn(memory, fact("dns/moved to/Route 53", 17))
    section = "\n## Learned — 2026-04-17\n[dns] [moved to] [Route 53] | confidence: 0.90 | source: [s17:1]\n"
    assert text(memory).endswith(section)
    assert "8443" not in text(memory)
    reviewing.approve(memory, [lost_lines.ITEM])
    assert text(memory) == two_runs[1] + section


def test_the_user_can_say_that_the_loss_was_meant(memory, two_runs):
    save(memory, two_runs[0])
    assert review.reject(memory, [review.ALL]).items == []
    review.reject(memory, [lost_lines.ITEM])
    assert statements(memory, "retired") == [NEW_PORT.statement, CACHE.statement]
    assert store.get(memory.db, PORT.id) == PORT
    assert text(memory) == two_runs[0]
    undo(memory)
    assert text(memory) == two_runs[1]


def test_an_accident_ends_when_the_file_comes_back_by_itself(memory, two_runs):
    save(memory, "")
    memory.sync()
    save(memory, two_runs[1])
    assert statements(memory) == CURRENT
    assert review.pending(memory.db) == []
    assert text(memory) == two_runs[1]
    assert [run.command for run in runs.history(memory.db)] == ["extract", "extract"]


def test_deleting_some_of_the_latest_lines_is_no_accident(memory, two_runs):
    delete_lines(memory, "Redis", "Jenkins")
    assert statements(memory, "retired") == [CI.statement, CACHE.statement]
