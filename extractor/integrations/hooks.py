"""Claude Code's hooks. Whatever takes time is left to a process of its own."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from extractor.core import files, locks
from extractor.core.workspace import Workspace

EVENTS = ("SessionStart", "PreCompact", "Stop")
IDLE_SECONDS = 600.0
_WAITER_LOCK = "idle"


def answer(workspace: Workspace, event: Mapping[str, Any], idle_seconds: float) -> str:
    """What the agent is to read, if anything."""
    name = event.get("hook_event_name")
    if name == "SessionStart":
        return _brief(workspace, Path(str(event.get("cwd") or Path.cwd())))
    if name == "PreCompact":
        _detach(workspace, "extract", "--urgent")
    elif name == "Stop":
        files.replace_file(_last_turn(workspace), os.fsencode(str(event.get("transcript_path") or "")))
        _detach(workspace, "hook", "--after-stop", f"--idle-seconds={idle_seconds}")
    return ""


def after_stop(workspace: Workspace, idle_seconds: float) -> None:
    """A decay now, and a dream once the agent is idle. One process waits, however many turns end meanwhile."""
    from extractor.dream.job import run_dream
    from extractor.dream.plan import Plan

    with locks.if_free(workspace, _WAITER_LOCK) as first:
        run_dream(workspace, Plan(no_model=True))
        if not first:
            return
        while (left := idle_seconds - (time.time() - _last_activity(workspace))) > 0:
            time.sleep(min(left, idle_seconds))
    run_dream(Workspace.open(workspace.root), Plan())  # the settings may have changed meanwhile


def _brief(workspace: Workspace, folder: Path) -> str:
    from extractor.recall.brief import DEFAULT_LIMIT, brief
    from extractor.recall.reader import open_memory

    with open_memory(workspace) as memory:
        return brief(workspace, memory.db, folder=folder, limit=DEFAULT_LIMIT)


def _last_turn(workspace: Workspace) -> Path:
    """Rewritten at each Stop, with the path of that turn's transcript."""
    return files.make_private_folder(workspace.private) / "last-turn"


def _last_activity(workspace: Workspace) -> float:
    """A transcript that is still growing shows a long turn, which has had no Stop yet."""
    record = _last_turn(workspace)
    transcript = Path(os.fsdecode(record.read_bytes()))
    return max(path.stat().st_mtime for path in (record, transcript) if path.is_file())


def _detach(workspace: Workspace, *words: str) -> None:
    quiet = subprocess.DEVNULL  # the agent waits for whoever holds the hook's streams
    command = [sys.executable, "-P", "-m", "extractor", *words, f"--workspace={workspace.root}"]
    subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
