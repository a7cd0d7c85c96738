import os
import pty
import shutil
import sqlite3
from contextlib import closing

import pytest

from extractor.memory import salvage
from tests.support.cli import spawn
from tests.support.nights import DAY, port_facts, told
from tests.support.scripted_server import Fault


@pytest.fixture
def used(nights, port_model):
    """A workspace that has paid for two facts."""
    nights.talk("aaaa1111", [*told("billing API", 8443), *told("search API", 9200)])
    assert nights.run("extract", "--date", DAY).code == 0
    return nights


def store(nights):
    return nights.root / ".extractor" / "state.db"


def problems(nights, *words):
    report = nights.json("doctor", *words)
    return {each["check"]: each["message"] for each in report["checks"] if each["state"] == "problem"}


def files(nights):
    return {path: path.read_bytes() for path in nights.root.rglob("*") if path.is_file()}


def wipe_page_of(nights, name):
    with closing(sqlite3.connect(store(nights))) as db:
        (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", (name,)).fetchone()
        (size,) = db.execute("PRAGMA page_size").fetchone()
    with store(nights).open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))


def test_a_healthy_workspace_passes_and_is_not_touched(used, port_model):
    before, calls = files(used), len(port_model.requests)
    result = used.run("doctor")
    assert (result.code, result.out.splitlines()[-1]) == (0, "No problems.")
    assert "has 2 current facts" in result.out
    assert (files(used), len(port_model.requests)) == (before, calls)


@pytest.mark.parametrize(
    ("settings", "check", "words"),
    [
        ('model = "claude-sonnet-5-6"', "key", "ANTHROPIC_API_KEY is not set"),
        ('model = "claude-sonnet-9"', "price", '[prices."claude-sonnet-9"]'),
        ('model = "claude-sonnet-5-6"\ndaily_budget_usd = 0.001', "price", "Raise `daily_budget_usd`"),
        ('model = "claude-sonnet-5-6"\nlocal_only = true', "model", "`local_only` is set"),
        ('model = "gone.gguf"', "model files", "There is no model file"),
        ('model = "local:~/page.gguf"', "model files", "is not a GGUF file"),
        ("", "sources", "There are no transcripts"),
    ],
)
def test_a_problem_comes_with_its_fix(nights, home, settings, check, words):
    (home / "page.gguf").write_text("<html>")
    nights.configure(settings)
    assert words in problems(nights)[check]
    assert nights.run("doctor").code == 1
    assert not store(nights).parent.exists()


def test_a_model_that_is_not_downloaded_stays_so(nights, monkeypatch, tmp_path):
    monkeypatch.setenv("EXTRACTOR_CACHE_DIR", str(tmp_path / "cache"))
    assert "note     model files  The embedded model is not here yet" in nights.run("doctor").out
    assert not (tmp_path / "cache").exists()


def test_a_broken_job_is_a_problem_and_no_job_is_not(nights, machine):
    assert "schedule" not in problems(nights)
    crontab = machine.crontab()
    assert machine.init("--workspace", nights.root).code == 0
    assert "schedule" not in problems(nights)
    crontab.write_text("")
    assert "extractor init" in problems(nights)["schedule"]


def test_a_lost_learned_file_is_restored_only_when_asked(used):
    whole = used.learned
    shutil.rmtree(used.root / "memory")
    assert "has lost 2 facts" in problems(used)["learned.md"]
    assert used.learned == ""
    assert used.run("doctor", "--fix").code == 0
    assert used.learned == whole


@pytest.mark.parametrize(("answer", "ports"), [(b"y\n", [8443, 9200]), (b"\n", [])])
def test_a_terminal_is_asked(used, answer, ports):
    (used.root / "memory" / "learned.md").unlink()
    ours, theirs = pty.openpty()
    os.write(ours, answer)
    spawn("doctor", "--workspace", used.root, stdin=theirs).communicate(timeout=60)
    os.close(ours), os.close(theirs)
    assert used.ports == ports


@pytest.mark.parametrize("content", [None, b"", b"not a database" * 100], ids=["deleted", "emptied", "overwritten"])
def test_without_a_ledger_the_facts_come_back_and_the_cap_is_spent(used, content):
    whole, ids = used.learned, [fact["id"] for fact in used.json("export")["facts"]]
    shutil.rmtree(store(used).parent) if content is None else store(used).write_bytes(content)
    assert list(problems(used)) == ["store"]

    assert used.run("doctor", "--fix").code == 0
    assert [fact["id"] for fact in used.json("export")["facts"]] == ids
    assert used.learned == whole
    assert used.run("budget", "--check").code == 3
    assert [path.read_bytes() for path in store(used).parent.glob("damaged-*")] == ([content] if content else [])


@pytest.mark.parametrize(("damaged", "has_evidence"), [("facts", False), ("facts_by_scope", True), ("turns", True)])
def test_what_can_be_read_is_saved(used, port_model, damaged, has_evidence):
    assert used.run("forget", "search", "API", "--yes").code == 0
    spent, calls = used.json("budget")["spent_usd"], len(port_model.requests)
    wipe_page_of(used, damaged)

    assert used.run("doctor", "--fix").code == 0
    assert used.json("budget")["spent_usd"] == spent
    assert bool(used.json("why", "billing")["evidence"]) == has_evidence
    assert used.run("extract", "--date", DAY).code == 0
    assert len(port_model.requests) == calls
    assert used.run("extract", "--date", DAY, "--redo").code == 0
    assert used.ports == [8443]


def test_a_damaged_ledger_spends_the_cap(used):
    wipe_page_of(used, "ledger")
    assert "extractor doctor --fix" in used.run("extract", "--date", DAY, "--redo").err
    assert "Lost: the ledger" in used.run("doctor", "--fix").out
    assert used.json("budget")["remaining_usd"] == 0


def test_a_store_that_was_cut_short_hands_no_money_back(used):
    spent = used.json("budget")["spent_usd"]
    os.truncate(store(used), store(used).stat().st_size - 4096)
    report = used.run("doctor", "--fix")
    assert (report.code, used.ports) == (0, [8443, 9200])
    assert used.json("budget")["spent_usd"] == (2 if "Lost: the ledger" in report.out else spent)


def test_a_newer_store_is_not_rebuilt(used):
    with closing(sqlite3.connect(store(used))) as db:
        db.execute("PRAGMA user_version = 99")
    before = files(used)
    assert "Upgrade it" in problems(used, "--fix")["store"]
    assert files(used) == before


def test_every_table_is_either_salvaged_or_worked_out_again(db):
    derived = {"fact_vectors", "fact_schemas", "findings", "compared_sources", "rechecks", "recalls_counted"}
    derived |= {"writes", "read_by_old_rules", "withdrawn_turns"}
    tables = {row[0] for row in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    ours = {name for name in tables if not name.startswith(("sqlite_", "fact_words"))}
    assert ours - derived - {"palace_cursor"} == {table for part in salvage.PARTS.values() for table in part}


@pytest.mark.parametrize("words", ["Your credit balance is too low.", "This organization has been disabled."])
def test_a_fault_of_the_account_sets_nothing_aside_and_is_named_until_it_is_mended(nights, port_model, words):
    nights.talk("s1", told("wiki", 7001))
    port_model.script = lambda text: Fault(400, words)
    assert [nights.run("extract", "--date", DAY).code for _ in range(3)] == [1, 1, 1]
    nights.run("extract", "--date", "2026-04-01")  # finds nothing, and so shows nothing of the account
    status = nights.json("status")
    assert (status["pending_days"], status["set_aside"]) == ([DAY], [])
    assert words[:-1] in problems(nights)["runs"]
    assert words[:-1] in nights.run("status").out
    port_model.script = port_facts
    nights.run("extract", "--date", DAY)
    assert (nights.ports, problems(nights), nights.json("status")["failure"]) == ([7001], {}, None)


def test_turns_that_are_set_aside_are_a_problem(nights, port_model):
    nights.talk("s1", told("wiki", 7001))
    port_model.script = lambda text: Fault(400, "flagged") if "wiki" in text else port_facts(text)
    for _ in range(4):
        nights.run("extract", "--date", DAY)
    assert "Run `extract --retry`" in problems(nights)["runs"]
