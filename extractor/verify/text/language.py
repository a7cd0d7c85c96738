"""How each language spells its numbers, units and dates, and its function words, by which it is told."""

import itertools
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any, NamedTuple

from extractor.core.words import normalize
from extractor.verify.text.tokens import Token, tokenize

ENGLISH = "en"
_START, _END = "^", "$"  # in a phrase: the edges of a clause


class Found(NamedTuple):
    """A phrase in a list of tokens; `last` is not part of it."""

    labels: frozenset[str]
    first: int
    last: int


class Phrases:
    """Labelled phrases, written "a b, (c|d) e, ^f$". Looking them up takes one pass, however many there are."""

    def __init__(self, lists: Sequence[tuple[str, str]]) -> None:
        labels: defaultdict[tuple[str, ...], set[str]] = defaultdict(set)
        for label, written in lists:
            for phrase in _expand(written):
                labels[phrase].add(label)
        self._labels = {phrase: frozenset(names) for phrase, names in labels.items()}
        self._beginnings = {phrase[:size] for phrase in labels for size in range(1, len(phrase) + 1)}

    def find(self, tokens: Sequence[Token]) -> list[Found]:
        """Every phrase that does not lie inside a longer one, so that "no problem" is not a "no"."""
        words = (_START, *(token.word if token.word != _END else "usd" for token in tokens), _END)
        found: dict[tuple[int, int], frozenset[str]] = {}
        for first in range(len(words) - 1):
            last = first + 1
            while last <= len(words) and words[first:last] in self._beginnings:
                if labels := self._labels.get(words[first:last]):
                    span = (max(first - 1, 0), min(last - 1, len(tokens)))
                    found[span] = found.get(span, frozenset()) | labels
                last += 1
        longest, reached = [], 0
        for first, last in sorted(found, key=lambda span: (span[0], -span[1])):
            if last > reached:
                longest.append(Found(found[first, last], first, last))
                reached = last
        return longest


def _expand(written: str) -> Iterator[tuple[str, ...]]:
    for pattern in filter(None, map(str.strip, written.split(","))):
        choices = [part.split("|") for part in re.split(r"[()]", normalize(pattern))]
        for phrase in map("".join, itertools.product(*choices)):
            start = [_START] if phrase.startswith(_START) else []
            end = [_END] if phrase.endswith(_END) else []
            yield (*start, *(token.word for token in tokenize(phrase.removesuffix(_END))), *end)


@dataclass(frozen=True, slots=True, eq=False)
class Language:
    """One language together with English, which turns up in everybody's technical talk."""

    code: str
    function_words: frozenset[str]
    values: Phrases  # labelled "number 12", "unit hour", "month 4", "weekday 0", "days -1" and so on


@cache
def lexicons(package: str = "extractor.verify.text") -> dict[str, dict[str, Any]]:
    """The files in a package's lexicon/, by language."""
    files = sorted(resources.files(package).joinpath("lexicon").iterdir(), key=lambda file: file.name)
    return {file.name.removesuffix(".toml"): tomllib.loads(file.read_text(encoding="utf-8")) for file in files}


@cache
def _function_words(code: str) -> frozenset[str]:
    return frozenset(token.word for token in tokenize(normalize(lexicons()[code]["function"])))


@cache
def language(code: str) -> Language:
    return Language(code, _function_words(code) | _function_words(ENGLISH), phrases(lexicons(), code, "values"))


def phrases(files: dict[str, dict[str, Any]], code: str, table: str) -> Phrases:
    """The language's own lists, and the English ones less the words that mean something else in it."""
    own, taken = list(_labelled(files[code][table])), _function_words(code)
    borrowed = [
        (label, ",".join(phrase for phrase in written.split(",") if phrase.strip(" \n^$") not in taken))
        for label, written in _labelled(files[ENGLISH][table])
    ]
    return Phrases(own if code == ENGLISH else own + borrowed)


def _labelled(table: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for label, entry in table.items():
        if isinstance(entry, str):
            yield label, entry
        elif isinstance(entry, list):  # counted from 1
            yield from ((f"{label} {number}", written) for number, written in enumerate(entry, 1))
        else:
            yield from ((f"{label} {key}", written) for key, written in entry.items())


def detect(tokens: Sequence[Token], default: str = ENGLISH) -> Language:
    """The language with the most function words in the text; `default` wins a tie."""
    words = {token.word for token in tokens}
    counts = {code: len(words & _function_words(code)) for code in lexicons()}
    if default == ENGLISH and max(counts.values()) < 2 and all(word.isascii() for word in words):
        return language(ENGLISH)  # one stray "de" or "die" proves nothing
    return language(max(counts, key=lambda code: (counts[code], code == default, code == ENGLISH)))
