"""Any order of calls, retries, kills, failed writes and changes of clock, zone and cap, through the real client.

Each process is a thread that runs only while the machine waits for it, so a seed always plays out the same way.
"""

import sqlite3
import tempfile
import threading
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from queue import SimpleQueue
from unittest import mock

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from extractor.budget.ledger import Ledger, Payer
from extractor.budget.prices import Usage
from extractor.core import clock, database
from extractor.core.errors import ExtractorError
from extractor.core.workspace import Workspace
from extractor.llm import answers, ask, choice, metering, pacing
from extractor.llm.failures import CallFailed
from extractor.llm.protocol import Reply, Request

MODEL = "claude-sonnet-5-6"
SETTINGS = {"prices": {MODEL: {"input": 0, "output": 1}}, "timeout_seconds": 0.001}  # a micro-dollar a token
SIZES = (100_000, 400_000, 600_000, 900_000, 1_700_000)

requests = st.builds(Request, st.just("extract"), st.just(""), st.sampled_from("abcdef"), st.sampled_from(SIZES))
outcomes = st.sampled_from(["answer", "no usage", "busy", "rejected", "unknown", "killed"])
# A kill or a failed write strikes at the process's nth SQL statement from now; a rival, just before it writes.
mishaps = st.none() | st.just(("rival", 0)) | st.tuples(st.sampled_from(["kill", "failed write"]), st.integers(0, 11))
endings = st.tuples(st.tuples(outcomes, st.sampled_from([100, 50, 1])), mishaps)  # with the percent that is billed
jumps = st.sampled_from([timedelta(hours=5), timedelta(hours=20), timedelta(days=3), timedelta(days=4000)])


class Killed(BaseException):
    pass


@dataclass(eq=False)
class Spend:
    """The provider's side of one attempt."""

    at: datetime  # by the clock
    bill: int  # while it is open, the most that it can come to
    may_show: int  # the most that the ledger has reason to charge


class Store(sqlite3.Connection):
    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        self.execute("PRAGMA synchronous = OFF")  # no power is cut here

    def execute(self, statement, *values):
        if isinstance(process := threading.current_thread(), Process) and not statement.startswith("PRAGMA"):
            process.before(statement)
        return super().execute(statement, *values)


class Process(threading.Thread):
    """Asks one question through a client of its own, and is its own back end."""

    def __init__(self, world, request):
        super().__init__(daemon=True)
        self.world, self.request, self.workspace = world, request, world.workspace
        self.model = choice.describe(MODEL, self.workspace.settings, "named")
        self.worst_case = metering.worst_case(self.model, request)
        self.orders, self.reports = SimpleQueue(), SimpleQueue()
        self.mishap, self.countdown, self.dead, self.disturbed = None, 0, False, False
        self.spend = None

    def proceed(self, outcome, mishap):
        """Runs until it has sent a request (True) or has ended."""
        self.mishap, self.countdown = mishap or (None, 0)
        if outcome is None:
            self.start()
        else:
            self.orders.put(outcome)
        report = self.reports.get(timeout=60)
        if isinstance(report, BaseException):
            raise report
        return report

    def run(self):
        try:
            expected = suppress(ExtractorError, sqlite3.OperationalError, Killed)
            with expected, ask.Client(self.workspace, self.model, self.name) as opened:
                opened.ask(self.request)
        except BaseException as error:  # noqa: BLE001 (raised again in the test's thread)
            self.reports.put(error)
        self.reports.put(False)

    def before(self, statement):
        self.countdown -= 1
        if self.mishap == "rival" and statement.startswith("INSERT"):
            self.mishap = None
            self.world.rival_takes_the_rest()
        elif self.mishap in ("kill", "failed write") and self.countdown == -1:
            self.disturbed, self.dead = True, self.mishap == "kill"
            if not self.dead:
                raise sqlite3.OperationalError("database or disk is full")
        if self.dead:
            raise Killed

    def send(self, request):
        self.spend = self.world.provider_receives(metering.worst_case(self.model, request), self.workspace.settings)
        self.reports.put(True)
        outcome, percent = self.orders.get()
        self.spend.bill = 0 if outcome in ("busy", "rejected") else request.max_tokens * percent // 100
        if outcome in ("answer", "busy", "rejected"):
            self.spend.may_show = self.spend.bill
        if outcome in ("answer", "no usage"):
            return Reply("{}", "complete", Usage(1, self.spend.bill) if outcome == "answer" else None)
        self.dead = outcome == "killed"
        raise Killed if self.dead else CallFailed(outcome, "scripted")

    def close(self):
        pass


class Spending(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        self.folder = self.stack.enter_context(tempfile.TemporaryDirectory())
        self.stack.enter_context(mock.patch("os.fsync"))  # no power is cut here
        self.now = datetime.fromisoformat("2026-03-07T08:00:00Z")  # New York's summer time begins the next day
        for owner, name, value in (
            (clock, "now", self.read_the_clock),
            (sqlite3, "connect", partial(sqlite3.connect, factory=Store, check_same_thread=False)),
            (ask, "open_backend", lambda model, settings: threading.current_thread()),
            (ask, "_POLL_SECONDS", 0.001),
            (pacing, "FIRST_PAUSE_SECONDS", 0),
        ):
            self.stack.enter_context(mock.patch.object(owner, name, value))
        self.waiting = []  # the processes whose calls are open
        self.spends = []
        self.stretch = []  # the spends since the clock last moved on or the zone changed: they are of one real day
        self.way_back = None  # the right time, if the ledger saw that day before the clock was set back
        self.corrected = self.clock_was_wrong = False
        self.rows = []
        self.chosen = SETTINGS
        self.configure(timezone="America/New_York", daily_budget_usd=2)
        self.zones = {self.workspace.settings.timezone}
        self.db = self.stack.enter_context(closing(database.connect(self.workspace)))
        self.db.execute("PRAGMA busy_timeout = 0")

    def teardown(self):
        with self.stack:
            for process in self.waiting:
                process.proceed(("killed", 0), None)

    def read_the_clock(self):
        self.now += timedelta(microseconds=1)
        return self.now

    def configure(self, **changes):
        self.chosen = self.chosen | changes
        self.workspace = Workspace.open(self.folder, **self.chosen)

    @property
    def ledger(self):
        return Ledger(self.db, self.workspace.settings)

    def of_today(self, zone):
        return [spend for spend in self.spends if spend.at.astimezone(zone).date() == clock.today(zone)]

    def add(self, amount):
        self.spends.append(spend := Spend(self.now, amount, amount))
        self.stretch.append(spend)
        return spend

    def provider_receives(self, worst_case, settings):
        """The cap holds: whatever the open calls come to, the day's bill stays within it."""
        spend = self.add(worst_case)
        one_day = self.stretch if settings.timezone == self.workspace.settings.timezone else []
        assert sum(each.bill for each in {*self.of_today(settings.timezone), *one_day}) <= settings.cap
        return spend

    def rival_takes_the_rest(self):
        with suppress(sqlite3.OperationalError):  # the store is locked
            if amount := self.ledger.remaining():
                self.ledger.reserve(Payer("rival", "extract", MODEL), amount)
                self.provider_receives(amount, self.workspace.settings)

    def advance(self, process, outcome, mishap):
        earlier = process.spend
        if process.proceed(outcome, mishap):
            self.waiting.append(process)
        elif process.disturbed:  # its last call may be left open, or a reservation left unsent
            self.spends.append(Spend(self.now, 0, process.worst_case))
            if earlier:
                earlier.may_show = process.worst_case

    @rule(request=requests, mishap=mishaps, attempts=st.lists(endings, max_size=3))
    def a_process_asks(self, request, mishap, attempts):
        stored = answers.find(self.db, answers.Label.of(MODEL, request))
        self.advance(process := Process(self, request), None, mishap)
        assert not (stored and process.spend), "a stored answer was bought again"
        for ending in attempts:
            if process in self.waiting:
                self.advance(self.waiting.pop(), *ending)

    @precondition(lambda self: self.waiting)
    @rule(pick=st.integers(0, 9), ending=endings)
    def an_open_call_ends(self, pick, ending):
        self.advance(self.waiting.pop(pick % len(self.waiting)), *ending)

    @rule(amount=st.sampled_from([1_000, 300_000]))
    def a_host_agent_logs_spend(self, amount):
        self.ledger.record(amount, "host agent", {})
        self.add(amount)

    @rule(cap=st.sampled_from([1, 2, 3]))
    def the_cap_changes(self, cap):
        self.configure(daily_budget_usd=cap)

    @rule(zone=st.sampled_from(["Asia/Tokyo", "America/Los_Angeles"]))
    def the_zone_changes(self, zone):
        self.configure(timezone=zone)
        self.zones.add(self.workspace.settings.timezone)
        self.stretch, self.way_back = [], None

    @rule(by=jumps)
    def the_clock_moves_on(self, by):
        self.now += by
        self.stretch, self.way_back, self.corrected = [], None, False

    @precondition(lambda self: not self.corrected)  # a second jump would pass for time going by
    @rule(by=jumps)
    def the_clock_is_set_back(self, by):
        if self.stretch and not self.clock_was_wrong:
            self.way_back = self.now
        self.now -= by
        self.clock_was_wrong = True

    @rule(by=jumps, request=requests)
    def a_process_asks_while_the_clock_is_ahead(self, by, request):
        self.the_clock_moves_on(by)
        self.a_process_asks(request, None, [])
        self.the_clock_is_set_back(by)

    @precondition(lambda self: self.way_back)
    @rule()
    def the_clock_is_corrected(self):
        self.now, self.way_back, self.corrected = self.way_back, None, True

    @invariant()
    def the_ledger_never_shows_less_than_the_bill_nor_more_than_it_must(self):
        (total,) = self.db.execute("SELECT coalesce(sum(amount), 0) FROM ledger").fetchone()
        assert sum(spend.bill for spend in self.spends) <= total <= sum(spend.may_show for spend in self.spends)
        today, shown = self.of_today(self.workspace.settings.timezone), self.ledger.spent_today()
        assert shown >= sum(spend.bill for spend in {*today, *self.stretch})
        today_somewhere = {spend for zone in self.zones for spend in self.of_today(zone)}
        assert self.clock_was_wrong or shown <= sum(spend.may_show for spend in today_somewhere)
        assert self.ledger.remaining() == max(self.workspace.settings.cap - shown, 0)

    @invariant()
    def what_is_settled_has_its_answer(self):
        (settled,) = self.db.execute("SELECT count(*) FROM ledger WHERE kind = 'settle'").fetchone()
        assert settled <= self.db.execute("SELECT count(*) FROM answers").fetchone()[0]

    @invariant()
    def rows_are_only_added(self):
        rows = [tuple(row) for row in self.db.execute("SELECT * FROM ledger ORDER BY id")]
        assert rows[: len(self.rows)] == self.rows
        self.rows = rows


TestSpending = Spending.TestCase
# Shrinking a failure would take minutes.
TestSpending.settings = settings(max_examples=100, stateful_step_count=25, phases=[Phase.generate])
