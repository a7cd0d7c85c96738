"""The page's charts, as plain bars that the template draws."""

from collections import Counter
from datetime import date, timedelta
from typing import NamedTuple, get_args

from extractor.core import clock, money
from extractor.core.records import Gate
from extractor.reports.metrics.measures import WEEK_DAYS
from extractor.reports.metrics.tally import Tally

_DAYS, _WEEKS = 30, 12
_STEP, _LOWEST = 5, 50  # of the confidence histogram, in hundredths; the gates let nothing lower through


class Bar(NamedTuple):
    label: str
    value: int
    shown: str


class Chart(NamedTuple):
    title: str
    caption: str
    bars: list[Bar]
    limit: Bar | None = None  # drawn as a line
    sideways: bool = False

    @property
    def top(self) -> Bar:
        return max([*self.bars, *filter(None, [self.limit])], key=lambda bar: bar.value)

    def percent(self, bar: Bar) -> float:
        return round(100 * bar.value / self.top.value, 1) if self.top.value else 0


def charts(tally: Tally) -> list[Chart]:
    return [_spend(tally), _facts(tally), _confidence(tally), _citations(tally), _rejections(tally)]


def _spend(tally: Tally) -> Chart:
    days = _month_up_to(max([tally.as_of, *tally.spend]))
    bars = [Bar(_name(day), tally.spend[day], money.show(tally.spend[day], 3)) for day in days]
    caption = f"{money.show(sum(bar.value for bar in bars))} in {_DAYS} days, by the day it was paid"
    return Chart("Spend against the cap", caption, bars, Bar("daily cap", tally.cap, money.show(tally.cap)))


def _facts(tally: Tally) -> Chart:
    written = Counter(fact.day for fact in tally.written)
    bars = [_counted(_name(day), written[day]) for day in _month_up_to(max(tally.cycles, default=tally.as_of))]
    return Chart(
        "Facts by day", f"{sum(bar.value for bar in bars):,} in the {_DAYS} days up to the last one read", bars
    )


def _confidence(tally: Tally) -> Chart:
    steps = Counter(round(fact.confidence * 100) // _STEP * _STEP for fact in tally.written)
    bars = [_counted(f"{step / 100:.2f}", steps[step]) for step in range(min([_LOWEST, *steps]), 100 + _STEP, _STEP)]
    return Chart("Confidence", f"Written facts, in steps of {_STEP / 100}", bars)


def _citations(tally: Tally) -> Chart:
    cited = Counter((tally.as_of - each.day).days // WEEK_DAYS for each in tally.cited)
    bars = [_counted(_name(tally.as_of - timedelta(weeks=back)), cited[back]) for back in reversed(range(_WEEKS))]
    return Chart("Citations by week", "Each week is named by its last day", bars)


def _rejections(tally: Tally) -> Chart:
    bars = [_counted(gate, tally.rejections[gate]) for gate in get_args(Gate)]
    return Chart("Rejections by gate", f"{tally.rejections.total():,} kept out of the file", bars, sideways=True)


def _month_up_to(last: date) -> list[date]:
    return list(clock.days_between(last - timedelta(days=_DAYS - 1), last))


def _name(day: date) -> str:
    return f"{day:%b} {day.day}"


def _counted(label: str, number: int) -> Bar:
    return Bar(label, number, f"{number:,}")
