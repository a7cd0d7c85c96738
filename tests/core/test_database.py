import pytest

from extractor.core import database, runs
from extractor.core.workspace import Workspace
from tests.support.cli import run


def test_a_failed_inner_transaction_leaves_the_outer_one(db):
    with database.transaction(db):
        runs.start(db, "kept")
        with pytest.raises(KeyError), database.transaction(db):
            runs.start(db, "dropped")
            raise KeyError
    assert [each.command for each in runs.history(db)] == ["kept"]


def test_the_store_is_private(workspace, db):
    assert workspace.private.stat().st_mode & 0o777 == 0o700
    assert (workspace.private / ".gitignore").read_text() == "*\n"


def test_a_newer_store_is_refused(workspace, db):
    db.execute(f"PRAGMA user_version = {database.VERSION + 1}")
    result = run("status", "--workspace", workspace.root)
    assert result.code == 1
    assert "written by a newer Dreaming Extractor" in result.err


@pytest.mark.parametrize("command", ["extract", "status", "dream", "sync", "hook --nightly", "hook --after-stop"])
def test_a_shared_memorys_damaged_store_is_named_where_it_is(nights, command):
    nights.configure("sync = true")
    store = Workspace.open(nights.root).store
    store.parent.mkdir(parents=True)
    store.write_bytes(b"not a database" * 100)
    said = nights.run(*command.split()).err
    assert f"{store}: file is not a database" in said and ".extractor/" not in said


def test_a_damaged_store_is_named_and_left_alone(workspace):
    workspace.private.mkdir(parents=True)
    workspace.store.write_bytes(b"not a database" * 100)
    result = run("extract", "--workspace", workspace.root, "--format", "json")
    assert result.code == 1
    assert "state.db" in result.json["errors"][0]
    assert workspace.store.read_bytes() == b"not a database" * 100


def test_a_deleted_store_is_made_anew_with_a_warning_and_todays_cap_spent(workspace):
    assert run("budget", "--log", "--facts-count", 1, "--usd", 1, "--workspace", workspace.root).code == 0
    workspace.store.unlink()
    first, second = (run("budget", "--check", "--workspace", workspace.root) for _ in range(2))
    assert (first.code, second.code) == (3, 3)
    assert "was deleted or emptied" in first.err and "was deleted or emptied" not in second.err
