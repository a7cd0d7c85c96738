"""Finds the few sentences in which something was settled.

The language model needs seconds for a sentence, and cannot pick the point out of a whole exchange.
"""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

import numpy as np

from extractor.core.records import KINDS, Kind
from extractor.propose.local import encoders, layout, lines
from extractor.propose.local.classifiers import Classifiers
from extractor.propose.local.sentences import Sentence

# All in log odds, and chosen on half of the real days: see docs/figures.md.
# The bar rises with each point that is taken, as some ways of talking lower or raise the odds of a whole session.
_FIRST_BAR, _BAR_RISES = -1.7, 0.1
_BY_OWNER = 0.5
_IN_AN_OFFER = -0.8  # the assistant's turn asks something, so what it says is not settled yet
_IN_A_LECTURE, _LECTURE = -0.5, 20  # sentences
_RULE_SAID_BACK = -1.0  # only the owner's own words can give a rule
_STANDING, _MOST_STANDING, _PASSING = 0.25, 2, -0.5  # for how it reads by itself
_CROWDING = -0.3  # for each point that its exchange has already

_MOST_LOOKED_AT, _MOST_POINTS = 40, 14
_SAID_AGAIN = 0.7  # of the shorter sentence's words
_TERSE = 3  # words


@dataclass(frozen=True, slots=True)
class Point:
    sentence: Sentence
    worth: float  # log odds that it is worth keeping
    kind: Kind


def weigh(sentences: Sequence[Sentence], classifiers: Classifiers) -> list[Point]:
    """One for each."""
    if not sentences:
        return []
    vectors = np.array(list(encoders.in_context(sentences, classifiers.encoder)))
    odds = classifiers.sentence.log_odds(np.hstack([vectors, layout.signs(sentences)]))
    offers = {each.turn.key for each in sentences if each.asks}
    lectures = {each.turn.key for each in sentences if each.place >= _LECTURE}
    points = []
    for sentence, (worth, *kinds) in zip(sentences, odds, strict=True):
        kind = KINDS[np.argmax(kinds)]
        points.append(Point(sentence, float(worth) + _leaning(sentence, kind, offers, lectures), kind))
    return points


def _leaning(sentence: Sentence, kind: Kind, offers: Container[str], lectures: Container[str]) -> float:
    """Where real days differ from the invented ones."""
    if sentence.by_owner:
        return _BY_OWNER
    turn = sentence.turn.key
    return (
        _IN_AN_OFFER * (turn in offers) + _IN_A_LECTURE * (turn in lectures) + _RULE_SAID_BACK * (kind == "correction")
    )


def choose(points: Sequence[Point], classifiers: Classifiers) -> list[Point]:
    """The best, each of which says something that the others do not, in the order in which they were said."""
    least = _FIRST_BAR - _STANDING * _MOST_STANDING
    likely = sorted((each for each in points if each.worth > least and not each.sentence.asks), key=_worth)
    left = [_read_alone(each, classifiers) for each in likely[-_MOST_LOOKED_AT:]]
    chosen: list[Point] = []
    while left and len(chosen) < _MOST_POINTS:
        if (best := max(left, key=_worth)).worth <= _FIRST_BAR + _BAR_RISES * len(chosen):
            break
        chosen.append(best)
        left = [
            replace(each, worth=each.worth + _CROWDING * (each.sentence.exchange == best.sentence.exchange))
            for each in left
            if each is not best and not _says_again(each.sentence, best.sentence)
        ]
    order = {each.sentence: place for place, each in enumerate(points)}
    return sorted(chosen, key=lambda each: order[each.sentence])


def _worth(point: Point) -> float:
    return point.worth


def _read_alone(point: Point, classifiers: Classifiers) -> Point:
    line = lines.read(point.sentence.plain, classifiers)
    standing = min(max(line.stands_alone, -_MOST_STANDING), _MOST_STANDING)
    return replace(point, worth=point.worth + _STANDING * standing + _PASSING * max(line.passes, 0))


def _says_again(one: Sentence, other: Sentence) -> bool:
    """Not if each has a number that the other lacks, as a corrected value does."""
    are_terse = min(len(one.telling), len(other.telling)) < _TERSE  # "Never use npm" is all short words
    own, theirs = (one.stems, other.stems) if are_terse else (one.telling, other.telling)
    if all(any(map(str.isdecimal, "".join(words))) for words in (own - theirs, theirs - own)):
        return False
    return len(own & theirs) >= _SAID_AGAIN * min(len(own), len(theirs))
