"""What two facts share, and what each says that the other does not."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

from extractor.verify.reconcile.account import Account
from extractor.verify.reconcile.statement import Part, Statement, StatementTerm
from extractor.verify.text.words import rivals

# Relations that may be two wordings of one arrangement. A fact with no relation may be a wording of any.
_KINDRED = ({"use", "place"}, {"use", "made"}, {"use", "means"}, {"use", "want"}, {"means", "place"}, {"want", "need"})
_MOST_VALUE_WORDS = 3


class Verdict(IntEnum):
    """How sure we are that the later fact ends the earlier."""

    NO = 0
    LIKELY = 1  # holds only if no other known fact is as likely to be meant
    SURE = 2
    NAMED = 3  # the later fact, or its turn, names the earlier value as given up

    def only_if(self, condition: object) -> "Verdict":
        return self if condition else Verdict.NO


@dataclass(frozen=True, slots=True)
class Side:
    account: Account
    other: Account
    own: tuple[StatementTerm, ...]  # the terms that the other fact lacks
    shared: tuple[StatementTerm, ...]

    @classmethod
    def of(cls, account: Account, other: Account) -> Self:
        terms = account.statement.terms
        shared = tuple(term for term in terms if any(each.says(term) for each in other.statement.terms))
        return cls(account, other, tuple(term for term in terms if term not in shared), shared)

    @property
    def statement(self) -> Statement:
        return self.account.statement

    @property
    def amounts(self) -> list[StatementTerm]:
        return [term for term in self.own if term.amount and term.part is not Part.SUBJECT]

    def words(self, *parts: Part) -> list[StatementTerm]:
        """Its own words in those parts, or in all, less the soft ones."""
        return [term for term in self.own if term.part in (parts or Part) and not term.amount and not term.is_soft]

    def news(self, *parts: Part) -> list[StatementTerm]:
        """Those of its `words` that the other's turns lack too. The rest were only left out of the other's wording."""
        return [term for term in self.words(*parts) if not self.other.mentions(term)]

    def is_distinguished(self, *parts: Part) -> bool:
        return any(term.distinguishes and term.part in (parts or Part) for term in self.own)

    def shares(self, *parts: Part) -> bool:
        return any(term.part in parts for term in self.shared)


@dataclass(frozen=True, slots=True)
class Contrast:
    old: Side
    new: Side

    @classmethod
    def of(cls, old: Account, new: Account) -> Self:
        return cls(Side.of(old, new), Side.of(new, old))

    def both_have(self, *parts: Part) -> bool:
        """Whether each has words of its own there, as "staging API" and "billing API" have."""
        return bool(self.old.words(*parts) and self.new.words(*parts))

    @property
    def agrees_in_polarity(self) -> bool:
        return self.old.statement.negative == self.new.statement.negative

    @property
    def relations(self) -> set[str]:
        return {self.old.statement.relation, self.new.statement.relation}

    @property
    def has_kindred_relations(self) -> bool:
        return len(self.relations) == 1 or "" in self.relations or self.relations in _KINDRED

    @property
    def has_a_diagnosis(self) -> bool:
        return self.old.statement.is_diagnosis or self.new.statement.is_diagnosis

    @property
    def misses_old_value(self) -> bool:
        return bool(self.old.statement.part(Part.VALUE)) and not self.old.shares(Part.VALUE)

    @property
    def names_other_properties(self) -> bool:
        """Soft words may be left out, but not exchanged: an upload's size is not its rate."""
        subjects = [[term for term in side.own if term.part is Part.SUBJECT] for side in (self.old, self.new)]
        exchanged = all(any(term.is_soft for term in subject) for subject in subjects)
        heads = (
            term
            for side in (self.old, self.new)
            for term in side.statement.part(Part.SUBJECT)[-1:]
            if term in side.shared
        )
        return exchanged and not any(term.is_soft for term in heads)


def are_opposed(some: Iterable[StatementTerm], others: Sequence[StatementTerm]) -> bool:
    """Whether they take two sides of one choice, such as tabs and spaces."""
    return any(other.key in rest for term in some for _, rest in rivals(term.key) for other in others)


def is_prose(terms: Iterable[StatementTerm]) -> bool:
    """Whether these are too many plain words to be one value."""
    return sum(not (term.is_name or term.amount or term.is_soft) for term in terms) > _MOST_VALUE_WORDS
