import sqlite3
from datetime import date
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from extractor.budget.ledger import Ledger, Payer
from extractor.budget.prices import Usage
from extractor.core.errors import BudgetExceeded
from extractor.core.settings import Settings
from extractor.llm.metering import is_exceeded

PAYER = Payer("run", "extract", "claude-sonnet-5-6")
USAGE = Usage(1, 1)


@pytest.fixture
def ledger(db, set_time):
    set_time("2026-04-15T03:00:00Z")
    return Ledger(db, Settings())


def test_a_reservation_counts_until_it_is_settled_or_released(ledger):
    settled, released, lost, _still_open = (ledger.reserve(PAYER, 400_000) for _ in range(4))
    assert ledger.remaining() == 400_000
    ledger.settle(settled, 1_000, USAGE)
    ledger.release(released)
    ledger.keep_charged(lost)
    assert (ledger.spent(date(2026, 4, 15)), ledger.spent_by_run("run")) == (801_000, 801_000)
    assert ledger.unsettled() == 800_000


def test_the_cap_can_be_reached_but_not_passed(ledger):
    ledger.reserve(PAYER, 2_000_000)
    with pytest.raises(BudgetExceeded, match=r"\$0.0000 is left of the \$2.00 cap"):
        ledger.reserve(PAYER, 1)


def test_a_call_is_closed_once_and_no_row_ever_changes(ledger, db):
    call = ledger.reserve(PAYER, 1_000)
    ledger.release(call)
    with pytest.raises(sqlite3.IntegrityError):
        ledger.release(call)
    for statement in ("UPDATE ledger SET amount = 0", "DELETE FROM ledger"):
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            db.execute(statement)


def test_a_purpose_has_its_own_limit_inside_the_cap(ledger):
    dream = PAYER._replace(purpose="dream", limit=500_000)
    ledger.reserve(PAYER, 1_000_000)
    ledger.reserve(dream, 400_000)
    with pytest.raises(BudgetExceeded, match=r"limit of \$0.50 for dream"):
        ledger.reserve(dream, 100_001)
    ledger.reserve(PAYER, 600_000)
    with pytest.raises(BudgetExceeded, match="cap"):
        ledger.reserve(dream, 1)


def test_the_cap_resets_once_at_local_midnight(db, set_time):
    ledger = Ledger(db, Settings(timezone=ZoneInfo("Asia/Tokyo")))
    set_time("2026-04-14T23:50:00+09:00")
    ledger.reserve(PAYER, 2_000_000)
    assert ledger.remaining() == 0
    set_time("2026-04-15T00:10:00+09:00")
    ledger.reserve(PAYER, 2_000_000)
    set_time("2026-04-15T09:10:00+09:00")  # past midnight in UTC
    assert (ledger.today(), ledger.remaining()) == (date(2026, 4, 15), 0)


def test_a_day_of_25_hours_has_one_cap(db, set_time):
    ledger = Ledger(db, Settings(timezone=ZoneInfo("Europe/Berlin")))
    set_time("2026-10-25T00:10:00+02:00")
    ledger.reserve(PAYER, 2_000_000)
    set_time("2026-10-25T23:50:00+01:00")
    assert ledger.remaining() == 0


def test_a_call_that_ends_after_midnight_is_paid_by_the_day_that_reserved_it(ledger, set_time):
    call = ledger.reserve(PAYER, 1_500_000)
    set_time("2026-04-16T00:01:00Z")
    ledger.settle(call, 100_000, USAGE)
    assert (ledger.spent(date(2026, 4, 15)), ledger.remaining()) == (100_000, 2_000_000)


def test_a_clock_set_back_reopens_no_money(ledger, set_time):
    ledger.reserve(PAYER, 1_500_000)
    set_time("2026-04-12T03:00:00Z")
    assert ledger.remaining() == 500_000
    ledger.reserve(PAYER, 500_000)
    set_time("2026-04-15T04:00:00Z")
    assert ledger.remaining() == 0


def test_a_clock_that_was_years_ahead_blocks_for_one_day_only(ledger, set_time):
    set_time("2037-01-01T00:00:00Z")
    ledger.reserve(PAYER, 2_000_000)
    set_time("2026-04-15T03:00:00Z")
    with pytest.raises(BudgetExceeded):
        ledger.reserve(PAYER, 1)
    set_time("2026-04-16T03:00:00Z")
    ledger.reserve(PAYER, 1_000_000)
    assert (ledger.today(), ledger.remaining()) == (date(2026, 4, 16), 1_000_000)


def test_a_bill_above_its_reservation_raises_that_models_reservations_for_a_week(ledger, set_time):
    assert ledger.settle(ledger.reserve(PAYER, 10_000), 30_000, USAGE) == 20_000
    assert [ledger.needed(PAYER.model, amount) for amount in (1_000, 100_000)] == [21_000, 300_000]
    assert ledger.needed("openai/gpt-4o", 1_000) == 1_000
    with pytest.raises(BudgetExceeded, match="lately billed more than was reserved"):
        ledger.reserve(PAYER, 700_000)
    set_time("2026-04-22T04:00:00Z")
    assert ledger.needed(PAYER.model, 1_000) == 1_000


@pytest.mark.parametrize(
    ("model", "cap", "exceeded"),
    [(None, "0.01", True), (None, "0.03", False), ("claude-haiku-5-5", "0.01", False), ("local", "0", False)],
)
def test_exceeded_means_that_the_smallest_request_cannot_be_paid(db, model, cap, exceeded):
    settings = Settings(model=model, daily_budget_usd=Decimal(cap))
    assert is_exceeded(Ledger(db, settings), settings) is exceeded


def test_a_clock_that_jumps_ahead_and_comes_back_gives_no_second_cap(ledger, set_time):
    ledger.reserve(PAYER, 1_500_000)
    set_time("2037-01-01T00:00:00Z")
    ledger.reserve(PAYER, 100_000)
    set_time("2026-04-15T04:00:00Z")
    assert (ledger.spent_today(), ledger.remaining()) == (1_600_000, 400_000)


def test_what_is_spent_before_the_clock_is_believed_again_still_counts_afterwards(ledger, set_time):
    set_time("2037-01-01T00:00:00Z")
    ledger.reserve(PAYER, 100_000)
    set_time("2026-04-15T12:00:00Z")
    assert ledger.remaining() == 1_900_000
    set_time("2026-04-16T03:00:00Z")
    ledger.reserve(PAYER, 1_900_000)
    set_time("2026-04-16T13:00:00Z")
    assert (ledger.today(), ledger.remaining()) == (date(2026, 4, 16), 100_000)


def test_a_clock_set_back_twice_blocks_for_one_day_only(ledger, set_time):
    ledger.reserve(PAYER, 2_000_000)
    for now, left in (("2025-01-01T03", 0), ("2020-01-01T03", 0), ("2020-01-02T04", 2_000_000)):
        set_time(f"{now}:00:00Z")
        assert ledger.remaining() == left


def test_an_overrun_is_remembered_while_the_clock_is_set_back(ledger, set_time):
    ledger.reserve(PAYER, 1)
    set_time("2020-01-01T00:00:00Z")
    ledger.settle(ledger.reserve(PAYER, 10_000), 30_000, USAGE)
    assert ledger.needed(PAYER.model, 10_000) == 30_000


def test_a_new_time_zone_does_not_end_the_day_sooner(db, set_time):
    set_time("2026-04-15T18:00:00-07:00")
    Ledger(db, Settings(timezone=ZoneInfo("America/Los_Angeles"))).reserve(PAYER, 1_700_000)
    moved = Ledger(db, Settings(timezone=ZoneInfo("America/New_York")))
    for now, left in (("15T22:00", 300_000), ("15T23:59", 300_000), ("16T00:01", 2_000_000)):
        set_time(f"2026-04-{now}:00-07:00")
        assert moved.remaining() == left
