"""The four measures, each against its target, and the verdict."""

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Literal, NamedTuple

from extractor.core.records import Fact
from extractor.core.terminal import count
from extractor.reports.metrics.tally import Recall, Tally

Verdict = Literal["too-early", "keep", "retire"]

RETIRE_COMMAND = "extractor init --remove"
PATIENCE_DAYS = 30  # without a citation; also the window of the weekly rates
WEEK_DAYS = 7
BANDS = {"stated or confirmed": 0.9, "strongly implied": 0.7, "inferred": 0.0}  # each from this confidence up
# The targets.
_FACTS_PER_CYCLE = 3
_CONFIDENCE_STD = 0.15
_SCAFFOLDING_RATIO = 0.10
_CITATIONS_PER_WEEK = 1

_PLACES = 4  # so that a value which is on its target is not a rounding error below it


class Measure(NamedTuple):
    key: str
    name: str
    value: float | None  # None while there is nothing to measure
    shown: str
    target: float
    wanted: str
    met: bool | None
    detail: str


@dataclass(frozen=True)
class Metrics:
    tally: Tally

    @cached_property
    def measures(self) -> list[Measure]:
        return [self._facts_per_cycle(), self._confidence(), self._scaffolding(), self._citations()]

    @cached_property
    def bands(self) -> dict[str, int]:
        found = Counter(next(name for name in BANDS if fact.confidence >= BANDS[name]) for fact in self.tally.written)
        return {name: found[name] for name in BANDS}

    @cached_property
    def citations(self) -> Counter[str]:
        return Counter(each.fact_id for each in self.tally.cited)

    @cached_property
    def most_cited(self) -> list[Fact]:
        cited = (fact for fact in self.tally.facts if fact.id in self.citations)
        return sorted(cited, key=lambda fact: -self.citations[fact.id])

    @cached_property
    def never_cited(self) -> list[Fact]:
        """The current facts, oldest first."""
        unused = (fact for fact in self.tally.facts if fact.status == "active" and fact.id not in self.citations)
        return sorted(unused, key=lambda fact: fact.day)

    @cached_property
    def first_day(self) -> date | None:
        return min(self.tally.cycles or [fact.day for fact in self.tally.facts], default=None)

    @cached_property
    def last_citation(self) -> date | None:
        return max((each.day for each in self.tally.cited), default=None)

    @property
    def days_without_citation(self) -> int:
        """Nothing can be cited before it is extracted, however old its day."""
        first = self.first_day or self.tally.as_of
        return max(self._age(self.last_citation or max(first, self.tally.began or first)), 0)

    @property
    def verdict(self) -> Verdict:
        if self.days_without_citation >= PATIENCE_DAYS:
            return "retire"
        return "keep" if self.last_citation else "too-early"

    @property
    def reason(self) -> str:
        days = count(self.days_without_citation, "day")
        if self.verdict == "retire":
            return f"No fact has been cited for {days}, so the job does not earn its cost."
        if self.last_citation:
            return f"The memory is in use: a fact was last cited on {self.last_citation}."
        if self.first_day is None:
            return "No day has been read yet."
        return f"No fact has been cited in the first {days}. The verdict comes after {PATIENCE_DAYS}."

    @property
    def spent(self) -> int:
        return self.tally.spend.total()

    @property
    def cost_per_fact(self) -> int | None:
        return round(self.spent / len(self.tally.written)) if self.tally.written else None

    @property
    def cost_per_used_fact(self) -> int | None:
        used = {id for id, _ in self.tally.cited}
        return round(self.spent / len(used)) if used else None

    @property
    def cost_per_citation(self) -> int | None:
        return round(self.spent / len(self.tally.cited)) if self.tally.cited else None

    @property
    def surfaced_per_week(self) -> float:
        return self._per_week(self.tally.surfaced)

    @property
    def _junk(self) -> int:
        """What the user threw out, and as many of the others as the re-checked sample suggests."""
        tally = self.tally
        others = len(tally.written) - len(tally.thrown_out)
        return len(tally.thrown_out) + round(others * len(tally.flagged) / (tally.rechecked or 1))

    def _age(self, day: date) -> int:
        return (self.tally.as_of - day).days

    def _per_week(self, recalls: Sequence[Recall]) -> float:
        """Over the last 30 days. A younger memory is measured over its own age, but over a week at least."""
        days = min(max(self._age(self.first_day or self.tally.as_of) + 1, WEEK_DAYS), PATIENCE_DAYS)
        return round(sum(self._age(each.day) < days for each in recalls) * WEEK_DAYS / days, _PLACES)

    def _facts_per_cycle(self) -> Measure:
        facts, cycles = len(self.tally.written) - self._junk, len(self.tally.cycles)
        detail = f"{count(facts, 'fact')} from {count(cycles, 'day')} of transcripts"
        value = facts / cycles if cycles else None
        return _at_least("facts_per_cycle", "Concrete facts per cycle", value, _FACTS_PER_CYCLE, detail)

    def _confidence(self) -> Measure:
        scores = [fact.confidence for fact in self.tally.written]
        detail = ", ".join(f"{number:,} {band}" for band, number in self.bands.items())
        value = statistics.pstdev(scores) if scores else None
        return _at_least("confidence_std", "Confidence spread (std)", value, _CONFIDENCE_STD, detail)

    def _scaffolding(self) -> Measure:
        tally, target = self.tally, _SCAFFOLDING_RATIO
        is_sample = tally.rechecked + len(tally.thrown_out) < len(tally.written)
        flagged = f"{len(tally.flagged):,} flagged" + (f" in a sample of {tally.rechecked:,}" if is_sample else "")
        if is_sample and not tally.rechecked:
            flagged = "none checked again, as the local judge is not on this machine,"
        detail = (
            f"{flagged} and {len(tally.thrown_out):,} deleted by you, of {len(tally.written):,} written; "
            f"the gates rejected {count(tally.rejections.total(), 'candidate')}"
        )
        value = round(self._junk / len(tally.written), _PLACES) if tally.written else None
        shown, met = ("–", None) if value is None else (f"{value:.1%}", value < target)
        if met and is_sample and not tally.rechecked:  # deletions alone cannot show that it is met
            met = None
        return Measure(
            "scaffolding_ratio", "Scaffolding ratio", value, shown, target, f"under {target:.0%}", met, detail
        )

    def _citations(self) -> Measure:
        detail = f"{len(self.tally.cited):,} in all; facts surfaced {self.surfaced_per_week:.2f} times a week"
        if self.tally.offered:
            detail += f"; {self.tally.offered:,} offered at prompts, {self.tally.offered_used:,} of them used"
        value = self._per_week(self.tally.cited)
        return _at_least("citations_per_week", "Citations per week", value, _CITATIONS_PER_WEEK, detail)


def _at_least(key: str, name: str, value: float | None, target: float, detail: str) -> Measure:
    if value is None:
        return Measure(key, name, None, "–", target, f"at least {target}", None, detail)
    value = round(value, _PLACES)
    rounds_up_to_target = value < target <= round(value, 2)
    shown = f"{value:.{_PLACES if rounds_up_to_target else 2}f}"
    return Measure(key, name, value, shown, target, f"at least {target}", value >= target, detail)
