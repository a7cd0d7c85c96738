"""What `init` writes on Windows. The programs that would read it are stand-ins."""

import json
import subprocess
import sys
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from extractor.collect.scopes import KnownAs
from extractor.collect.selection import Selection
from extractor.core import system
from extractor.core.workspace import Workspace
from extractor.setup.doctor import check_schedule
from extractor.setup.schedulers import job_name

# Takes the documented forms alone, and answers in the system's language.
SCHTASKS = r"""
tasks = home / "tasks"
tasks.mkdir(exist_ok=True)
match sys.argv[1:]:
    case ["/create", "/tn", name, "/xml", path, "/f"]:
        (tasks / name).write_bytes(pathlib.Path(path).read_bytes())
    case ["/delete", "/tn", name, "/f"]:
        (tasks / name).unlink()
    case ["/query", "/fo", "csv", "/nh"]:
        for task in tasks.iterdir():
            sys.stdout.buffer.write(b'"\\%s","N/A","Pr\x88t"\r\n' % task.name.encode())
    case ["/query", "/tn", name, "/xml"]:
        print((tasks / name).read_text("utf-16"))
    case _:
        sys.exit("ERREUR : Syntaxe incorrecte.")
"""


@pytest.fixture
def task(machine, monkeypatch):
    """The default workspace's task, once there is one."""
    monkeypatch.setattr(system, "WINDOWS", True)
    machine.program("schtasks", SCHTASKS)
    return machine.home / "tasks" / job_name(machine.workspace)


def elements(task):
    return {each.tag.partition("}")[2]: each.text for each in ElementTree.parse(task).iter()}


def test_the_task_runs_hourly_on_battery_and_after_sleep(machine, task, set_time):
    set_time("2026-04-14T12:00:00Z")
    assert machine.init("--timezone", "Asia/Kolkata").code == 0
    found = elements(task)
    assert (found["StartBoundary"], found["Interval"]) == ("2026-04-13T03:03:00+05:30", "PT1H")
    assert "Duration" not in found  # only a task that repeats for ever is made up
    assert (found["StartWhenAvailable"], found["DisallowStartIfOnBatteries"]) == ("true", "false")


def test_the_task_opens_no_console_and_keeps_an_odd_path(machine, task, monkeypatch):
    pythonw = machine.write("my venv/pythonw.exe", "")
    monkeypatch.setattr(sys, "executable", str(pythonw.with_name("python.exe")))
    machine.init("--workspace", "R&D <é> 5%", "--scheduler", "schtasks")
    found = elements(task.with_name(job_name(machine.home / "R&D <é> 5%")))
    assert found["Command"] == f'"{pythonw}"'
    assert found["Arguments"].startswith("-P -m extractor --env PATH=")
    assert found["Arguments"].endswith(f' hook --workspace "{machine.home}/R&D <é> 5%" --nightly')


def test_a_path_that_task_scheduler_would_change_is_refused(machine, task):
    done = machine.init("--workspace", "%TEMP%")
    assert (done.code, task.parent.exists()) == (1, False)
    assert "would take %TEMP%" in done.err


def test_doctor_sees_a_task_that_is_turned_off_or_gone(machine, task):
    machine.init()
    assert check_schedule(Workspace.open()) is None
    task.write_text(task.read_text("utf-16").replace("<Settings>", "<Settings><Enabled>false</Enabled>"), "utf-16")
    assert check_schedule(Workspace.open()).startswith("The scheduler no longer runs")
    task.unlink()
    assert check_schedule(Workspace.open()).startswith("The scheduler no longer runs")
    assert machine.init("--remove").code == 0


def test_removal_takes_only_our_task_and_waits_for_a_stopped_service(machine, task):
    machine.init()
    theirs = machine.write(f"tasks/{task.name}-copy", "")
    machine.program("schtasks", "sys.exit('The service is not running.')")
    assert machine.init("--remove").code == 1
    machine.program("schtasks", SCHTASKS)
    assert machine.init("--remove").code == 0
    assert list(task.parent.iterdir()) == [theirs]


def test_a_hook_runs_with_its_variables_and_without_env(machine, task, monkeypatch):
    settings = machine.write(".claude/settings.json", "{}\n")
    machine.write(".claude/projects/.keep", "")
    machine.init("--workspace", "my memory")
    machine.init("--workspace", "my memory")
    assert not [name for name, data in machine.files().items() if b"/usr/bin/env" in data.replace(b"#!/usr", b"")]
    (group,) = json.loads(settings.read_text())["hooks"]["SessionStart"]
    line = group["hooks"][0]["command"]
    assert "||" not in line
    assert " --env EXTRACTOR_CACHE_DIR=" in line
    said = subprocess.check_output(line, shell=True, input=b'{"hook_event_name": "SessionStart"}')
    assert b"No facts yet" in said
    machine.init("--remove")
    assert settings.read_text() == "{}\n"


def test_leading_variables_are_set_before_the_settings_are_read(machine):
    words = [sys.executable, "-m", "extractor", "--env", "EXTRACTOR_WORKSPACE=a=b", "status", "--format", "json"]
    assert json.loads(subprocess.run(words, capture_output=True).stdout)["workspace"] == str(machine.home / "a=b")


@pytest.mark.parametrize("rule", [r"C:\Work\Secret", "c:/work/secret", r"C:\work\sec*"])
def test_an_excluded_folder_may_be_written_with_either_slash(rule):
    selection = Selection(Workspace.open(exclude_projects=[rule]))
    assert selection.excludes(KnownAs(names=set(), folders={r"C:\work\secret"}))
    assert not selection.excludes(KnownAs(names=set(), folders={r"C:\work\open"}))


def test_no_job_is_added_for_an_embedded_model_that_cannot_run(machine, task, monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    done = machine.init("--download")
    assert (done.code, task.exists()) == (1, False)
    assert "xllamacpp, is not installed" in done.err
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key")
    assert (machine.init("--model", "claude-sonnet-5-6").code, task.exists()) == (0, True)


def test_the_skills_script_waits_for_the_command_and_passes_its_exit_code_on(machine, task):
    machine.write(".codex/sessions/.keep", "")
    machine.init()
    (script,) = machine.home.glob(".codex/skills/*/scripts/budget.py")
    as_on_windows = "import os, subprocess, sys; os.name = 'nt'; del os.execv; exec(open(sys.argv.pop(1)).read())"
    done = subprocess.run([sys.executable, "-c", as_on_windows, script, "--no such"], capture_output=True, text=True)
    assert done.returncode == 2
    assert "--no such" in done.stderr


def test_an_agents_program_is_ended_with_its_children(machine, task, monkeypatch):
    machine.program("taskkill")
    monkeypatch.setattr(system, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(system, "no_window", dict)  # only Windows takes that option
    system.kill_with_children(42)
    assert machine.calls("taskkill") == [["/f", "/t", "/pid", "42"]]
