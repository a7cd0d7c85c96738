"""Crashes, other writers and readers."""

import subprocess
import sys
from pathlib import Path

import pytest

from extractor.core import locks, runs
from extractor.memory import learned_file, review
from extractor.memory import memory as memory_module
from extractor.memory.undo import undo
from tests.memory.support import archive, change_text, fact, learn, save, statements, text

OLD, OTHER, NEW = fact("api/listens on/8080"), fact("ci/runs on/Jenkins", 14, 2), fact("api/listens on/8443", 16)
PRELUDE = """
import os, pathlib, signal, sys
from extractor.core import database, workspace
from extractor.memory import instincts, learned_file
from extractor.memory.memory import Memory
from tests.memory.support import fact, learn
folder = workspace.Workspace.open(sys.argv[1])
memory = Memory(folder, database.connect(folder))
"""


def start(memory, script):
    return subprocess.Popen(
        [sys.executable, "-c", PRELUDE + script, memory.workspace.root], cwd=Path(__file__).parents[2]
    )


@pytest.mark.parametrize(
    "step",
    [
        "learned_file.write",
        "os.fsync",
        "learned_file.exchange",
        "learned_file._keep",
        "learned_file.remember",
        "instincts.write",
        "pathlib.Path.replace",
    ],
)
def test_the_next_command_finishes_what_a_kill_left(memory, step):
    save(memory, "Notes")
    learn(memory, OLD)
    before = text(memory)
    script = f"""
real = {step}
def kill(*args):
    if memory.db.execute("SELECT count(*) FROM facts").fetchone()[0] > 1:
        os.kill(os.getpid(), signal.SIGKILL)
    return real(*args)
{step} = kill
learn(memory, fact("api/listens on/8443", 16, rule=True), replacing=fact("api/listens on/8080"))
"""
    assert start(memory, script).wait() == -9
    assert statements(memory) == [NEW.statement]
    assert text(memory) == before.removesuffix("\n") + (
        " | superseded: 2026-04-16\n\n## Learned — 2026-04-16\n"
        "[api] [listens on] [8443] | confidence: 0.90 | source: [s16:1] | rule: yes\n"
    )
    assert sorted(path.name for path in memory.workspace.learned.parent.iterdir()) == ["instincts.md", "learned.md"]
    assert [run.command for run in runs.history(memory.db)] == ["extract", "extract"]
    undo(memory)
    undo(memory)
    assert text(memory) == "Notes"


def interrupt(monkeypatch, name, action):
    """Runs the action with Ctrl-C at that function of `learned_file`."""

    def stop(*args):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(learned_file, name, stop)
        action()


@pytest.mark.parametrize("step", ["swap", "remember"])
def test_an_interrupted_removal_is_finished_and_not_taken_for_the_users(memory, monkeypatch, step):
    learn(memory, OLD, OTHER)
    before = text(memory)
    interrupt(monkeypatch, step, lambda: archive(memory, OLD))
    assert statements(memory, "archived") == [OLD.statement]
    interrupt(monkeypatch, step, lambda: undo(memory))
    memory.sync()
    assert text(memory) == before
    assert undo(memory).was_interrupted
    interrupt(monkeypatch, step, lambda: undo(memory))
    assert statements(memory, "active", "retired") == []
    assert review.pending(memory.db) == []
    assert not memory.workspace.learned.exists()


def test_a_line_edited_between_a_crash_and_the_recovery_is_not_written_twice(memory, monkeypatch):
    learn(memory, OTHER)
    interrupt(monkeypatch, "remember", lambda: learn(memory, NEW))
    change_text(memory, "8443", "9443")
    assert statements(memory) == [OTHER.statement, "api listens on 9443"]
    assert "8443" not in text(memory)


def test_an_edit_made_during_a_change_keeps_its_words_and_gets_the_mark(memory):
    learn(memory, OLD)
    with memory.change("a run") as editor:
        editor.supersede(OLD.id, by=None, on=NEW.day)
        change_text(memory, "[8080]", "[TCP 8080]")
    assert text(memory).endswith("[TCP 8080] | confidence: 0.90 | source: [s14:1] | superseded: 2026-04-16\n")


def test_parallel_writers_lose_nothing(memory):
    script = "for n in range(10): learn(memory, fact(f'writer {os.getpid()}/wrote/{n}', 10 + n))"
    assert [each.wait() for each in [start(memory, script) for _ in range(3)]] == [0, 0, 0]
    assert len(statements(memory)) == text(memory).count("[wrote]") == 30
    assert text(memory).count("## Learned") == 10


def test_a_reader_waits_for_neither_a_running_extraction_nor_a_stuck_writer(memory, monkeypatch):
    monkeypatch.setattr(memory_module, "_READER_PATIENCE_SECONDS", 0.01)
    learn(memory, OLD)
    with locks.run_lock(memory.workspace):
        change_text(memory, "8080", "9090")
        with locks.named_lock(memory.workspace, "write"):
            assert statements(memory) == [OLD.statement]
        assert statements(memory) == ["api listens on 9090"]
