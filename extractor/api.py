"""The Python API. `extractor/__init__.py` exports it."""

import datetime as dt
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path

from extractor.core import clock
from extractor.core.errors import UsageError
from extractor.core.workspace import Workspace
from extractor.exports.follow_up import follow_up
from extractor.jobs.extract import run_extraction
from extractor.jobs.plan import Plan
from extractor.jobs.report import Report
from extractor.llm.loose_json import MAX_ITEMS, TOO_MANY
from extractor.sync.job import around_extraction


def extract(
    date: dt.date | str | None = None,
    *,
    since: dt.date | str | None = None,
    until: dt.date | str | None = None,
    workspace: str | Path | None = None,
    sessions: Sequence[str | Path] | None = None,
    model: str | None = None,
    facts: Iterable[object] | None = None,
    batch: bool = False,
    wait: bool = False,
    urgent: bool = False,
    redo: bool = False,
    retry: bool = False,
    dry_run: bool = False,
) -> Report:
    """Do what `extractor extract` does with the flags of the same names.

    Raises UsageError for a wrong call or settings. Other failures are in the report's `errors`, unless the
    workspace's store cannot be used at all.
    """
    if date and (since or until):
        raise UsageError("Give --date for one day, or --since and --until for several, not both.")
    if isinstance(facts, Mapping | str):
        raise UsageError("`facts` takes the list of facts itself.")
    opened = Workspace.open(workspace, sessions=sessions, model=model)
    ends = (since, until) if date is None else (date, date)
    first, last = (None if end is None else clock.parse_day(end, opened.settings.timezone) for end in ends)
    listed = None if facts is None else list(islice(facts, MAX_ITEMS + 1))
    if listed and len(listed) > MAX_ITEMS:
        raise UsageError(f"`facts` cannot be read: {TOO_MANY}.")
    plan = Plan(
        since=first,
        until=last,
        facts=listed,
        only_named=bool(sessions),
        batch=batch,
        wait=wait,
        urgent=urgent,
        redo=redo,
        retry=retry,
        dry_run=dry_run,
    )
    with around_extraction(opened, plan):
        report = run_extraction(opened, plan)
    if not dry_run:
        report.degraded = follow_up(opened)
    return report
