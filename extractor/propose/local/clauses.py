"""One line of text as clauses: their terms, what they deny, and whether they state, propose or guess."""

import datetime as dt
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeVar

from extractor.core.language import Found, Token, listed, stem, tokenize
from extractor.core.records import Turn
from extractor.propose.local.terms import Language, Standing, Term, read_terms
from extractor.verify.quantities import Value
from extractor.verify.values import read_values

DENYING = frozenset({"not", "against", "without", "after"})
_ENDS_A_SCOPE = DENYING | {"instead", "unless", "replaced"}
_SUBORDINATING = frozenset({"when", "whenever", "if", "where", "after", "as"})
_REACH = 8  # terms; a denial seldom governs more
_REACH_OF_NO = 4  # "no" governs one noun phrase

_ABBREVIATION = r"(?<!\b[DMd]r)(?<!\bMrs)(?<!\bMs)(?<!\bSt)(?<!\bvs)(?<!\b[a-z]\.[a-z])"
_BOUNDARY = re.compile(
    rf"""(?P<stop>{_ABBREVIATION}\.(?=[*_"')]{{0,3}}(?:\s|$))|[!?](?![!-~])|[!?](?=[!?*"')])|[。;])
      | (?<!\d),|,(?!\d)|:(?![!-)+-~])|\s[-–]\s|[—、()|]""",
    re.VERBOSE,
)
_JOINED = re.compile(r"[^\W_]_[^\W_]")
_OPENERS = frozenset({"and", "but", "then"})

_Placed = TypeVar("_Placed", Token, Value)

Mood = Literal["stated", "proposed", "asked", "supposed", "guessed", "progress", "greeting", "recalled", "ordered"]
_AT_WORK = re.compile(r"(?:I'm|I am|Now|Still) (?:now |still )?\w{2,20}ing\b")
_PART_OF_WHOLE = re.compile(r"\d (?:of|out of) \d|\d ?%")


class Denial(NamedTuple):
    label: str  # "not", "against", "without" or "after"
    start: int
    terms: tuple[Term, ...]


def mark(tokens: Sequence[Token], terms: Sequence[Term], marks: Sequence[Found], language: Language) -> list[Denial]:
    """Set each term's standing, and return the denials."""
    if not marks:
        return []
    clause = _Clause(tokens, terms, marks)
    _mark_what_is_left(clause)
    denials = [
        Denial(min(found.labels & DENYING), tokens[found.first].start, tuple(_denied(clause, found)))
        for found in _denying(clause, language)
    ]
    for denial in denials:
        set_standing(denial.terms, "denied")
    return denials


class _Clause(NamedTuple):
    tokens: Sequence[Token]
    terms: Sequence[Term]
    marks: Sequence[Found]

    def between(self, first: int, last: int) -> list[Term]:
        if first >= min(last, len(self.tokens)):
            return []
        start, end = self.tokens[first].start - 1, self.tokens[min(last, len(self.tokens)) - 1].end
        return [term for term in self.terms if start < term.start < end]

    def next_mark(self, labels: frozenset[str] | set[str], after: int) -> int:
        """The index of the first such mark from `after` on, or the end of the clause."""
        return next((m.first for m in self.marks if m.first >= after and m.labels & labels), len(self.tokens))

    def has(self, label: str) -> bool:
        return any(label in found.labels for found in self.marks)


def set_standing(terms: Sequence[Term], standing: Standing) -> None:
    for term in terms:
        term.standing = standing


def _denying(clause: _Clause, language: Language) -> list[Found]:
    """The marks that deny something. In "do not remove X" only the removing is denied."""
    kept: list[Found] = []
    for found in clause.marks:
        if not found.labels & DENYING or _is_interjection(clause, found, language):
            continue
        adjacent = kept and not any(term.telling for term in clause.between(kept[-1].last, found.first))
        if not (adjacent and kept[-1].labels & {"not", "without"} and "against" in found.labels):
            kept.append(found)
    return kept


def _is_interjection(clause: _Clause, found: Found, language: Language) -> bool:
    """Whether this is the "no" of "no use the other one", typed without its comma."""
    if found.first or found.last > 1 or clause.tokens[0].word != "no" or language.code == "es":
        return False
    following = [token.word for token in clause.tokens[1:3]]
    verb = any(stem(word) in listed("framing") or word in ("is", "are") for word in following)
    return bool(following) and following[0] != "need" and (verb or following[0] in language.function_words)


def _denied(clause: _Clause, found: Found) -> list[Term]:
    """The terms that the mark governs: those after it, or those before it if it looks back or ends the clause."""
    if "after" not in found.labels:
        end = clause.next_mark(_ENDS_A_SCOPE, found.last)
        end = next((i for i in range(found.last, end) if clause.tokens[i].word in _SUBORDINATING), end)
        if found.labels & {"not", "without"} and not any(term.telling for term in clause.between(found.last, end)):
            end = next((m.last for m in clause.marks if m.first == end and "against" in m.labels), end)
        reach = _REACH_OF_NO if clause.tokens[found.last - 1].word == "no" else _REACH
        following = clause.between(found.last, end)
        if "against" in found.labels:  # "dropped it in March" says when, and denies no month
            following = [term for term in following if term.kind != "month"]
        if following or end < len(clause.tokens) or "not" not in found.labels:
            return following[:reach]
    return clause.between(0, found.first)[-_REACH:]


def _mark_what_is_left(clause: _Clause) -> None:
    end = len(clause.tokens)
    for found in clause.marks:
        if "instead" in found.labels or ("over" in found.labels and clause.has("prefer")):
            set_standing(clause.between(found.last, clause.next_mark({"to", "with"}, found.last + 1)), "left")
        elif "replace" in found.labels:
            place = next((i for i in range(found.last + 1, end) if clause.tokens[i].word in ("in", "as")), end)
            set_standing(clause.between(found.last, min(place, clause.next_mark({"with"}, found.last))), "left")
        elif "replaced" in found.labels:
            set_standing(clause.between(0, found.first), "left")
        elif "from" in found.labels or clause.tokens[found.last - 1].word == "from":  # "dropped from" is one phrase
            _mark_origin(clause, found)
        elif "former" in found.labels and not found.first and end <= found.last + 2:  # "(was 30)", but not "was sent"
            set_standing([term for term in clause.between(found.last, end) if term.value or term.capital], "left")


def _mark_origin(clause: _Clause, found: Found) -> None:
    """What stands between "from" and "to". With no "to", a "from" more often gives a place or a start."""
    to = clause.next_mark({"to"}, found.last)
    terms = clause.between(found.last, to)
    if clause.next_mark({"from"}, found.last) < to or len([t for t in terms if not t.inner]) > _REACH_OF_NO:
        return
    dated = any(term.kind in ("date", "month", "weekday") for term in terms)
    changes = clause.has("change")
    if to < len(clause.tokens):
        set_standing(terms, "left" if changes else "origin")
    elif not dated and (changes or not found.first):
        set_standing(terms, "left" if clause.has("to") else "origin")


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
    denials: tuple[Denial, ...]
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
            set_standing(terms, "denied")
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
    denials = mark(tokens, terms, marks, language)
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


def addresses_an_ai(sentence: Sequence[Clause], turn: Turn) -> bool:
    """Such words are somebody else's in any turn: a journal's narrative arrives as the assistant's."""
    cues = {cue for clause in sentence for cue in clause.cues}
    return "inject" in cues or ("hail" in cues and turn.role != "assistant")


def pasted_moods(sentence: Sequence[Clause]) -> list[Mood]:
    orders = any(not clause.cues.isdisjoint(("order", "command", "inject", "hail")) for clause in sentence)
    return ["ordered" if orders else "stated"] * len(sentence)


def moods_of(sentence: Sequence[Clause], turn: Turn, *, listed: bool) -> list[Mood]:
    """A cue colours the rest of its sentence, except for a reason that is given: that is meant as fact."""
    cues = frozenset(cue for clause in sentence for cue in clause.cues)
    mood: Mood = "proposed" if listed else "stated"
    if "suppose" in cues or (cues >= {"if", "would"} and cues.isdisjoint(("request", "wish", "propose"))):
        return ["supposed"] * len(sentence)
    if turn.role == "assistant" and (whole := _whole_sentence_mood(sentence, cues)):
        return [whole] * len(sentence)
    moods: list[Mood] = []
    for clause in sentence:
        own = _assistant_mood(clause) if turn.role == "assistant" else _person_mood(clause, cues)
        turns_back = clause.tokens[0].word in ("so", "because") or clause.tokens[0].word == "done"
        mood = own or ("stated" if turns_back and mood == "progress" else mood)
        moods.append("stated" if "reason" in clause.cues and mood == "proposed" and not own else mood)
    return moods


def _whole_sentence_mood(sentence: Sequence[Clause], cues: frozenset[str]) -> Mood | None:
    """A greeting with nothing precise in it, or a count of how far some work has got."""
    if "greet" in cues and "done" not in cues and not any(t.value and t.telling for c in sentence for t in c.terms):
        return "greeting"
    text = " ".join(clause.text for clause in sentence)
    return "progress" if _AT_WORK.match(text) and _PART_OF_WHOLE.search(text) else None


def _assistant_mood(clause: Clause) -> Mood | None:
    if "recall" in clause.cues:
        return "recalled"
    if "greet" in clause.cues:
        return "greeting"
    if "guess" in clause.cues and "propose" not in clause.cues:
        return "guessed"
    if "propose" in clause.cues or clause.asks:
        return "proposed"
    if "progress" in clause.cues:
        return "progress"
    return "proposed" if "would" in clause.cues and not clause.denials else None


def _person_mood(clause: Clause, sentence_cues: frozenset[str]) -> Mood | None:
    if "muse" in clause.cues and not clause.denials:
        return "proposed"
    if "guess" in clause.cues:
        return "guessed"
    # "Can you set it to 8080?" is an order, and "why is Redis slow?" takes Redis for granted.
    return "asked" if clause.asks and sentence_cues.isdisjoint(("request", "inquire")) else None
