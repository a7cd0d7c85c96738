"""The failure that still stands, for `status` and `doctor`."""

import sqlite3

from extractor.collect.progress import Progress
from extractor.core import runs
from extractor.core.errors import is_past
from extractor.jobs import plan
from extractor.jobs.report import HOST_AGENT


def standing_failure(db: sqlite3.Connection) -> runs.Run | None:
    """The last extraction, if it failed. While turns are pending, only a run that a model answered ends a failure."""
    is_behind = bool(Progress(db).backlog("pending"))
    for run in runs.history(db, plan.COMMAND):
        if not all(map(is_past, run.errors)):
            return run
        was_answered = run.details.get("sessions") and run.details.get("model") != HOST_AGENT
        if run.outcome not in (None, "failed") and (was_answered or not is_behind):
            break
    return None
