"""A candidate's own words, read the same way as a turn's."""

import datetime as dt
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import takewhile

from extractor.core.records import REDACTED
from extractor.verify.gates.schema import Draft
from extractor.verify.text import words
from extractor.verify.text.clauses import Clause, read_clauses
from extractor.verify.text.language import ENGLISH, detect, report_phrases
from extractor.verify.text.terms import Term
from extractor.verify.text.tokens import fold, normalize, tokenize

_VALUE_WEIGHT = 2.0
_NAME_WEIGHT = 1.5
_VAGUE_WEIGHT = 0.5
_PERMITTING = frozenset({"may", "can", "allowed", "allows", "permitted", "permits"})


class Claim:
    """The `reports` are labels from the lexicon's [reports]: what the wording is about, such as a greeting or a cure.

    Offsets of the subject's terms count from the subject; those of `main` and `aside` from the predicate.
    """

    def __init__(self, draft: Draft, day: dt.date, source_language: str) -> None:
        """`day` and `source_language` are those of its last cited turn."""
        self.draft = draft
        parts = (draft.subject, draft.predicate, draft.object, draft.because or "")
        subject, predicate, object_, because = (normalize(part.replace(REDACTED, "…")) for part in parts)
        self.text = f"{subject} {predicate} {object_}"
        tokens = tokenize(f"{self.text} {because}")
        plain = all(token.text.isascii() for token in tokens if token.text.isalpha())
        self.language = detect(tokens, ENGLISH if plain else source_language)
        self.subject_clauses = read_clauses(subject, self.language, day)
        body = read_clauses(f"{predicate} {object_}", self.language, day)
        self.main_clauses = [*body[:1], *takewhile(lambda clause: "reason" not in clause.cues, body[1:])]
        self.aside_clauses = body[len(self.main_clauses) :]  # a reason given within the object
        self.object_start = len(predicate) + 1
        reason_starts = [clause.start - self.object_start for clause in self.aside_clauses]
        self._bare_object = object_[: max(0, reason_starts[0])].rstrip(" ,;:(-–—") if reason_starts else ""

        self.subject = terms_of(self.subject_clauses)
        self.main = terms_of(self.main_clauses)
        self.aside = terms_of(self.aside_clauses)
        self.because = terms_of(read_clauses(because, self.language, day))
        self.terms = [*self.subject, *self.main, *self.aside, *self.because]
        self.keys = frozenset(term.key for term in self.terms)

        self.subject_reports = _reports(subject)
        self.predicate_reports = _reports(predicate)
        self.reports = _reports(f"{predicate} {object_}")

    def without_reason(self) -> Draft | None:
        """Its draft less `because` and any reason that ends the object; None if it gives neither."""
        if not (self._bare_object or self.draft.because):
            return None
        return self.draft.model_copy(update={"object": self._bare_object or self.draft.object, "because": None})

    @cached_property
    def point(self) -> list[Term]:
        """What it says of its subject: the terms that a source must bear out."""
        known = {term.key for term in self.subject}
        denying = {start for clause in self.main_clauses for start in clause.denying_words}
        news = [term for term in self.main if term.key not in known and term.start not in denying]
        return [term for term in news if term.telling] or [term for term in self.aside if term.telling] or news

    @cached_property
    def marks(self) -> frozenset[str]:
        return frozenset(mark for clause in self.main_clauses for mark in clause.marks)

    @cached_property
    def words(self) -> frozenset[str]:
        """Those of its main clauses, folded, function words too."""
        return frozenset(word for clause in self.main_clauses for word in clause.words)

    @property
    def negative(self) -> bool:
        return any(clause.negative for clause in self.main_clauses)

    @cached_property
    def denies(self) -> bool:
        """Whether its main statement is a denial, as opposed to holding one in passing."""
        first = self.main_clauses[:1]
        starts = [denial.start for clause in first for denial in clause.denials if denial.label != "without"]
        leading = next((term.start for term in self.point if term.start >= self.object_start), len(self.text))
        return any(start <= leading for start in starts)

    @property
    def permits(self) -> bool:
        """Whether it gives leave, and not "only" under some condition."""
        return not self.words.isdisjoint(_PERMITTING) and "only" not in self.words

    def is_name(self, term: Term) -> bool:
        """Whether it names one particular thing, so that no paraphrase could have brought it in."""
        if term.value or not term.text.isascii() or self.language.code != ENGLISH:
            return term.capital
        word = fold(term.text)
        if term.capital and not term.text.isupper():
            opens_object = term in self.main and term.start == self.object_start
            return not (opens_object and words.is_common(word))
        return len(word) > 2 and not words.is_ordinary(word)


def terms_of(clauses: Iterable[Clause]) -> list[Term]:
    """A value counts once, as a whole."""
    return [term for clause in clauses for term in clause.terms if not term.inner]


def weight(term: Term) -> float:
    """How much it says when a source shares this term, or lacks it."""
    if term.value:
        return _VAGUE_WEIGHT if term.value.loose else _VALUE_WEIGHT
    if term.capital:
        return _NAME_WEIGHT
    return _VAGUE_WEIGHT if not term.telling or words.is_vague(fold(term.text)) else 1.0


def total_weight(terms: Sequence[Term]) -> float:
    return sum(map(weight, terms))


def _reports(text: str) -> frozenset[str]:
    return frozenset(label for found in report_phrases().find(tokenize(text)) for label in found.labels)
