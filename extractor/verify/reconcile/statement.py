"""A fact taken apart: what it is about, what it says of that, and what it says was given up."""

from dataclasses import dataclass
from enum import Enum, auto

from extractor.verify.reconcile.lexicon import lexicon
from extractor.verify.text.value import Value

_DIMENSIONS = {"date": "day", "weekday": "day", "month": "day", "time": "time"}


class Part(Enum):
    SUBJECT = auto()
    VERB = auto()
    VALUE = auto()  # the object, up to its first preposition
    QUALIFIER = auto()  # the rest of it: "for caching", "in staging"
    FORMER = auto()  # "from Jenkins", "instead of npm"
    ASIDE = auto()  # a reason or a remark


@dataclass(frozen=True, slots=True)
class StatementTerm:
    """One word with content, or one amount."""

    key: str
    text: str
    part: Part
    lead: str = ""  # the preposition before it
    is_name: bool = False
    amount: Value | None = None

    @property
    def is_soft(self) -> bool:
        return not self.amount and self.key in lexicon().soft

    @property
    def distinguishes(self) -> bool:
        """Whether it picks one thing out of several like it: "staging", or the 2 in "worker-2"."""
        return self.part is Part.SUBJECT if self.amount else self.key in lexicon().distinguishing or self.key.isdigit()

    @property
    def dimension(self) -> str:
        """What an amount measures; empty for a bare number."""
        return _DIMENSIONS.get(self.amount.kind, self.amount.unit) if self.amount else ""

    def says(self, other: "StatementTerm") -> bool:
        if self.amount and other.amount and not other.amount.means:  # "next year" only implies a year
            return self.amount.implies == other.amount.implies
        if self.amount and other.amount:
            return self.amount.bears_out(other.amount)
        return self.key == other.key


@dataclass(frozen=True, slots=True)
class Statement:
    terms: tuple[StatementTerm, ...]  # without the former value and the asides
    former: tuple[StatementTerm, ...]
    asides: tuple[StatementTerm, ...]
    predicate: tuple[str, ...]  # its folded words
    relation: str  # one of the lexicon's, or empty
    marks: frozenset[str]  # the labels of the lexicon's phrases that it holds
    conditions: frozenset[str]
    negative: bool

    def part(self, *parts: Part) -> list[StatementTerm]:
        return [term for term in self.terms if term.part in parts]

    @property
    def is_diagnosis(self) -> bool:
        return self.relation in ("cause", "fixed")

    @property
    def is_arrangement(self) -> bool:
        """Whether it says how things are set up, rather than what happened, what is needed or what is liked."""
        return self.relation in ("", "use", "place", "made", "means", "want") and "event" not in self.marks

    @property
    def preposition(self) -> str:
        return next((term.lead for term in self.part(Part.VALUE)), "")
