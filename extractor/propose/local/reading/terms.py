"""Terms: the words and values of a clause that carry its content."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Literal

from extractor.propose.local.reading import words
from extractor.propose.local.reading.language import Language
from extractor.verify.text.tokens import Token, is_unspaced
from extractor.verify.text.value import Value, ValueKind

# "left": given up for something else ("instead of X", "moved from X"). "origin": after a plain "from".
Standing = Literal["affirmed", "denied", "left", "origin"]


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
        return self.capital or self.key not in words.listed("framing")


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
    return words.stem(token.word.removesuffix("s") if is_plural_acronym and token.text.isalpha() else token.word)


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
