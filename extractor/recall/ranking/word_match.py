"""Which facts hold which words of a query. Arrays here are indexed by a fact's number."""

import calendar
import math
import re
import sqlite3
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from extractor.core import words
from extractor.core.words import other_width
from extractor.recall.keywords import is_english, keywords
from extractor.verify.text.language import ENGLISH, lexicons

Numbers = NDArray[np.int64]

_MOST_TERMS = 64
_SHORTEST_PREFIX = 4  # "prod" stands for "production"; "pro" stands for nothing
_LONGEST_ENDING = 2  # letters that may differ between a word's forms, in a language that the index does not stem
_UNSEEN_FACTS = 10  # counted in, so that in a tiny memory a word that every fact has still weighs something
_MONTHS = {name: f"{number:02}" for number, name in enumerate(calendar.month_name) if name}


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
    months = {_MONTHS[word]: weights.get(word.lower(), 0) for word in re.findall(r"\w+", query) if word in _MONTHS}
    return Matches(weights, coverage / np.float32(total), months)


def numbers_of(db: sqlite3.Connection, rows: str, values: dict[str, object]) -> Numbers:
    """The row ids of `rows`, a FROM clause. They come as one string, which is ten times as fast as a row each."""
    joined = db.execute(f"SELECT group_concat(rowid) FROM {rows}", values).fetchone()[0]
    return np.fromstring(joined or "", dtype=np.int64, sep=",")


def _holding(db: sqlite3.Connection, term: str, *, english: bool) -> Numbers:
    # A term holds no quotation mark, so quoting makes it plain text, even if it is "NOT" or "near".
    exact = " OR ".join(f'"{form}"' for form in [*_forms().get(term, [term]), other_width(term)])
    if len(term) < _SHORTEST_PREFIX or not term.isalpha():
        return _search(db, exact)
    if not (english and term.isascii()):
        return _search(db, f'{exact} OR "{term[: max(_SHORTEST_PREFIX - 1, len(term) - _LONGEST_ENDING)]}"*')
    found = _search(db, exact)
    return found if len(found) else _search(db, f'"{term}"*')


@cache
def _forms() -> dict[str, list[str]]:
    """What the index's stemmer cannot know: "bought" is "buy", and "db" is "database"."""
    groups = (group.split() for group in lexicons()[ENGLISH]["forms"].split(","))
    return {form: group for group in groups for form in group}


def _search(db: sqlite3.Connection, expression: str) -> Numbers:
    return numbers_of(db, "fact_words WHERE text MATCH :words", {"words": expression})
