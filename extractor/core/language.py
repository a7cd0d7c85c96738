"""What lexicon/ knows of each language: its function words, its word forms, and how it spells numbers and dates."""

import itertools
import re
import threading
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib import resources
from typing import Any, NamedTuple

import Stemmer

from extractor.core.words import compiled, fold, normalize

# Scripts whose words are not set apart by spaces, or run into their endings: Thai, Lao, Khmer, kana, Han, Hangul.
UNSPACED = r"\u0e00-\u0eff\u1780-\u17ff\u3040-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"(?:[^\W\d_{UNSPACED}]|[\u0900-\u0963\u0971-\u0dff])"  # Indic vowel signs are not \w
_TOKEN = rf"""(?x)
        \d{{1,3}}(?:[ ']\d{{3}}){{1,4}}(?![\d:])(?:[.,]\d+)?   # 10 000
      | \d+(?:[.,]\d+)*
      | (?i:w/o\b)
      | {_LETTER}(?:{_LETTER}|\d|(?<=\d)\.\d)*(?:'(?i:s|t|d|m|ll|re|ve)(?!{_LETTER}))?
      | [{UNSPACED}%$€£¥₹°]"""
_IS_UNSPACED = f"[{UNSPACED}]"

ENGLISH = "en"
_START, _END = "^", "$"  # in a phrase: the edges of a clause

_stemmer = Stemmer.Stemmer("english")
_stemming = threading.Lock()  # the stemmer keeps state


class Token(NamedTuple):
    text: str
    word: str  # folded
    start: int
    end: int


def tokenize(text: str) -> list[Token]:
    """The tokens of normalized text. In a script without spaces, each character is one."""
    return [Token(match[0], fold(match[0]), *match.span()) for match in compiled(_TOKEN).finditer(text)]


def is_unspaced(word: str) -> bool:
    return compiled(_IS_UNSPACED).match(word) is not None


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
def lexicons() -> dict[str, dict[str, Any]]:
    """The files in lexicon/, by language."""
    files = sorted(resources.files("extractor.core").joinpath("lexicon").iterdir(), key=lambda file: file.name)
    return {file.name.removesuffix(".toml"): tomllib.loads(file.read_text(encoding="utf-8")) for file in files}


@cache
def _function_words(code: str) -> frozenset[str]:
    return frozenset(token.word for token in tokenize(normalize(lexicons()[code]["function"])))


@cache
def language(code: str) -> Language:
    return Language(code, _function_words(code) | _function_words(ENGLISH), _values(code))


def _values(code: str) -> Phrases:
    """The language's own lists, and the English ones less the words that mean something else in it."""
    own, taken = list(_labelled(lexicons()[code]["values"])), _function_words(code)
    borrowed = [
        (label, ",".join(phrase for phrase in written.split(",") if phrase.strip(" \n^$") not in taken))
        for label, written in _labelled(lexicons()[ENGLISH]["values"])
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


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    """Of a folded word. Irregular forms and common abbreviations are included."""
    with _stemming:
        plain = str(_stemmer.stemWord(word))
        forms = _forms()
        return str(_stemmer.stemWord(base)) if (base := forms.get(word) or forms.get(word.removesuffix("s"))) else plain


@cache
def _forms() -> dict[str, str]:
    groups = (group.split() for group in lexicons()[ENGLISH]["forms"].split(","))
    return {form: base for base, *forms in groups for form in forms}


@cache
def listed(name: str) -> frozenset[str]:
    """The stems of one of the English lexicon's plain lists."""
    return frozenset(map(stem, lexicons()[ENGLISH][name].split()))
