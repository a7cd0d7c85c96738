"""Any order of calls, crashes and clock changes, against a model of the ledger that is a few dictionaries."""

import tempfile
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from extractor.budget.ledger import Ledger, Payer
from extractor.budget.rates import Usage
from extractor.core import clock, database
from extractor.core.errors import BudgetExceeded
from extractor.core.workspace import Workspace

CAP = 2_000_000
processes = st.integers(0, 1)
amounts = st.integers(1, 6).map(lambda fifths: fifths * CAP // 5) | st.integers(1, CAP)
picks = st.integers(0, 100)


class Spending(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.workspace = Workspace.open(Path(self.folder.name), timezone="America/New_York")
        self.dbs = [self.connect(), self.connect()]
        self.now = datetime.fromisoformat("2026-03-07T20:00:00Z")  # summer time begins the next day
        self.behind = timedelta(0)
        self.patch = mock.patch.object(clock, "now", lambda: self.now - self.behind)
        self.patch.start()
        self.open = []  # (call, day, reserved)
        self.charged, self.billed, self.logged = Counter(), Counter(), Counter()
        self.rows = []

    def connect(self):
        db = database.connect(self.workspace)
        db.execute("PRAGMA synchronous = OFF")  # no power is cut here
        return db

    def teardown(self):
        self.patch.stop()
        for db in self.dbs:
            db.close()
        self.folder.cleanup()

    def ledger(self, process=0):
        return Ledger(self.dbs[process], self.workspace.settings)

    @property
    def day(self):
        return max([clock.today(self.workspace.settings.timezone), *self.charged])

    @rule(process=processes, amount=amounts)
    def reserve(self, process, amount):
        payer = Payer("run", "extract", "claude-sonnet-5-6")
        if self.charged[self.day] + amount > CAP:
            with pytest.raises(BudgetExceeded):
                self.ledger(process).reserve(payer, amount)
        else:
            self.open.append((self.ledger(process).reserve(payer, amount), self.day, amount))
            self.charged[self.day] += amount

    @precondition(lambda self: self.open)
    @rule(process=processes, pick=picks, percent=picks, end=st.sampled_from(["settle", "release", "unknown", "killed"]))
    def end_a_call(self, process, pick, percent, end):
        call, day, reserved = self.open.pop(pick % len(self.open))
        bill = 0 if end == "release" else reserved * percent // 100
        self.billed[day] += bill
        if end == "settle":
            self.ledger(process).settle(call, bill, Usage(1, 1))
        elif end == "release":
            self.ledger(process).release(call)
        elif end == "unknown":
            self.ledger(process).keep_charged(call)
        if end in ("settle", "release"):
            self.charged[day] += bill - reserved

    @precondition(lambda self: self.open)
    @rule(process=processes, pick=picks)
    def crash_before_a_commit(self, process, pick):
        self.dbs[process].execute("BEGIN IMMEDIATE")
        self.ledger(process).release(self.open[pick % len(self.open)][0])
        self.dbs[process].close()
        self.dbs[process] = self.connect()

    @rule(process=processes, amount=amounts)
    def log_outside_spend(self, process, amount):
        self.ledger(process).record(amount, "host agent", {})
        self.logged[self.day] += amount
        self.charged[self.day] += amount

    @rule(hours=st.integers(1, 30))
    def let_time_pass_and_correct_the_clock(self, hours):
        self.now, self.behind = self.now + timedelta(hours=hours), timedelta(0)

    @rule(hours=st.integers(1, 20))
    def set_the_clock_back(self, hours):
        self.behind += timedelta(hours=hours) if self.behind < timedelta(hours=4) else timedelta(0)

    @invariant()
    def the_books_are_right(self):
        assert self.ledger().today() == self.day
        assert self.ledger().remaining() == max(CAP - self.charged[self.day], 0)
        for day, charged in self.charged.items():
            assert self.ledger(1).spent(day) == charged
            assert self.billed[day] <= charged - self.logged[day] <= CAP

    @invariant()
    def rows_are_only_added(self):
        rows = [tuple(row) for row in self.dbs[0].execute("SELECT * FROM ledger ORDER BY id")]
        assert rows[: len(self.rows)] == self.rows
        self.rows = rows


TestSpending = Spending.TestCase
TestSpending.settings = settings(max_examples=40, stateful_step_count=40)
