"""Comparing words: their forms, synonyms and rivals."""

from functools import cache

from extractor.propose.local.reading.language import lexicons
from extractor.verify.text.language import ENGLISH
from extractor.verify.text.stems import listed as listed
from extractor.verify.text.stems import stem as stem
from extractor.verify.text.tokens import is_unspaced

_MIN_PREFIX = 4  # "prod" stands for "production"; "pro" stands for nothing
_MIN_INFIX = 5  # one part of a compound
_MAX_ENDING = 2  # letters in which two forms of a word may differ, in a language that we do not stem


@cache
def _synonyms() -> dict[str, frozenset[str]]:
    related: dict[str, frozenset[str]] = {}
    for group in lexicons()[ENGLISH]["synonyms"].split(","):
        stems = frozenset(map(stem, group.split()))
        related |= {each: related.get(each, frozenset()) | stems for each in stems}
    return related


def synonyms(word_stem: str) -> frozenset[str]:
    return _synonyms().get(word_stem, frozenset())


@cache
def _rivals() -> dict[str, list[tuple[frozenset[str], frozenset[str]]]]:
    rivals: dict[str, list[tuple[frozenset[str], frozenset[str]]]] = {}
    for line in lexicons()[ENGLISH]["rivals"]:
        sides = [frozenset(map(stem, side.split())) for side in line.split("|")]
        for side in sides:
            for member in side:
                rivals.setdefault(member, []).append((side, frozenset().union(*sides) - side))
    return rivals


def rivals(word_stem: str) -> list[tuple[frozenset[str], frozenset[str]]]:
    """For each choice that the word is one side of (raise or lower, tabs or spaces): its side, and the others."""
    return _rivals().get(word_stem, [])


def alike(one: str, other: str, *, inflected: bool = False) -> bool:
    """Whether two stems are one word: equal, shortened, or part of a compound. `inflected` forgives an ending."""
    short, long = (one, other) if len(one) <= len(other) else (other, one)
    if len(short) < _MIN_PREFIX or is_unspaced(short) or not (short.isalpha() or long[len(short) :].isalpha()):
        return one == other
    if long.startswith(short):
        return True
    if len(short) >= _MIN_INFIX and short in long:
        return not long.startswith(("un", "dis", "non"))
    return inflected and long.startswith(short[: max(_MIN_PREFIX, len(short) - _MAX_ENDING)])
