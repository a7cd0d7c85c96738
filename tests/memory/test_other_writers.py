"""Editors and agents write learned.md without our lock, at the worst moments."""

import errno
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from extractor.core import files, runs
from extractor.memory import erasure, learned_file
from extractor.memory.memory import NotWritten
from extractor.memory.undo import undo
from tests.memory.support import fact, learn, save, statements, text

OLD, NEW = fact("api/listens on/8080"), fact("ci/runs on/Jenkins", 16)
ROOT = Path(__file__).parents[2]
THEIRS = "[Dana] [likes] [tea]\n"


def append(path):
    with path.open("a", encoding="utf-8") as file:
        file.write(THEIRS)


def edited(path):
    return THEIRS.encode() + (path.read_bytes() if path.exists() else b"")


def save_in_place(path):
    path.write_bytes(edited(path))


def save_by_rename(path):
    path.with_suffix(".swp").write_bytes(edited(path))
    path.with_suffix(".swp").replace(path)


@pytest.fixture(params=["one step", "hard links", "plain renames"])
def file_system(request, monkeypatch):
    def unsupported(*args):
        raise OSError(errno.EPERM, os.strerror(errno.EPERM))

    if request.param != "one step":
        monkeypatch.setattr(files, "_exchange_in_one_step", lambda draft, target: False)
    if request.param == "plain renames":
        monkeypatch.setattr(Path, "hardlink_to", unsupported)
    return request.param


@pytest.fixture
def just_before(monkeypatch, memory):
    """`just_before(module, name, *writes)`: each of the function's next calls is preceded by one of the writes."""

    def arrange(module, name, *writes):
        real, waiting = getattr(module, name), list(writes)

        def disturbed(*args):
            if waiting:
                waiting.pop(0)(memory.workspace.learned)
            return real(*args)

        monkeypatch.setattr(module, name, disturbed)

    return arrange


@pytest.mark.parametrize("write", [append, save_in_place, save_by_rename])
@pytest.mark.parametrize("moment", [(os, "fsync"), (learned_file, "exchange")], ids=["drafting", "after the last look"])
@pytest.mark.parametrize("known", [[], [OLD]], ids=["no file", "a file"])
def test_a_write_just_before_our_rename_is_kept(memory, just_before, file_system, known, moment, write):
    learn(memory, *known)
    just_before(*moment, write)
    learn(memory, NEW)
    assert sorted(statements(memory)) == ["Dana likes tea", *(each.statement for each in (*known, NEW))]
    assert (text(memory).count(THEIRS), text(memory).count("Jenkins")) == (1, 1)
    assert [path.name for path in memory.workspace.learned.parent.iterdir()] == ["learned.md"]


@pytest.mark.parametrize("write", [append, save_in_place, save_by_rename])
def test_a_write_just_before_an_undo_removes_the_file_is_kept(memory, just_before, write):
    learn(memory, OLD)
    just_before(learned_file, "exchange", write)
    undo(memory)
    assert statements(memory) == ["Dana likes tea"]


def test_a_line_appended_while_we_put_back_an_editors_save_is_kept_too(memory, just_before, file_system):
    learn(memory, OLD)
    just_before(learned_file, "exchange", lambda path: path.write_bytes(b"Notes\n" + path.read_bytes()), append)
    learn(memory, NEW)
    assert statements(memory) == [OLD.statement, NEW.statement, "Dana likes tea"]
    assert text(memory).startswith("Notes\n")


def test_a_program_that_holds_the_old_file_open_can_go_on_appending(memory):
    learn(memory, OLD)
    with memory.workspace.learned.open("a", buffering=1, encoding="utf-8") as held:
        for number in range(12):
            learn(memory, fact(f"ours/is/number {number}", 16))
            held.write(f"[theirs] [is] [number {number}]\n")
    assert len(statements(memory)) == 25
    assert text(memory).count("[theirs]") == 12
    assert len(list(memory.workspace.private.glob("*.old"))) == 5


def test_a_late_line_does_not_run_into_a_last_line_that_has_no_end(memory):
    save(memory, "Notes")
    learn(memory, OLD)
    with memory.workspace.learned.open("a", encoding="utf-8") as held:
        undo(memory)
        held.write(THEIRS)
    memory.sync()
    assert text(memory) == f"Notes\n{THEIRS}"


def test_a_whole_save_into_the_old_file_is_kept_aside_and_named(memory, messages):
    learn(memory, OLD)
    with memory.workspace.learned.open("r+", encoding="utf-8") as held:
        learn(memory, NEW)
        held.truncate()
        held.write(THEIRS)
    assert statements(memory) == [OLD.statement, NEW.statement]
    (aside,) = memory.workspace.private.glob("learned-*.md")
    assert aside.read_text() == THEIRS
    assert f"Its version is in {aside}" in messages.text


def test_no_old_file_outlives_an_erased_line(memory):
    learn(memory, OLD)
    learn(memory, NEW)
    with memory.change(runs.start(memory.db, "forget")) as editor:
        erasure.erase(editor, [OLD.id])
    assert list(memory.workspace.private.glob("*.old")) == []


APPENDER = """
import sys, time
for number in range(300):
    with open(sys.argv[1], "a") as file:
        time.sleep(0.001)
        file.write(f"[theirs] [is] [number {number}]\\n")
"""


def test_a_real_process_that_keeps_appending_loses_no_line(memory):
    learn(memory, OLD)
    ours = 1
    with subprocess.Popen([sys.executable, "-c", APPENDER, memory.workspace.learned]) as appender:
        while appender.poll() is None:
            with suppress(NotWritten):  # it may come between every try, and then the next write catches up
                learn(memory, fact(f"ours/is/number {ours}", 16))
            ours += 1
    assert len(statements(memory)) == ours + 300
    assert text(memory).count("[theirs]") == 300


def test_a_hard_link_that_our_write_leaves_behind_is_named_once(memory, messages, tmp_path, file_system):
    learn(memory, OLD)
    os.link(memory.workspace.learned, tmp_path / "notes.md")
    learn(memory, NEW)
    undo(memory)
    assert messages.text.count("had a hard link") == (file_system != "plain renames")


def test_a_copy_from_another_file_system_that_fails_is_not_taken_for_a_save(memory, messages, monkeypatch):
    def other_file_system(*args):
        raise OSError(errno.EXDEV, os.strerror(errno.EXDEV))

    def full_disk(descriptor):
        if any(memory.workspace.private.glob("*learned-*")):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    learn(memory, OLD)
    with monkeypatch.context() as patch:
        patch.setattr(os, "rename", other_file_system)
        patch.setattr(os, "fsync", full_disk)
        with pytest.raises(NotWritten):
            learn(memory, NEW)
    assert statements(memory) == [OLD.statement, NEW.statement]
    assert "A program saved" not in messages.text


KILLED_RUN = """
import os, sys
from extractor.core import database
from extractor.core.workspace import Workspace
from extractor.memory import learned_file
from extractor.memory.memory import Memory
from tests.memory.support import fact, learn

def die(*args):
    os._exit(9)

workspace = Workspace.open(sys.argv[1])
{}
learn(Memory(workspace, database.connect(workspace)), fact("ci/runs on/Jenkins", 16))
"""


@pytest.mark.parametrize(
    "kill",
    ["learned_file.exchange = die", "learned_file._is_as_expected = die", "learned_file._keep = die"],
    ids=["before the swap", "after the swap", "after appending late lines"],
)
def test_a_kill_neither_loses_nor_doubles_the_lines_of_a_program_that_holds_the_file(memory, messages, kill):
    learn(memory, OLD)
    lines = [f"note {number}\n" for number in range(3)]
    with memory.workspace.learned.open("a", buffering=1, encoding="utf-8") as held:
        if "_keep" in kill:
            learn(memory, NEW)
        held.write(lines[0])
        killed = subprocess.run([sys.executable, "-c", KILLED_RUN.format(kill), memory.workspace.root], cwd=ROOT)
        held.write(lines[1])
        memory.sync()
        held.write(lines[2])
    assert (killed.returncode, statements(memory)) == (9, [OLD.statement, NEW.statement])
    assert [text(memory).count(each) for each in (*lines, "Jenkins")] == [1, 1, 1, 1]
    assert [path.name for path in memory.workspace.learned.parent.iterdir()] == ["learned.md"]
    assert messages.text == ""
