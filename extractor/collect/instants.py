"""Timestamps as programs and people write them, as whole microseconds since 1970."""

import re
from datetime import UTC, date, datetime, timedelta, tzinfo

from extractor.core import clock

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_LATEST = 32_503_680_000 * 10**6  # the year 3000
_EPOCH_DIGITS = re.compile(r"\d{9,19}(?:\.\d+)?")
_TIME = (
    r"(?i)T?(?<![\d:+])(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?\s?([ap]\.?m\.?)?"
    r"\s?(Z\b|UTC|GMT)?\s?([+-]\d\d:?(?:\d\d)?)?(?: \([\w ]+\))?"
)


def to_micros(instant: datetime) -> int:
    return (instant - _EPOCH) // _MICROSECOND


def from_micros(micros: int) -> datetime:
    return _EPOCH + micros * _MICROSECOND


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
    if number < 1e8:
        raise ValueError("a counter, not a time")
    return round(
        number * 10**6
        if number < 1e11
        else number * 1000
        if number < 1e14
        else number
        if number < 1e17
        else number // 1000
    )


def _read_text(text: str, zone: tzinfo) -> int:
    if text[4:5] != "-" and _EPOCH_DIGITS.fullmatch(text.strip()):
        return _read_number(float(text) if "." in text else int(text))
    try:
        instant = datetime.fromisoformat(text)
    except ValueError:
        instant = _read_spelled(text[:100])
    return to_micros(instant if instant.tzinfo else instant.replace(tzinfo=zone))


def _read_spelled(text: str) -> datetime:
    time = re.search(_TIME, text)
    if time is None:
        return datetime.fromisoformat(clock.read_date(text).isoformat())
    if re.match(r"\s*[A-Z]{3,4}\b", text[time.end() :]):
        raise ValueError("a zone's abbreviation has several meanings")
    day = clock.read_date(f"{text[: time.start()].strip(' ,').removesuffix(' at')} {text[time.end() :]}".strip(" ,"))
    hour, minute, second, fraction, half, utc, offset = time.groups()
    hours = int(hour) % 12 + 12 * (half[0] in "pP") if half else int(hour)
    return datetime.fromisoformat(
        f"{day}T{hours:02}:{minute}:{second or '00'}.{fraction or 0}{offset or ('Z' if utc else '')}"
    )
