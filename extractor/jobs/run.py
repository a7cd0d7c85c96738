"""One run's resources: the lock, the store, and the record that it leaves however it ends."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cache

from extractor.budget.ledger import Ledger
from extractor.core import database, runs
from extractor.core.errors import BudgetExceeded, noting_failure
from extractor.core.locks import run_lock
from extractor.core.workspace import Workspace
from extractor.jobs.checking import Checking
from extractor.jobs.plan import COMMAND, Plan
from extractor.jobs.report import Report
from extractor.jobs.workload import Workload
from extractor.llm import batch
from extractor.memory import unjudged
from extractor.memory.exclusion import excluded
from extractor.memory.memory import Memory
from extractor.propose.requests import PURPOSE, RequestWriter


@dataclass(frozen=True, slots=True)
class Run:
    id: str
    plan: Plan
    workspace: Workspace
    db: sqlite3.Connection
    payer: Workspace  # holds the ledger and the stored answers
    paid_db: sqlite3.Connection
    ledger: Ledger
    memory: Memory
    workload: Workload
    writer: RequestWriter
    checking: Checking
    report: Report


@contextmanager
def open_run(workspace: Workspace, plan: Plan, payer: Workspace | None) -> Iterator[Run]:
    """Failures end up in the report. Only a wrong call or wrong settings are raised."""
    with ExitStack() as stack:
        if not plan.dry_run:
            stack.enter_context(run_lock(workspace))
        connect = database.connect_to_copy if plan.dry_run else database.connect
        db = stack.enter_context(closing(connect(workspace)))
        paid_db = stack.enter_context(closing(connect(payer))) if payer else db
        run = _assemble(workspace, plan, db, payer, paid_db)
        stack.callback(_finish, run)
        with noting_failure(run.report.errors, "run", run.payer):
            try:
                yield run
            except BudgetExceeded as error:
                run.report.over_budget = True
                run.report.notes.append(str(error))


def _assemble(
    workspace: Workspace, plan: Plan, db: sqlite3.Connection, payer: Workspace | None, paid_db: sqlite3.Connection
) -> Run:
    # Answers that are bought for another workspace must never be applied to the payer's own memory.
    purpose = "eval" if payer else PURPOSE
    payer = payer or workspace
    run_id = runs.start(db, COMMAND)
    report = Report(workspace.root, payer.settings.cap, run_id)
    memory = Memory(workspace, db, dry_run=plan.dry_run)
    workload = Workload(workspace, db, plan, report)
    return Run(
        run_id,
        plan,
        workspace,
        db,
        payer,
        paid_db,
        Ledger(paid_db, payer.settings),
        memory,
        workload,
        RequestWriter(db, workload.transcripts, cache(lambda: excluded(workspace, db).facts), purpose),
        Checking(db, paid_db, workload, report),
        report,
    )


def _finish(run: Run) -> None:
    report = run.report
    run.checking.close()
    report.unjudged = unjudged.by_day(run.db)
    run.workload.close()
    report.turns_in_batches = len(batch.in_flight(run.db))
    report.has_open_batch = batch.is_any_open(run.db)
    report.spent, report.remaining = run.ledger.spent_by_run(run.id), run.ledger.remaining()
    # Counts only: a fact's words stay out of the record, so that it has nothing to forget.
    details = {
        "dates": [day.isoformat() for day in report.dates],
        "missed": [day.isoformat() for day in report.missed_days],
        "model": report.model,
        "judge": report.judge,
        "sessions": report.sessions_processed,
        "facts": len(report.facts),
        "rejected": len(report.rejected),
        "spent": report.spent,
        "urgent": run.plan.urgent,
    }
    reason = report.not_activity_reason
    runs.finish(run.db, run.id, report.outcome, not_activity_reason=reason, errors=report.errors, details=details)
    if run.plan.dry_run:
        report.run = None
