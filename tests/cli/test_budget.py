import os
import subprocess
import sys

import pytest

from extractor.budget.ledger import Ledger, Payer
from tests.support.cli import run


@pytest.fixture
def budget(workspace, set_time):
    set_time("2026-04-15T03:00:00Z")
    return lambda *words: run("budget", *words, "--workspace", workspace.root)


def collect(workspace, day, words):
    """Clean text of `words` tokens, written after any other."""
    workspace.clean_text_folder.mkdir(parents=True, exist_ok=True)
    latest = max((path.stat().st_mtime for path in workspace.clean_text_folder.iterdir()), default=0)
    path = workspace.clean_text_folder / f"{day}.txt"
    path.write_text(" word" * words)
    os.utime(path, (latest + 1, latest + 1))


def logged(budget, *words):
    return budget("--log", "--facts-count", 5, "--format", "json", *words).json["logged_usd"]


def test_check_prints_what_is_left_until_no_request_fits(budget):
    assert (budget("--check").code, budget("--check").out) == (0, "Budget remaining: $2.00 / $2.00\n")
    result = budget("--log", "--facts-count", 7, "--usd", "$1,99")
    assert (result.code, result.out) == (0, "Logged 7 facts at $1.9900.\nBudget remaining: $0.01 / $2.00\n")
    assert (budget("--check").code, budget("--check").out) == (3, "BUDGET EXCEEDED\n")


@pytest.mark.parametrize(
    ("written", "dollars"),
    [("$2", 2), ("2,00", 2), (" 2 usd", 2), ("US$ .5", 0.5), ("0,004", 0.004), ("1,000.50", 1000.5), ("4e-05", 4e-05)],
)
def test_an_amount_is_read_as_people_and_programs_write_it(budget, written, dollars):
    assert logged(budget, "--usd", written) == dollars


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("1,000", "thousands or decimals"),
        *((written, "zero or more") for written in ("2 50", "2$50", "1.000,50", "€2", "inf", "")),
        *((written, "at most") for written in ("1e99", "9" * 5000)),
    ],
    ids=lambda text: text[:10],
)
def test_an_amount_that_could_be_misread_is_refused(budget, written, cause):
    result = budget("--log", "--facts-count", 1, "--usd", written)
    assert (result.code, budget("--format", "json").json["spent_usd"]) == (2, 0)
    assert cause in result.err


def test_spend_past_the_cap_is_recorded(budget, workspace):
    budget("--log", "--facts-count", 1, "--usd", 2.5)
    result = budget("--check", "--format", "json")
    assert result.code == 3
    assert result.json == {
        "date": "2026-04-15",
        "cap_usd": 2.0,
        "spent_usd": 2.5,
        "remaining_usd": 0.0,
        "exceeded": True,
        "workspace": str(workspace.root),
        "logged_usd": None,
        "unsettled_usd": None,
        "monthly_projection_usd": None,
        "stages_usd": {},
        "cost_per_used_fact_usd": None,
        "recent": [],
        "machines": [],
        "errors": [],
    }


def test_recent_spend_and_the_projection(budget, workspace, db, set_time):
    set_time("2026-04-13T03:00:00Z")
    budget("--log", "--facts-count", 1, "--usd", 0.2)
    set_time("2026-04-15T03:00:00Z")
    Ledger(db, workspace.settings).reserve(Payer("run", "extract", "claude-sonnet-5-6"), 100_000)
    assert budget().out.splitlines() == [
        f"Budget of {workspace.root} for 2026-04-15 (UTC):",
        "Spent today: $0.1000",
        "  of which $0.1000 is held for calls whose bill is not known",
        "Budget remaining: $1.90 / $2.00",
        "",
        "Recent days:",
        *(f"  2026-04-{day:02}  $0.0000" for day in range(9, 13)),
        "  2026-04-13  $0.2000",
        "  2026-04-14  $0.0000",
        "  2026-04-15  $0.1000",
        "Last 30 days: $0.30",
        "  by stage: host agent $0.2000, extract $0.1000",
        "Monthly projection: $3.00 (the cap allows $60.00)",
    ]


def test_collected_text_is_charged_once_and_then_only_as_it_grows(budget, workspace):
    collect(workspace, "2026-04-14", 2000)
    assert logged(budget) == 0.011  # 3,000 of Claude's tokens at $2, and 500 at $10
    assert logged(budget) == 0
    assert "no collected text is waiting" in budget("--log", "--facts-count", 5).out
    collect(workspace, "2026-04-14", 4000)
    assert logged(budget) == 0.011


def test_the_last_text_is_charged_first_unless_a_date_is_given(budget, workspace):
    for day, words in (("2026-04-14", 2000), ("2026-04-12", 4000), ("2026-04-13", 6000)):
        collect(workspace, day, words)
    assert [logged(budget, "--date", "2026-04-14"), logged(budget), logged(budget)] == [0.011, 0.023, 0.017]


def test_a_known_cost_pays_for_the_text(budget, workspace):
    collect(workspace, "2026-04-14", 2000)
    assert [logged(budget, "--usd", 0.5), logged(budget)] == [0.5, 0]


@pytest.mark.parametrize(("model", "cost"), [("claude-opus-5-6", 0.022), ("local", 0.011), ("ollama/llama3", 0.011)])
def test_the_estimate_uses_the_configured_hosted_model(budget, workspace, monkeypatch, model, cost):
    monkeypatch.setenv("EXTRACTOR_MODEL", model)
    collect(workspace, "2026-04-14", 2000)
    assert logged(budget) == cost


@pytest.mark.parametrize(
    "words",
    [
        ["--log"],
        ["--log", "--facts-count", "-1"],
        ["--log", "--facts-count", "1", "--usd", "-1"],
        ["--log", "--facts-count", "1", "--usd", "nan"],
        ["--log", "--facts-count", "1", "--date", "soon"],
        ["--usd", "1"],
        ["--log", "--check", "--facts-count", "1"],
    ],
)
def test_a_wrong_call_records_nothing(budget, words):
    result = budget(*words, "--format", "json")
    assert (result.code, len(result.json["errors"]), result.json["spent_usd"]) == (2, 1, None)
    assert budget("--format", "json").json["spent_usd"] == 0


def test_a_model_with_no_price_is_exit_2(budget, monkeypatch):
    monkeypatch.setenv("EXTRACTOR_MODEL", "claude-sonnet-9")
    result = budget("--check")
    assert result.code == 2
    assert 'Add [prices."claude-sonnet-9"] to extractor.toml' in result.err


def test_a_damaged_ledger_is_not_read_as_money_left(budget, workspace):
    workspace.private.mkdir(parents=True)
    workspace.store.write_bytes(b"not a database" * 100)
    result = budget("--check")
    assert (result.code, result.out) == (1, "")


def test_check_imports_nothing_heavy(workspace, monkeypatch):
    monkeypatch.setenv("EXTRACTOR_MODEL", "openai/gpt-4o-mini")
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "extractor",
        "budget",
        "--check",
        "--workspace",
        workspace.root,
    ]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "sqlite3" in imported
    assert not imported & {"anthropic", "litellm", "tiktoken", "pydantic", "filelock", "rich", "numpy"}
