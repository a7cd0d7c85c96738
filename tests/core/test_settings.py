from datetime import UTC
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from extractor.core.errors import UsageError
from extractor.core.workspace import Workspace


def settings_from(folder, text, encoding="utf-8", **flags):
    (folder / "extractor.toml").write_bytes(text.encode(encoding))
    return Workspace.open(folder, **flags).settings


def test_defaults(workspace):
    assert (workspace.settings.model, workspace.settings.cap, workspace.settings.timezone) == (None, 2_000_000, UTC)


def test_flags_beat_variables_which_beat_the_file(tmp_path, monkeypatch):
    text = 'model = "from-file"\ndaily_budget_usd = 1\ntimezone = "Asia/Tokyo"'
    monkeypatch.setenv("EXTRACTOR_MODEL", "from-variable")
    monkeypatch.setenv("EXTRACTOR_DAILY_BUDGET_USD", "0.5")
    settings = settings_from(tmp_path, text, model="from-flag")
    assert (settings.model, settings.cap, settings.timezone) == ("from-flag", 500_000, ZoneInfo("Asia/Tokyo"))


@pytest.mark.parametrize("written", ["2.5", '"$2.50"', '"2,50"', '"2.5 USD"'])
def test_amounts_as_people_write_them(tmp_path, written):
    assert settings_from(tmp_path, f"daily_budget_usd = {written}").daily_budget_usd == Decimal("2.5")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_files_as_windows_saves_them(tmp_path, encoding):
    settings = settings_from(tmp_path, 'Model = "local"\r\ntimezone = "europe/berlin"\r\n', encoding)
    assert (settings.model, settings.timezone) == ("local", ZoneInfo("Europe/Berlin"))


def test_sessions_in_the_file_are_relative_to_it(tmp_path, home):
    settings = settings_from(tmp_path, 'sessions = ["logs", "~/chats"]')
    assert settings.sessions == (tmp_path / "logs", home / "chats")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("daily_budget = 2", "Did you mean `daily_budget_usd`?"),
        ('timzone = "UTC"', "Did you mean `timezone`?"),
        ("daily_budget_usd = nan", "zero or more"),
        ("daily_budget_usd = -1", "zero or more"),
        ("daily_budget_usd = true", "an amount in dollars"),
        ('daily_budget_usd = "1,000"', "thousands or decimals"),
        ("model = local", "line 1"),
        ('timezone = "Mars/Olympus"', "IANA time zone"),
        ('api_base = "localhost:11434"', "must be a URL"),
        ("concurrency = 0", "from 1 to 256"),
        ("[prices.mine]\ninput = 1", "needs both `input` and `output`"),
        ('[prices.mine]\ninput = 1\noutput = 2\nmodel = "mine"', "above the first table"),
    ],
)
def test_a_bad_setting_is_named_with_its_fix(tmp_path, text, message):
    with pytest.raises(UsageError) as error:
        settings_from(tmp_path, text)
    assert message in str(error.value)
    assert "extractor.toml" in str(error.value)


def test_the_workspace_is_found_in_order(home, monkeypatch):
    assert Workspace.open().root.is_relative_to(home)
    (home / ".openclaw" / "workspace").mkdir(parents=True)
    assert Workspace.open().root == home / ".openclaw" / "workspace"
    (home / "elsewhere").mkdir()
    (home / ".openclaw" / "openclaw.json").write_text("{agents: {defaults: {workspace: '~/elsewhere'}}, /* JSON5 */}")
    assert Workspace.open().root == home / "elsewhere"
    (home / "moved.json").write_text('{"agents": {"defaults": {"workspace": "~"}}}')
    with monkeypatch.context() as moved:
        moved.setenv("OPENCLAW_CONFIG_PATH", "~/moved.json")
        assert Workspace.open().root == home
    (home / "extractor.toml").touch()
    assert Workspace.open().root == home
    monkeypatch.setenv("EXTRACTOR_WORKSPACE", "/from/variable")
    assert Workspace.open().root == Path("/from/variable")
    assert Workspace.open("given").root == home / "given"
