"""Timestamps as programs and people write them, as whole microseconds since 1970."""

import re
from datetime import UTC, date, datetime, timedelta, tzinfo

from extractor.core import clock

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_LATEST = 32_503_680_000 * 10**6  # the year 3000
_LONGEST_SPELLING = 100
_EPOCH_DIGITS = re.compile(r"\d{9,19}(?:\.\d+)?")
_EPOCH_SECONDS = 10**9, 10**10  # 2001 to 2286: any other number is a counter, or a date without its dashes
_TICKS_IN_A_SECOND = 1, 10**3, 10**6, 10**9
_TIME = (
    r"(?i)T?(?<![\d:+])(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r"\s?(?P<half>[ap]\.?m\.?)?\s?(?P<utc>Z\b|UTC?\b|GMT)?"
    r"\s?(?:(?P<offset>[+-]\d\d:?(?:\d\d)?)(?: (?-i:[A-Z]{3,5})\b)?)?(?: \([\w ]+\))?"
)


def to_micros(instant: datetime) -> int:
    return (instant - _EPOCH) // _MICROSECOND


def from_micros(micros: int) -> datetime:
    return _EPOCH + micros * _MICROSECOND


def day_of(micros: int, zone: tzinfo) -> date:
    return from_micros(micros).astimezone(zone).date()


def span(first: date, last: date, zone: tzinfo) -> tuple[int, int]:
    """The first and last microsecond of these days."""
    return to_micros(clock.start_of(first, zone)), to_micros(clock.start_of(last + timedelta(days=1), zone)) - 1


def read_instant(written: object, zone: tzinfo) -> int | None:
    """None if it has no single meaning. A time that names no zone is in `zone`."""
    try:
        if isinstance(written, str):
            micros = _read_text(written, zone)
        elif isinstance(written, int | float):
            micros = _read_number(written)
        else:
            return None
    except (ValueError, OverflowError):
        return None
    return micros if 0 < micros < _LATEST else None


def _read_number(number: float) -> int:
    """Seconds, or thousandths, millionths or billionths of one: the size tells which."""
    least, most = _EPOCH_SECONDS
    for ticks in _TICKS_IN_A_SECOND:
        if least * ticks <= number < most * ticks:
            return int(number * 10**6 // ticks)
    raise ValueError("it is no time since 1970 in any unit")


def _read_text(text: str, zone: tzinfo) -> int:
    if text[4:5] != "-" and _EPOCH_DIGITS.fullmatch(text.strip()):
        return _read_number(float(text) if "." in text else int(text))
    try:
        instant = datetime.fromisoformat(text)
    except ValueError:
        instant = datetime.fromisoformat(_as_iso(text[:_LONGEST_SPELLING]))
    return to_micros(instant if instant.tzinfo else instant.replace(tzinfo=zone))


def _as_iso(text: str) -> str:
    """Whatever stands around the time of day is the date."""
    time = re.search(_TIME, text)
    if time is None:
        return clock.read_date(text).isoformat()
    before, after = text[: time.start()].strip(" ,").removesuffix(" at"), text[time.end() :]
    if re.match(r"\s*[A-Z]{3,4}\b", after):
        raise ValueError("a zone's abbreviation has several meanings")
    day, hour = clock.read_date(f"{before} {after}".strip(" ,")), int(time["hour"])
    if time["half"]:
        hour = hour % 12 + (12 if time["half"][0] in "pP" else 0)
    offset = time["offset"] or ("Z" if time["utc"] else "")
    return f"{day}T{hour:02}:{time['minute']}:{time['second'] or '00'}.{time['fraction'] or 0}{offset}"
