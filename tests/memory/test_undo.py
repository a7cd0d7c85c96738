import pytest

from extractor.core import runs
from extractor.memory import store
from extractor.memory.undo import undo
from tests.memory.support import archive, body, change_text, evidence, fact, learn, save, statements, text
from tests.support import cli

FIRST, SECOND, THIRD = (fact(f"api/listens on/port {on}", on) for on in (14, 15, 16))
OTHER = fact("ci/runs on/Jenkins", 14, 2)


def command(memory, *words):
    return cli.run("undo", *words, "--workspace", memory.workspace.root)


def test_undo_reports_what_it_did_and_walks_back_to_no_file(memory):
    first = learn(memory, FIRST)
    second = learn(memory, SECOND, replacing=FIRST)
    assert command(memory).out == (
        f"Undid run {second} (extract).\n"
        f"Removed:\n  {SECOND.id}  api listens on port 15\n"
        f"Restored:\n  {FIRST.id}  api listens on port 14 (active)\n"
        "The spend stays. To read the day again: extract --redo --date DAY\n"
    )
    assert command(memory, "--format", "json").json == {
        "undone": first,
        "removed": [FIRST.to_json()],
        "restored": [],
        "kept": [],
        "degraded": [],
        "errors": [],
    }
    assert not memory.workspace.learned.exists()
    assert command(memory) == cli.Result(0, "Nothing to undo: no run's changes are left.\n", "")
    assert command(memory, first).out == f"Nothing to undo: run {first} changed nothing, or was undone before.\n"


def test_an_undone_fact_can_be_learned_again(memory):
    learn(memory, FIRST)
    written = text(memory)
    undo(memory)
    learn(memory, FIRST)
    assert text(memory) == written


def test_plain_undo_passes_over_the_users_edit_keeps_it_and_says_so(memory):
    learn(memory, FIRST, OTHER)
    change_text(memory, "Jenkins", "Buildkite")
    assert f"Kept:\n  {OTHER.id}  ci runs on Buildkite (you edited it since)\n" in command(memory).out
    assert body(memory) == "## Learned — 2026-04-14\n[ci] [runs on] [Buildkite] | confidence: 0.90 | source: [s14:2]\n"
    assert len(store.evidence(memory.db, OTHER.id)) == 1


def say_again(memory, known, on):
    run = runs.start(memory.db, "extract")
    with memory.change(run) as editor:
        editor.add_evidence(known.id, evidence(fact("/".join(known.triple), on)))
    return run


def test_a_fact_that_a_later_day_repeated_stays_until_that_day_is_undone_too(memory):
    learn(memory, FIRST)
    before = text(memory)
    run = learn(memory, SECOND, OTHER, replacing=FIRST)
    say_again(memory, SECOND, on=17)
    report = command(memory, run, "--format", "json").json
    assert (report["removed"], report["restored"]) == ([OTHER.to_json()], [])
    assert report["kept"] == [SECOND.to_json() | {"reason": "it was said again since"}]
    assert statements(memory) == [SECOND.statement]
    assert [each.source for each in store.evidence(memory.db, SECOND.id)] == ["s17:1"]
    assert undo(memory).removed == [SECOND]
    assert text(memory) == before


def test_undoing_a_repeat_takes_only_its_evidence(memory):
    save(memory, "[a] [b] [c] | source: [s1:1]\n")
    learn(memory, FIRST)
    before = text(memory)
    for known in store.facts(memory.db):
        say_again(memory, known, on=17)
        assert undo(memory).removed == []
    assert text(memory) == before


def test_our_mark_comes_off_a_line_that_the_user_reworded(memory):
    learn(memory, FIRST)
    learn(memory, SECOND, replacing=FIRST)
    change_text(memory, "[port 14]", "[TCP port 14]")
    undo(memory)
    assert (
        body(memory)
        == "## Learned — 2026-04-14\n[api] [listens on] [TCP port 14] | confidence: 0.90 | source: [s14:1]\n"
    )


def test_undoing_the_middle_of_three_values_leaves_only_the_last_current(memory):
    learn(memory, FIRST)
    middle = learn(memory, SECOND, replacing=FIRST)
    learn(memory, THIRD, replacing=SECOND)
    undo(memory, middle)
    assert statements(memory) == [THIRD.statement]
    undo(memory)
    assert statements(memory) == [FIRST.statement]


def test_archived_facts_leave_the_file_and_come_back_in_place_after_edits_around_them(memory):
    learn(memory, FIRST, OTHER, SECOND, THIRD)
    before = text(memory)
    archive(memory, FIRST, SECOND)
    assert "port 14" not in text(memory) and "2026-04-15" not in text(memory)
    assert statements(memory, "archived") == [FIRST.statement, SECOND.statement]
    save(memory, "A note\n\n" + text(memory))
    undo(memory)
    assert text(memory) == "A note\n\n" + before


def test_archiving_is_undone_exactly_under_a_heading_that_the_user_set_apart(memory):
    learn(memory, FIRST, SECOND)
    change_text(memory, "## Learned — 2026-04-15", "\n## Learned — 2026-04-15")
    before = text(memory)
    archive(memory, FIRST, SECOND)
    undo(memory)
    assert text(memory) == before


def test_a_copy_that_the_user_unmarked_outlives_the_original(memory):
    learn(memory, FIRST)
    line = text(memory).splitlines()[-1]
    learn(memory, SECOND, replacing=FIRST)
    change_text(memory, "superseded: 2026-04-15\n", f"superseded: 2026-04-15\n{line}\n")
    undo(memory)
    undo(memory)
    assert body(memory) == f"## Learned — 2026-04-14\n{line}\n"
    assert statements(memory) == [FIRST.statement]


def test_an_unknown_run_is_a_wrong_call_that_names_the_known_ones(memory):
    run = learn(memory, FIRST)
    assert command(memory, "nope") == cli.Result(
        2, "", f"error: There is no run 'nope' in this workspace. The latest that can be undone: {run} (extract).\n"
    )


def test_adoption_cannot_be_undone(memory):
    save(memory, "[a] [b] [c]\n")
    memory.sync()
    assert command(memory, runs.history(memory.db, "adopt")[0].id).code == 2
    assert text(memory) == "[a] [b] [c]\n"


@pytest.mark.parametrize("by_name", [False, True])
def test_an_undo_that_could_not_write_is_finished_by_the_next_and_no_more_is_undone(memory, by_name):
    first, second = learn(memory, FIRST), learn(memory, SECOND)
    words = [second] * by_name
    memory.workspace.learned.chmod(0o444)
    assert [command(memory, *words).code for _ in range(2)] == [1, 1]
    memory.workspace.learned.chmod(0o644)
    assert command(memory, *words, "--format", "json").json["undone"] == second
    assert statements(memory) == [FIRST.statement]
    assert undo(memory).run == first


def test_an_interrupted_undo_is_passed_over_once_another_run_has_changed_the_memory(memory):
    learn(memory, FIRST)
    memory.workspace.learned.chmod(0o444)
    assert command(memory).code == 1
    memory.workspace.learned.chmod(0o644)
    later = learn(memory, SECOND)
    assert undo(memory).run == later
