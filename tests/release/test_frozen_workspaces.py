"""What a release stored opens whole in every later one. When this fails, add a migration: never freeze again."""

import json
import re
import sqlite3
import tarfile
from contextlib import closing

import pytest

from extractor.core import database
from tests.dream.support import Dreamer, day
from tests.release.busy_workspace import FORGOTTEN
from tests.release.freeze import HERE, answers_of

pytestmark = pytest.mark.usefixtures("model")


@pytest.fixture(params=sorted(path.name.removesuffix(".tar.gz") for path in HERE.glob("format-*.tar.gz")))
def name(request):
    return request.param


@pytest.fixture
def frozen(name, tmp_path):
    workspace = Dreamer(tmp_path / "moved here")
    with tarfile.open(HERE / f"{name}.tar.gz") as archive:
        archive.extractall(workspace.root, filter="data")
    return workspace


def cut_to(now, then):
    """Without the keys that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: cut_to(now[key], then[key]) for key in then.keys() & now.keys()}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(cut_to, now, then))
    return now


def schema(db):
    statements = db.execute("SELECT sql FROM sqlite_master WHERE sql NOT NULL")
    return sorted(" ".join(re.sub("--.*", "", sql).split()) for (sql,) in statements)


def test_it_says_what_it_said_and_no_byte_of_the_memory_changes(frozen, name):
    learned, then = frozen.learned, json.loads((HERE / f"{name}.json").read_text())
    assert cut_to(answers_of(frozen), then) == then
    assert frozen.json("recall", "mail relay")["facts"][0]["object"] == "port 2525"
    assert frozen.learned == learned
    assert frozen.run("doctor").code == 0


def test_its_tables_become_those_of_a_new_store(frozen):
    assert frozen.run("status").code == 0
    with (
        closing(sqlite3.connect(frozen.root / ".extractor/state.db")) as old,
        closing(database.connect_to_blank()) as new,
    ):
        assert schema(old) == schema(new)


def test_only_the_deferred_turns_are_paid_for(frozen, model):
    before = frozen.ports
    assert frozen.run("extract", "--since", day(0), "--until", day(3)).code == 0
    assert frozen.ports == sorted([*before, 7001, 7002])
    (text,) = model.server.texts
    assert "billing API" in text and text.count("# session") == 1


def test_what_was_deleted_or_forgotten_stays_out(frozen, model):
    assert frozen.run("extract", "--date", day(0), "--redo").code == 0
    assert any("old cache" in text for text in model.server.texts)
    assert not any(FORGOTTEN in text for text in model.server.texts)
    assert "old cache" not in frozen.learned


def test_its_proposals_can_be_approved_and_its_runs_undone(frozen):
    learned = frozen.learned
    assert len(frozen.json("review", "approve", "all")["approved"]) == 2
    assert "port 3000" in frozen.learned and "which delivers its mail" in frozen.learned
    frozen.run("undo")
    assert frozen.learned == learned
    frozen.run("undo")
    assert 8443 not in frozen.ports and "superseded" not in frozen.learned.partition("##")[2]
