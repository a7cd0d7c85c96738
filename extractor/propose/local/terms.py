"""Terms: the words and values of a clause that carry its content, and the phrases of ../lexicon/ that cue it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby, pairwise
from typing import Any, Literal

from extractor.core import language as plain
from extractor.core.language import ENGLISH, Phrases, Token, is_unspaced, listed, stem
from extractor.verify.quantities import Value, ValueKind

_MIN_PREFIX = 4  # "prod" stands for "production"; "pro" stands for nothing
_MIN_INFIX = 5  # one part of a compound
_MAX_ENDING = 2  # letters in which two forms of a word may differ, in a language that we do not stem

# "left": given up for something else ("instead of X", "moved from X"). "origin": after a plain "from".
Standing = Literal["affirmed", "denied", "left", "origin"]


@dataclass(frozen=True, slots=True, eq=False)
class Language(plain.Language):
    joints: Phrases  # where a new clause begins
    polarity: Phrases  # how a clause denies things
    cues: Phrases  # what a speaker is doing: proposing, accepting, guessing


def lexicons() -> dict[str, dict[str, Any]]:
    return plain.lexicons("extractor.propose")


def detect(tokens: Sequence[Token], default: str = ENGLISH) -> Language:
    return _language(plain.detect(tokens, default))


@cache
def _language(base: plain.Language) -> Language:
    joints = Phrases([("joint", lexicons()[code]["joints"]) for code in {base.code, ENGLISH}])
    polarity, cues = (plain.phrases(lexicons(), base.code, table) for table in ("polarity", "cues"))
    return Language(base.code, base.function_words, base.values, joints, polarity, cues)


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


@dataclass(slots=True, eq=False)
class Term:
    key: str  # a word's stem, two characters of unspaced text, or a value as written
    text: str
    start: int
    value: Value | None = None
    capital: bool = False  # capitalised where the sentence does not call for it
    inner: bool = False  # a word inside a value: the "pool" of `pool_size`
    standing: Standing = "affirmed"

    @property
    def kind(self) -> ValueKind | None:
        """That of its value; None for a word."""
        return self.value.kind if self.value else None

    @property
    def telling(self) -> bool:
        """Whether two texts that share it are likely to speak of the same thing."""
        if self.value:
            return not self.value.loose
        return self.capital or self.key not in listed("framing")


def read_terms(tokens: Sequence[Token], values: Sequence[Value], language: Language, *, opens: bool) -> list[Term]:
    """`opens`: the tokens begin a sentence."""
    terms = [
        Term(value.text.casefold(), value.text, value.start, value)
        for value in values
        if value.text.casefold() not in language.function_words
    ]
    inside = {place for value in values if not value.loose for place in range(value.start, value.end)}
    shouted = all(token.text.isupper() for token in tokens if token.text.isalpha()) and len(tokens) > 2
    for unspaced, run in groupby(tokens, lambda token: is_unspaced(token.word)):
        if unspaced:
            terms += _pairs([token for token in run if token.start not in inside], language)
            continue
        for token in run:
            if token.word[0].isalpha() and token.word not in language.function_words:
                capital = not shouted and _is_capitalised(token, language, opens=opens and token is tokens[0])
                terms.append(Term(_key(token), token.text, token.start, None, capital, token.start in inside))
    return sorted(terms, key=lambda term: term.start)


def _key(token: Token) -> str:
    is_plural_acronym = len(token.text) > 3 and token.text.endswith("s") and token.text[:-1].isupper()  # "PDFs"
    return stem(token.word.removesuffix("s") if is_plural_acronym and token.text.isalpha() else token.word)


def _is_capitalised(token: Token, language: Language, *, opens: bool) -> bool:
    if token.text[1:] != token.text[1:].lower():
        return True
    return token.text[0].isupper() and not opens and language.code != "de"  # every German noun has a capital


def _pairs(characters: Sequence[Token], language: Language) -> Iterator[Term]:
    """Text without spaces is compared by pairs of neighbouring characters."""
    runs: list[list[Token]] = []
    for token in characters:
        if token.word not in language.function_words:
            if runs and runs[-1][-1].end == token.start:
                runs[-1].append(token)
            else:
                runs.append([token])
    for run in runs:
        if len(run) == 1:
            yield Term(run[0].word, run[0].text, run[0].start)
        for first, second in pairwise(run):
            yield Term(first.word + second.word, first.text + second.text, first.start)
