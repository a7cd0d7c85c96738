"""What a dream did: its report, dream-log.json, and what `status` says about dreams."""

import json
import sqlite3
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, Literal

from extractor.core import files, money, runs
from extractor.core.records import Fact
from extractor.core.shapes import Record, as_json
from extractor.core.terminal import abridged, count, one_line
from extractor.core.workspace import Workspace

ALREADY_RUNNING = "Dream already running — skipping"
_MOST_LISTED = 20

COMMAND = "dream"  # in the runs' records, and as the purpose of its calls

STALENESS_MAP, GAP_MAP = "staleness-map.md", "gap-map.md"

_LOG = "dream-log.json"
_MOST_RUNS_LISTED = 500  # a hook makes a run of every turn
_RUNS_FOR_A_VERDICT = 10


@dataclass(frozen=True, slots=True)
class Decayed(Record):
    facts: int
    moved: int
    freshness: dict[str, int]
    findings: int
    new_findings: int
    acted_on: int


@dataclass(slots=True)
class Operation(Record):
    JSON_KEYS = ("id", "kind", "state", "facts", "result", "reason")

    kind: str
    state: Literal["waiting", "applied", "held", "dropped"]
    about: list[Fact]
    reason: str  # the model's, or why the operation was dropped
    id: str | None = None  # of its review item
    result: Fact | None = None  # the fact that it makes

    @property
    def facts(self) -> list[str]:
        return [fact.id for fact in self.about]

    def __str__(self) -> str:
        what = self.result.statement if self.result else " / ".join(fact.statement for fact in self.about)
        tail = f" ({self.reason})" if self.state == "dropped" else ""
        item = f" {self.id}" if self.state == "waiting" else ""
        return one_line(f"{self.kind}{item}, {self.state}: {what}{tail}")


@dataclass(slots=True)
class Report(Record):
    JSON_KEYS = (
        *("run", "outcome", "mode", "model", "decay", "operations", "dropped", "skipped", "would_send"),
        *("spent_usd", "errors", "not_activity_reason"),
    )

    private: Path
    run: str | None = None
    day: date | None = None
    mode: str | None = None
    model: str | None = None
    dry_run: bool = False
    decay: Decayed | None = None
    operations: list[Operation] = field(default_factory=list)
    dropped: list[Operation] = field(default_factory=list)  # what a model proposed and code turned down
    skipped: dict[str, str] = field(default_factory=dict)  # by step, why
    would_send: list[str] = field(default_factory=list)  # in a dry run
    errors: list[str] = field(default_factory=list)
    stopped: Literal["hibernating", "skipped", "budget-exceeded"] | None = None
    why_not: str | None = None  # why the model steps did not run, or not all of them
    all_steps_done: bool = False
    answers_used: int = 0
    spent: int = 0

    @property
    def outcome(self) -> str:
        if self.errors:
            return "failed"
        if self.stopped:
            return self.stopped
        if self.dry_run:
            return "dry-run"
        return "idle" if self.not_activity_reason else "complete"

    @property
    def not_activity_reason(self) -> str | None:
        if self.dry_run:
            return self.why_not or "a dry run sends and writes nothing"
        if self.answers_used or self.operations:
            return None
        return self.errors[0] if self.errors else self.why_not

    @property
    def spent_usd(self) -> float:
        return money.to_dollars(self.spent)

    def details(self) -> dict[str, Any]:
        """For the run's record. Counts only, so that it has nothing to forget."""
        return {
            "day": as_json(self.day),
            "mode": self.mode,
            "model": self.model,
            "decay": as_json(self.decay),
            "operations": len(self.operations),
            "spent": self.spent,
        }

    def render(self) -> str:
        if self.stopped in ("hibernating", "skipped") and not self.operations:
            return self.why_not or ""
        lines = ["BUDGET EXCEEDED"] if self.stopped == "budget-exceeded" else []
        lines += [f"Dream for {self.day} ({self.mode}): {self.outcome}", *self._decay_lines()]
        listed = [str(each) for each in (*self.operations, *self.dropped)]
        lines += [f"  {entry}" for entry in abridged(listed, _MOST_LISTED)]
        lines += [f"{step.capitalize()}: {reason}." for step, reason in self.skipped.items()]
        lines += [f"Would send: {preview}" for preview in self.would_send]
        if self.why_not:
            lines.append(f"{'Stopped early' if self.answers_used else 'Went no further'}: {self.why_not.rstrip('.')}.")
        if self.model and not self.dry_run:
            lines.append(f"Model: {self.model}, {money.show(self.spent, 4)}")
        if any(each.state in ("waiting", "held") for each in self.operations):
            lines.append("To answer what waits: extractor review")
        return "\n".join(lines)

    def _decay_lines(self) -> list[str]:
        if not (decayed := self.decay):
            return []
        ratings = ", ".join(f"{number:,} {name}" for name, number in decayed.freshness.items())
        lines = [f"Decay: {ratings or 'no facts'}"]
        if decayed.findings:
            lines.append(f"Findings: {decayed.findings:,}" + ("" if self.dry_run else f", in {self.private / GAP_MAP}"))
        return lines


def add_to_totals(db: sqlite3.Connection, today: date, decayed: Decayed) -> None:
    db.execute(
        "UPDATE decay_days SET runs = runs + 1, findings = findings + ?, acted_on = acted_on + ? WHERE day = ?",
        (decayed.new_findings, decayed.acted_on, today.isoformat()),
    )


def write_log(workspace: Workspace, db: sqlite3.Connection) -> None:
    listed = [
        {"run": run.id, "outcome": run.outcome, "errors": len(run.errors), **run.details}
        for run in reversed(runs.history(db, COMMAND, _MOST_RUNS_LISTED))
        if run.details.get("decay")
    ]
    totals = dict(zip(("runs", "findings", "acted_on"), _totals(db), strict=True))
    entries = ",\n".join(f"  {json.dumps(entry)}" for entry in listed)  # one line a run
    files.replace_file(
        workspace.private / _LOG, f'{{"totals": {json.dumps(totals)}, "runs": [\n{entries}\n]}}\n'.encode()
    )


def decay_verdict(workspace: Workspace, db: sqlite3.Connection) -> str | None:
    """None until decay has run."""
    total, findings, acted_on = _totals(db)
    record = f"{count(total, 'run')}, {count(findings, 'finding')}, {acted_on:,} acted on"
    if total < _RUNS_FOR_A_VERDICT:
        return f"Decay: too early to judge ({record})." if total else None
    if acted_on:
        return f"Decay is proven ({record})."
    if not findings:
        return f"Decay has found nothing in {total:,} runs. Retune it: lower `fresh_days` and `aging_days` in [dream]."
    return f"Decay: no finding has been acted on yet ({record}). See {workspace.private / GAP_MAP}"


def _totals(db: sqlite3.Connection) -> tuple[int, int, int]:
    total, findings, acted_on = db.execute(
        "SELECT total(runs), total(findings), total(acted_on) FROM decay_days"
    ).fetchone()
    return int(total), int(findings), int(acted_on)
