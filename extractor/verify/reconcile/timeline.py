"""Which of two facts is the later. Only the turns' times and the facts' own dates count, never when we read them."""

import datetime as dt
from collections.abc import Sequence
from typing import NamedTuple

from extractor.core.records import Citation, Evidence, Fact


class Moment(NamedTuple):
    day: dt.date
    turn: tuple[dt.datetime, int] | tuple[()]  # its time and line; a line that the user wrote has only a day

    def is_before(self, other: "Moment") -> bool:
        return self < other if self.turn and other.turn else self.day < other.day


def began(fact: Fact, evidence: Sequence[Evidence]) -> Moment:
    """When it became true. "We moved in March", said in December, is of March; a plan is of the day it is made."""
    cited = (each for each in evidence if _is_cited(each, fact.source))
    return Moment(min(fact.date, fact.day), max(map(_turn, cited), default=()))


def last_held(fact: Fact, evidence: Sequence[Evidence], zone: dt.tzinfo) -> Moment:
    """When it was last said to be true. What is said of a superseded fact speaks of the past, and does not count."""
    repeats = (each for each in evidence if fact.status != "superseded" and not _is_cited(each, fact.source))
    return max([began(fact, evidence), *(Moment(each.at.astimezone(zone).date(), _turn(each)) for each in repeats)])


def _turn(evidence: Evidence) -> tuple[dt.datetime, int]:
    return evidence.at, Citation.parse(evidence.source).ranges[0][0]


def _is_cited(evidence: Evidence, source: str) -> bool:
    try:
        cited, turn = Citation.parse(source), Citation.parse(evidence.source)
    except ValueError:  # the user may write anything for a source
        return False
    return cited.session == turn.session and cited.covers(turn.ranges[0][0])
