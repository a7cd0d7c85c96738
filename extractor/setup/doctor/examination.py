"""Runs every check. They work on a copy of the store, so only a repair changes anything."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress

from extractor.core import database
from extractor.core.errors import FAILURES, explain
from extractor.core.workspace import Workspace
from extractor.setup.doctor import job_checks, memory_checks, store_health
from extractor.setup.doctor.finding import Finding

Check = Callable[[Workspace, sqlite3.Connection], Iterable[Finding]]

# The store comes first, because the others need it.
_REPAIRABLE: dict[str, Check] = {"store": memory_checks.store, "learned.md": memory_checks.learned}
_OTHERS: dict[str, Check] = {
    "sources": job_checks.sources,
    "model": job_checks.model,
    "model files": job_checks.small_models,
    "schedule": job_checks.schedule,
    "runs": job_checks.past_runs,
}


def examine(workspace: Workspace, may_repair: Callable[[Finding], bool]) -> tuple[list[Finding], list[str]]:
    """The findings as they stand after the repairs that were allowed, and what those did."""
    findings: list[Finding] = []
    repairs: list[str] = []
    for name, check in _REPAIRABLE.items():
        found = _run(workspace, {name: check})
        if repair := next((each.repair for each in found if each.repair and may_repair(each)), None):
            try:
                repairs += repair(workspace)
            except FAILURES as error:
                findings.append(Finding(name, "problem", f"The repair failed. {explain(error)}"))
            found = _run(workspace, {name: check})
        findings += found
    return findings + _run(workspace, _OTHERS), repairs


def _run(workspace: Workspace, checks: dict[str, Check]) -> list[Finding]:
    with closing(_copy_or_blank(workspace)) as db:
        return [each for name, check in checks.items() for each in _guarded(name, check, workspace, db)]


def _guarded(name: str, check: Check, workspace: Workspace, db: sqlite3.Connection) -> Iterator[Finding]:
    try:
        yield from check(workspace, db)
    except FAILURES as error:
        yield Finding(name, "problem", explain(error))


def _copy_or_blank(workspace: Workspace) -> sqlite3.Connection:
    """What is wrong with the store is for its own check to say, once."""
    with suppress(*FAILURES):
        if not store_health.damage(workspace):
            return database.connect_to_copy(workspace)
    return database.connect_to_blank()
