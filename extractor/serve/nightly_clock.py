"""Keeps the job's time for schedulers that call once an hour."""

from contextlib import closing
from datetime import date, time, timedelta
from pathlib import Path

from extractor.core import clock, database, files
from extractor.core.workspace import Workspace

START = time(3, 3)
LOCK = "night"


def tonight(workspace: Workspace) -> date:
    """The day of the last START in the workspace's zone."""
    now = clock.now().astimezone(workspace.settings.timezone)
    return now.date() if now.time() >= START else now.date() - timedelta(days=1)


def is_done(workspace: Workspace, night: date) -> bool:
    return files.read_if_present(_record(workspace)) == str(night).encode()


def mark_done(workspace: Workspace, night: date) -> None:
    files.replace_file(_record(workspace), str(night).encode())


def only_bad_answers_are_left(workspace: Workspace) -> bool:
    """Such turns wait for the next night. Tried each hour, they would be set aside within three."""
    from extractor.collect.progress import Progress

    with closing(database.connect(workspace)) as db:
        pending = Progress(db).backlog("pending")
    return bool(pending) and all(day.reason for day in pending)


def _record(workspace: Workspace) -> Path:
    return files.make_private_folder(workspace.private) / "last-night"
