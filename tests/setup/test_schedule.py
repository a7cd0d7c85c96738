import json
import plistlib
import re
import shutil
import subprocess

import pytest

from extractor.core.workspace import Workspace
from extractor.setup.doctor import check_schedule
from tests.support.cli import run

ODD = "é b'c\"d%e$HOME\\%f\\\\g"
ANALYZE = shutil.which("systemd-analyze")
OPENCLAW = """
if "--help" in sys.argv: print(HELP)
if "list" in sys.argv: print("a notice"); print(json.dumps({"jobs": [{"id": "7", "name": "theirs"}]}))
"""


def as_cron_reads(line):
    command = line.split(maxsplit=5)[-1]
    return re.sub(r"\\([\\%])|%.*", lambda match: match[1] or "", command)


def test_a_crontab_line_passes_an_odd_path_on_whole(machine):
    table = machine.crontab()
    machine.init("--workspace", ODD)
    words = subprocess.check_output(
        ["/bin/sh", "-c", "printf '%s\\n' " + as_cron_reads(table.read_text()).split(">")[0]]
    )
    assert words.decode().splitlines()[-4:] == ["hook", "--workspace", str(machine.home / ODD), "--nightly"]


def test_the_plan_names_the_time_and_the_scheduler(machine):
    assert machine.init("--dry-run", "--format", "json").json["offered"] == []
    machine.crontab()
    offered = machine.init("--dry-run", "--format", "json").json["offered"]
    assert offered == [f"a job at 03:03 Europe/Berlin (crontab) for {machine.workspace}"]


def test_a_crontab_that_cannot_be_read_is_not_overwritten(machine):
    machine.program("crontab", "sys.exit('cannot open: Permission denied')")
    assert machine.init().code == 1
    assert machine.calls("crontab") == [["-l"]]


def test_an_hourly_call_runs_once_after_three_in_the_set_zone_however_late(machine, port_model, set_time):
    machine.crontab()
    machine.write(".codex/sessions/.keep", "")
    set_time("2026-04-14T12:00:00+09:00")
    machine.init("--timezone", "Asia/Tokyo")
    ran = []
    for instant in ("14T13:03", "15T02:03", "15T03:03", "15T04:03", "17T09:03", "17T10:03"):
        set_time(f"2026-04-{instant}:00+09:00")
        ran.append(run("hook", "--nightly", "--format", "json").json["extraction"] is not None)
    assert ran == [False, False, True, False, True, False]


def test_systemd_units(machine):
    machine.program("systemctl")
    machine.init("--workspace", ODD)
    service, timer = sorted((machine.home / ".config/systemd/user").iterdir())
    assert "OnCalendar=*-*-* *:03:00 Europe/Berlin\nPersistent=true\n" in timer.read_text()
    assert service.read_text().endswith(
        f'"{machine.home}/' + r"""é b'c\"d%%e$$HOME\\%%f\\\\g" "--nightly" """.strip() + "\n"
    )
    assert ["--user", "enable", "--now", timer.name] in machine.calls("systemctl")
    if ANALYZE:
        checked = subprocess.run([ANALYZE, "verify", service, timer], capture_output=True, text=True)
        assert (checked.returncode, timer.stem in checked.stderr) == (0, False), checked.stderr
    machine.init("--remove")
    assert not (machine.home / ".config/systemd").exists()


def test_a_launchd_agent_keeps_the_minute_of_a_half_hour_zone(machine):
    machine.program("launchctl")
    minutes = []
    for zone in ("UTC", "Asia/Kolkata"):
        machine.init("--workspace", f"<&{ODD}", "--scheduler", "launchd", "--timezone", zone)
        (path,) = (machine.home / "Library/LaunchAgents").iterdir()
        agent = plistlib.loads(path.read_bytes())
        minutes.append(agent["StartCalendarInterval"]["Minute"])
    assert abs(minutes[0] - minutes[1]) == 30
    assert agent["ProgramArguments"][-2:] == [str(machine.home / f"<&{ODD}"), "--nightly"]


@pytest.mark.parametrize("flag", ["--command-argv", "--message"])
def test_openclaw_gets_a_command_job_or_else_an_agent_job(machine, flag):
    machine.write(".openclaw/workspace/AGENTS.md", "")
    machine.program("openclaw", OPENCLAW.replace("HELP", repr(flag)))
    machine.init()
    add = machine.calls("openclaw")[-1]
    assert add[add.index("--cron") :][:4] == ["--cron", "3 3 * * *", "--tz", "Europe/Berlin"]
    assert f"{machine.home}/.openclaw/workspace" in add[add.index(flag) + 1]
    machine.init("--remove")
    assert ["cron", "rm", "7"] not in machine.calls("openclaw")


def test_with_the_gateway_down_the_next_scheduler_serves_until_it_is_up(machine):
    table = machine.crontab()
    machine.write(".openclaw/workspace/AGENTS.md", "")
    machine.program("openclaw", "sys.exit('gateway closed')")
    assert "gateway closed" in machine.init().out
    assert "--nightly" in table.read_text()
    machine.program("openclaw", OPENCLAW.replace("HELP", json.dumps("--command-argv")))
    machine.init()
    assert table.read_text() == ""


def test_check_schedule_names_each_problem(machine):
    table = machine.crontab()
    assert check_schedule(Workspace.open()).startswith("No nightly job was set up")
    machine.init()
    assert check_schedule(Workspace.open()) is None
    assert "`timezone` is now Asia/Tokyo" in check_schedule(Workspace.open(timezone="Asia/Tokyo"))
    table.write_text(f"#{table.read_text()}")
    assert check_schedule(Workspace.open()).startswith("The scheduler no longer runs")


@pytest.mark.parametrize("model", ["claude-cli/claude-sonnet-5-6", "codex-cli/gpt-5"])
def test_a_job_needs_its_models_program_on_its_own_path(machine, model, monkeypatch):
    monkeypatch.setattr("extractor.setup.launcher._SYSTEM_FOLDERS", ())
    program = model.partition("-")[0]
    machine.crontab()
    machine.init()
    machine.program(program)  # installed later, so only the shell finds it
    assert f"needs `{program}`, which is not on the nightly job's PATH" in check_schedule(Workspace.open(model=model))
    machine.init()
    assert check_schedule(Workspace.open(model=model)) is None


def test_a_job_files_to_the_palace_that_the_shell_names(machine, monkeypatch):
    monkeypatch.setenv("MEMPALACE_PALACE_PATH", "/srv/palace")
    table = machine.crontab()
    machine.init()
    assert " MEMPALACE_PALACE_PATH=/srv/palace " in table.read_text()


@pytest.mark.parametrize(
    ("model", "variable"),
    [("claude-cli/claude-sonnet-5-6", "CLAUDE_CODE_OAUTH_TOKEN"), ("claude-sonnet-5-6", "ANTHROPIC_CUSTOM_HEADERS")],
)
def test_what_only_the_shell_holds_is_a_problem_until_init_stores_it(machine, monkeypatch, model, variable):
    machine.crontab()
    machine.program("claude")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key")
    machine.init("--model", model)
    monkeypatch.setenv(variable, "name: dummy-value")
    assert f"The nightly job will not see {variable}" in run("doctor").out
    machine.init()
    assert "will not see" not in run("doctor").out
    assert "dummy-value" in (machine.home / ".config/dreaming-extractor/keys.json").read_text()
