"""learned.md travels too: before the logs or after them, in part, as an old copy or in conflict."""

import shutil

import pytest

from tests.memory.support import fact
from tests.sync.support import Machine, git, meet, send_logs


def origins(machine):
    return {each.origin for each in machine.facts("active", "superseded")}


@pytest.fixture
def apart(desk, laptop, known):
    """Each has since learned something that the other lacks."""
    desk.learn(fact("api/listens on/port 9090", on=14), fact("tea/is/green", on=14, line=2), replacing=known["api"])
    laptop.learn(fact("milk/is/white", on=15))
    return sorted({*desk.statements(), *laptop.statements()} - {"api listens on port 8080"})


@pytest.mark.parametrize("logs_first", [True, False])
def test_another_machines_file_deletes_nothing_and_is_not_the_users(desk, laptop, apart, logs_first):
    if logs_first:
        send_logs(desk, laptop)
    laptop.save(desk.text)
    assert laptop.statements() == apart
    assert "milk" in laptop.text
    meet(desk, laptop)
    assert (desk.statements(), origins(desk)) == (apart, {"extracted"})
    assert desk.facts("superseded")[0].superseded_by


def test_a_file_that_is_cut_anywhere_loses_and_invents_nothing(desk, laptop, apart):
    laptop.edit("# Learned\n", "# Learned\n\nA note of mine.\n")
    laptop.sync()
    for length in range(0, len(desk.text), 53):
        laptop.save(desk.text[:length])
        laptop.facts()
    meet(desk, laptop)
    assert (laptop.statements(), origins(laptop)) == (apart, {"extracted"})
    assert laptop.text.count("A note of mine.") == 1


def test_an_old_copy_takes_back_no_edit_mark_or_deletion(desk, laptop, known):
    old = desk.text
    desk.edit("room 214", "room 301")
    desk.delete("Quillon")
    desk.learn(fact("api/listens on/port 9090"), replacing=known["api"])
    meet(desk, laptop)
    before = desk.state()
    for machine in desk, laptop:
        machine.save(old)
        assert machine.state() == before


def test_what_the_user_does_to_a_file_that_has_just_arrived_counts(desk, laptop, apart):
    send_logs(desk, laptop)
    laptop.save(desk.text + "- the cat eats at six\n")
    laptop.edit("room 214", "room 301")
    laptop.delete("Quillon")
    meet(desk, laptop)
    gone = {"plotter is in room 214", "key is with Mrs Quillon"}
    assert set(desk.statements()) == {*apart, "plotter is in room 301", "the cat eats at six"} - gone


def test_an_editor_that_saves_twice_makes_one_fact(desk, known):
    buffer = desk.text
    for room in "room 301", "room 302":
        desk.save(buffer.replace("room 214", room))
        assert [each for each in desk.statements() if "plotter" in each] == [f"plotter is in {room}"]


def test_one_edit_that_both_machines_read_is_one_edit(desk, laptop, known):
    laptop.save(desk.text)
    laptop.sync()
    desk.edit("room 214", "room 301")
    laptop.save(desk.text)
    laptop.sync()
    desk.sync()
    desk.edit("room 301", "room 302")
    meet(desk, laptop)
    assert [each for each in laptop.statements() if "plotter" in each] == ["plotter is in room 302"]


def test_a_file_that_is_up_to_date_is_not_written_again(desk, laptop, apart):
    meet(desk, laptop)
    laptop.save(desk.text)
    laptop.sync()
    assert laptop.text == desk.text


@pytest.mark.parametrize("style", ["--no-diff3", "--diff3"])
def test_conflict_markers_are_resolved_with_both_sides(desk, laptop, known, tmp_path, style):
    (base := tmp_path / "base").write_text(desk.text)
    desk.edit("room 214", "room 301")
    desk.learn(fact("tea/is/green"))
    laptop.edit("room 214", "room 302")
    laptop.learn(fact("milk/is/white", line=2))
    git(tmp_path, "merge-file", style, laptop.learned, base, desk.learned, check=False)
    assert "<<<<<<<" in laptop.text
    send_logs(desk, laptop)
    meet(laptop, desk)
    assert not any(marker in laptop.text for marker in ("<<<", "===", "|||", ">>>", "room 214"))
    assert len(laptop.facts()) == 8
    assert laptop.text.count("2026-04-14\n") == 1


@pytest.mark.parametrize(
    "name",
    [
        "learned.sync-conflict-20260415-030303-ABCDEFG.md",
        "learned (Mira's conflicted copy 2026-04-15).md",
        "learned 2.md",
    ],
)
def test_a_conflict_copy_gives_up_what_only_it_has(desk, laptop, apart, name):
    copy = laptop.learned.with_name(name)
    copy.write_text(laptop.text.replace("room 214", "room 301").replace("# Learned\n", "# Learned\n\nA note.\n", 1))
    send_logs(desk, laptop)
    laptop.save(desk.text)
    meet(laptop, desk)
    assert set(desk.statements()) == {*apart, "plotter is in room 301"} - {"plotter is in room 214"}
    assert "A note." in laptop.text
    assert not copy.exists()


def test_the_users_own_numbered_file_is_left_alone(desk, known):
    (theirs := desk.learned.with_name("learned 2.md")).write_text("- my own list\n")
    desk.sync()
    assert theirs.exists()
    assert len(desk.facts()) == 5


# Without `sync`.


@pytest.fixture
def unshared(tmp_path):
    one, other = Machine(tmp_path / "one", ""), Machine(tmp_path / "other", "")
    one.learn(fact("api/listens on/port 8080", on=10), fact("ci/runs on/Linux", on=10, line=2))
    other.save(one.text)
    other.facts()
    return one, other


def test_syncing_only_the_file_makes_no_fact_the_users_and_retires_none(unshared):
    one, other = unshared
    one.learn(fact("tea/is/green", on=14))
    other.learn(fact("tea/is/black", on=15))
    other.save(one.text)
    assert len(other.facts()) == 4
    assert origins(other) == {"extracted"}
    assert other.run("review", "approve", "lost-lines").code == 0
    assert "black" in other.text


@pytest.mark.parametrize("settings", ["", "sync = true"])
@pytest.mark.parametrize("named_before", [False, True])
def test_a_clone_in_another_folder_is_the_same_project(tmp_path, home, monkeypatch, settings, named_before):
    one, other = Machine(tmp_path / "one", settings), Machine(tmp_path / "other", settings)
    for folder, owner in ("code/shop", "mira"), ("Developer/shop", "mira"), ("forks/shop", "somebody"):
        git(home, "init", folder)
        git(home / folder, "remote", "add", "origin", f"https://git.example/{owner}/shop.git")

    def brief(machine, folder):
        monkeypatch.chdir(home / folder)
        return machine.run("brief").out

    monkeypatch.chdir(home / "code/shop")
    one.run("remember", "The checkout tests need Redis 7")
    if named_before:
        brief(other, "Developer/shop")
    shutil.copytree(one.root / "memory", other.root / "memory", dirs_exist_ok=True)
    assert "Redis 7" in brief(other, "Developer/shop")
    assert "Redis 7" not in brief(other, "forks/shop")


@pytest.fixture
def one_name(desk, laptop, tmp_path, monkeypatch):
    """Each machine has its own repository in `code/api`. Gives each one's fact, by its folder."""
    told = {}
    for machine, needed in (desk, "Redis 7"), (laptop, "Postgres 16"):
        folder = tmp_path / f"{machine.root.name}-home" / "code" / "api"
        git(tmp_path, "init", folder)
        git(folder, "commit", "--allow-empty", "-m", needed)
        monkeypatch.chdir(folder)
        machine.configure("")
        machine.run("remember", f"The tests need {needed}")
        machine.configure("sync = true")
        told[folder] = needed
    return told


@pytest.mark.parametrize("heard_first", [0, 1])
def test_two_projects_with_one_name_are_told_apart(desk, laptop, one_name, tmp_path, monkeypatch, heard_first):
    third, first = Machine(tmp_path / "third"), (desk, laptop)[heard_first]
    first.sync()
    send_logs(first, third)
    third.sync()
    meet(desk, laptop, third)
    for machine in desk, laptop, third:
        for folder, needed in one_name.items():
            monkeypatch.chdir(folder)
            shown = machine.run("brief").out
            assert [each for each in one_name.values() if each in shown] == [needed]


def test_a_project_that_is_excluded_by_its_name_keeps_that_name(desk, laptop, one_name):
    laptop.configure('sync = true\nexclude_projects = ["code/api"]')
    desk.sync()
    send_logs(desk, laptop)
    laptop.sync()
    assert laptop.files_with("Postgres") == [laptop.learned]


def test_deleting_the_stamp_with_the_last_lines_is_explained(desk, known):
    desk.save(desk.text.partition("[wiki]")[0])
    assert "leave that line" in desk.sync().err
    assert len(desk.facts()) == 5


def test_files_that_git_gave_windows_line_ends_are_the_same_files(desk, laptop, apart):
    send_logs(desk, laptop)
    for path in laptop.logs.iterdir():
        path.write_bytes(path.read_bytes() + b"\r\n")
    laptop.learned.write_bytes(desk.learned.read_bytes().replace(b"\n", b"\r\n"))
    assert laptop.sync().err == ""
    assert (laptop.statements(), origins(laptop)) == (apart, {"extracted"})


def test_a_line_that_is_shared_without_its_secret_or_its_list_stays_one_fact(desk, laptop, known):
    desk.save(desk.text + "- the deploy password is hunter2hunter2\n- Never:\n  - deploy on Fridays\n")
    expected = desk.statements()
    for source, target in (desk, laptop), (laptop, desk), (desk, laptop):
        source.sync()
        send_logs(source, target)
        assert target.statements() == expected
        target.save(source.text)
        assert target.statements() == expected


def test_deleting_the_newest_lines_counts_at_once(desk, known):
    desk.learn(fact("tea/is/green", on=10, line=8), fact("tea/costs/little", on=10, line=9))
    desk.delete("[tea]")
    assert len(desk.facts("retired")) == 2


def test_losing_most_lines_by_accident_deletes_them_nowhere(desk, laptop, known):
    for word in "Quillon", "plotter", "Linux":
        desk.delete(word)
    desk.sync()
    send_logs(desk, laptop)
    laptop.save(desk.text)
    assert len(laptop.facts()) == 5
    assert "Quillon" in laptop.text
