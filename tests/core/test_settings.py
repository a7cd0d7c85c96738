from datetime import UTC
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import HealthCheck, given, settings

from extractor.core.errors import UsageError
from extractor.core.workspace import Workspace
from tests.support.cli import run
from tests.support.slips import with_slips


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


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("daily_budget_usd = $2", "Write a bare number"),
        ("daily_budget_usd = 2,00", "Write a bare number"),
        ("daily_budget_usd = 2 USD", "Write a bare number"),
        ("daily_budget_usd = .5", "Write a bare number"),
        ("daily_budget_usd: 2", "Put = between"),
        ("daily_budget_usd\u00a0= 2", "no-break space"),
        ("local_only = True", "true or false, in small letters"),
        ("timezone = “UTC”", "curly quotes"),
        ("timezone = Europe/Berlin", "text needs quotes"),
        ('timezone = "Tokyo"', 'like "Asia/Tokyo"'),
        ('timezone = "America/New_Yrok"', 'like "America/New_York"'),
        (r'sessions = ["C:\Users\ada"]', "in single quotes"),
        (r'sessions = ["D:\temp\notes"]', "Use single quotes"),
        ('sessions = ["a" "b"]', "lacks a comma"),
        ('model = "local"', "an earlier line has set"),
        ('Model = "local"', "`Model` is set twice, also as `model`"),
        ('timeout_seconds = "1,000"', "thousands or decimals"),
        ("timeout_seconds = 1e300", "1000000 at most"),
        ("every_night = true", "belongs below a line [dream]"),
        ("[extractor]", "under no heading"),
        ("[dreams]", "Did you mean `dream`?"),
        ("[prices.gpt-4.1]\ninput = 1", "with its name in quotes"),
        ("a" + ".a" * 50_000 + " = 1", "over 20 dotted parts"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_shown_by_file_line_and_fix(tmp_path, line, message):
    with pytest.raises(UsageError) as error:
        settings_from(tmp_path, f'# timezone = "UTC"\r\nmodel = "local"\r\n{line}\r\n\r\n')
    assert str(error.value).startswith(f"{tmp_path / 'extractor.toml'}, line 3")
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("ouput = 2", "`ouput` is not a setting. Did you mean `output`?"),
        ('output = "two"', "`output` is wrong: it must be an amount in dollars, zero or more, like 2.00."),
        (
            "Daily_Budget_USD = 1",
            "`Daily_Budget_USD` is not a setting. It stands in the table [prices]. Move it above the first table.",
        ),
    ],
)
def test_a_mistake_in_the_second_table_is_found_there(tmp_path, last, message):
    with pytest.raises(UsageError) as error:
        settings_from(tmp_path, f'[prices."a/b"]\ninput = 1\noutput = 2\n[prices."a/c"]\ninput = 1\n{last}')
    assert str(error.value) == f"{tmp_path / 'extractor.toml'}, line 6: {message}"


def test_any_case_dashes_and_one_item_for_a_list(tmp_path):
    clean = """model = "claude-sonnet-5-6"
        daily_budget_usd = 1.5
        local_only = true
        sessions = ["mes données/10:30"]
        owners = ["ada", "7"]
        prices.claude-sonnet-5-6 = {input = 2.5, output = 10, cache_read = 1}
        dream.every_night = true"""
    messy = """MODEL = "Claude-Sonnet-5-6"
        Daily-Budget-USD = "1,50 $"
        local-only = "True"
        Sessions = "mes données/10:30"
        owners = "ada, 7"
        [Prices."Claude-Sonnet-5-6"]
        Input = "2,50"
        OUTPUT = "$10"
        cache-read = "1 USD"
        [DREAM]
        Every-Night = 'yes'"""
    assert settings_from(tmp_path, messy) == settings_from(tmp_path, clean)


@pytest.mark.parametrize("line", ['api_base = "http://ada:hunter2/v1"', "api_key = hunter2", 'api_key = "hunter2"'])
def test_no_message_quotes_a_password(tmp_path, line):
    with pytest.raises(UsageError) as error:
        settings_from(tmp_path, line)
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [("#" * 300_000, "over the limit of 256 KB"), ("a = " + "[" * 100_000, "brackets inside hundreds of others")],
    ids=["huge", "deep"],
)
def test_limits(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        settings_from(tmp_path, text)


@pytest.mark.parametrize("name", ["Extractor.toml", "extractor.toml.txt", ".extractor.toml"])
def test_a_misnamed_file_never_leaves_the_default_cap(home, name):
    (home / name).write_text("daily_budget_usd = 0.1")
    if (home / "extractor.toml").exists():
        pytest.skip("this file system ignores letter case")
    with pytest.raises(UsageError, match=f"{name} is not read.* Rename it to extractor.toml"):
        Workspace.open()


def test_a_broken_link_never_leaves_the_default_cap(home):
    (home / "extractor.toml").symlink_to("gone.toml")
    with pytest.raises(UsageError, match="Cannot read"):
        Workspace.open()


@pytest.mark.parametrize(
    ("variable", "text", "name", "value"),
    [
        ("EXTRACTOR_DAILY_BUDGET_USD", "$1,50", "cap", 1_500_000),
        ("extractor_daily_budget_usd", '"1.5"', "cap", 1_500_000),
        ("EXTRACTOR_LOCAL_ONLY", "True\r", "local_only", True),
        ("EXTRACTOR_EXCLUDE_AGENTS", '["work", "aide"]', "exclude_agents", ("work", "aide")),
        ("EXTRACTOR_EXCLUDE_AGENTS", "work, aide", "exclude_agents", ("work", "aide")),
        ("EXTRACTOR_SESSIONS", "/a b:/é:", "sessions", (Path("/a b"), Path("/é"))),
    ],
)
def test_variables_as_people_write_them(monkeypatch, variable, text, name, value):
    monkeypatch.setenv(variable, text)
    assert getattr(Workspace.open().settings, name) == value


@pytest.mark.parametrize(
    ("variable", "text", "code", "message"),
    [
        ("EXTRACTOR_BUDGET", "1", 2, "Did you mean EXTRACTOR_DAILY_BUDGET_USD?"),
        ("EXTRACTOR_LOCALONLY", "1", 2, "Did you mean EXTRACTOR_LOCAL_ONLY?"),
        ("EXTRACTOR_WORKSPCE", "x", 2, "Did you mean EXTRACTOR_WORKSPACE?"),
        ("EXTRACTOR_TIMEOUT", "1", 0, "Did you mean EXTRACTOR_TIMEOUT_SECONDS?"),
        ("EXTRACTOR_DREAM_BUDGET_SHARE", "1", 0, "goes below a line [dream]"),
        ("EXTRACTOR_DAILY_BUDGET_USD", "", 0, "is empty, so it sets no cap"),
        ("EXTRACTOR_DAILY_BUDGET_USD", "two", 2, "is wrong: it must be an amount in dollars"),
    ],
)
def test_a_variable_that_does_not_work_is_named(monkeypatch, variable, text, code, message):
    monkeypatch.setenv(variable, text)
    result = run("budget", "--check")
    assert (result.code, result.err.count(f": {variable} ")) == (code, 1)
    assert message in result.err


def test_another_programs_variable_is_left_alone(monkeypatch):
    monkeypatch.setenv("EXTRACTOR_PDF_ENGINE", "x")
    assert run("budget", "--check").err == ""


OTHER_SETTINGS = """timezone = "Europe/Berlin"
sessions = ["~/chats", "logs"]
api_base = "http://localhost:11434"
mempalace = "palace --at 'a b'"
[prices."a/b"]
input = 1.5
output = 2
[dream]
apply_at_once = ["MERGE"]
budget_share = 0.5
"""
SLIPS = [*"\"'[]{}=.,#$~\\:- \0\t\né“", "", "\\u0000", "1e999", "nan", "true", "2026-04-14", "[[", "9" * 5000]


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(with_slips(OTHER_SETTINGS, SLIPS))
def test_fuzz_a_slip_further_down_is_refused_by_its_line_or_leaves_the_cap(tmp_path, text):
    try:
        assert settings_from(tmp_path, f"daily_budget_usd = 0.75\n{text}").cap == 750_000
    except UsageError as error:
        assert str(error).startswith(f"{tmp_path / 'extractor.toml'}, line ")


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
