"""dream-log.json, and what `status` says about dreams."""

import json
import sqlite3
from dataclasses import dataclass
from datetime import date

from extractor.core import files, runs
from extractor.core.terminal import count
from extractor.core.workspace import Workspace
from extractor.dream.maps import GAP_MAP
from extractor.dream.plan import COMMAND

_LOG = "dream-log.json"
_MOST_RUNS_LISTED = 500  # a hook makes a run of every turn
_RUNS_FOR_A_VERDICT = 10


@dataclass(frozen=True, slots=True)
class Decayed:
    facts: int
    moved: int
    freshness: dict[str, int]
    findings: int
    new_findings: int
    acted_on: int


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
