"""The metrics as text and as JSON."""

import sqlite3
from datetime import date
from typing import Any

from extractor.core import money
from extractor.core.records import Fact
from extractor.core.workspace import Workspace
from extractor.recall import counting
from extractor.reports.metrics.measures import RETIRE_COMMAND, Measure, Metrics
from extractor.reports.metrics.tally import take_tally

SPREAD_NOTE = (
    "Good output can miss the spread's target, if most facts were plainly stated. No score is bent to meet it."
)
_MOST_SHOWN, _MOST_IN_JSON = 5, 100
_COST_PLACES = 4


def read_metrics(workspace: Workspace, db: sqlite3.Connection, as_of: date) -> tuple[Metrics, list[str]]:
    """Also returns the problems in reading the transcripts, behind which citations may hide."""
    problems = counting.bring_up_to_date(workspace, db)
    return Metrics(take_tally(db, workspace.settings, as_of)), problems


def to_json(metrics: Metrics) -> dict[str, Any]:
    tally = metrics.tally
    return {
        **{each.key: each.value for each in metrics.measures},
        "surfaced_per_week": metrics.surfaced_per_week,
        "verdict": metrics.verdict,
        "reason": metrics.reason,
        "retire_command": RETIRE_COMMAND if metrics.verdict == "retire" else None,
        "as_of": tally.as_of.isoformat(),
        "targets": {each.key: {"target": each.target, "met": each.met} for each in metrics.measures},
        "cycles": len(tally.cycles),
        "facts_written": len(tally.written),
        "confidence_bands": metrics.bands,
        "rechecked": tally.rechecked,
        "flagged": sorted(tally.flagged),
        "thrown_out": len(tally.thrown_out),
        "rejected_by_gate": dict(tally.rejections.most_common()),
        "citations": len(tally.cited),
        "surfaced": len(tally.surfaced),
        "days_without_citation": metrics.days_without_citation,
        "spent_usd": money.to_dollars(metrics.spent),
        "cost_per_fact_usd": _dollars(metrics.cost_per_fact),
        "cost_per_citation_usd": _dollars(metrics.cost_per_citation),
        "most_cited": [
            fact.to_json() | {"citations": metrics.citations[fact.id]} for fact in metrics.most_cited[:_MOST_IN_JSON]
        ],
        "never_cited": [fact.to_json() for fact in metrics.never_cited[:_MOST_IN_JSON]],
        "never_cited_count": len(metrics.never_cited),
    }


def render(metrics: Metrics) -> str:
    lines = [f"Memory metrics as of {metrics.tally.as_of}", ""]
    for measure in metrics.measures:
        lines += [f"{measure.name:<26}{measure.shown:>7}   target: {measure.wanted:<15}{outcome(measure)}"]
        lines += [f"  {measure.detail}"]
        if measure.key == "confidence_std" and measure.met is False:
            lines.append(f"  {SPREAD_NOTE}")
    per_fact, per_citation = cost(metrics.cost_per_fact), cost(metrics.cost_per_citation)
    lines += ["", f"Spent: {money.show(metrics.spent)}. Per fact: {per_fact}. Per citation: {per_citation}."]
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
    return f"  {fact.id}  {' '.join(fact.statement.split())}"
