"""The append-only ledger. Amounts are micro-dollars, and spend always includes open reservations."""

import json
import logging
import math
import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, datetime, timedelta
from fractions import Fraction
from typing import NamedTuple

from extractor.budget import day_total
from extractor.budget.day_total import DayTotal
from extractor.budget.prices import Usage
from extractor.core import clock, database, money
from extractor.core.database import transaction
from extractor.core.errors import BudgetExceeded
from extractor.core.settings import Settings

log = logging.getLogger(__name__)

OVERRUN_MEMORY = timedelta(days=7)
_DAY = timedelta(days=1)

RECENT_DAYS = 7
MONTH_DAYS = 30


class Payer(NamedTuple):
    run: str
    purpose: str
    model: str
    caller: str | None = None  # see callers.py
    limit: int | None = None  # the most that this purpose may spend today
    held_back: int = 0  # what must be left under the cap beside this call


class Shortfall(BudgetExceeded):
    def __init__(self, message: str, missing: int, held: Counter[str | None]) -> None:
        super().__init__(message)
        self.missing = missing
        self.held = held  # the open reservations that stand in the way, by caller


class _Entry(NamedTuple):
    """A call or a host agent's spend, as it stands."""

    amount: int
    state: str  # the kind of its last row
    purpose: str
    caller: str | None


class Ledger:
    def __init__(self, db: sqlite3.Connection, settings: Settings) -> None:
        self._db = db
        self._settings = settings

    def today(self) -> date:
        """The budget day, which a clock set back does not move."""
        return self._day_of(self._now())

    def spent(self, day: date, purpose: str | None = None) -> int:
        """What is charged to that day."""
        return self._spent_between(*self._bounds(day), purpose)

    def spent_today(self) -> int:
        """What counts against the cap now."""
        return sum(entry.amount for entry in self._counted(self.today()))

    def spent_by_stage(self, first: date, last: date) -> dict[str, int]:
        """By the purpose of the calls, the dearest first."""
        rows = self._db.execute(
            "SELECT purpose, sum(amount) AS spent FROM ledger WHERE charged_at >= ? AND charged_at < ? "
            "GROUP BY purpose HAVING spent > 0 ORDER BY spent DESC",
            (self._bounds(first)[0], self._bounds(last)[1]),
        )
        return dict(rows)

    def spent_by_run(self, run: str) -> int:
        query = "SELECT coalesce(sum(amount), 0) FROM ledger WHERE run = ?"
        total: int = self._db.execute(query, (run,)).fetchone()[0]
        return total

    def remaining(self) -> int:
        return max(self._settings.cap - self.spent_today(), 0)

    def last_paid_model(self) -> str | None:
        row = self._db.execute("SELECT model FROM ledger WHERE kind = 'reserve' ORDER BY id DESC LIMIT 1").fetchone()
        return row[0] if row else None

    def unsettled(self) -> int:
        """The part of today's spend that is reservations with no known bill."""
        return sum(entry.amount for entry in self._counted(self.today()) if entry.state in ("reserve", "unknown"))

    def needed(self, model: str, worst_case: int) -> int:
        """The reservation for this worst case: more, if the model has lately billed above one.

        The cause may grow with the request (a finer tokenizer) or not (a long hidden prompt), so both are allowed for.
        """
        now = self._now()
        overruns = self._db.execute(
            "SELECT call.worst_case, call.amount + ending.amount FROM ledger ending "
            "JOIN ledger call ON call.id = ending.closes "
            "WHERE ending.kind = 'settle' AND ending.amount > 0 AND ending.model = ? "
            "AND max(ending.at, ending.charged_at) BETWEEN ? AND ?",
            (model, clock.stamp(now - OVERRUN_MEMORY), clock.stamp(now + _DAY)),
        )
        needed = worst_case
        for expected, bill in overruns:
            needed = max(needed, worst_case + bill - expected, math.ceil(Fraction(worst_case * bill, expected)))
        return needed

    def reserve(self, payer: Payer, worst_case: int) -> int:
        """Check the cap and set the money aside, in one transaction. Returns the call's id, or raises Shortfall."""
        self._now()  # a refusal must not roll back the mark of a clock set back
        with self._booking():
            now = self._now()
            amount = self.needed(payer.model, worst_case)
            why = f" ({payer.model} lately billed more than was reserved)" if amount > worst_case else ""
            entries = self._counted(self._day_of(now))
            if payer.limit is not None:
                own = [entry for entry in entries if entry.purpose == payer.purpose]
                bound = f"today's limit of {money.show(payer.limit)} for {payer.purpose}"
                self._require(amount, why, own, payer.limit, bound)
            cap = self._settings.cap
            self._require(amount, why, entries, cap - payer.held_back, f"the {money.show(cap)} cap")
            who = {"run": payer.run, "purpose": payer.purpose, "model": payer.model, "holder": payer.caller}
            return self._append("reserve", amount, now, worst_case=worst_case, **who)

    def settle(self, call: int, bill: int, usage: Usage) -> int:
        """Close a call at its bill. Returns by how much that passed the reservation, if it did."""
        return max(self._close(call, "settle", bill, usage._asdict()), 0)

    def release(self, call: int) -> None:
        """Close a call that was surely not billed."""
        self._close(call, "release", 0, {})

    def keep_charged(self, call: int) -> None:
        """Close a call whose bill will never be known."""
        self._close(call, "unknown", None, {})

    def record(self, amount: int, purpose: str, details: Mapping[str, object]) -> None:
        """Count money that was spent elsewhere, even past the cap."""
        with self._booking():
            self._append("log", amount, self._now(), purpose=purpose, details=json.dumps(details))

    @contextmanager
    def _booking(self) -> Iterator[None]:
        """One transaction, which first makes up for lost rows and in the end notes the day's total."""
        with transaction(self._db):
            if lost := self._lost():
                log.warning("The ledger has lost %s of today's spend, which still counts.", money.show(lost.spent, 4))
                day = datetime.fromisoformat(lost.start)
                self._append("log", lost.spent, day, purpose=database.LOST_LEDGER, day_ends_at=lost.end)
            yield
            today = self.today()
            day_total.write(self._db, DayTotal(*self._bounds(today), self.spent(today)))

    def _lost(self) -> DayTotal | None:
        """What the note of today's total has and the ledger lacks, as after the store was deleted or put back."""
        noted = day_total.read(self._db)
        if noted is None or not noted.start <= clock.stamp(clock.now()) < noted.end:
            return None
        missing = noted.spent - self._spent_between(noted.start, noted.end)
        return noted._replace(spent=missing) if missing > 0 else None

    def _spent_between(self, start: str, end: str, purpose: str | None = None) -> int:
        total: int = self._db.execute(
            "SELECT coalesce(sum(amount), 0) FROM ledger "
            "WHERE charged_at >= ? AND charged_at < ? AND (?3 IS NULL OR purpose = ?3)",
            (start, end, purpose),
        ).fetchone()[0]
        return total

    def _require(self, amount: int, why: str, entries: Sequence[_Entry], most: int, bound: str) -> None:
        left = most - sum(entry.amount for entry in entries)
        if amount <= left:
            return
        held: Counter[str | None] = Counter()
        for entry in entries:
            if entry.state == "reserve":
                held[entry.caller] += entry.amount
        message = (
            f"The next request could cost {money.show(amount, 4)}{why}, and {money.show(max(left, 0), 4)} is left of "
            f"{bound}."
        )
        raise Shortfall(message, amount - left, held)

    def _counted(self, today: date) -> list[_Entry]:
        """What is charged to the budget day, and what was spent while the clock showed the date that it shows now.

        The two differ only after the clock has been wrong. Either alone would then give a second cap. So would a new
        time zone, unless spend counted until its day ends in the old one too.
        """
        now = clock.now()
        rows = self._db.execute(
            "SELECT call.amount + coalesce(ending.amount, 0), coalesce(ending.kind, call.kind), call.purpose, "
            "call.holder FROM ledger call LEFT JOIN ledger ending ON ending.closes = call.id "
            "WHERE call.kind IN ('reserve', 'log') "
            "AND (call.charged_at >= ? AND call.charged_at < ? OR call.at >= ? AND call.at < ? "
            "OR call.charged_at BETWEEN ?5 AND ?6 AND call.day_ends_at > ?6)",
            (*self._bounds(today), *self._bounds(self._day_of(now)), clock.stamp(now - 2 * _DAY), clock.stamp(now)),
        )
        entries = [_Entry(*row) for row in rows]
        return [*entries, _Entry(lost.spent, "log", database.LOST_LEDGER, None)] if (lost := self._lost()) else entries

    def _close(self, call: int, kind: str, bill: int | None, details: Mapping[str, object]) -> int:
        opened = self._db.execute("SELECT * FROM ledger WHERE id = ?", (call,)).fetchone()
        change: int = 0 if bill is None else bill - opened["amount"]
        who = {column: opened[column] for column in ("run", "purpose", "model")}
        charged_at = datetime.fromisoformat(opened["charged_at"])
        with self._booking():
            self._append(kind, change, charged_at, closes=call, details=json.dumps(details), **who)
        return change

    def _append(self, kind: str, amount: int, charged_at: datetime, **columns: object) -> int:
        row = {"kind": kind, "amount": amount, "at": clock.stamp(clock.now()), "charged_at": clock.stamp(charged_at)}
        row["day_ends_at"] = self._bounds(self._day_of(charged_at))[1]
        names, values = zip(*(row | columns).items(), strict=True)
        query = f"INSERT INTO ledger ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})"
        return self._db.execute(query, values).lastrowid or 0

    def _now(self) -> datetime:
        """The instant to charge: the clock's, unless that lies on a day before the latest charge.

        Then the later day goes on paying. It may be that the clock was wrong earlier and is right now, so once it
        has run for a whole day it is believed again.
        """
        last = self._db.execute(
            "SELECT charged_at FROM ledger WHERE closes IS NULL ORDER BY id DESC LIMIT 1"
        ).fetchone()
        now = clock.now()  # after the query, or another process could seem to be ahead at midnight
        if last is None or self._day_of(latest := datetime.fromisoformat(last[0])) <= self._day_of(now):
            return now
        return now if self._time_behind(now, latest) >= _DAY else latest

    def _time_behind(self, now: datetime, latest: datetime) -> timedelta:
        """How long the clock has run since it was found behind the latest charge, which leaves a mark."""
        mark = self._db.execute(
            "SELECT at FROM ledger WHERE kind = 'clock' AND charged_at = ? ORDER BY id DESC LIMIT 1",
            (clock.stamp(latest),),
        ).fetchone()
        if mark and (since := datetime.fromisoformat(mark[0])) <= clock.now():  # else it was set back once more
            return now - since
        log.warning(
            "The clock says %s, but money was spent on %s. For the next 24 hours both days share one cap.",
            self._day_of(now),
            self._day_of(latest),
        )
        self._append("clock", 0, latest)
        return timedelta(0)

    def _day_of(self, instant: datetime) -> date:
        return instant.astimezone(self._settings.timezone).date()

    def _bounds(self, day: date) -> tuple[str, str]:
        zone = self._settings.timezone
        return clock.stamp(clock.start_of(day, zone)), clock.stamp(clock.end_of(day, zone))


class Summary(NamedTuple):
    recent: dict[date, int]  # oldest first, ending today
    month: int  # spent in the last 30 days
    stages: dict[str, int]  # the same, by what it was spent on
    projection: int  # for the next 30
    unsettled: int  # the part of today's spend that is reservations, not bills


def describe_stages(stages: Mapping[str, int]) -> str:
    return ", ".join(f"{stage} {money.show(spent, 4)}" for stage, spent in stages.items())


def summarize(ledger: Ledger) -> Summary:
    today = ledger.today()
    month = {day: ledger.spent(day) for day in clock.days_between(today - timedelta(days=MONTH_DAYS - 1), today)}
    # Days before the first spend would only thin the average of a new workspace.
    first = next((day for day, spent in month.items() if spent), today)
    total = sum(month.values())
    return Summary(
        recent=dict(list(month.items())[-RECENT_DAYS:]),
        month=total,
        stages=ledger.spent_by_stage(min(month), today),
        projection=total * MONTH_DAYS // ((today - first).days + 1),
        unsettled=ledger.unsettled(),
    )
