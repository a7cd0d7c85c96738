"""Which of two facts is the later. Only the turns' times and the facts' own dates count, never when we read them."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from extractor.core.records import Citation, Evidence, Fact

_GUESS_BELOW = 0.7  # the lowest confidence band


class Moment(NamedTuple):
    day: dt.date
    turn: tuple[dt.datetime, int] | tuple[()]  # its time and line; a line that the user wrote has only a day

    def is_before(self, other: "Moment") -> bool:
        return self < other if self.turn and other.turn else self.day < other.day


@dataclass(frozen=True, slots=True)
class Dated:
    """A fact with the evidence that dates it."""

    fact: Fact
    evidence: Sequence[Evidence]
    zone: dt.tzinfo

    @property
    def began(self) -> Moment:
        """When it became true. "We moved in March", said in December, is of March; a plan is of the day it is made."""
        cited = (each for each in self.evidence if _is_cited(each, self.fact.source))
        return Moment(min(self.fact.date, self.fact.day), max(map(_turn, cited), default=()))

    @property
    def last_held(self) -> Moment:
        """When it was last said to be true. What is said of a superseded fact speaks of the past."""
        repeats = (each for each in self.evidence if not _is_cited(each, self.fact.source))
        said = (Moment(each.at.astimezone(self.zone).date(), _turn(each)) for each in repeats)
        return self.began if self.fact.status == "superseded" else max([self.began, *said])

    def may_end(self, other: Self) -> bool:
        """Whether it is the later and carries the weight. A guess never replaces the owner's word."""
        is_guess = self.fact.origin != "user" and self.fact.confidence < _GUESS_BELOW
        owners = other.fact.origin == "user" or any(each.role == "user" for each in other.evidence)
        outweighed = is_guess and owners and (other.fact.origin == "user" or other.fact.confidence >= _GUESS_BELOW)
        return other.last_held.is_before(self.last_held) and not outweighed

    def holds_as_long_as(self, new: Self) -> bool:
        """The same words for another stretch of time are another fact."""
        until = self.fact.until
        return not until or (new.fact.until == until if new.fact.until else new.fact.day <= until)

    def shares_a_turn(self, other: Self) -> bool:
        return not {each.turn_key for each in self.evidence}.isdisjoint(each.turn_key for each in other.evidence)


def _turn(evidence: Evidence) -> tuple[dt.datetime, int]:
    return evidence.at, Citation.parse(evidence.source).ranges[0][0]


def _is_cited(evidence: Evidence, source: str) -> bool:
    try:
        cited, turn = Citation.parse(source), Citation.parse(evidence.source)
    except ValueError:  # the user may write anything for a source
        return False
    return cited.session == turn.session and cited.covers(turn.ranges[0][0])
