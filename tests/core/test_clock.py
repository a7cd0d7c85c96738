from datetime import UTC, date
from zoneinfo import ZoneInfo

import pytest

from extractor.core.clock import parse_day
from extractor.core.errors import UsageError


@pytest.fixture(autouse=True)
def late_in_april(set_time):
    set_time("2026-04-20T22:00:00Z")


@pytest.mark.parametrize(
    "text",
    ["2026-04-14", "2026/4/14", "20260414", "14.04.2026", "14/04/2026", "04/14/2026", "14 April 2026", "Apr 14, 2026"],
)
def test_every_spelling_with_one_meaning_is_read(text):
    assert parse_day(text, UTC) == date(2026, 4, 14)


def test_today_and_yesterday_follow_the_zone():
    assert parse_day("today", ZoneInfo("Asia/Tokyo")) == date(2026, 4, 21)
    assert parse_day("Yesterday", UTC) == date(2026, 4, 19)


@pytest.mark.parametrize("text", ["5", "", "April 2026", "03/04/2026", "2026-02-30", "2026-04-21", "0026-04-14"])
def test_no_date_is_guessed(text):
    with pytest.raises(UsageError):
        parse_day(text, UTC)


def test_a_future_day_is_allowed_where_asked_for_but_not_the_calendars_end():
    assert parse_day("2031-01-01", UTC, future=True) == date(2031, 1, 1)
    with pytest.raises(UsageError, match="Check the year"):
        parse_day("9999-12-31", UTC, future=True)
