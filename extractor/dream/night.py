"""What the steps of one dream share."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from extractor.collect.sources.exclusion import excluded
from extractor.core.dream_settings import DreamSettings
from extractor.core.errors import FAILURES, BudgetExceeded, UsageError, explain
from extractor.core.workspace import Workspace
from extractor.dream.plan import Plan
from extractor.dream.report import Report
from extractor.dream.signals import Signals
from extractor.memory.memory import Memory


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

    @cached_property
    def hidden(self) -> frozenset[str]:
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
            self.report.errors.append(f"{step}: {explain(error)}")
