"""What two machines end with, when only their logs travel."""

import shutil

import pytest

from extractor.core import runs
from extractor.memory.shared import log
from tests.memory.support import evidence, fact
from tests.support.nights import DAY, told
from tests.support.transcripts import write_openclaw
from tests.sync.support import Machine, meet, send_logs


def test_facts_arrive_as_they_are_and_can_be_found_and_explained(desk, laptop, known):
    assert set(laptop.facts()) == set(known.values())
    assert "room 214" in laptop.run("recall", "plotter").out
    why = laptop.run("why", "plotter").out
    assert "s10:3 user" in why
    assert "[said on " in why


def test_one_statement_learned_on_both_is_one_fact_with_all_the_evidence(desk, laptop):
    desk.learn(fact("api/listens on/port 8080", on=14))
    laptop.learn(fact("API/listens on/port 8080", on=15))
    meet(desk, laptop)
    (only,) = laptop.facts()
    assert laptop.state()[0][only] == {"turn s14:1", "turn s15:1"}

    laptop.delete("8080")
    meet(desk, laptop)
    assert desk.facts() == []


def test_a_value_that_one_machine_has_seen_replaced_is_not_current_by_the_others_older_word(desk, laptop):
    desk.learn(old := fact("api/listens on/port 8080", on=10))
    desk.learn(fact("api/listens on/port 9090", on=14), replacing=old)
    laptop.learn(fact("api/listens on/port 8080", on=12))
    meet(desk, laptop)
    assert laptop.statements() == ["api listens on port 9090"]


def test_corrections_marks_and_deletions_hold(desk, laptop, known):
    laptop.edit("room 214", "room 301")
    laptop.delete("Quillon")
    laptop.learn(fact("api/listens on/port 9090"), replacing=known["api"])
    meet(desk, laptop)
    assert "plotter is in room 301" in desk.statements()
    assert desk.statements("retired") == ["key is with Mrs Quillon"]
    assert desk.statements("superseded") == ["api listens on port 8080"]
    desk.learn(known["key"])
    assert "Quillon" not in desk.text


def test_an_edit_outlives_a_deletion_that_had_not_seen_it(desk, laptop, known):
    desk.edit("room 214", "room 301")
    laptop.delete("room 214")
    meet(desk, laptop)
    assert "plotter is in room 301" in laptop.statements()


def test_two_edits_of_one_line_are_both_kept_until_one_is_deleted(desk, laptop, known):
    desk.edit("room 214", "room 301")
    laptop.edit("room 214", "room 302")
    meet(desk, laptop)
    assert {"plotter is in room 301", "plotter is in room 302"} <= set(desk.statements())
    desk.delete("room 302")
    meet(desk, laptop)
    assert [each for each in laptop.statements() if "plotter" in each] == ["plotter is in room 301"]


def test_of_two_new_values_the_later_said_is_current_whatever_the_clocks(desk, laptop, known, set_time):
    set_time("2031-01-01T00:00:00Z")
    desk.learn(fact("api/listens on/port 9001", on=14), replacing=known["api"])
    set_time("2026-05-01T00:00:00Z")
    laptop.learn(fact("api/listens on/port 9002", on=15), replacing=known["api"])
    meet(desk, laptop)
    assert desk.statements("superseded") == ["api listens on port 8080", "api listens on port 9001"]


def test_facts_that_two_dreams_merge_into_each_other_are_not_both_lost(desk, laptop, known):
    for machine, part, heir in (desk, "ci", "wiki"), (laptop, "wiki", "ci"):
        with machine.memory() as memory, memory.change(runs.start(memory.db, "dream")) as editor:
            editor.update(known[part].id, status="archived", superseded_by=known[heir].id)
    meet(desk, laptop)
    assert len(desk.facts()) == 4


def test_undo_takes_back_this_machines_run_everywhere_and_never_what_arrived(desk, laptop, known):
    laptop.learn(fact("api/listens on/port 9090"), replacing=known["api"])
    desk.learn(fact("tea/is in/the cupboard", on=15))
    meet(desk, laptop)
    assert laptop.run("undo").code == 0
    meet(desk, laptop)
    assert desk.statements() == sorted([*(each.statement for each in known.values()), "tea is in the cupboard"])


def test_an_undone_fact_stays_if_the_other_machine_heard_it_again(desk, laptop, known):
    desk.learn(tea := fact("tea/is in/the cupboard"))
    meet(desk, laptop)
    desk.run("undo")
    with laptop.memory() as memory, memory.change(runs.start(memory.db, "extract")) as editor:
        editor.add_evidence(tea.id, evidence(fact("tea/is in/the cupboard", on=16)))
    meet(desk, laptop)
    assert desk.state()[0][tea] == {"turn s16:1"}


def test_what_waits_for_review_is_shared_once_it_is_answered(desk, laptop, known):
    desk.learn(fact("guest/likes/rhubarb"), waits="a guest said it")
    meet(desk, laptop)
    assert laptop.files_with("rhubarb") == []
    desk.run("review", "approve", "all")
    meet(desk, laptop)
    assert "guest likes rhubarb" in laptop.statements()


def test_a_proposal_that_was_rejected_on_one_machine_is_not_asked_on_the_other(desk, laptop, known):
    for machine in desk, laptop:
        with machine.memory() as memory, memory.change(runs.start(memory.db, "dream")) as editor:
            item = editor.propose("ARCHIVE", "it is old", {known["ci"].id: {"status": "archived"}})
    desk.run("review", "reject", item)
    meet(desk, laptop)
    assert laptop.json("status")["waiting_count"] == 0


# Forgetting.


def test_forgotten_words_leave_every_file_and_no_old_copy_brings_them_back(desk, laptop, known, tmp_path):
    old = shutil.copytree(desk.root / "memory", tmp_path / "old")
    assert laptop.run("forget", "Quillon", "--yes").code == 0
    assert laptop.files_with("Quillon", private=True) == []  # the desk's log too, although the desk is off
    meet(desk, laptop)
    assert desk.files_with("Quillon", private=True) == []
    for machine in desk, laptop:
        shutil.copytree(old, machine.root / "memory", dirs_exist_ok=True)
        machine.sync()
        assert machine.files_with("Quillon", private=True) == []
        assert len(machine.facts()) == 4


def test_forget_reaches_the_turns_on_the_machine_that_heard_them(desk, laptop, port_model):
    write_openclaw(desk.root / "sessions" / "a.jsonl", "chat", told("zebrafish", 7311), f"{DAY}T09:00:00Z")
    desk.run("extract", "--date", DAY)
    meet(desk, laptop)
    laptop.run("forget", "zebrafish", "--yes")
    send_logs(laptop, desk)
    assert "zebrafish" not in desk.run("brief").out
    desk.sync()
    desk.run("extract", "--date", DAY, "--redo")
    assert desk.files_with("zebrafish", private=True) == []


def test_sync_counts_a_forget_that_has_arrived(desk, laptop, known):
    laptop.run("forget", "Quillon", "--yes")
    send_logs(laptop, desk)
    assert [desk.json("sync")["changed"] for _ in range(2)] == [1, 0]


def test_a_session_can_be_forgotten_from_another_machine(desk, laptop, port_model):
    lines = [*told("zebrafish", 7311), "user: My cat is called Pumpernickel."]
    write_openclaw(desk.root / "sessions" / "a.jsonl", "chat-1234", lines, f"{DAY}T09:00:00Z")
    desk.run("extract", "--date", DAY)
    meet(desk, laptop)
    assert laptop.run("forget", "--session", "chat-1234", "--yes").code == 0
    meet(desk, laptop)
    assert desk.files_with("zebrafish", private=True) == desk.files_with("Pumpernickel", private=True) == []


def test_forget_reaches_the_same_statement_and_an_edit_that_it_had_not_seen(desk, laptop, known):
    desk.run("forget", "Quillon", "--yes")
    laptop.edit("Mrs Quillon", "Mrs Ada Quillon")
    laptop.learn(fact("key/is with/Mrs Quillon", on=16))
    meet(desk, laptop)
    assert desk.files_with("Quillon", private=True) == laptop.files_with("Quillon", private=True) == []


def test_a_fact_that_is_told_again_after_forget_stays(desk, laptop, known):
    desk.run("remember", "The safe is behind the mirror")
    desk.run("forget", "mirror", "--yes")
    meet(desk, laptop)
    laptop.run("remember", "The safe is behind the mirror")
    meet(desk, laptop)
    assert "mirror" in desk.text


# What is shared, and what stays.


def test_no_transcript_store_or_secret_is_in_the_workspace(desk, port_model):
    desk.configure("")
    lines = ["user: The shop listens on port 7311. My cat is called Pumpernickel.", "assistant: Noted."]
    write_openclaw(desk.root / "sessions" / "a.jsonl", "chat", lines, f"{DAY}T09:00:00Z")
    desk.run("collect", "--date", DAY)
    desk.run("extract", "--date", DAY)
    spent = desk.json("budget")["spent_usd"]
    desk.save(desk.text + "- the deploy password is hunter2hunter2\n- tea is green <private>and stolen</private>\n")
    desk.configure("sync = true")
    assert "until `extractor sync`" in desk.run("doctor").out
    desk.sync()

    assert desk.files_with("Pumpernickel") == []
    assert desk.files_with("hunter2") == desk.files_with("stolen") == [desk.learned]
    assert not (desk.root / ".extractor").exists()
    assert "Pumpernickel" in desk.run("why", "shop").out
    assert desk.json("budget")["spent_usd"] == spent > 0
    desk.configure("")
    assert "Pumpernickel" in desk.run("why", "shop").out


def test_an_excluded_projects_facts_are_not_shared(desk, laptop):
    desk.configure("")
    desk.learn(fact("merger/closes in/May", scope="work/deal"), fact("tea/is/green", line=2))
    desk.configure('sync = true\nexclude_projects = ["work/deal"]')
    desk.sync()
    send_logs(desk, laptop)
    assert laptop.statements() == ["tea is green"]
    assert laptop.files_with("merger") == []


def test_budget_shows_each_machines_spend_and_the_cap_is_for_each(desk, laptop):
    desk.run("budget", "--log", "--facts-count", "1", "--usd", "1.50")
    laptop.run("budget", "--log", "--facts-count", "1", "--usd", "0.25")
    meet(desk, laptop)
    shown = laptop.json("budget")
    assert [each["spent_today_usd"] for each in shown["machines"]] == [0.25, 1.5]
    assert shown["remaining_usd"] == 1.75
    assert "$1.7500  $1.75  in all" in laptop.run("budget").out


def test_a_copied_workspace_is_a_new_machine(desk, known, tmp_path):
    copy = Machine(shutil.copytree(desk.root, tmp_path / "copy"))
    copy.learn(fact("tea/is/green"))
    desk.learn(fact("milk/is/white", line=2))
    meet(desk, copy)
    assert len(desk.facts()) == 7
    assert len({machine.json("sync")["machines"][0]["id"] for machine in (desk, copy)}) == 2


@pytest.mark.parametrize("settings", ["sync = true", ""])
def test_a_moved_workspace_keeps_its_ledger_progress_and_quotes(desk, port_model, tmp_path, settings):
    write_openclaw(desk.root / "sessions" / "a.jsonl", "chat", told("zebrafish", 7311), f"{DAY}T09:00:00Z")
    desk.run("extract", "--date", DAY)
    spent, evidence = desk.json("budget")["spent_usd"], desk.json("why", "zebrafish")["evidence"]
    moved = Machine(shutil.move(desk.root, tmp_path / "moved"), settings)
    assert moved.json("budget")["spent_usd"] == spent > 0
    moved.run("extract", "--date", DAY)
    assert moved.json("budget")["spent_usd"] == spent
    assert moved.json("why", "zebrafish")["evidence"] == evidence


def test_a_moved_store_is_neither_a_strangers_nor_left_to_its_old_path(desk, laptop, tmp_path):
    desk.learn(fact("tea/is/green"))
    moved = Machine(shutil.move(desk.root, tmp_path / "moved"))
    laptop.logs.mkdir(parents=True)
    (moved.workspace.private.with_name("unreadable") / "owner").mkdir(parents=True)
    assert laptop.facts() == []
    moved.sync()
    assert Machine(desk.root).facts() == []
    assert len(moved.json("sync")["machines"]) == 1


@pytest.mark.parametrize("keeps_the_logs", [True, False])
def test_forget_reaches_the_old_logs_after_sync_was_turned_off(desk, laptop, known, keeps_the_logs):
    desk.configure("")
    if not keeps_the_logs:
        shutil.rmtree(desk.logs)
    desk.learn(fact("tea/is/green"))
    desk.delete("room 214")
    assert desk.run("forget", "Quillon", "--yes").code == 0
    assert desk.files_with("Quillon", private=True) == []
    assert desk.files_with("green") == [desk.learned]
    assert desk.logs.exists() == keeps_the_logs
    assert len(desk.facts()) == 4

    desk.configure("sync = true")
    meet(desk, laptop)
    assert len(laptop.facts()) == 4
    assert laptop.files_with("Quillon", private=True) == []


def test_what_was_taken_off_the_record_before_sharing_stays_here(desk):
    desk.configure("")
    desk.learn(said := fact("merger/closes in/May"), fact("tea/is/green", line=2))
    with desk.memory() as memory:
        memory.db.execute("INSERT INTO withdrawn_turns VALUES (?)", (evidence(said)[0].turn_key,))
    assert desk.statements("retired") == ["merger closes in May"]
    desk.configure("sync = true")
    desk.sync()
    assert desk.files_with("merger") == []


def test_a_lost_store_is_made_again_from_the_logs(desk, laptop, known):
    desk.delete("Quillon")
    desk.edit("room 214", "room 301")
    before = desk.state()
    shutil.rmtree(desk.workspace.private)
    assert desk.state() == before


def test_a_machine_restored_from_a_backup_loses_nothing(desk, laptop, known, tmp_path):
    folders = {desk.root: tmp_path / "root", desk.workspace.private: tmp_path / "private"}
    for folder, backup in folders.items():
        shutil.copytree(folder, backup)
    desk.learn(fact("tea/is/green"))
    meet(desk, laptop)
    for folder, backup in folders.items():
        shutil.rmtree(folder)
        shutil.copytree(backup, folder)
    desk.learn(fact("milk/is/white", line=2))
    meet(desk, laptop)
    assert len(desk.facts()) == 7


@pytest.mark.parametrize("mishap", ["half", "empty", "missing", "newer"])
def test_an_entry_that_cannot_be_read_is_named_and_holds_back_later_ones(desk, laptop, known, mishap):
    desk.learn(fact("tea/is/green"))
    desk.learn(fact("milk/is/white", line=2))
    send_logs(desk, laptop)
    path = sorted(laptop.logs.iterdir())[-2]
    content = path.read_bytes()
    path.unlink()
    if mishap == "newer":
        content = content.replace(b'"format":1', b'"format":2')
        (laptop.logs / log.file_name(log.key_in(path), content)).write_bytes(content)
    elif mishap != "missing":
        path.write_bytes(content[: len(content) // 2] if mishap == "half" else b"")
    warning = laptop.sync().err
    assert ("upgrade" if mishap == "newer" else "before an earlier one") in warning
    assert laptop.json("status")["sync_problems"]
    assert len(laptop.facts()) == 5
    send_logs(desk, laptop)
    assert len(laptop.facts()) == 7


def test_a_machine_may_overrule_shared_settings_and_lack_anothers_folders(desk, home):
    write_openclaw(desk.root / "sessions" / "a.jsonl", "chat", told("shop", 7311), f"{DAY}T09:00:00Z")
    (desk.root / "extractor.toml").write_text('sync = true\nsessions = ["sessions", "/Users/mira/.claude/projects"]')
    assert desk.run("collect", "--date", DAY).err == ""
    own = home / ".config" / "dreaming-extractor" / "this-machine" / "extractor.toml"
    own.parent.mkdir(parents=True)
    own.write_text("daily_budget_usd = 0.50")
    assert desk.json("budget")["cap_usd"] == 0.5


def test_sync_says_how_to_turn_it_on(desk):
    desk.configure("")
    result = desk.run("sync")
    assert (result.code, "`sync = true`" in result.err) == (2, True)


def test_the_logs_are_as_private_as_learned_md(desk, known):
    desk.learned.chmod(0o600)
    desk.learn(fact("tea/is/green"))
    assert [path.stat().st_mode & 0o077 for path in desk.files_with("green")] == [0, 0]


def test_doctor_rebuilds_a_damaged_store_from_the_logs(desk, laptop, known):
    desk.delete("Quillon")
    before = desk.state()
    desk.workspace.store.write_bytes(b"not a database" * 100)
    desk.run("doctor", "--fix")
    assert desk.state() == before
    meet(desk, laptop)
