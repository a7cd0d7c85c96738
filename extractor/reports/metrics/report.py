"""The metrics as text and as JSON."""

import sqlite3
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from extractor.budget.ledger import describe_stages
from extractor.core import money
from extractor.core.records import Fact
from extractor.core.shapes import Record
from extractor.core.terminal import one_line
from extractor.core.workspace import Workspace
from extractor.memory import store
from extractor.recall import counting
from extractor.reports.metrics.measures import RETIRE_COMMAND, Measure, Metrics
from extractor.reports.metrics.tally import take_tally

SPREAD_NOTE = (
    "Good output can miss the spread's target, if most facts were plainly stated. No score is bent to meet it."
)
_MOST_SHOWN, _MOST_IN_JSON = 5, 100
_COST_PLACES = 4


@dataclass(frozen=True, slots=True)
class Target(Record):
    target: float
    met: bool | None


@dataclass(frozen=True, slots=True, kw_only=True)
class CitedFact(Fact):
    JSON_KEYS = (*Fact.JSON_KEYS, "citations")

    citations: int


@dataclass(frozen=True, slots=True)
class Figures(Record):
    facts_per_cycle: float | None
    confidence_std: float | None
    scaffolding_ratio: float | None
    citations_per_week: float | None
    targets: dict[str, Target]
    verdict: str
    reason: str
    retire_command: str | None
    as_of: date
    html: Path | None
    cycles: int
    facts_written: int
    confidence_bands: dict[str, int]
    rechecked: int
    thrown_out: int
    rejected_by_gate: dict[str, int]
    citations: int
    surfaced: int
    surfaced_per_week: float
    offered: int
    offered_used: int
    days_without_citation: int
    never_cited_count: int
    spent_usd: float
    cost_per_fact_usd: float | None
    cost_per_citation_usd: float | None
    cost_per_used_fact_usd: float | None
    stages_usd: dict[str, float]
    flagged: list[str]
    most_cited: list[CitedFact]
    never_cited: list[Fact]


def read_metrics(workspace: Workspace, db: sqlite3.Connection, as_of: date) -> tuple[Metrics, list[str]]:
    """Also returns the problems in reading the transcripts, behind which citations may hide."""
    problems = counting.bring_up_to_date(workspace, db)
    return Metrics(take_tally(db, workspace.settings, as_of)), problems


def figures(metrics: Metrics, html: Path | None = None) -> Figures:
    tally = metrics.tally
    return Figures(
        **{each.key: each.value for each in metrics.measures},
        surfaced_per_week=metrics.surfaced_per_week,
        verdict=metrics.verdict,
        reason=metrics.reason,
        retire_command=RETIRE_COMMAND if metrics.verdict == "retire" else None,
        as_of=tally.as_of,
        targets={each.key: Target(each.target, each.met) for each in metrics.measures},
        cycles=len(tally.cycles),
        facts_written=len(tally.written),
        confidence_bands=metrics.bands,
        rechecked=tally.rechecked,
        flagged=sorted(tally.flagged),
        thrown_out=len(tally.thrown_out),
        rejected_by_gate=dict(tally.rejections.most_common()),
        citations=len(tally.cited),
        surfaced=len(tally.surfaced),
        offered=tally.offered,
        offered_used=tally.offered_used,
        days_without_citation=metrics.days_without_citation,
        spent_usd=money.to_dollars(metrics.spent),
        cost_per_fact_usd=_dollars(metrics.cost_per_fact),
        cost_per_used_fact_usd=_dollars(metrics.cost_per_used_fact),
        stages_usd={stage: money.to_dollars(spent) for stage, spent in metrics.tally.stages.items()},
        cost_per_citation_usd=_dollars(metrics.cost_per_citation),
        most_cited=[
            CitedFact(fact.id, **store.fields_of(fact), citations=metrics.citations[fact.id])
            for fact in metrics.most_cited[:_MOST_IN_JSON]
        ],
        never_cited=metrics.never_cited[:_MOST_IN_JSON],
        never_cited_count=len(metrics.never_cited),
        html=html,
    )


def render(metrics: Metrics) -> str:
    lines = [f"Memory metrics as of {metrics.tally.as_of}", ""]
    for measure in metrics.measures:
        lines += [f"{measure.name:<26}{measure.shown:>7}   target: {measure.wanted:<15}{outcome(measure)}"]
        lines += [f"  {measure.detail}"]
        if measure.key == "confidence_std" and measure.met is False:
            lines.append(f"  {SPREAD_NOTE}")
    per_fact, per_citation = cost(metrics.cost_per_fact), cost(metrics.cost_per_citation)
    lines += ["", f"Spent: {money.show(metrics.spent)}. Per fact: {per_fact}. Per citation: {per_citation}."]
    if stages := metrics.tally.stages:
        lines.append(f"By stage: {describe_stages(stages)}. Per used fact: {cost(metrics.cost_per_used_fact)}.")
    if metrics.most_cited:
        lines.append("Most cited:")
        lines += [f"{_line(fact)} ({metrics.citations[fact.id]:,})" for fact in metrics.most_cited[:_MOST_SHOWN]]
    if metrics.never_cited:
        lines += [f"Never cited ({len(metrics.never_cited):,}), oldest first:"]
        lines += map(_line, metrics.never_cited[:_MOST_SHOWN])
    lines += ["", f"Verdict: {metrics.verdict}. {metrics.reason}"]
    if metrics.verdict == "retire":
        lines.append(f"To retire the job and keep your facts: {RETIRE_COMMAND}")
    return "\n".join(lines)


def outcome(measure: Measure) -> str:
    return {True: "met", False: "not met", None: "no data"}[measure.met]


def cost(micros: int | None) -> str:
    return "–" if micros is None else money.show(micros, _COST_PLACES)


def _dollars(micros: int | None) -> float | None:
    return None if micros is None else money.to_dollars(micros)


def _line(fact: Fact) -> str:
    return f"  {fact.id}  {one_line(fact.statement)}"
