"""What a run is asked to do, and which days that means."""

import sqlite3
from dataclasses import dataclass
from datetime import date, timedelta, tzinfo
from pathlib import Path

from extractor.collect.progress import Progress
from extractor.core import clock, runs
from extractor.core.errors import UsageError

COMMAND = "extract"
_DAY = timedelta(days=1)
_LOOK_BACK = timedelta(days=5)  # a finished day is looked at again this long, for turns that arrive late


@dataclass(frozen=True, slots=True)
class Plan:
    since: date | None = None
    until: date | None = None
    facts: list[object] | None = None  # a host agent's, in place of a model's
    only_named: bool = False  # --sessions was given, so turns that were deferred from elsewhere go on waiting
    batch: bool = False
    wait: bool = False
    goes_on: bool = False  # with tonight's batches, so turns that have failed wait for the next night
    urgent: bool = False
    transcript: Path | None = None  # the one that an urgent run reads, in place of the newest
    sessions: frozenset[str] = frozenset()  # or those whose turns of today and yesterday it reads
    redo: bool = False
    retry: bool = False
    dry_run: bool = False

    def __post_init__(self) -> None:
        if self.until and not self.since:
            raise UsageError("--until needs --since.")
        if self.since and self.until and self.since > self.until:
            raise UsageError(f"--since {self.since} is after --until {self.until}. Swap them.")
        if self.facts is not None and (self.batch or self.urgent):
            raise UsageError("--facts calls no model, so it cannot go with --batch or --urgent.")
        if self.urgent and (self.batch or self.since):
            raise UsageError("--urgent reads the newest transcript at once, so it takes no date and no --batch.")

    @property
    def nightly(self) -> bool:
        """The plain form, which catches up by itself."""
        return not (self.since or self.urgent or self.redo or self.facts is not None)


def asked_days(plan: Plan, zone: tzinfo) -> list[date]:
    yesterday = clock.today(zone) - _DAY
    first = plan.since or yesterday
    return list(clock.days_between(first, plan.until or max(first, yesterday)))


def due_nights(db: sqlite3.Connection, zone: tzinfo) -> list[date]:
    """Every day that a nightly job would have read since the workspace's first run."""
    began = runs.first_start(db, COMMAND)
    if began is None:
        return []
    return list(clock.days_between(began.astimezone(zone).date() - _DAY, clock.today(zone) - _DAY))


def missed_nights(db: sqlite3.Connection, zone: tzinfo) -> list[date]:
    """The due days before yesterday that no run has taken up."""
    progress = Progress(db)
    taken = {*progress.nights(), *progress.held_nights(), *(backlog.day for backlog in progress.backlog("pending"))}
    return [day for day in due_nights(db, zone)[:-1] if day not in taken]


def catch_up_days(db: sqlite3.Connection, zone: tzinfo, *, set_aside: bool) -> list[date]:
    """Days that were missed or deferred, or are recent enough to have grown. Oldest first."""
    states = ("pending", "set-aside") if set_aside else ("pending",)
    deferred = (backlog.day for state in states for backlog in Progress(db).backlog(state))
    recent = (day for day in due_nights(db, zone) if day >= clock.today(zone) - _LOOK_BACK)
    return sorted({*missed_nights(db, zone), *Progress(db).held_nights(), *deferred, *recent})


def late_nights(db: sqlite3.Connection, zone: tzinfo) -> list[date]:
    """Finished days for which a scan has since found more sessions, as on a disk that was away."""
    return list(filter(Progress(db).has_late_sessions, due_nights(db, zone)))
