"""What a run did, for people and for programs."""

import logging
import textwrap
from collections import Counter
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Literal

from extractor.collect.progress import Backlog
from extractor.core import money
from extractor.core.records import Fact, Folded, Rejection
from extractor.core.shapes import Record
from extractor.core.terminal import count
from extractor.dream.report import Report as DreamReport

Outcome = Literal["complete", "no-sessions", "nothing-new", "deferred", "dry-run", "budget-exceeded", "failed"]

log = logging.getLogger(__name__)

HOST_AGENT = "host-agent"  # stands for the model when the facts come from --facts
NO_SESSIONS = "No real sessions found"
_REASONS: dict[Outcome, str] = {
    "no-sessions": NO_SESSIONS,
    "nothing-new": "No turn is waiting to be read",
    "deferred": "The work waits for a later run",
    "dry-run": "A dry run sends and writes nothing",
    "budget-exceeded": "What is left of today's cap cannot pay for a request",
}
_MOST_REJECTIONS_SHOWN, _STATEMENT_WIDTH = 20, 100
_HEADLINES: dict[Outcome, str] = {"failed": "incomplete", "budget-exceeded": "stopped", "deferred": "paused"}


@dataclass(slots=True)
class Report(Record):
    """Public are `to_json()`, `render()`, and the attributes that are named as the JSON's keys. The rest may change."""

    JSON_KEYS = (
        *("run", "dates", "outcome", "model", "judge", "sessions_processed"),
        *("facts", "rejected", "waiting", "superseded", "repeats", "folded"),
        *("unjudged_count", "pending_days", "missed_days", "turns_in_batches", "spent_usd", "estimated_usd"),
        *("budget_remaining_usd", "workspace", "dream", "degraded", "notes", "errors"),
        *("not_activity_reason",),
    )

    workspace: Path
    cap: int
    run: str | None = None
    dates: list[date] = field(default_factory=list)
    model: str | None = None
    judge: str | None = None
    facts: list[Fact] = field(default_factory=list)
    rejected: list[Rejection] = field(default_factory=list)
    waiting: list[Fact] = field(default_factory=list)
    superseded: list[Fact] = field(default_factory=list)
    folded: list[Folded] = field(default_factory=list)
    questions: int = 0  # likely repeats and replacements that wait for review
    unjudged: dict[date, int] = field(default_factory=dict)
    blocked: int = 0
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    deferred: list[Backlog] = field(default_factory=list)
    set_aside: list[Backlog] = field(default_factory=list)
    missed_days: list[date] = field(default_factory=list)
    not_understood: list[date] = field(default_factory=list)  # days with records of an unknown type
    submitted: int = 0  # requests sent in a batch
    turns_in_batches: int = 0
    has_open_batch: bool = False
    sessions: set[str] = field(default_factory=set)
    spent: int = 0
    remaining: int = 0
    found_turns: bool = False
    over_budget: bool = False
    preview: list[str] | None = None  # what a dry run would send
    estimate: int | None = None
    dream: DreamReport | None = None
    degraded: list[str] = field(default_factory=list)  # exports that are left behind

    def add_dream(self, dream: DreamReport) -> None:
        """Its spend counts in this run's. Its errors stay its own, for the extraction has succeeded."""
        self.dream = dream
        self.spent += dream.spent
        self.remaining = max(self.remaining - dream.spent, 0)
        for error in dream.errors:
            log.warning("The dream after this extraction failed: %s", error)

    @property
    def sessions_processed(self) -> int:
        return len(self.sessions)

    @property
    def repeats(self) -> int:
        return len(self.folded)

    @property
    def unjudged_count(self) -> int:
        return sum(self.unjudged.values())

    @property
    def spent_usd(self) -> float:
        return money.to_dollars(self.spent)

    @property
    def estimated_usd(self) -> float | None:
        return None if self.estimate is None else money.to_dollars(self.estimate)

    @property
    def pending_days(self) -> list[date]:
        return pending_days(self.deferred, [*self.not_understood, *self.unjudged])

    @property
    def budget_remaining_usd(self) -> float:
        return money.to_dollars(self.remaining)

    @property
    def outcome(self) -> Outcome:
        if self.errors:
            return "failed"
        if self.over_budget:
            return "budget-exceeded"
        if not (self.found_turns or self.sessions or self.unjudged):
            return "no-sessions"
        if self.preview is not None:
            return "dry-run"
        if (self.deferred or self.unjudged) and self.model != HOST_AGENT:  # what its facts were to cover is done
            return "deferred"
        return "complete" if self.sessions else "nothing-new"

    @property
    def not_activity_reason(self) -> str | None:
        if (self.sessions or self.submitted) and self.preview is None:
            return None
        return self.errors[0] if self.errors else _REASONS[self.outcome]

    def render(self) -> str:
        dreamt = self.dream and (self.dream.answers_used or self.dream.operations) and self.dream.render()
        return f"{self._extraction()}\n\n{dreamt}" if dreamt else self._extraction()

    def _extraction(self) -> str:
        if self.outcome == "no-sessions":
            return "\n".join([NO_SESSIONS, *self._gate_lines(), *self._backlog_lines()])
        lines = ["BUDGET EXCEEDED"] if self.over_budget else []
        lines += self._summary() if self.preview is None else self._preview()
        lines += [f"Budget remaining: {money.show(self.remaining)} / {money.show(self.cap)}", *self.notes]
        if self.spent:
            lines.append(f"Cost: {money.show(self.spent, 4)}")
        if self.outcome == "nothing-new":
            lines.append(f"{self.not_activity_reason}. `--redo` reads finished turns again.")
        return "\n".join([*lines, *self._gate_lines(), *self._backlog_lines(), f"Workspace: {self.workspace}"])

    def _summary(self) -> list[str]:
        scores = [fact.confidence for fact in self.facts]
        return [
            f"Dreaming extraction {_HEADLINES.get(self.outcome, 'complete')} for {describe_days(self.dates)}:",
            f"Sessions processed: {self.sessions_processed}",
            f"Facts extracted: {len(self.facts)}",
            f"Confidence range: {min(scores):.2f} - {max(scores):.2f}" if scores else "Confidence range: none",
        ]

    def _preview(self) -> list[str]:
        return [
            *(self.preview or []),
            *(f"Would write: {fact.statement}" for fact in self.facts),
            f"Dry run for {describe_days(self.dates)}: nothing was sent or written.",
            f"Estimated cost: {money.show(self.estimate or 0, 4)}",
        ]

    def _gate_lines(self) -> list[str]:
        lines = []
        if gates := Counter(rejection.gate for rejection in self.rejected):
            lines.append(f"Rejected: {', '.join(f'{number} by {gate}' for gate, number in gates.most_common())}")
        if self.model == HOST_AGENT:  # it can mend its facts and try again
            lines += map(_describe_rejection, self.rejected[:_MOST_REJECTIONS_SHOWN])
        if self.folded:
            lines.append(f"Repeats folded: {self.repeats}")
            lines += (f"  {_stated(each)} (into {each.into})" for each in self.folded[:_MOST_REJECTIONS_SHOWN])
        if (self.rejected or self.folded) and self.preview is None:
            lines.append("`extractor review rejected` lists what got no line, and why.")
        if self.blocked:
            lines.append(f"Left out, as you removed them before: {self.blocked}")
        if self.superseded:
            lines.append(f"Marked superseded: {len(self.superseded)}")
        if self.waiting:
            lines.append(f"Waiting for you: {count(len(self.waiting), 'fact')}. See `extractor review`.")
        if self.questions:
            lines.append(f"Likely repeats or replacements: {self.questions}. See `extractor review`.")
        return lines

    def _backlog_lines(self) -> list[str]:
        lines = []
        if self.deferred:
            lines.append(f"Deferred: {describe_backlog(self.deferred)}. The next `extract` goes on with them.")
        if self.unjudged:
            lines.append(f"{describe_unjudged(self.unjudged)} The next `extract` goes on with them.")
        if self.set_aside:
            lines.append(f"Set aside: {describe_backlog(self.set_aside)}. `extract --retry` tries them again.")
        if self.not_understood:
            lines.append(describe_not_understood(self.not_understood))
        if self.turns_in_batches:
            lines.append(
                "A batch is open, and counts at its worst case until a later `extract` collects it. "
                "`extract --wait` waits for it."
            )
        return lines


def _describe_rejection(rejection: Rejection) -> str:
    return f"  {_stated(rejection)} ({rejection.gate}: {' '.join(rejection.reason.split())})"


def _stated(stopped: Rejection | Folded) -> str:
    return textwrap.shorten(f"{stopped.subject} {stopped.predicate} {stopped.object}", _STATEMENT_WIDTH)


def describe_days(days: list[date]) -> str:
    if len(days) <= 3:
        return ", ".join(map(str, sorted(days))) or "no day"
    return f"{len(days)} days from {min(days)} to {max(days)}"


def describe_backlog(backlog: list[Backlog]) -> str:
    turns = count(sum(each.turns for each in backlog), "turn")
    reason = next((f" ({each.reason})" for each in backlog if each.reason), "")
    return f"{turns} of {describe_days([each.day for each in backlog])}{reason}"


def describe_not_understood(days: list[date]) -> str:
    return f"Pending: records of an unknown type on {describe_days(days)}. Upgrade Dreaming Extractor to read them."


def describe_unjudged(by_day: dict[date, int]) -> str:
    return f"Not judged yet: {count(sum(by_day.values()), 'proposed fact')} of {describe_days([*by_day])}."


def pending_days(backlog: list[Backlog], others: list[date]) -> list[date]:
    return sorted({*(each.day for each in backlog), *others})
