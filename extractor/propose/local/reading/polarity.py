"""What a clause denies, and what it leaves behind: "not X", "instead of X", "from X to Y"."""

from collections.abc import Sequence
from typing import NamedTuple

from extractor.propose.local.reading import words
from extractor.propose.local.reading.language import Found, Language
from extractor.propose.local.reading.terms import Standing, Term
from extractor.verify.text.tokens import Token

DENYING = frozenset({"not", "against", "without", "after"})
_ENDS_A_SCOPE = DENYING | {"instead", "unless", "replaced"}
_SUBORDINATING = frozenset({"when", "whenever", "if", "where", "after", "as"})
_REACH = 8  # terms; a denial seldom governs more
_REACH_OF_NO = 4  # "no" governs one noun phrase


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
    verb = any(words.stem(word) in words.listed("framing") or word in ("is", "are") for word in following)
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
