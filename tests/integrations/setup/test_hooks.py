import io
import json
import os
import time
from contextlib import closing

import pytest

from extractor.core import database, locks, runs
from extractor.core.workspace import Workspace
from extractor.integrations import hooks
from tests.support.nights import DAY, told


@pytest.fixture
def fire(nights, monkeypatch):
    def fire(event):
        text = event if isinstance(event, str) else json.dumps(event)
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        return nights.run("hook")

    return fire


@pytest.fixture
def started(monkeypatch):
    commands = []
    monkeypatch.setattr("subprocess.Popen", lambda command, **options: commands.append(command[4:]))
    return commands


def dreams(workspace):
    with closing(database.connect(workspace)) as db:
        return len(runs.history(db, "dream"))


def test_session_start_prints_the_brief(nights, port_model, fire):
    nights.talk("s1", told("billing API", 8443))
    nights.run("extract", "--date", DAY)
    assert "port 8443" in fire({"hook_event_name": "SessionStart", "cwd": "/"}).out


def test_pre_compact_extracts_in_the_background(nights, port_model, fire):
    nights.talk("s1", told("billing API", 8443))
    result = fire({"hook_event_name": "PreCompact"})
    assert (result.code, result.out) == (0, "")
    deadline = time.monotonic() + 180
    while not nights.ports and time.monotonic() < deadline:
        time.sleep(0.1)
    assert nights.ports == [8443]


@pytest.mark.parametrize("event", ["", "not json", "[]", {"hook_event_name": "Stop"}])
def test_bad_input_and_bad_settings_never_fail_a_turn(nights, fire, event):
    nights.configure("model = " if isinstance(event, dict) else "")
    result = fire(event)
    assert (result.code, result.out) == (0, "")
    assert result.err.startswith("warning: The hook did nothing")
    assert isinstance(event, dict) or "Standard input must hold a JSON object" in result.err


def test_our_own_model_calls_start_no_hook(nights, fire, started, monkeypatch):
    fire({"hook_event_name": "Stop"})
    assert started == [["hook", "--after-stop", "--idle-seconds=600.0", f"--workspace={nights.root}"]]
    monkeypatch.setenv("EXTRACTOR_INSIDE", "1")
    assert [fire({"hook_event_name": name}).out for name in hooks.EVENTS] == ["", "", ""]
    assert len(started) == 1


def test_the_dream_waits_until_the_transcript_too_is_still(nights, fire, started, monkeypatch):
    workspace, transcript = Workspace.open(nights.root), nights.talk("s1", told("billing API", 8443))
    fire({"hook_event_name": "Stop", "transcript_path": str(transcript)})
    seen = []

    def sleep(seconds):
        seen.append(dreams(workspace))
        os.utime(workspace.private / "last-turn" if len(seen) == 1 else transcript, (0, 0))

    monkeypatch.setattr("time.sleep", sleep)
    hooks.after_stop(workspace, 600)
    assert (seen, dreams(workspace)) == ([1, 1], 2)


def test_a_later_stop_only_decays_while_one_waits(nights):
    workspace = Workspace.open(nights.root)
    with locks.if_free(workspace, "idle"):
        hooks.after_stop(workspace, 600)
    assert dreams(workspace) == 1
