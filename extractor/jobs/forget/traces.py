"""Recognising a fact in text that does not cite it: a reply that repeats it, a read of learned.md, a report."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from extractor.core.language import ENGLISH, UNSPACED, language
from extractor.core.records import Fact
from extractor.core.words import in_order, spans
from extractor.memory.markdown.escaping import unescape

_UNSPACED_RUN = re.compile(rf"[{UNSPACED}]{{5,}}")  # about as much as two words
_VERSION = re.compile(r"v?\d{1,2}\b")  # "PostgreSQL 16" is nobody's own
_CODE = re.compile(r"\S[^@]*+@\S[^.]*+\.\S|(?:\D*+\d){7}")  # a mail address; a phone, account or serial number
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_JSON_ESCAPE = re.compile(r"(?<!\\)\\++(?:[nrt]|u([0-9a-fA-F]{4}))")
_LONGEST_CODE = 100
_SHORTEST_ANSWER = 3  # characters; a shorter number turns up by chance


class _Sign(NamedTuple):
    """Phrases that together give a fact away. Each is in the form that `_spaced` returns."""

    anchor: str  # their longest word, since most texts can be dismissed without being split into words
    phrases: tuple[str, ...]


class Traces:
    """A line holds a fact if it has all the words of its subject and object, or one telling part of it.

    A part (a name, a street, a mail address) is telling unless one of the `others`, the facts that stay, has it too.
    """

    def __init__(self, facts: Iterable[Fact], others: Iterable[Fact] = ()) -> None:
        facts = list(facts)
        common = "\n".join(_spaced(f"{each.statement} {each.because or ''}") for each in others)
        parts = {part for fact in facts for part in _telling_parts(fact) if part not in common}
        wholes = {tuple(f" {word} " for word in _whole(fact)) for fact in facts}
        groups = filter(None, wholes | {(part,) for part in parts})
        self._signs = [_Sign(max("".join(phrases).split(), key=len), phrases) for phrases in groups]
        self._values = {word for fact in facts for word in content_words(f"{fact.object} {fact.because or ''}")}
        self._answers = {answer for fact in facts for answer in _answers(fact) if _is_own(answer, common)}

    def are_in(self, text: str) -> bool:
        plain = _plain(text)
        if not (possible := [sign for sign in self._signs if sign.anchor in plain]):
            return False
        lines = (_spaced(line) for line in plain.splitlines() if any(sign.anchor in line for sign in possible))
        return any(all(phrase in line for phrase in sign.phrases) for line in lines for sign in possible)

    def values_in(self, text: str) -> set[str]:
        """Single words of the facts' objects and reasons: enough of a sign right beside a cited turn."""
        return self._values.intersection(content_words(text))

    def answer_in(self, text: str) -> bool:
        """An object, or a name or number from it: enough of a sign in a reply that has just recalled the fact."""
        said = set(content_words(text))
        return any(answer <= said for answer in self._answers)

    def without(self, text: str) -> str:
        return "".join(line for line in text.splitlines(keepends=True) if not self.are_in(line))


def content_words(text: str) -> list[str]:
    return [word for word in _spaced(text).split() if word not in language(ENGLISH).function_words]


def _plain(text: str) -> str:
    """Without JSON's escapes and learned.md's, which would hide words."""
    text = _JSON_ESCAPE.sub(lambda match: chr(int(match[1], 16)) if match[1] else " ", text)
    return unicodedata.normalize("NFKC", unescape(text)).casefold()


def _spaced(text: str) -> str:
    plain = _plain(text)
    words = in_order(plain) if plain.isascii() else (plain[start:end] for start, end in spans(plain))
    return f" {' '.join(words)} "


def _whole(fact: Fact) -> list[str]:
    """The predicate is the part that people reword, so it counts only where the rest says too little."""
    subject, object = content_words(fact.subject), content_words(fact.object)
    return (
        [*subject, *object] if subject and object else content_words(fact.statement) or _spaced(fact.statement).split()
    )


def _answers(fact: Fact) -> Iterator[frozenset[str]]:
    marked = [word for word in fact.object.split() if _is_marked(word) and len(word) >= _SHORTEST_ANSWER]
    return (frozenset(content_words(text)) for text in (fact.object, *marked))


def _is_own(answer: frozenset[str], common: str) -> bool:
    return any(f" {word} " not in common for word in answer)


def _telling_parts(fact: Fact) -> Iterator[str]:
    # A subject is mostly a thing that other talk is about too, unless it has a number, as an address does.
    subject = fact.subject if not fact.object or any(map(str.isdigit, fact.subject)) else ""
    for text in (_DATE.sub(" on ", part) for part in (subject, fact.object, fact.because or "")):
        words = [word for word in text.split() if in_order(word) and len(word) <= _LONGEST_CODE]
        yield from (_spaced(word) for word in words if _CODE.match(word))
        yield from map(_spaced, _UNSPACED_RUN.findall(text))
        for first, second in pairwise(words):
            if _is_marked(first) and _is_marked(second) and not _VERSION.match(second):
                yield _spaced(f"{first} {second}")


def _is_marked(word: str) -> bool:
    return any(letter.isupper() or letter.isdigit() for letter in word) and bool(content_words(word))
