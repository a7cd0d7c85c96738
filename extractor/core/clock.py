"""Instants and days. Call `clock.now()` through the module, so that a test can set the time."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from extractor.core.errors import UsageError

FIRST_DAY = date(1970, 1, 2)  # before every transcript, and after the epoch in every time zone
_YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d{1,2})\2(\d{1,2})(?:[T ]\d.*)?")
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.])(\d{1,2})\2(\d{4})")


def now() -> datetime:
    return datetime.now(UTC)


def today(zone: tzinfo) -> date:
    return now().astimezone(zone).date()


def stamp(instant: datetime) -> str:
    """The stored form of an instant: UTC and of fixed width, so that text order is time order."""
    return instant.astimezone(UTC).isoformat(timespec="microseconds")


def start_of(day: date, zone: tzinfo) -> datetime:
    return datetime.combine(day, time.min, zone).astimezone(UTC)


def end_of(day: date, zone: tzinfo) -> datetime:
    return start_of(day + timedelta(days=1), zone)


def days_between(first: date, last: date) -> Iterator[date]:
    """Both ends are included."""
    return (first + timedelta(days=offset) for offset in range((last - first).days + 1))


def read_date(text: str) -> date:
    """Read a whole date in any spelling that has one meaning. Raises ValueError with the cause."""
    text = text.strip()
    if match := _YEAR_FIRST.fullmatch(text):
        return date(int(match[1]), int(match[3]), int(match[4]))
    if match := _YEAR_LAST.fullmatch(text):
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        if match[2] == "." or first > 12 or first == second:  # dots are only ever day first
            return date(year, second, first)
        if second > 12:
            return date(year, first, second)
        raise ValueError("it could be day first or month first")
    if re.fullmatch(r"\d{8}", text):
        return date.fromisoformat(text)
    return _read_spelled_date(text)


def _read_spelled_date(text: str) -> date:
    from dateutil import parser

    if len(text) > 60 or not re.search(r"\d{4}", text) or not re.search(r"[A-Za-z]{3}", text):
        raise ValueError("it needs a day, a month and a four-digit year")
    try:
        # The parser fills what is missing from its default; two defaults expose that.
        readings = {
            parser.parse(text, default=datetime(year, month, month, tzinfo=UTC), ignoretz=True).date()
            for year, month in ((2000, 1), (2004, 3))
        }
    except (ValueError, OverflowError) as error:
        raise ValueError("there is no such day") from error
    if len(readings) > 1:
        raise ValueError("it needs a day, a month and a four-digit year")
    return readings.pop()


def parse_day(value: str | date, zone: tzinfo, *, future: bool = False) -> date:
    """Read a day that a user gave, which may be `today` or `yesterday`."""
    current = today(zone)
    if isinstance(value, date):
        day = value.date() if isinstance(value, datetime) else value
    elif (back := {"today": 0, "yesterday": 1}.get(value.strip().lower())) is not None:
        day = current - timedelta(days=back)
    else:
        try:
            day = read_date(value)
        except ValueError as error:
            raise UsageError(f"{value!r} is not a date: {error}. Write it as YYYY-MM-DD, like {current}.") from error
    if day > current and not future:
        raise UsageError(f"{day} is in the future: today is {current} in {zone}. Give today or an earlier day.")
    if not 1970 <= day.year < 9000:  # sums of days must stay within the calendar
        raise UsageError(f"{day} is far from any transcript. Check the year.")
    return day
