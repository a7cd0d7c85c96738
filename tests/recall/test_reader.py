"""Commands that only read, where nothing can be written."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from extractor.core import database
from extractor.core.workspace import Workspace
from extractor.memory import store, usage
from extractor.recall.answers import note_answer, open_memory
from tests.support.cli import run

BOUND_BY_PERMISSIONS = """
from extractor.cli.main import main
from tests.crash.faults import obey_permissions
obey_permissions()
main()
"""
ALL = ["--scope", "all"]  # they are run in this project's folder
COMMANDS = [["recall", "staging", *ALL], ["why", "staging", *ALL], ["brief", *ALL], ["export"], ["status"], ["metrics"]]


@pytest.mark.parametrize("read_only", ["all, with no store", "all", "the store"])
def test_they_answer_from_a_read_only_workspace(nights, learn, read_only):
    learn("[staging API] [listens on] [port 8080]")
    if read_only != "all, with no store":
        nights.run("status")
    learn("[staging API] [listens on] [port 8443]")
    locked = nights.root.rglob("state.db") if read_only == "the store" else [nights.root, *nights.root.rglob("*")]
    for path in locked:
        path.chmod(path.stat().st_mode & ~0o222)
    for words in COMMANDS:
        command = [sys.executable, "-c", BOUND_BY_PERMISSIONS, *words, "--workspace", nights.root, "--format", "json"]
        done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
        assert (done.returncode, json.loads(done.stdout)["errors"]) == (0, []), words
        assert ('"active": 1' if words == ["status"] else "port 8443") in done.stdout
        assert "The answer comes from a copy of the store" in done.stderr


@pytest.mark.parametrize("has_log", [False, True], ids=["closed", "left by a crash"])
def test_they_answer_on_a_full_disk(nights, learn, has_log):
    learn("[staging API] [listens on] [port 8443]")
    crash = "import os; from extractor.cli import dispatch; from extractor.core import database, workspace; "
    crash += "held = database.connect(workspace.Workspace.open()); dispatch.run(['status']); os._exit(0)"
    if has_log:
        subprocess.run([sys.executable, "-c", crash], cwd=nights.root, check=True)
        (nights.root / "memory/learned.md").unlink()  # so that only the log has the fact
        (nights.root / ".extractor/state.db-shm").unlink()
    else:
        nights.run("status")
    for words in (["brief"], ["recall", "staging"], ["export"]):
        command = ["/bin/sh", "-c", 'ulimit -f 0; exec "$@"', "sh", sys.executable, "-m", "extractor", *words]
        done = subprocess.run(command, cwd=nights.root, capture_output=True, text=True)
        assert (done.returncode, "port 8443" in done.stdout) == (0, True), done.stderr


WRITERS = [["review"], ["undo"], ["dream"], ["hook", "--nightly"]]


@pytest.mark.parametrize("words", [*COMMANDS, *WRITERS, ["budget"], ["budget", "--check"]], ids=" ".join)
def test_a_mistyped_workspace_is_named_and_not_made(home, words):
    assert f"There is no memory in {home / 'typo'}" in run(*words, "--workspace", "typo").err
    assert not (home / "typo").exists()


def test_an_answer_can_be_counted_inside_a_transaction(nights, learn):
    learn("[staging API] [listens on] [port 8443]")
    with open_memory(Workspace.open(nights.root)) as memory:
        with database.transaction(memory.db):
            note_answer(memory.db, list(store.facts(memory.db)))
        assert list(usage.counts(memory.db).values()) == [(1, 0)]
