"""The facts that bear on a prompt, if any do.

A prompt is no query: most need nothing from the memory, and all share some word with it. So a fact has to share
several words with the prompt, or one that makes up much of it. This runs before each prompt, so it loads no model and
reads a bounded part of the word index.
"""

import math
import sqlite3
from collections import defaultdict
from collections.abc import Mapping
from datetime import date
from functools import lru_cache
from operator import countOf
from typing import NamedTuple

from extractor.core import words
from extractor.core.language import listed, stem
from extractor.core.records import Fact
from extractor.memory import selection, store, word_index
from extractor.memory.selection import Selection, Visible
from extractor.recall.keywords import forms_of, keywords, requests_in

_MOST_FACTS = 6
_MOST_TERMS = 32
_POSTINGS = 200  # read for each word; of one that more facts have, the newest
_SHORTLIST = 30
_LEAST_FACTS = 60  # a smaller memory counts as this large, since a word that all its facts have may well be rare
_QUOTED_CHARACTERS = 1500

# docs/figures.md says what these were chosen on.
_FRAMING = 0.4  # what a word such as "use" or "new" weighs beside another
_QUOTED = 0.3  # a word that only the fact's cited turns have
_QUOTED_WORDS = 120  # in longer quotes, a shared word weighs less
_BEST_WORD = 0.5  # the share of the weightiest shared word that is put down to chance
_LENGTH = 0.75  # the power of the prompt's whole weight by which a score is divided
_LEAST_WEIGHT = 3  # of a prompt, so that a short one does not fit by a single common word
_RARE = 0.8  # a weight: of 60 facts, two have such a word
_FITS = 0.28
_NEAR_THE_BEST = 0.45


class _Match(NamedTuple):
    score: float
    fact: Fact
    rare_words: frozenset[str]  # those of the prompt that the fact states


def bearing_on(db: sqlite3.Connection, prompt: str, visible: Visible, today: date) -> list[Fact]:
    """Best first. Once one fact fits, a weaker one comes too if it has another rare word of the prompt."""
    size = max(selection.count_active(db, visible), _LEAST_FACTS)
    matches = [match for request in requests_in(prompt) for match in _matches(db, request, visible, today, size)]
    matches.sort(key=lambda match: (match.score, match.fact.date), reverse=True)
    if not matches or matches[0].score < _FITS:
        return []
    best = matches[0]
    chosen = (
        each for each in matches if each.score >= _NEAR_THE_BEST * best.score or each.rare_words - best.rare_words
    )
    return list(dict.fromkeys(each.fact for each in chosen))[:_MOST_FACTS]


def _matches(db: sqlite3.Connection, request: str, visible: Visible, today: date, size: int) -> list[_Match]:
    terms = {_stem(term): term for term in keywords(words.with_parts(request))[-_MOST_TERMS:]}
    weights: dict[str, float] = {}
    rough: defaultdict[int, float] = defaultdict(float)
    for key, term in terms.items():
        numbers = word_index.newest_holding(
            db, forms_of(term), Selection(visible, with_replaced=True), today, _POSTINGS
        )
        # A word that no fact has weighs most: it shows that the prompt is about something else.
        rarity = 1 - math.log(max(countOf(numbers.values(), "active"), 1)) / math.log(size)
        weights[key] = rarity * (_FRAMING if key in listed("framing") or len(numbers) == _POSTINGS else 1)
        for number in numbers:
            rough[number] += weights[key]
    shortlist = sorted(rough, key=lambda number: (rough[number], number), reverse=True)[:_SHORTLIST]
    may_ask = len(words.in_order(request)) > len(terms) + 1 or request.endswith(("?", "？"))  # unlike a bare "continue"
    # People ask in the words of what they last knew, so a replaced fact that fits leads to the current one.
    return [
        _match(db, fact, weights, may_ask=may_ask)._replace(fact=current)
        for fact in selection.numbered(db, shortlist)
        if (current := selection.current_for(db, fact, visible, today))
    ]


def _match(db: sqlite3.Connection, fact: Fact, weights: Mapping[str, float], *, may_ask: bool) -> _Match:
    stated = _stems(f"{fact.statement} {fact.because or ''}")
    quoted = _stems(" ".join(each.quote for each in store.evidence(db, fact.id))[:_QUOTED_CHARACTERS])
    if_quoted = _QUOTED * _QUOTED_WORDS / max(len(quoted), _QUOTED_WORDS)
    shared = [weight * (1 if key in stated else if_quoted * (key in quoted)) for key, weight in weights.items()]
    # "Where is the plotter?" has only one word to share, and that is no chance.
    is_asked_for = may_ask and weights.keys() <= stated and not _stems(fact.subject).isdisjoint(weights)
    evidence = sum(shared) - (0 if is_asked_for else _BEST_WORD * max(shared))
    score = evidence / math.pow(max(sum(weights.values()), _LEAST_WEIGHT), _LENGTH)
    return _Match(score, fact, frozenset(key for key in stated & weights.keys() if weights[key] >= _RARE))


def _stems(text: str) -> set[str]:
    return set(map(_stem, words.terms(words.with_parts(words.normalize(text)))))


@lru_cache(maxsize=10_000)
def _stem(word: str) -> str:
    return stem(words.fold(word))
