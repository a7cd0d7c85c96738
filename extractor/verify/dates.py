"""Dates and times: "15 july" is 2026-07-15, and "yesterday" counts from the day on which it was said."""

import datetime as dt
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from extractor.core.language import Found, Token
from extractor.verify.quantities import Reading, Value

_EDGE = r"(?<![\d.:/-])"
_YEAR_FIRST = re.compile(_EDGE + r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d|\.\d)T?")
_YEAR_LAST = re.compile(_EDGE + r"(\d\d?)([-/.])(\d\d?)\2(20\d\d|19\d\d|(?<=/)\d\d)(?!\d|\.\d)")
_YEAR_MONTH = re.compile(_EDGE + r"((?:19|20)\d\d)-(0[1-9]|1[0-2])(?![\d-])")
_NO_YEAR = re.compile(_EDGE + r"(\d\d?)(?:/(\d\d?)(?![\d/])|\.(\d\d?)\.(?!\d))")
_HAN = re.compile(r"(?:(\d{4}) ?[年년] ?)?(?<!\d)(\d\d?) ?[月월](?: ?(\d\d?) ?[日号일])?")
_ORDINAL_DAY = re.compile(r"(?<![\d.])(\d\d?)(?:st|nd|rd|th|号|日)(?![a-z])")
_TIME = re.compile(
    r"(?<![\d.:])(\d\d?)(?:[:h](\d\d)(?::\d\d)?(?!\d)|[.](\d\d)(?= ?(?:[ap]\.?m\b|uhr))| ?[点時](?:(半)|(\d\d?)分?)?)?"
    r"(?: ?(?:([ap])\.?m\b|(uhr|o'clock)))?",
    re.IGNORECASE,
)
_DAY_BEFORE = re.compile(r"(?<![\d.:])(?:(\d\d?) ?(?:-|–|to|and) ?)?(\d\d?)(?:st|nd|rd|th|er|\.)? ?(?:of |de )?$")
_DAY_AFTER = re.compile(
    r"\.? (?:the )?(?P<day>(?P<number>\d\d?)(?:st|nd|rd|th)?)(?![\d:])"
    r"(?: ?(?:-|–|to) ?(?P<other>\d\d?)(?![\d:]))?"
)
_YEAR_AFTER = re.compile(r"\.?,? (?:de |of )?((?:19|20)\d\d)(?!\d)")
_RELATIVE_YEAR = re.compile(r",? (?:of )?(next|last) year")
_SPAN = re.compile(r"(?i)\b(in )?(\d{1,3}|an?|one|two|three|four|five|six|ten) (day|week|month|year)s?( ago)?")
_SPAN_COUNTS = {"a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "ten": 10}
_SPAN_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_BEFORE_A_MONTH = frozenset({"in", "of", "by", "until", "since", "from", "to", "early", "late", "mid", "last", "next"})
_NEAR_DAYS = 300  # a date with no year lies no further off
_LOOK_BACK = 20  # characters before a month's name in which its day may stand


def read_dates(text: str, tokens: Sequence[Token], labelled: Sequence[Found], day: dt.date) -> Iterator[Value]:
    """Dates and times that are written with digits. The surer readings come first."""
    if not any(token.text[0].isdecimal() for token in tokens):
        return
    for match in _YEAR_FIRST.finditer(text):
        yield from _date(text, match.span(), _days(day, match[1], match[2], match[3]))
    for match in _YEAR_LAST.finditer(text):
        year = match[4] if len(match[4]) == 4 else f"20{match[4]}"
        month_first = [] if match[2] == "." else _days(day, year, match[1], match[3])
        yield from _date(text, match.span(), _days(day, year, match[3], match[1]) + month_first)
    for match in _HAN.finditer(text):
        if match[3]:
            yield from _date(text, match.span(), _days(day, *match.groups()))
        else:
            yield _month(text, match.span(), int(match[2]), match[1], day)
    for match in _YEAR_MONTH.finditer(text):
        yield _month(text, match.span(), int(match[2]), match[1], day)
    for found in labelled:
        for month in _numbers(found, "month"):
            yield from _named_month(text, (tokens[found.first].start, tokens[found.last - 1].end), month, day)
    yield from _times(text)
    for match in _ORDINAL_DAY.finditer(text):
        number = int(match[1])
        implied = frozenset({("day of month", number), ("unitless", number)})
        yield Value("number", match[0], *match.span(), frozenset({("number", number)}), implied)


def read_bare_names(tokens: Sequence[Token], labelled: Sequence[Found], day: dt.date) -> Iterator[Value]:
    """Weekdays, months, and words such as "yesterday", "noon" and "last year"."""
    for found in labelled:
        start, end = tokens[found.first].start, tokens[found.last - 1].end
        text = " ".join(token.text for token in tokens[found.first : found.last])
        for number in _numbers(found, "weekday"):
            near = (day + dt.timedelta(days) for days in _weekday_reach(tokens, found))
            days = frozenset(("date", each) for each in near if each.isoweekday() == number)
            yield Value("weekday", text, start, end, frozenset({("weekday", number)}), days)
        for offset in _numbers(found, "days"):
            meant = day + dt.timedelta(offset)
            yield Value("date", text, start, end, frozenset({("date", meant)}), _implied_by([meant]), loose=True)
        for offset in _numbers(found, "months"):
            year, month = divmod(day.year * 12 + day.month - 1 + offset, 12)
            implied = frozenset({("month", (year, month + 1)), ("number", year)})
            yield Value("month", text, start, end, frozenset(), implied, loose=True)
        for offset in _numbers(found, "years"):
            yield Value("month", text, start, end, frozenset(), frozenset({("number", day.year + offset)}), loose=True)
        for hour in _numbers(found, "hour"):
            yield Value("time", text, start, end, frozenset({("clock", hour * 60)}), loose=True)
        for month in _numbers(found, "month"):
            led = bool(found.first) and tokens[found.first - 1].word in _BEFORE_A_MONTH
            if led or found.labels.isdisjoint(("ambiguous 1", "abbreviated 1")):  # "may", "Jan"
                months = frozenset(("month", (day.year + offset, month)) for offset in (-1, 0, 1))
                yield Value("month", text, start, end, months)


def _weekday_reach(tokens: Sequence[Token], weekday: Found) -> range:
    """The days, counted from today, on which a weekday may fall. "Next Friday" may be the one after the coming one."""
    around = {token.word for token in tokens[max(0, weekday.first - 2) : weekday.last + 2]}
    if "last" in around:
        return range(-13, 0)
    return range(1, 15) if around & {"next", "after", "following"} else range(-6, 8)


def implied_days(text: str, day: dt.date) -> set[Reading]:
    """Dates that the text may be giving in passing: "in two weeks", "3 days ago", "15/7"."""
    days = []
    for match in _SPAN.finditer(text):
        count = _SPAN_COUNTS.get(match[2].lower()) or int(match[2])
        if match[1] or match[4]:
            with suppress(OverflowError):
                days.append(day + dt.timedelta(count * _SPAN_DAYS[match[3].lower()] * (-1 if match[4] else 1)))
    for match in _NO_YEAR.finditer(text):
        days += _days(day, None, match[2] or match[3], match[1])
        days += _days(day, None, match[1], match[2]) if match[2] else []
    return {("date", each) for each in days} | {each for each in _implied_by(days) if each[0] != "weekday"}


def _numbers(found: Found, label: str) -> list[int]:
    return [int(each.partition(" ")[2]) for each in found.labels if each.partition(" ")[0] == label]


def _days(today: dt.date, year: str | None, month: str | int, day: str) -> list[dt.date]:
    """The days meant. With no year: the last such day and the next."""
    days = []
    for each in [int(year)] if year else range(today.year - 1, today.year + 2):
        with suppress(ValueError):
            days.append(dt.date(each, int(month), int(day)))
    return days if year else [each for each in days if abs((each - today).days) < _NEAR_DAYS]


def _implied_by(days: Sequence[dt.date]) -> frozenset[Reading]:
    return frozenset(
        reading
        for day in days
        for reading in (("weekday", day.isoweekday()), ("month", (day.year, day.month)), ("number", day.year))
    )


def _date(text: str, span: tuple[int, int], days: Sequence[dt.date], others: Iterable[dt.date] = ()) -> Iterator[Value]:
    if days:
        means: set[Reading] = {("date", day) for day in days} | {("day of month", day.day) for day in days}
        implies = _implied_by(days) | {("number", day.day) for day in days} | {("date", day) for day in others}
        yield Value("date", text[span[0] : span[1]], *span, frozenset(means), implies)


def _month(text: str, span: tuple[int, int], month: int, year: str | None, today: dt.date) -> Value:
    years = [int(year)] if year else range(today.year - 1, today.year + 2)
    means = frozenset(("month", (each, month)) for each in years)
    return Value("month", text[span[0] : span[1]], *span, means, frozenset({("number", int(year))} if year else ()))


def _named_month(text: str, span: tuple[int, int], month: int, today: dt.date) -> Iterator[Value]:
    start, end = span
    before, after = _DAY_BEFORE.search(text, max(0, start - _LOOK_BACK), start), _DAY_AFTER.match(text, end)
    if before:
        start, number, other = before.start(2), before[2], before[1]
    elif after:
        end, number, other = after.end("day"), after["number"], after["other"]
    written_year = _YEAR_AFTER.match(text, end)
    year, end = (written_year[1], written_year.end()) if written_year else (None, end)
    if relative := _RELATIVE_YEAR.match(text, end):
        year = str(today.year + (1 if relative[1] == "next" else -1))
    if before or after:
        other_end = _days(today, year, month, other) if other else []  # of a range: "3-7 June"
        yield from _date(text, (start, end), _days(today, year, month, number), other_end)
    elif year:
        yield _month(text, (start, end), month, year, today)


def _times(text: str) -> Iterator[Value]:
    for match in _TIME.finditer(text):
        hour, minute = int(match[1]), 30 if match[4] else int(match[2] or match[3] or match[5] or 0)
        if match[0] == match[1] or hour > 24 or minute > 59:
            continue
        if match[6]:
            hours = {hour % 12 + 12 * (match[6].lower() == "p")}
        else:  # "2:30" may be in the afternoon; "02:30" is not
            hours = {hour % 24} if match[1].startswith("0") or hour > 12 else {hour, (hour + 12) % 24}
        means = frozenset(("clock", each * 60 + minute) for each in hours)
        implies: set[Reading] = {("seconds", hour * 3600 + minute * 60)}  # "1h30"
        implies |= set() if minute else {("number", hour), ("number", hour % 12)}
        yield Value("time", match[0], *match.span(), means, frozenset(implies))


def past_day(text: str, values: Iterable[Value], day: dt.date) -> dt.date | None:
    """The earlier day that a clause names by counting back from `day`, if it does."""
    counted = [value for value in values if value.kind == "date" and value.loose]
    readings = {reading for value in counted for reading in value.means}
    readings |= implied_days(text, day) if re.search(r"(?i)(?:day|week)s? ago", text) else set()
    return max((each for _, each in readings if isinstance(each, dt.date) and each < day), default=None)
