"""The metrics as one HTML file that needs no network."""

import base64
import hashlib
import sqlite3
from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple, get_args

import jinja2

from extractor.core import clock, files, money
from extractor.core.errors import UsageError
from extractor.core.records import Fact, Gate
from extractor.core.settings_file import SETTINGS_NAME
from extractor.core.terminal import printable
from extractor.core.workspace import Workspace
from extractor.memory import store
from extractor.reports.metrics import report
from extractor.reports.metrics.measures import RETIRE_COMMAND, WEEK_DAYS, Metrics
from extractor.reports.metrics.tally import Tally

_MOST_QUOTES = 12  # as many as one citation holds; `why` shows all of a fact that is often repeated
_PRIVATE = 0o600  # it quotes conversations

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


@dataclass(frozen=True, slots=True, kw_only=True)
class _ListedFact(Fact):
    """As page.js reads it."""

    JSON_KEYS = (*Fact.JSON_KEYS, "cited", "surfaced", "flagged", "quotes")

    cited: int
    surfaced: int
    flagged: bool
    quotes: list[tuple[str, str, str]]


def write_page(workspace: Workspace, db: sqlite3.Connection, metrics: Metrics, problems: list[str], path: Path) -> None:
    _check_path(workspace, path)
    templates = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    script = _asset("page.js")
    html = templates.from_string(_asset("page.html")).render(
        metrics=metrics,
        problems=problems,
        charts=_charts(metrics.tally),
        facts=_facts(db, metrics),
        report=report,
        spent=money.show(metrics.spent),
        retire_command=RETIRE_COMMAND,
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    files.replace_file(path, printable(html).encode(), mode=_PRIVATE)


def _check_path(workspace: Workspace, path: Path) -> None:
    ours = (workspace.learned, workspace.instincts, workspace.store, workspace.root / SETTINGS_NAME)
    if path.is_dir() or path.resolve() in {each.resolve() for each in ours} or (path.exists() and not path.is_file()):
        raise UsageError(f"The page cannot replace {path}. Give --html a file of its own, like metrics.html.")


def _asset(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text(encoding="utf-8")


def _facts(db: sqlite3.Connection, metrics: Metrics) -> list[dict[str, Any]]:
    """Newest first. The script makes elements only for those on show, so their number matters little."""
    tally = metrics.tally
    surfaced = Counter(each.fact_id for each in tally.surfaced)
    return [
        _ListedFact(
            fact.id,
            **store.fields_of(fact),
            cited=metrics.citations[fact.id],
            surfaced=surfaced[fact.id],
            flagged=fact.id in tally.flagged,
            quotes=[(each.source, each.role, each.quote) for each in store.evidence(db, fact.id)[:_MOST_QUOTES]],
        ).to_json()
        for fact in sorted(tally.facts, key=lambda fact: fact.day)[::-1]
    ]


def _charts(tally: Tally) -> list[Chart]:
    return [_spend(tally), _facts_by_day(tally), _confidence(tally), _citations(tally), _rejections(tally)]


def _spend(tally: Tally) -> Chart:
    days = _month_up_to(max([tally.as_of, *tally.spend]))
    bars = [Bar(_name(day), tally.spend[day], money.show(tally.spend[day], 3)) for day in days]
    caption = f"{money.show(sum(bar.value for bar in bars))} in {_DAYS} days, by the day it was paid"
    return Chart("Spend against the cap", caption, bars, Bar("daily cap", tally.cap, money.show(tally.cap)))


def _facts_by_day(tally: Tally) -> Chart:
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
