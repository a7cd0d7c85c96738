"""The agents' hooks. Whatever takes time is left to a process of its own."""

import json
import logging
import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from extractor import agents
from extractor.agents.shared.hooks import usual_answer
from extractor.core import files, locks, system
from extractor.core.errors import UsageError
from extractor.core.setting_values import suggest
from extractor.core.workspace import Workspace

log = logging.getLogger(__name__)

EVENTS = ("SessionStart", "UserPromptSubmit", "PreCompact", "Stop", "SessionEnd")
IDLE_SECONDS = 600.0
_WAITER_LOCK = "idle"


def read_event(data: bytes, name: str | None, program: str | None) -> dict[str, Any]:
    """What the agent wrote on standard input, in our names. A name that is given by hand overrules the one in it."""
    try:
        event = json.loads(data) if data.strip() else {}
    except (ValueError, RecursionError):
        event = None
    if not isinstance(event, dict) or not (name or event.get("hook_event_name")):
        raise UsageError("Standard input must hold a JSON object with `hook_event_name`.")
    if name and name not in EVENTS:
        raise UsageError(f"{name!r} is no event of ours. {suggest(name, EVENTS)}")
    if name:
        event["hook_event_name"] = name
    if not program:
        return event
    if not (agent := agents.named(program)):
        raise UsageError(
            f"{program!r} is no agent of ours. {suggest(program, [each.program for each in agents.every()])}"
        )
    return ((agent.dialect.event(event) or {}) if agent.dialect else event) | {"agent": program}


def printed(event: Mapping[str, Any], text: str, program: str | None) -> str:
    """A text for the model, in the form in which the agent takes it from this event's hook."""
    if not text:
        return ""
    name = str(event.get("hook_event_name"))
    if program and (agent := agents.named(program)) and agent.dialect:
        return json.dumps(agent.dialect.answer(name, text))
    return json.dumps(usual_answer(name, text)) if name == "UserPromptSubmit" else text


def answer(workspace: Workspace, event: Mapping[str, Any], idle_seconds: float) -> str:
    """What the agent is to read, if anything."""
    name, transcript = event.get("hook_event_name"), str(event.get("transcript_path") or "")
    if name in ("SessionStart", "UserPromptSubmit"):
        from extractor.serve.prompt_hook import at_prompt, at_start

        return at_start(workspace, event) if name == "SessionStart" else at_prompt(workspace, event)
    if name == "PreCompact":
        from extractor.serve.prompt_hook import at_compaction

        at_compaction(workspace, event)
        detach(workspace, "hook", f"--compacting={transcript}")
    elif name == "Stop":
        files.replace_file(_last_turn(workspace), os.fsencode(transcript))
        detach(workspace, "hook", "--after-stop", f"--idle-seconds={idle_seconds}")
    elif name == "SessionEnd":
        ended = (f"--ended={each}" for each in (transcript, event.get("session_id")) if each)
        detach(workspace, "hook", *ended, "--ended=", f"--idle-seconds={idle_seconds}")
    return ""


def answer_when_broken(event: Mapping[str, Any], cause: str) -> str:
    """An agent reads only stdout, and would take silence for an empty memory."""
    if event.get("hook_event_name") != "SessionStart":
        return ""
    from extractor.recall.handout import wrapped

    return wrapped(
        f"# Memory\nWarning: the memory could not be read, so none of it is shown. Tell the user why: {cause}"
    )


def before_compaction(workspace: Workspace, transcript: str) -> None:
    """An urgent extraction of that transcript, or of the newest if the agent has named none."""
    from extractor.exports.follow_up import follow_up
    from extractor.jobs.extract import run_extraction
    from extractor.jobs.plan import Plan

    run_extraction(workspace, Plan(urgent=True, transcript=files.user_path(transcript) if transcript else None))
    follow_up(workspace)


def read_same_day(workspace: Workspace, idle_seconds: float, ended: Sequence[str] = ()) -> None:
    from extractor.exports.follow_up import follow_up
    from extractor.jobs.same_day import read_finished_sessions

    if report := read_finished_sessions(workspace, idle_seconds, [*filter(None, ended)]):
        for error in report.errors:
            log.warning("Reading a finished session failed, and is left to the night: %s", error)
        follow_up(workspace)


def after_stop(workspace: Workspace, idle_seconds: float) -> None:
    """A decay now, a reading of each session that goes quiet, and a dream once all are. Only one process waits."""
    from extractor.dream.job import run_dream
    from extractor.dream.night import Plan

    with locks.if_free(workspace, _WAITER_LOCK) as first:
        run_dream(workspace, Plan(no_model=True))
        if not first:
            return
        while (left := idle_seconds - (time.time() - _last_activity(workspace))) > 0:
            time.sleep(min(left, idle_seconds))
            if _last_activity(workspace) > time.time() - idle_seconds:  # one session goes on, and others may not
                read_same_day(Workspace.open(workspace.root), idle_seconds)
    workspace = Workspace.open(workspace.root)  # the settings may have changed meanwhile
    read_same_day(workspace, idle_seconds)
    run_dream(workspace, Plan(after_extraction=True))


def detach(workspace: Workspace, *words: str) -> subprocess.Popen[bytes]:
    """Start a command that outlives this one."""
    quiet = subprocess.DEVNULL  # the agent waits for whoever holds the hook's streams
    # -P: not some `extractor` in this folder
    command = [sys.executable, "-P", "-m", "extractor", *words, f"--workspace={workspace.root}"]
    return subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, **system.detached())


def _last_turn(workspace: Workspace) -> Path:
    """Rewritten at each Stop, with the path of that turn's transcript."""
    return files.make_private_folder(workspace.private) / "last-turn"


def _last_activity(workspace: Workspace) -> float:
    """A transcript that is still growing shows a long turn, which has had no Stop yet."""
    record = _last_turn(workspace)
    transcript = Path(os.fsdecode(record.read_bytes()))
    return max(path.stat().st_mtime for path in (record, transcript) if path.is_file())
