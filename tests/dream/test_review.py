import os
import pty
import subprocess
import sys

import pytest

from extractor.core import runs
from extractor.jobs import reviewing
from extractor.memory import review, store
from extractor.memory.memory import Memory
from extractor.memory.undo import undo
from tests.dream.support import OTHERS, STAGING, TWINS, archive_all, operation
from tests.memory.support import evidence, fact, learn, text


def old_memory(dreamer, model, statements, weak, *settings):
    dreamer.configure("[dream]", *settings)
    dreamer.plant(*statements)
    dreamer.decay(100)
    dreamer.sql("UPDATE standings SET standing = 0.3 WHERE fact_id IN (SELECT id FROM facts LIMIT ?)", weak)
    model.answers["prune"] = archive_all


def test_on_a_terminal_each_item_is_answered_in_turn(dreamer, model):
    old_memory(dreamer, model, [STAGING, TWINS[0], *OTHERS], 4)
    dreamer.dream("--force", on=100)
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "extractor", "review", "--workspace", str(dreamer.root)]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as child:
        os.write(ours, b"what\na\nr\n\nq\n")
        assert child.wait(60) == 0
    os.set_blocking(ours, False)
    screen = os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    assert "[4/4]" in screen
    assert screen.endswith("Still waiting: 2\r\n")
    assert [state for (state,) in dreamer.sql("SELECT state FROM review ORDER BY rowid")] == [
        *("approved", "rejected", "pending", "pending")
    ]
    assert dreamer.ports == []


@pytest.mark.parametrize(
    ("size", "weak", "warning", "left"),
    [
        (20, 6, "", 14),
        (20, 7, "changes 7 of the 20", 13),
        (20, 10, "changes 10 of", 10),
        (20, 11, "is held", 20),
        (19, 19, "", 0),
    ],
)
def test_a_large_change_warns_and_a_larger_one_is_held_whole(dreamer, model, size, weak, warning, left):
    old_memory(dreamer, model, [f"job {n}/runs on/host {n}" for n in range(size)], weak, 'apply_at_once = ["archive"]')
    before = dreamer.learned
    result = dreamer.run("dream", "--force", "--as-of", "2026-07-23")
    assert warning in result.err
    assert (bool(result.err), len(dreamer.lines)) == (bool(warning), left)
    dreamer.run("review", "approve", "all")
    assert len(dreamer.lines) == size - weak
    dreamer.run("dream", "--undo")
    assert (dreamer.learned, dreamer.pending) == (before, [])


@pytest.mark.parametrize("approved", [True, False])
def test_an_extraction_that_passes_the_limit_bit_by_bit_is_held_whole(workspace, db, approved):
    memory = Memory(workspace, db)
    old = [fact(f"job {n}/runs on/host {n}", 14, n + 1) for n in range(20)]
    learn(memory, *old)
    before, run = text(memory), runs.start(db, "extract")
    for number, each in enumerate(old[:13], 1):
        with memory.change(run) as editor:
            new = editor.add(new := fact(f"{each.subject}/runs on/the cluster", 15, number), evidence(new))
            editor.supersede(each.id, by=new.id, on=new.day)
    assert text(memory) == before
    assert [(item.kind, len(item.steps)) for item in review.pending(db)] == [("HELD", 26)]
    reviewing.approve(memory, ["all"]) if approved else review.reject(memory, ["all"])
    assert text(memory).count("superseded: 2026-04-15") == text(memory).count("the cluster") == 13 * approved
    undo(memory)
    undo(memory)
    assert (text(memory), store.facts(db, statuses=("active", "pending"))) == (before, old)


def test_archiving_the_last_fact_leaves_the_file_and_undo_takes_it_away(dreamer):
    dreamer.tell(STAGING)
    before = dreamer.learned
    dreamer.run("review", "archive", "staging")
    assert dreamer.learned.startswith("# Learned\n") and dreamer.lines == []
    dreamer.run("undo")
    assert dreamer.learned == before
    dreamer.run("undo")
    assert not (dreamer.root / "memory" / "learned.md").exists()


def test_the_start_of_an_id_will_do(dreamer, model):
    old_memory(dreamer, model, [STAGING, *OTHERS], 2)
    first, second = (each["id"] for each in dreamer.dream("--force", on=100)["operations"])
    assert dreamer.run("review", "approve", first[:5]).code == 2
    assert dreamer.json("review", "approve", first[:6])["approved"] == [first]
    assert dreamer.json("review", "reject", second[:8])["rejected"] == [second]


@pytest.mark.parametrize("named", [*TWINS, "which delivers"])
def test_a_merged_fact_is_forgotten_with_all_its_parts(dreamer, model, named):
    dreamer.plant(*TWINS, STAGING)
    text = "invoice mailer/sends through/Postmark, which delivers its mail"
    model.answers["consolidate"] = {"operations": [operation("MERGE", [*map(dreamer.id, TWINS)], text)]}
    dreamer.dream()
    dreamer.run("review", "approve", "all")
    assert len(dreamer.json("forget", dreamer.id(named), "--yes")["forgotten"]) == 3
    assert [each["subject"] for each in dreamer.json("export")["facts"]] == ["staging API"]
    assert [path for path in dreamer.root.rglob("*") if path.is_file() and b"ostmark" in path.read_bytes()] == []


def test_forgetting_a_session_gives_the_other_part_of_a_merge_its_line_back(dreamer, model):
    dreamer.plant(TWINS[0], STAGING)
    before = dreamer.learned
    dreamer.plant(TWINS[1], on=1)
    model.answers["consolidate"] = {"operations": [operation("MERGE", [*map(dreamer.id, TWINS)])]}
    dreamer.dream(on=2)
    dreamer.run("review", "approve", "all")
    assert len(dreamer.json("forget", "--session", "planted1", "--yes")["forgotten"]) == 2
    assert dreamer.learned == before
    assert dreamer.run("dream", "--undo").code == 0
    assert dreamer.learned == before


def test_a_synthesis_falls_with_a_fact_that_it_rests_on(dreamer, model):
    dreamer.tell(STAGING, *OTHERS)
    pattern = "billing service and search service/both store their data in/PostgreSQL"
    model.answers["synthesize"] = {"patterns": [operation("", [*map(dreamer.id, OTHERS)], pattern)]}
    dreamer.dream()
    dreamer.run("review", "approve", "all")
    assert dreamer.decay(1)["operations"] == []
    dreamer.tell("billing service/moved from PostgreSQL to/MySQL", on=2, replaces=dreamer.id(OTHERS[0]))
    before = dreamer.learned
    assert [each["facts"] for each in dreamer.decay(3)["operations"]] == [[dreamer.id(pattern)]]
    assert "both" not in dreamer.run("recall", "billing").out
    dreamer.run("undo")
    assert dreamer.decay(4)["operations"] == []
    assert dreamer.learned == before
