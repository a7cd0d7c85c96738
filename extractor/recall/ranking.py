"""How well each fact answers a query, by its words and its meaning. Arrays here are indexed by a fact's number."""

import calendar
import math
import re
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from extractor.core import words
from extractor.memory import word_index
from extractor.recall import meaning
from extractor.recall.keywords import forms_of, is_english, keywords
from extractor.recall.meaning import Floats, Meaning

Numbers = NDArray[np.int64]

_MOST_TERMS = 64
_SHORTEST_PREFIX = 4  # "prod" stands for "production"; "pro" stands for nothing
_LONGEST_ENDING = 2  # letters that may differ between a word's forms, in a language that the index does not stem
_UNSEEN_FACTS = 10  # counted in, so that in a tiny memory a word that every fact has still weighs something
_MONTHS = {name: f"{number:02}" for number, name in enumerate(calendar.month_name) if name}
_MONTH_NAME = re.compile(rf"\b(?:{'|'.join(_MONTHS)})\b")

# Beside the word-by-word similarity, which weighs 1. docs/figures.md says what these were chosen on.
_WHOLE_TEXT = 0.3
_QUOTE = 0.6  # people ask in the words that they spoke in, and not in those of the fact
_SAME_WORDS = 0.2
_SAME_MONTH = 0.5

_ANSWERED = 0.3  # cosine plus shared words. If no fact reaches it, the memory has nothing on the matter
_RELATED = 0.1  # the least cosine of a fact that shares no word with the query
_NEAR_THE_BEST = 0.4  # of the best score; what falls below is no answer beside it
_FOREIGN = 0.5  # how far the model, which knows English, is trusted with another language in Latin letters
_FEW = 400  # up to this many facts, all are compared closely and no shortlist is needed
_LAST_LATIN = "\u024f"  # the end of Unicode's main Latin blocks


@dataclass(frozen=True, slots=True)
class Matches:
    weights: dict[str, float]  # of the query's terms, by their rarity; they add up to 1
    coverage: NDArray[np.float32]  # the weight of the terms that each fact holds
    months: dict[str, float]  # the weights of the months that the query names, by two digits


def match(db: sqlite3.Connection, query: str, size: int) -> Matches:
    """`size` is above every fact's number, and stands in for their count."""
    english = is_english(query)
    # A query of function words alone can only be a name, like "The Who", so it has to stand there as a phrase.
    terms = keywords(query)[:_MOST_TERMS] or [" ".join(words.terms(query)[:_MOST_TERMS])]
    coverage, rarity = np.zeros(size, dtype=np.float32), {}
    for term in terms:
        numbers = _holding(db, term, english=english)
        rarity[term] = math.log((size + _UNSEEN_FACTS) / (len(numbers) + 0.5))
        coverage[numbers[numbers < size]] += rarity[term]
    total = sum(rarity.values())
    weights = {term: weight / total for term, weight in rarity.items()}
    named = _MONTH_NAME.findall(query)
    months = {digits: weights.get(name.lower(), 0) for name, digits in _MONTHS.items() if name in named}
    return Matches(weights, coverage / np.float32(total), months)


def as_numbers(joined: str) -> Numbers:
    return np.fromstring(joined, dtype=np.int64, sep=",")


def _holding(db: sqlite3.Connection, term: str, *, english: bool) -> Numbers:
    forms = forms_of(term)
    if len(term) < _SHORTEST_PREFIX or not term.isalpha():
        return as_numbers(word_index.joined_numbers(db, forms))
    if not (english and term.isascii()):
        start = term[: max(_SHORTEST_PREFIX - 1, len(term) - _LONGEST_ENDING)]
        return as_numbers(word_index.joined_numbers(db, forms, start))
    return as_numbers(word_index.joined_numbers(db, forms) or word_index.joined_numbers(db, start=term))


def trust(query: str, matches: Matches) -> float:
    """The share of the query that the model understands. To it all numbers look alike, and so do other scripts."""
    known = sum(weight for term, weight in matches.weights.items() if term.isalpha() and max(term) <= _LAST_LATIN)
    return known if is_english(query) else known * _FOREIGN


def shortlist(coverage: Floats, rough_cosines: Floats | None, eligible: Numbers, count: int) -> list[int]:
    """The numbers of the facts that are worth a close look."""
    if rough_cosines is None:
        eligible = eligible[coverage[eligible] > 0]
    scores = (coverage if rough_cosines is None else rough_cosines + coverage)[eligible]
    if len(scores) > max(count, _FEW):
        least = np.partition(scores, -count)[-count]
        eligible = np.append(eligible[scores == least], eligible[scores > least])[-count:]  # of equals, the newest
    numbers: list[int] = eligible.tolist()
    return numbers


def rank(rows: Sequence[sqlite3.Row], matches: Matches, query: Meaning | None, trusted: float) -> list[sqlite3.Row]:
    """Best first, and of equals the newest. A row is a fact with its packed `vectors`, which may be NULL."""
    coverage = matches.coverage[[row["number"] for row in rows]]
    similarity, cosines = _similarities(rows, matches, query, coverage)
    if query and not np.any(cosines * trusted + coverage >= _ANSWERED * trusted):
        return []
    in_month = np.array([matches.months.get(row["date"][5:7], 0) for row in rows])
    scores = trusted * similarity + (1 - trusted + _SAME_WORDS) * coverage + _SAME_MONTH * in_month
    related = (coverage > 0) | (cosines * trusted >= _RELATED)
    kept = np.flatnonzero(related & (scores >= _NEAR_THE_BEST * scores.max(where=related, initial=0))).tolist()
    order = sorted(kept, key=lambda place: (scores[place], rows[place]["date"], rows[place]["number"]), reverse=True)
    return [rows[place] for place in order]


def _similarities(
    rows: Sequence[sqlite3.Row], matches: Matches, query: Meaning | None, coverage: Floats
) -> tuple[Floats, Floats]:
    """Each fact's similarity in meaning, and its plain cosine. Without an embedding, its words stand in for both."""
    similarity, cosines = coverage * np.float32(1 + _WHOLE_TEXT), coverage.copy()
    if query and (embedded := [place for place, row in enumerate(rows) if row["vectors"]]):
        whole, quoted, by_word = meaning.compare(query, [rows[place]["vectors"] for place in embedded])
        weights = np.array([matches.weights.get(word, 0) / query.words.count(word) for word in query.words])
        # A fact without a quote repeats its own cosine there, which only serves to keep it level with those that have.
        quotes = _QUOTE * np.mean(~np.isclose(quoted, whole)) * quoted
        similarity[embedded] = by_word @ weights / (weights.sum() or 1) + _WHOLE_TEXT * whole + quotes
        cosines[embedded] = np.maximum(whole, quoted)
    return similarity, cosines
