"""Is the job keeping up?"""

import sqlite3
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import takewhile
from pathlib import Path
from typing import Any

from extractor.budget.ledger import Ledger
from extractor.collect.progress import Backlog, Progress
from extractor.core import money, runs
from extractor.core.errors import is_past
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

_DAY = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Status:
    workspace: Path
    last_run: runs.Run | None
    failure: runs.Run | None
    last_dream: runs.Run | None
    decay: str | None
    pending: list[Backlog]
    set_aside: list[Backlog]
    missed: list[date]
    not_understood: list[date]
    unjudged: dict[date, int]
    turns_in_batches: int
    waiting: int  # items in the review queue
    facts: dict[str, int]
    turns: dict[str, int]
    runs: int
    spent_today: int
    cap: int
    nights: list[bool]  # whether each due night was finished on the day after it, oldest first

    @property
    def streak(self) -> int:
        return sum(takewhile(bool, reversed(self.nights)))

    @property
    def turns_covered(self) -> float | None:
        return self.turns["done"] / total if (total := sum(self.turns.values())) else None

    @property
    def nights_on_time(self) -> float | None:
        return sum(self.nights) / len(self.nights) if self.nights else None

    def to_json(self) -> dict[str, Any]:
        return {
            "workspace": str(self.workspace),
            "last_run": self.last_run and _run_json(self.last_run),
            "failure": self.failure and _run_json(self.failure),
            "last_dream": self.last_dream and _run_json(self.last_dream),
            "decay": self.decay,
            "pending_days": [
                day.isoformat() for day in pending_days(self.pending, [*self.not_understood, *self.unjudged])
            ],
            "missed_days": [day.isoformat() for day in self.missed],
            "set_aside": [
                {"date": each.day.isoformat(), "turns": each.turns, "reason": each.reason} for each in self.set_aside
            ],
            "turns_in_batches": self.turns_in_batches,
            "waiting_count": self.waiting,
            "totals": {"runs": self.runs, "facts": self.facts, "turns": self.turns},
            "spent_today_usd": money.to_dollars(self.spent_today),
            "streak": self.streak,
            "turns_covered": self.turns_covered,
            "nights_on_time": self.nights_on_time,
        }

    def render(self) -> str:
        facts = ", ".join(f"{number:,} {status}" for status, number in self.facts.items()) or "none"
        return "\n".join(
            [
                *_run_lines("Last run", self.last_run),
                *(_run_lines("Before that", self.failure) if self.failure not in (None, self.last_run) else []),
                *(_run_lines("Last dream", self.last_dream) if self.last_dream else []),
                *([self.decay] if self.decay else []),
                *(self._work_lines() or ["Nothing is pending."]),
                f"Facts: {facts}, from {count(self.runs, 'run')}",
                f"Turns covered: {_share(self.turns['done'], sum(self.turns.values()))}",
                f"Nights on time: {_share(sum(self.nights), len(self.nights))}, with a streak of {self.streak}",
                f"Spent today: {money.show(self.spent_today)} / {money.show(self.cap)}",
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
        if self.missed:
            lines.append(f"Missed: {describe_days(self.missed)}. Run `extract`.")
        if self.set_aside:
            lines.append(f"Set aside: {describe_backlog(self.set_aside)}. Run `extract --retry`.")
        if self.waiting:
            lines.append(f"Waiting for you: {count(self.waiting, 'item')}. Run `extractor review`.")
        return lines


def read_status(workspace: Workspace, db: sqlite3.Connection) -> Status:
    settings, progress = workspace.settings, Progress(db)
    extractions = runs.history(db, plan.COMMAND)
    return Status(
        workspace=workspace.root,
        last_run=extractions[0] if extractions else None,
        failure=standing_failure(db),
        last_dream=_last_dream(db),
        decay=decay_verdict(workspace, db),
        pending=progress.backlog("pending"),
        set_aside=progress.backlog("set-aside"),
        missed=plan.missed_nights(db, settings.timezone),
        not_understood=progress.held_nights(),
        unjudged=unjudged.by_day(db),
        turns_in_batches=len(batch.in_flight(db)),
        waiting=len(review.pending(db)),
        facts=totals.by_status(db),
        turns=progress.counts(),
        runs=len(extractions),
        spent_today=Ledger(db, settings).spent_today(),
        cap=settings.cap,
        nights=_nights(workspace, db),
    )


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


def _run_json(run: runs.Run) -> dict[str, Any]:
    return {
        "run": run.id,
        "started_at": run.started_at.isoformat(),
        "outcome": run.outcome or "unfinished",
        "not_activity_reason": run.not_activity_reason,
        "errors": run.errors,
        "dates": run.details.get("dates", []),
        "model": run.details.get("model"),
        "facts": run.details.get("facts", 0),
        "operations": run.details.get("operations", 0),
        "spent_usd": money.to_dollars(run.details.get("spent", 0)),
    }


def _run_lines(label: str, run: runs.Run | None) -> list[str]:
    if run is None:
        return [f"{label}: none yet."]
    lines = [f"{label}: {run.started_at:%Y-%m-%d %H:%M} UTC, {run.outcome or 'still running, or killed'} ({run.id})"]
    if run.not_activity_reason and run.not_activity_reason not in run.errors:
        lines.append(f"  It did nothing: {run.not_activity_reason.rstrip('.')}.")
    elif run.details.get("operations"):
        lines.append(f"  {count(run.details['operations'], 'operation')}. See `extractor review`.")
    elif run.details.get("sessions"):
        lines.append(f"  {count(run.details['facts'], 'fact')} from {count(run.details['sessions'], 'session')}.")
    return lines + [f"  Error: {error}" for error in run.errors]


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
