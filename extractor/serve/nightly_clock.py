"""Keeps the job's time for schedulers that call once an hour."""

from contextlib import closing
from datetime import date, time, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from extractor.core import clock, database, files, locks
from extractor.core.workspace import Workspace

if TYPE_CHECKING:
    from extractor.jobs.report import Report

START = time(3, 3)
LOCK = "night"


def run_if_due(workspace: Workspace) -> "Report | None":
    """The night counts as done only once its run has ended well, so the next call goes on with any other."""
    with locks.if_free(workspace, LOCK) as alone:
        night = tonight(workspace)
        if not alone or is_done(workspace, night):
            return None
        from extractor.exports.follow_up import follow_up
        from extractor.jobs.extract import run_extraction
        from extractor.jobs.plan import Plan
        from extractor.sync.job import around_extraction

        in_batches = f"{night} in batches".encode()
        plan = Plan(goes_on=files.read_if_present(_record(workspace)) == in_batches)
        with around_extraction(workspace, plan):
            report = run_extraction(workspace, plan)
        report.degraded = follow_up(workspace)
        if report.has_open_batch:
            files.replace_file(_record(workspace), in_batches)
        elif not report.errors or _only_bad_answers_are_left(workspace):
            mark_done(workspace, night)
        return report


def tonight(workspace: Workspace) -> date:
    """The day of the last START in the workspace's zone."""
    now = clock.now().astimezone(workspace.settings.timezone)
    return now.date() if now.time() >= START else now.date() - timedelta(days=1)


def is_done(workspace: Workspace, night: date) -> bool:
    return files.read_if_present(_record(workspace)) == str(night).encode()


def mark_done(workspace: Workspace, night: date) -> None:
    files.replace_file(_record(workspace), str(night).encode())


def _only_bad_answers_are_left(workspace: Workspace) -> bool:
    """Such turns wait for the next night. Tried each hour, they would be set aside within three."""
    from extractor.collect.progress import Progress

    with closing(database.connect(workspace)) as db:
        pending = Progress(db).backlog("pending")
    return bool(pending) and all(day.reason for day in pending)


def _record(workspace: Workspace) -> Path:
    return files.make_private_folder(workspace.private) / "last-night"
