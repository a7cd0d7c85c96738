"""An old copy of learned.md, or a merge, retires only what the user deleted."""

import shutil
from contextlib import closing

import pytest

from extractor.core import database, runs
from extractor.memory import lost_lines
from extractor.memory.memory import Memory
from tests.memory.support import change_text, delete_lines, evidence, fact, learn, save, statements, text

OLD = [fact(f"host{number}/is in/rack {number}", 14, number) for number in range(1, 9)]
DNS, MAIL = fact("dns/moved to/Route 53", 14, 20), fact("mail/goes via/Postfix", 16)


@pytest.fixture
def old_copy(memory):
    learn(memory, *OLD)
    return text(memory)


def lost(memory):
    memory.sync()
    return [each.statement for each, _ in lost_lines.lost(memory.db)]


@pytest.mark.parametrize("new", [[DNS], [MAIL], [DNS, MAIL]])
def test_of_an_old_copy_with_a_line_deleted_only_that_line_is_retired(memory, old_copy, new):
    for each in new:
        learn(memory, each)
    save(memory, old_copy)
    delete_lines(memory, "host2")
    assert statements(memory, "retired") == [OLD[1].statement]
    assert lost(memory) == [each.statement for each in new]


def test_a_copy_from_the_middle_of_a_run_retires_nothing(memory, old_copy):
    run, copies = runs.start(memory.db, "extract"), []
    for each in DNS, MAIL:
        with memory.change(run) as editor:
            editor.add(each, evidence(each))
        copies.append(text(memory))
    save(memory, copies[0])
    assert lost(memory) == [MAIL.statement]


def test_a_line_that_was_typed_since_the_copy_is_lost_with_ours(memory, old_copy):
    learn(memory, MAIL)
    save(memory, text(memory) + "- Ana likes tea\n")
    memory.sync()
    save(memory, old_copy)
    assert lost(memory) == [MAIL.statement, "Ana likes tea"]


def test_an_old_copy_retires_nothing_after_the_store_was_lost(memory, old_copy):
    learn(memory, MAIL)
    memory.db.close()
    shutil.rmtree(memory.workspace.private)
    with closing(database.connect(memory.workspace)) as db:
        rebuilt = Memory(memory.workspace, db)
        rebuilt.sync()
        save(rebuilt, old_copy)
        assert lost(rebuilt) == [MAIL.statement]


def test_the_newest_line_is_retired_if_what_came_with_it_is_still_there(memory, old_copy):
    learn(memory, MAIL)
    delete_lines(memory, "Postfix")
    learn(memory, DNS, replacing=OLD[0])
    delete_lines(memory, "Route 53")
    assert statements(memory, "retired") == [MAIL.statement, DNS.statement]


def test_a_merge_conflict_is_named_and_decides_nothing(memory, old_copy, messages):
    ours = next(line for line in old_copy.splitlines(keepends=True) if "host2" in line)
    theirs = "[printer] [is in] [room 9] | confidence: 0.90 | source: [t:1]\n"
    change_text(memory, ours, f"<<<<<<< HEAD\n{ours}||||||| base\n=======\n{theirs}>>>>>>> laptop\n")
    delete_lines(memory, "host5")
    assert statements(memory) == [each.statement for each in OLD]
    assert "line 8: git has marked a merge conflict here" in messages.text

    save(memory, old_copy.replace(ours, theirs))
    assert statements(memory) == [*(each.statement for each in OLD), "printer is in room 9"]
    assert lost(memory) == [OLD[1].statement]
