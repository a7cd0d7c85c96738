"""One line of text as clauses, each with its terms, what it denies, and its cues."""

import datetime as dt
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from extractor.propose.local.reading import polarity
from extractor.propose.local.reading.language import Found, Language
from extractor.propose.local.reading.terms import Term, read_terms
from extractor.verify.text.tokens import Token, tokenize
from extractor.verify.text.value import Value
from extractor.verify.text.values import read_values

_ABBREVIATION = r"(?<!\b[DMd]r)(?<!\bMrs)(?<!\bMs)(?<!\bSt)(?<!\bvs)(?<!\b[a-z]\.[a-z])"
_BOUNDARY = re.compile(
    rf"""(?P<stop>{_ABBREVIATION}\.(?=[*_"')]{{0,3}}(?:\s|$))|[!?](?![!-~])|[!?](?=[!?*"')])|[。;])
      | (?<!\d),|,(?!\d)|:(?![!-)+-~])|\s[-–]\s|[—、()|]""",
    re.VERBOSE,
)
_JOINED = re.compile(r"[^\W_]_[^\W_]")
_OPENERS = frozenset({"and", "but", "then"})

_Placed = TypeVar("_Placed", Token, Value)


class _Span(NamedTuple):
    start: int
    end: int
    sentence: int


@dataclass(frozen=True, slots=True, eq=False)
class Clause:
    text: str
    start: int
    sentence: int  # its number within the line
    adds: bool  # it follows ", and", as the second of two suggestions does
    asks: bool  # its sentence ends in a question mark
    tokens: tuple[Token, ...]
    terms: tuple[Term, ...]
    denials: tuple[polarity.Denial, ...]
    marks: frozenset[str]  # labels from the lexicon's [polarity]
    cues: frozenset[str]  # labels from the lexicon's [cues]
    topic: frozenset[str]  # the keys of the telling terms that are part of no cue

    @property
    def negative(self) -> bool:
        return bool(self.denials) or not self.marks.isdisjoint(("negative", "instead"))

    @property
    def words(self) -> list[str]:
        """Folded, function words too."""
        return [token.word for token in self.tokens]


def read_clauses(line: str, language: Language, day: dt.date) -> list[Clause]:
    """`line` is normalized, and was said on `day`."""
    tokens = tokenize(line)
    values = read_values(line, tokens, language, day)
    spans = list(_spans(line, tokens, values, language))
    asking = {span.sentence for span in spans if line[span.end : span.end + 1] == "?"}
    clauses: list[Clause] = []
    for span in spans:
        own = _within(tokens, span)
        if own and own[0].word in _OPENERS:
            own = own[1:]
        if not own:
            continue
        after_label = line[span.start - 1 : span.start] in (":", "|")
        opens = not clauses or clauses[-1].sentence != span.sentence or after_label
        terms = read_terms(own, _within(values, span), language, opens=opens)
        if not opens and _continues_denial(clauses[-1], own):
            polarity.set_standing(terms, "denied")
        clauses.append(_clause(line, span, own, terms, language, asks=span.sentence in asking))
    return clauses


def _within(items: Sequence[_Placed], span: _Span) -> Sequence[_Placed]:
    first, last = (bisect_left(items, edge, key=lambda item: item.start) for edge in (span.start, span.end))
    return items[first:last]


def _clause(
    line: str, span: _Span, tokens: Sequence[Token], terms: Sequence[Term], language: Language, *, asks: bool
) -> Clause:
    marks = language.polarity.find(tokens)
    cues = [cue for cue in language.cues.find(tokens) if not _is_in_code(line, tokens[cue.first])]
    denials = polarity.mark(tokens, terms, marks, language)
    in_cues = _starts(tokens, cues)
    return Clause(
        text=line[span.start : span.end].strip(),
        start=span.start,
        sentence=span.sentence,
        adds=line[max(0, span.start - 2) : span.start + 4] == ", and ",
        asks=asks,
        tokens=tuple(tokens),
        terms=tuple(terms),
        denials=tuple(denials),
        marks=frozenset(label for mark in marks for label in mark.labels),
        cues=frozenset(label for cue in cues for label in cue.labels),
        topic=frozenset(term.key for term in terms if term.telling and term.start not in in_cues),
    )


def _is_in_code(line: str, token: Token) -> bool:
    """The "options" of `JAVA_OPTIONS` proposes nothing."""
    return bool(_JOINED.fullmatch(line, token.start - 2, token.start + 1) or _JOINED.match(line, token.end - 1))


def _starts(tokens: Sequence[Token], phrases: Iterable[Found]) -> frozenset[int]:
    return frozenset(token.start for phrase in phrases for token in tokens[phrase.first : phrase.last])


def _spans(line: str, tokens: Sequence[Token], values: Sequence[Value], language: Language) -> Iterator[_Span]:
    """Where each clause lies. No value is cut in two."""
    whole = {place for value in values for place in range(value.start, value.end)}
    cuts = [(match.start(), match.end(), bool(match["stop"])) for match in _BOUNDARY.finditer(line)]
    cuts += [(tokens[joint.first].start, tokens[joint.first].start, False) for joint in language.joints.find(tokens)]
    start = sentence = 0
    for end, resume, stops in sorted(cuts):
        if end not in whole:
            yield _Span(start, end, sentence)
            start, sentence = resume, sentence + stops
    yield _Span(start, len(line), sentence)


def _continues_denial(previous: Clause, tokens: Sequence[Token]) -> bool:
    """Whether these tokens end a denied list, as in "no mocks, stubs or fakes"."""
    short_list = len(tokens) <= 4 and any(token.word in ("or", "nor") for token in tokens)
    return short_list and bool(previous.terms) and previous.terms[-1].standing == "denied"
