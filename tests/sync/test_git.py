"""With real git, and a bare repository as the remote."""

import shutil

import pytest

from tests.memory.support import fact
from tests.sync.support import Machine, git


@pytest.fixture
def remote(tmp_path):
    git(tmp_path, "init", "--bare", "remote.git")
    return tmp_path / "remote.git"


@pytest.fixture
def clone(tmp_path, remote):
    def make(name):
        git(tmp_path, "clone", remote, name)
        return Machine(tmp_path / name)

    return make


@pytest.fixture
def pair(clone):
    desk = clone("desk")
    (desk.root / "notes.txt").write_text("one\n")
    desk.git("add", "notes.txt")
    desk.git("commit", "-m", "Begin")
    desk.git("push", "origin", "HEAD")
    desk.learn(fact("key/is with/Mrs Quillon", on=10), fact("plotter/is in/room 214", on=10, line=2))
    desk.sync()
    laptop = clone("laptop")
    laptop.sync()
    return desk, laptop


def round_trip(desk, laptop):
    for machine in desk, laptop, desk:
        machine.sync()
    assert desk.state() == laptop.state()
    assert desk.git("rev-parse", "HEAD") == laptop.git("rev-parse", "HEAD")


def test_two_clones_of_an_empty_remote_converge_and_then_rest(clone):
    desk, laptop = clone("desk"), clone("laptop")
    desk.learn(fact("tea/is/green"))
    laptop.learn(fact("milk/is/white", line=2))
    round_trip(desk, laptop)
    assert len(desk.facts()) == 2
    assert all(path.startswith("memory/sync/") for path in desk.git("ls-files").split())
    assert not laptop.json("sync")["pushed"]


def test_the_users_other_work_is_neither_committed_nor_touched(pair):
    desk, laptop = pair
    desk.learn(fact("tea/is/green"))
    desk.sync()
    laptop.learn(fact("milk/is/white", line=2))
    (laptop.root / "staged.txt").write_text("staged")
    laptop.git("add", "staged.txt")
    (laptop.root / "notes.txt").write_text("unstaged")
    before = laptop.git("status", "--porcelain")
    round_trip(laptop, desk)
    assert laptop.git("status", "--porcelain").splitlines()[:2] == before.splitlines()[:2]
    assert (desk.root / "notes.txt").read_text() == "one\n"
    assert not (desk.root / "staged.txt").exists()


@pytest.mark.parametrize("how", [("-m", "Draft"), ("--amend", "--no-edit")])
def test_the_users_own_commits_stay_here_while_the_memory_travels(pair, remote, how):
    desk, laptop = pair
    away = shutil.move(remote, remote.with_name("away"))
    desk.learn(fact("tea/is/green"))
    assert desk.run("sync").code == 1
    shutil.move(away, remote)
    (desk.root / "draft.txt").write_text("Unannounced")
    desk.git("add", "draft.txt", "memory/learned.md")
    desk.git("commit", *how)
    laptop.learn(fact("milk/is/white", line=2))
    laptop.sync()
    desk.run("forget", "Quillon", "--yes")

    assert desk.json("sync")["pushed"]
    assert not desk.json("sync")["pushed"]
    laptop.sync()
    assert desk.state() == laptop.state()
    assert len(laptop.facts()) == 3
    assert git(remote, "grep", "Quillon", "main", check=False) == ""
    assert all(words not in git(remote, "log", "-p", "--all") for words in ("Unannounced", "Draft", "learned.md"))

    desk.git("push")
    round_trip(laptop, desk)
    assert (laptop.root / "draft.txt").exists()


def test_a_branch_that_the_user_has_not_published_is_not_pushed(pair, remote):
    desk, _ = pair
    desk.git("switch", "-c", "idea")
    desk.learn(fact("tea/is/green"))
    assert "origin has no branch idea" in desk.run("sync").err
    assert "idea" not in git(remote, "branch")


def test_a_tracked_learned_md_is_merged_with_the_prose_of_both(pair):
    desk, laptop = pair
    desk.git("add", "memory/learned.md")
    round_trip(desk, laptop)
    for number, machine in enumerate(pair):
        machine.edit("# Learned\n", f"# Learned\n\nNote {number}.\n")
        machine.learn(fact(f"shelf {number}/holds/box {number}", line=number + 1))
    laptop.edit("room 214", "room 301")
    round_trip(desk, laptop)
    assert len(desk.facts()) == 4
    assert all(words in desk.text for words in ("Note 0.", "Note 1.", "room 301"))
    assert "memory" not in desk.git("status", "--porcelain") + laptop.git("status", "--porcelain")


def test_forgotten_words_leave_the_branch_but_not_its_history(pair, remote):
    desk, laptop = pair
    desk.learn(fact("tea/is/green"))
    laptop.run("forget", "Quillon", "--yes")
    round_trip(desk, laptop)
    assert git(remote, "grep", "Quillon", "main", check=False) == ""
    assert desk.files_with("Quillon", private=True) == []
    assert "Quillon" in git(remote, "log", "-p", "main")


def test_a_conflict_in_the_users_own_file_leaves_no_merge_half_done(pair):
    for number, machine in enumerate(pair):
        (machine.root / "notes.txt").write_text(f"version {number}")
        machine.git("commit", "-m", "Edit", "notes.txt")
    desk, laptop = pair
    desk.git("push")
    result = laptop.run("sync")
    assert (result.code, "notes.txt has changed both here and on origin" in result.err) == (1, True)
    assert not (laptop.root / ".git" / "MERGE_HEAD").exists()

    laptop.git("pull", "--no-rebase", check=False)
    assert "merge or rebase is under way" in laptop.run("sync").err
    laptop.git("commit", "-am", "Merge")
    laptop.git("push")
    round_trip(laptop, desk)


def test_the_nightly_job_pulls_and_pushes_and_only_warns_of_a_missing_remote(pair, remote, port_model):
    desk, laptop = pair
    away = shutil.move(remote, remote.with_name("away"))
    desk.learn(fact("tea/is/green"))
    (desk.root / "extractor.toml").write_text("sync = true")
    night = desk.run("extract")
    assert (night.code, night.err.count("warning: git failed")) == (0, 1)
    assert "Sync: git failed" in desk.run("status").out
    assert desk.run("sync").code == 1

    shutil.move(away, remote)
    laptop.learn(fact("milk/is/white", line=2))
    laptop.sync()
    desk.run("extract")
    laptop.sync()
    assert len(desk.facts()) == len(laptop.facts()) == 4
    assert desk.json("status")["sync_problems"] == []


def test_a_repository_of_dotfiles_is_never_pushed_to(home, remote):
    git(home, "init")
    git(home, "remote", "add", "origin", remote)
    machine = Machine(home / "memory-workspace")
    machine.learn(fact("tea/is/green"))
    assert machine.json("sync")["remote"] is None
    assert git(remote, "branch") == ""


def test_init_turns_it_on_and_names_the_remote(clone):
    desk = clone("desk")
    desk.configure("")
    result = desk.run("init", "--yes", "--sync", "--model", "local", "--skip", "schedule")
    assert f"the git remote origin of {desk.root}" in result.out
    assert desk.workspace.settings.sync
    desk.learn(fact("tea/is/green"))
    assert desk.json("sync")["pushed"]


def test_a_conflict_from_the_users_own_pull_is_mended_for_them_to_commit(pair):
    desk, laptop = pair
    desk.git("add", "memory/learned.md")
    round_trip(desk, laptop)
    desk.learn(fact("tea/is/green"))
    desk.sync()
    laptop.learn(fact("milk/is/white", line=2))
    laptop.git("add", "memory")
    laptop.git("commit", "-m", "By hand")
    laptop.git("pull", "--no-rebase", check=False)
    assert "<<<<<<<" in laptop.text
    assert "learned.md is mended" in laptop.run("sync").err
    laptop.git("commit", "-am", "Merge")
    laptop.git("push")
    round_trip(laptop, desk)
    assert [each.origin for each in desk.facts()] == ["extracted"] * 4
