import io
import json
import os
import time
from contextlib import closing
from types import SimpleNamespace

import pytest

from extractor.core import database, locks, runs
from extractor.core.workspace import Workspace
from extractor.serve import hooks
from tests.support.cli import run
from tests.support.nights import DAY, port_facts, told
from tests.support.scripted_server import Fault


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
    monkeypatch.setattr(
        "extractor.serve.hooks.subprocess",
        SimpleNamespace(DEVNULL=None, Popen=lambda command, **options: commands.append(command[4:])),
    )
    return commands


def dreams(workspace):
    with closing(database.connect(workspace)) as db:
        return len(runs.history(db, "dream"))


def test_session_start_prints_the_brief(nights, port_model, fire):
    nights.talk("s1", told("billing API", 8443))
    nights.run("extract", "--date", DAY)
    assert "port 8443" in fire({"hook_event_name": "SessionStart", "cwd": "/"}).out


def test_pre_compact_extracts_in_the_background(nights, port_model, fire):
    compacted = nights.talk("s1", told("billing API", 8443))
    nights.talk("s2", told("mailer", 2525), "2026-04-15")
    result = fire({"hook_event_name": "PreCompact", "transcript_path": str(compacted)})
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
    assert [fire({"hook_event_name": name}).out for name in hooks.EVENTS] == [""] * len(hooks.EVENTS)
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


def test_compacting_a_transcript_that_is_not_read_buys_no_other(nights, port_model, tmp_path):
    nights.talk("s1", told("billing API", 8443))
    hooks.before_compaction(Workspace.open(nights.root), str(tmp_path / "elsewhere.jsonl"))
    assert port_model.requests == []


def test_compacting_without_a_path_reads_the_newest(nights, port_model):
    nights.talk("s1", told("billing API", 8443))
    hooks.before_compaction(Workspace.open(nights.root), "")
    assert nights.ports == [8443]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [("extractor.toml", "modle = 'local'", "Did you mean `model`"), (".extractor/state.db", "?" * 999, "doctor --fix")],
)
def test_a_broken_memory_tells_the_agent(nights, fire, name, content, words):
    nights.run("status")
    (nights.root / name).write_text(content)
    result = fire({"hook_event_name": "SessionStart"})
    assert (result.code, "could not be read" in result.out, words in result.out) == (0, True, True)


def test_so_does_one_whose_folder_is_gone(home, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO()))
    assert "There is no memory in" in run("hook", "SessionStart", "--workspace", "unmounted").out
    assert not (home / "unmounted").exists()


@pytest.fixture
def line_deleted(nights, port_model):
    nights.talk("s1", [*told("billing API", 8443), *told("mailer", 2525), *told("wiki", 7001)])
    nights.run("extract", "--date", DAY)
    kept = [line for line in nights.learned.split("\n") if "mailer" not in line]
    (nights.root / "memory/learned.md").write_text("\n".join(kept))


@pytest.mark.usefixtures("line_deleted")
@pytest.mark.parametrize("first", [["hook", "--after-stop", "--idle-seconds=0"], ["hook", "--nightly"], ["extract"]])
def test_a_warning_that_nobody_saw_waits_for_the_user(nights, fire, started, first):
    fire({"hook_event_name": "Stop"})
    nights.run(*first)
    for _ in range(2):
        brief = fire({"hook_event_name": "SessionStart"}).out
        assert "Tell the user that `extractor status` has" in brief and "mailer" not in brief
    assert "mailer" in nights.run("doctor").out
    assert ["mailer" in nights.run("status").err for _ in range(2)] == [True, False]
    assert "Tell the user" not in fire({"hook_event_name": "SessionStart"}).out


@pytest.mark.usefixtures("line_deleted")
def test_no_kept_warning_outlasts_a_forget(nights, fire):
    fire({"hook_event_name": "SessionStart"})
    assert nights.run("forget", "mailer", "--yes").code == 0
    assert not any(b"mailer" in path.read_bytes() for path in (nights.root / ".extractor").rglob("*.txt"))


def test_a_night_is_tried_until_it_succeeds(nights, port_model, set_time):
    set_time("2026-04-15T03:03:00Z")
    nights.talk("s1", told("wiki", 7001))
    port_model.script = lambda text: Fault(402)
    assert nights.run("hook", "--nightly").code == 1
    port_model.script = port_facts
    with locks.if_free(Workspace.open(nights.root), "night"):
        assert nights.json("hook", "--nightly")["extraction"] is None
    assert [bool(nights.json("hook", "--nightly")["extraction"]) for _ in range(2)] == [True, False]
    assert nights.ports == [7001]


def test_turns_that_get_bad_answers_wait_for_the_next_night(nights, port_model, set_time):
    set_time("2026-04-15T03:03:00Z")
    nights.talk("s1", told("wiki", 7001))
    port_model.script = lambda text: "I would rather chat."
    assert [nights.run("hook", "--nightly").code for _ in range(3)] == [1, 0, 0]
    assert nights.json("status")["pending_days"] == [DAY]
