"""Is the job keeping up?"""

import sqlite3
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import takewhile
from pathlib import Path

from extractor.budget.ledger import Ledger
from extractor.collect.progress import Backlog, Progress
from extractor.core import money, runs
from extractor.core.errors import is_past
from extractor.core.shapes import Record
from extractor.core.terminal import count
from extractor.core.workspace import Workspace
from extractor.dream.report import COMMAND as DREAM
from extractor.dream.report import decay_verdict
from extractor.jobs import plan
from extractor.jobs.report import (
    HOST_AGENT,
    describe_backlog,
    describe_days,
    describe_not_understood,
    describe_unjudged,
    pending_days,
)
from extractor.llm import batch
from extractor.memory import review, totals, unjudged
from extractor.sync.machines import Machine, machines, problems

_DAY = timedelta(days=1)
_UNFINISHED = "unfinished"


@dataclass(frozen=True, slots=True)
class RunSummary(Record):
    JSON_KEYS = (
        *("run", "started_at", "outcome", "not_activity_reason", "errors"),
        *("dates", "model", "facts", "operations", "spent_usd"),
    )

    run: str
    started_at: datetime
    outcome: str
    not_activity_reason: str | None
    errors: list[str]
    dates: list[str]
    model: str | None
    sessions: int
    facts: int
    operations: int
    spent_usd: float

    def lines(self, label: str) -> list[str]:
        outcome = "still running, or killed" if self.outcome == _UNFINISHED else self.outcome
        lines = [f"{label}: {self.started_at:%Y-%m-%d %H:%M} UTC, {outcome} ({self.run})"]
        if self.not_activity_reason and self.not_activity_reason not in self.errors:
            lines.append(f"  It did nothing: {self.not_activity_reason.rstrip('.')}.")
        elif self.operations:
            lines.append(f"  {count(self.operations, 'operation')}. See `extractor review`.")
        elif self.sessions:
            lines.append(f"  {count(self.facts, 'fact')} from {count(self.sessions, 'session')}.")
        return lines + [f"  Error: {error}" for error in self.errors]


@dataclass(frozen=True, slots=True)
class SetAside(Record):
    date: date
    turns: int
    reason: str | None


@dataclass(frozen=True, slots=True)
class Totals(Record):
    runs: int
    facts: dict[str, int]  # by status
    turns: dict[str, int]  # by state


@dataclass(frozen=True, slots=True)
class Status(Record):
    JSON_KEYS = (
        *("workspace", "last_run", "failure", "last_dream", "decay", "pending_days", "missed_days", "set_aside"),
        *(
            "turns_in_batches",
            "waiting_count",
            "totals",
            "spent_today_usd",
            "streak",
            "turns_covered",
            "nights_on_time",
            "machines",
            "sync_problems",
        ),
    )

    workspace: Path
    last_run: RunSummary | None
    failure: RunSummary | None
    last_dream: RunSummary | None
    decay: str | None
    pending: list[Backlog]
    set_aside_backlog: list[Backlog]
    missed_days: list[date]
    not_understood: list[date]
    unjudged: dict[date, int]
    turns_in_batches: int
    waiting_count: int  # items in the review queue
    totals: Totals
    spent_today: int
    cap: int
    nights: list[bool]  # whether each due night was finished on the day after it, oldest first
    machines: list[Machine]
    sync_problems: list[str]

    @property
    def streak(self) -> int:
        return sum(takewhile(bool, reversed(self.nights)))

    @property
    def turns_covered(self) -> float | None:
        return self.totals.turns["done"] / total if (total := sum(self.totals.turns.values())) else None

    @property
    def nights_on_time(self) -> float | None:
        return sum(self.nights) / len(self.nights) if self.nights else None

    @property
    def pending_days(self) -> list[date]:
        return list(pending_days(self.pending, [*self.not_understood, *self.unjudged]))

    @property
    def set_aside(self) -> list[SetAside]:
        return [SetAside(each.day, each.turns, each.reason) for each in self.set_aside_backlog]

    @property
    def spent_today_usd(self) -> float:
        return money.to_dollars(self.spent_today)

    def render(self) -> str:
        facts = ", ".join(f"{number:,} {status}" for status, number in self.totals.facts.items()) or "none"
        return "\n".join(
            [
                *(self.last_run.lines("Last run") if self.last_run else ["Last run: none yet."]),
                *(self.failure.lines("Before that") if self.failure and self.failure != self.last_run else []),
                *(self.last_dream.lines("Last dream") if self.last_dream else []),
                *([self.decay] if self.decay else []),
                *(self._work_lines() or ["Nothing is pending."]),
                f"Facts: {facts}, from {count(self.totals.runs, 'run')}",
                f"Turns covered: {_share(self.totals.turns['done'], sum(self.totals.turns.values()))}",
                f"Nights on time: {_share(sum(self.nights), len(self.nights))}, with a streak of {self.streak}",
                f"Spent today: {money.show(self.spent_today)} / {money.show(self.cap)}",
                *([f"Machines: {', '.join(map(str, self.machines))}"] if self.machines else []),
                f"Workspace: {self.workspace}",
            ]
        )

    def _work_lines(self) -> list[str]:
        lines = []
        if self.pending:
            lines.append(f"Pending: {describe_backlog(self.pending)}. Run `extract`.")
        if self.not_understood:
            lines.append(describe_not_understood(self.not_understood))
        if self.unjudged:
            lines.append(f"{describe_unjudged(self.unjudged)} Run `extract`.")
        if self.turns_in_batches:
            lines.append(f"In open batches: {count(self.turns_in_batches, 'turn')}. Run `extract --wait`.")
        if self.missed_days:
            lines.append(f"Missed: {describe_days(self.missed_days)}. Run `extract`.")
        if self.set_aside:
            lines.append(f"Set aside: {describe_backlog(self.set_aside_backlog)}. Run `extract --retry`.")
        if self.waiting_count:
            lines.append(f"Waiting for you: {count(self.waiting_count, 'item')}. Run `extractor review`.")
        return lines + [f"Sync: {problem}" for problem in self.sync_problems]


def read_status(workspace: Workspace, db: sqlite3.Connection) -> Status:
    settings, progress = workspace.settings, Progress(db)
    extractions = runs.history(db, plan.COMMAND)
    return Status(
        workspace=workspace.root,
        last_run=_summary(extractions[0]) if extractions else None,
        failure=_summary(standing_failure(db)),
        last_dream=_summary(_last_dream(db)),
        decay=decay_verdict(workspace, db),
        pending=progress.backlog("pending"),
        set_aside_backlog=progress.backlog("set-aside"),
        missed_days=plan.missed_nights(db, settings.timezone),
        not_understood=progress.held_nights(),
        unjudged=unjudged.by_day(db),
        turns_in_batches=len(batch.in_flight(db)),
        waiting_count=len(review.pending(db)),
        totals=Totals(len(extractions), totals.by_status(db), progress.counts()),
        spent_today=Ledger(db, settings).spent_today(),
        cap=settings.cap,
        nights=_nights(workspace, db),
        machines=machines(workspace, db),
        sync_problems=problems(workspace, db),
    )


def standing_failure(db: sqlite3.Connection) -> runs.Run | None:
    """The last extraction, if it failed. While turns are pending, only a run that a model answered ends a failure.

    A same-day or urgent reading takes up a few sessions, so it ends only the failure of another such reading.
    """
    is_behind, readings_work = bool(Progress(db).backlog("pending")), False
    for run in runs.history(db, plan.COMMAND):
        if (is_reading := run.details.get("urgent")) and readings_work:
            continue
        if not all(map(is_past, run.errors)):
            return run
        was_answered = run.details.get("sessions") and run.details.get("model") != HOST_AGENT
        if run.outcome not in (None, "failed") and (was_answered or not is_behind):
            if not is_reading:
                break
            readings_work = True
    return None


def _last_dream(db: sqlite3.Connection) -> runs.Run | None:
    """Hooks run a decay after every turn, which must not hide a dream of the same day that did more, or failed."""
    dreams = runs.history(db, DREAM)
    recent = [run for run in dreams if dreams[0].started_at - run.started_at < _DAY]
    eventful = (run for run in recent if run.errors or run.details.get("model") or run.details.get("operations"))
    return next(eventful, recent[0] if recent else None)


def _nights(workspace: Workspace, db: sqlite3.Connection) -> list[bool]:
    zone, finished = workspace.settings.timezone, Progress(db).nights()
    due = plan.due_nights(db, zone)
    if due and due[-1] not in finished:  # yesterday can still be done in time
        due.pop()
    return [day in finished and finished[day].astimezone(zone).date() <= day + _DAY for day in due]


def _share(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,} ({part * 100 // whole}%)" if whole else "none yet"


def _summary(run: runs.Run | None) -> RunSummary | None:
    if run is None:
        return None
    return RunSummary(
        run=run.id,
        started_at=run.started_at,
        outcome=run.outcome or _UNFINISHED,
        not_activity_reason=run.not_activity_reason,
        errors=run.errors,
        dates=run.details.get("dates", []),
        model=run.details.get("model"),
        sessions=run.details.get("sessions", 0),
        facts=run.details.get("facts", 0),
        operations=run.details.get("operations", 0),
        spent_usd=money.to_dollars(run.details.get("spent", 0)),
    )
