"""What the steps of one dream share: what it was asked to do, and what has happened since the last one."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from functools import cached_property

from extractor.collect import instants
from extractor.collect.transcripts import Transcripts
from extractor.core import clock
from extractor.core.database import transaction
from extractor.core.errors import FAILURES, BudgetExceeded, UsageError, explain
from extractor.core.settings import DreamSettings
from extractor.core.workspace import Workspace
from extractor.dream.report import COMMAND, Report
from extractor.memory import changes, store
from extractor.memory.changes import ADOPT, BY_HAND
from extractor.memory.exclusion import excluded
from extractor.memory.memory import Memory

MODES = LUCID, LATE_REM, EARLY_REM, NREM = "lucid", "late-rem", "early-rem", "nrem"

_ALL_STEPS = "all"
PRUNE_ALONE = "prune alone"  # a dream that the activity gate kept from its other steps
_MOST_QUESTIONS = 20


@dataclass(frozen=True, slots=True)
class Plan:
    force: bool = False
    dry_run: bool = False
    no_model: bool = False
    mode: str | None = None
    topic: str | None = None
    as_of: date | None = None
    timeout: float | None = None
    after_extraction: bool = False

    def __post_init__(self) -> None:
        if self.topic and self.mode not in (None, LUCID):
            raise UsageError(f"--topic makes a lucid dream, so it cannot go with --mode {self.mode}.")


@dataclass(frozen=True, slots=True)
class Signals:
    """They open the gates, and choose the mode."""

    now: datetime  # on the day that the dream stands in for
    last_success: datetime | None
    cursor: int  # in the change log, as the dream began
    changed: list[str]  # the ids of new and changed facts, newest first
    journals: list[str]  # the keys of newly extracted journal turns
    quiet_days: int  # since the memory changed

    def mode(self, plan: Plan, settings: DreamSettings) -> str:
        if plan.topic:
            return LUCID
        if plan.mode and plan.mode != LUCID:
            return plan.mode
        if self.quiet_days >= settings.quiet_days:
            return LATE_REM
        return EARLY_REM if self.journals else NREM


@dataclass(frozen=True)
class Night:
    run: str
    plan: Plan
    workspace: Workspace
    db: sqlite3.Connection
    memory: Memory
    today: date
    deadline: float  # by time.monotonic()
    signals: Signals
    report: Report

    @property
    def settings(self) -> DreamSettings:
        return self.workspace.settings.dream

    @property
    def is_joined(self) -> bool:
        """An unattended dream looks for patterns among the changed facts, in the request that consolidates them."""
        return self.plan.after_extraction and bool(self.signals.changed) and self.report.mode != EARLY_REM

    @cached_property
    def excluded(self) -> frozenset[str]:
        """The ids of the facts that no model may see. The judge gets quotes, so one excluded quote is enough."""
        return excluded(self.workspace, self.db).quoting

    @contextmanager
    def counting_errors(self, step: str) -> Iterator[None]:
        """A step that fails is reported, and the others go on."""
        try:
            yield
        except UsageError:
            raise
        except BudgetExceeded as error:
            self.report.stopped, self.report.why_not = "budget-exceeded", str(error)
        except FAILURES as error:
            self.report.errors.append(f"{step}: {explain(error, self.workspace)}")


def read_signals(db: sqlite3.Connection, zone: tzinfo, today: date) -> Signals:
    last = db.execute("SELECT finished_at, cursor FROM dream_steps WHERE step = ?", (_ALL_STEPS,)).fetchone()
    unseen = db.execute(
        """SELECT DISTINCT key, state IS 'done' FROM copies CROSS JOIN turns ON copy = copies.id
           LEFT JOIN progress USING (key) WHERE program = 'ocas' AND key NOT IN dreamed_journals"""
    ).fetchall()
    cited = {quote.turn_key for quote in store.quotes_of_turns(db, (key for key, _ in unseen))} if unseen else ()
    last_change = _latest(store.last_day(db, today), _last_by_hand(db, zone, today, adoption=False))
    return Signals(
        now=datetime.combine(today, clock.now().astimezone(zone).timetz()),
        last_success=last and datetime.fromisoformat(last["finished_at"]),
        cursor=changes.latest(db),
        changed=changes.changed_facts(db, last["cursor"] if last else 0, but_by=COMMAND),
        journals=[key for key, is_done in unseen if is_done or key in cited],
        quiet_days=(today - (last_change or today)).days,
    )


def finish_step(db: sqlite3.Connection, step: str, signals: Signals) -> None:
    db.execute("INSERT OR REPLACE INTO dream_steps VALUES (?, ?, ?)", (step, clock.stamp(signals.now), signals.cursor))


def is_finished(db: sqlite3.Connection, step: str, signals: Signals, settings: DreamSettings) -> bool:
    """Whether a dream that then failed or was cut short has just done this step."""
    row = db.execute("SELECT finished_at FROM dream_steps WHERE step = ?", (step,)).fetchone()
    return row is not None and is_recent(datetime.fromisoformat(row[0]), signals, settings)


def is_time_to_prune_alone(db: sqlite3.Connection, signals: Signals, settings: DreamSettings) -> bool:
    """Once in each pause, or candidates on which the model gives no verdict would be paid for every night."""
    rows = db.execute("SELECT finished_at FROM dream_steps WHERE step IN (?, ?)", (_ALL_STEPS, PRUNE_ALONE))
    return signals.quiet_days >= settings.quiet_days and not any(
        is_recent(pruned, signals, settings)
        or abs(signals.now.date() - pruned.astimezone(signals.now.tzinfo).date()).days < settings.quiet_days
        for pruned in (datetime.fromisoformat(at) for (at,) in rows.fetchall())
    )


def is_recent(instant: datetime, signals: Signals, settings: DreamSettings) -> bool:
    """Either way round, so that one look at a later day with --as-of shuts no gate until then."""
    return abs((signals.now - instant).total_seconds()) < settings.hours_between * 3600


def finish_dream(db: sqlite3.Connection, signals: Signals) -> None:
    with transaction(db):
        db.execute("DELETE FROM dream_steps")
        finish_step(db, _ALL_STEPS, signals)
        db.execute(
            "INSERT OR IGNORE INTO dreamed_journals SELECT value FROM json_each(?)", (json.dumps(signals.journals),)
        )


def recent_questions(workspace: Workspace, db: sqlite3.Connection, today: date) -> list[str]:
    """The user's latest turns that ask something, among those whose text is still kept."""
    settings = workspace.settings
    rows = db.execute(
        "SELECT key FROM turns WHERE at BETWEEN ? AND ? AND role = 'user' "
        "AND text GLOB '*[?？]*' ORDER BY at DESC LIMIT ?",
        (
            *instants.span(today - timedelta(days=settings.dream.question_days), today, settings.timezone),
            _MOST_QUESTIONS,
        ),
    ).fetchall()
    return [turn.text for turn in Transcripts(workspace, db).turns(key for (key,) in rows)]


def asleep_since(workspace: Workspace, db: sqlite3.Connection, today: date) -> date | None:
    """The day of the last transcript or journal, if that is long enough ago to hibernate.

    A workspace that has seen no transcript counts from when we last took in a change to its learned.md.
    """
    zone = workspace.settings.timezone
    first = today - timedelta(days=workspace.settings.dream.hibernate_days - 1)
    last = _last_turn(db, zone, today) or _last_by_hand(db, zone, today, adoption=True)
    # Only now is it worth looking for transcripts that nothing has read yet.
    return None if last is None or last >= first or Transcripts(workspace, db).scan(first, today).days else last


def _last_turn(db: sqlite3.Connection, zone: tzinfo, today: date) -> date | None:
    end = instants.span(today, today, zone)[1]
    kept = db.execute("SELECT max(at) FROM turns WHERE at <= ?", (end,)).fetchone()[0]
    read = db.execute("SELECT max(day) FROM progress WHERE state = 'done' AND day <= ?", (str(today),)).fetchone()[0]
    return _latest(kept and instants.from_micros(kept).astimezone(zone).date(), read and date.fromisoformat(read))


def _last_by_hand(db: sqlite3.Connection, zone: tzinfo, today: date, *, adoption: bool) -> date | None:
    commands = [command for command in BY_HAND if adoption or command != ADOPT]
    began = db.execute(
        "SELECT max(started_at) FROM runs WHERE command IN (SELECT value FROM json_each(?)) AND started_at < ?",
        (json.dumps(commands), clock.stamp(clock.start_of(today + timedelta(days=1), zone))),
    ).fetchone()[0]
    return datetime.fromisoformat(began).astimezone(zone).date() if began else None


def _latest(*days: date | None) -> date | None:
    return max(filter(None, days), default=None)
