"""Reads one line by itself, as its owner will a month later, and cuts it into subject, predicate and object."""

import re
from typing import NamedTuple

import numpy as np

from extractor.core.language import is_unspaced
from extractor.propose.local.classifiers import Classifiers
from extractor.propose.local.encoders import Vectors

_OPENING, _LONGEST_PREDICATE = 3, 8  # tokens
_BEFORE_THE_SUBJECT = 16  # characters, for an article and an adjective
_CLAUSE = 1.0  # log odds. Most of the examples are clauses
_TAKEN_ON_TRUST = (1.0, -1.0, _CLAUSE)
_KATAKANA = re.compile("[\u30a1-\u30fc]{2}")
_ENDS = " .。"


class Triple(NamedTuple):
    subject: str
    predicate: str
    object: str


class Line(NamedTuple):
    text: str
    triple: Triple | None  # None for an order or a fragment
    stands_alone: float  # log odds
    passes: float  # that it is a suggestion, an intention, a guess or a report of progress


def read(text: str, classifiers: Classifiers, subject: str = "") -> Line:
    """If the line begins with `subject`, that is not cut into."""
    if not (tokens := classifiers.encoder.tokens(text)):
        return Line(text, None, -np.inf, np.inf)
    ids, ends = zip(*tokens, strict=True)
    states = classifiers.encoder.states(ids)
    odds = classifiers.line.log_odds(as_a_whole(states)) if classifiers.line else _TAKEN_ON_TRUST
    stands_alone, passes, is_a_clause = map(float, odds)
    named = re.match(rf".{{0,{_BEFORE_THE_SUBJECT}}}?{re.escape(subject)}", text, re.IGNORECASE) if subject else None
    if is_a_clause < _CLAUSE:
        return Line(text, None, stands_alone, passes)
    triple = _cut(text, ends, classifiers.token.log_odds(with_places(states)), named.end() if named else 0)
    return Line(text, triple, stands_alone, passes)


def as_a_whole(states: Vectors) -> Vectors:
    """How a line begins says much: "It", "If you", "Added"."""
    return np.hstack([states.mean(axis=0), states[:_OPENING].mean(axis=0)])


def with_places(states: Vectors) -> Vectors:
    return np.column_stack([states, np.log1p(np.arange(len(states), dtype=np.float32))])


def _cut(text: str, ends: tuple[int, ...], odds: Vectors, earliest: int) -> Triple | None:
    """The likeliest two places between words."""
    subject, predicate, object_ = np.cumsum(odds, axis=0).T
    places = [number for number, end in enumerate(ends[:-1]) if end >= earliest and _is_between_words(text, end)]
    cuts = (
        (subject[first] + predicate[last] - predicate[first] + object_[-1] - object_[last], ends[first], ends[last])
        for first in places
        for last in places
        if 0 < last - first <= _LONGEST_PREDICATE
    )
    for _, start, end in sorted(cuts, reverse=True):
        triple = Triple(text[:start].strip(), text[start:end].strip(" ,"), text[end:].lstrip(" 、，：").rstrip(_ENDS))
        if all(any(map(str.isalnum, part)) for part in triple):
            return triple
    return None


def _is_between_words(text: str, place: int) -> bool:
    around = text[max(place - 1, 0) : place + 1]
    return around.endswith(" ") or (any(map(is_unspaced, around)) and not _KATAKANA.fullmatch(around))
