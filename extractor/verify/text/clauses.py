"""One line of text as clauses, each with its terms, what it denies, and its cues."""

import datetime as dt
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from extractor.verify.text import polarity
from extractor.verify.text.language import Language
from extractor.verify.text.terms import Term, read_terms
from extractor.verify.text.tokens import Token, tokenize
from extractor.verify.text.value import Value
from extractor.verify.text.values import read_values

_ABBREVIATION = r"(?<!\b[DMd]r)(?<!\bMrs)(?<!\bMs)(?<!\bSt)(?<!\bvs)(?<!\b[a-z]\.[a-z])"
_BOUNDARY = re.compile(
    rf"""(?P<stop>{_ABBREVIATION}\.(?=[*_"')]{{0,3}}(?:\s|$))|[!?](?![!-~])|[!?](?=[!?*"')])|[。;])
      | (?<!\d),|,(?!\d)|:(?![!-)+-~])|\s[-–]\s|[—、()|]""",
    re.VERBOSE,
)
_NEGATIVE = polarity.DENYING | {"negative"}
_OPENERS = frozenset({"and", "but", "then"})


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
    marked: frozenset[int]  # where the tokens that deny something start
    negative_from: int  # where its first denial or negative word starts; past its end if it has none
    topic: frozenset[str]  # the keys of the telling terms that are part of no cue

    @property
    def negative(self) -> bool:
        return bool(self.denials) or not self.marks.isdisjoint(("negative", "instead"))


def read_clauses(line: str, language: Language, day: dt.date) -> list[Clause]:
    """`line` is normalized, and was said on `day`."""
    tokens = tokenize(line)
    values = read_values(line, tokens, language, day)
    spans = list(_spans(line, tokens, values, language))
    asking = {sentence for _, end, sentence in spans if line[end : end + 1] == "?"}
    token_starts, value_starts = [token.start for token in tokens], [value.start for value in values]
    clauses: list[Clause] = []
    for start, end, sentence in spans:
        own = tokens[bisect_left(token_starts, start) : bisect_left(token_starts, end)]
        if own := own[1:] if own and own[0].word in _OPENERS else own:
            inside = values[bisect_left(value_starts, start) : bisect_left(value_starts, end)]
            opens = not clauses or clauses[-1].sentence != sentence or line[start - 1 : start] in (":", "|")
            terms = read_terms(own, inside, language, opens=opens)
            carried = not opens and _continues_denial(clauses[-1], own)
            marks = language.polarity.find(own)
            denials = polarity.mark(own, terms, marks, language, carried=carried)
            cues = language.cues.find(own)
            cued = {token.start for cue in cues for token in own[cue.first : cue.last]}
            clauses.append(
                Clause(
                    text=line[start:end].strip(),
                    start=start,
                    sentence=sentence,
                    adds=line[max(0, start - 2) : start + 4] == ", and ",
                    asks=sentence in asking,
                    tokens=tuple(own),
                    terms=tuple(terms),
                    denials=tuple(denials),
                    marks=frozenset(label for mark in marks for label in mark.labels),
                    cues=frozenset(label for cue in cues for label in cue.labels),
                    marked=frozenset(
                        token.start
                        for mark in marks
                        if mark.labels & polarity.DENYING
                        for token in own[mark.first : mark.last]
                    ),
                    negative_from=min(
                        (own[mark.first].start for mark in marks if mark.labels & _NEGATIVE), default=len(line) + 1
                    ),
                    topic=frozenset(term.key for term in terms if term.telling and term.start not in cued),
                )
            )
    return clauses


def _spans(
    line: str, tokens: Sequence[Token], values: Sequence[Value], language: Language
) -> Iterator[tuple[int, int, int]]:
    """Each clause's start, end and sentence. No value is cut in two."""
    whole = {place for value in values for place in range(value.start, value.end)}
    cuts = [(match.start(), match.end(), bool(match["stop"])) for match in _BOUNDARY.finditer(line)]
    cuts += [(tokens[joint.first].start, tokens[joint.first].start, False) for joint in language.joints.find(tokens)]
    start = sentence = 0
    for end, resume, stops in sorted(cuts):
        if end not in whole:
            yield start, end, sentence
            start, sentence = resume, sentence + stops
    yield start, len(line), sentence


def _continues_denial(previous: Clause, tokens: Sequence[Token]) -> bool:
    """Whether these tokens end a denied list, as in "no mocks, stubs or fakes"."""
    short_list = len(tokens) <= 4 and any(token.word in ("or", "nor") for token in tokens)
    return short_list and bool(previous.terms) and previous.terms[-1].standing == "denied"
