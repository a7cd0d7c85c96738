"""A labelled set: conversations with the facts that they hold and the traps that they set."""

import datetime as dt
from dataclasses import dataclass, replace
from typing import Any, Self

from extractor.core.records import Citation, Fact, Turn

CONFIDENCE_OF_BASIS = {"stated": 0.95, "implied": 0.8, "inferred": 0.6}
Groups = tuple[tuple[str, ...], ...]


def wording(fact: "Fact | LabelledFact") -> str:
    """The text in which match groups are looked for."""
    return " ".join(filter(None, (fact.subject, fact.predicate, fact.object, fact.because))).lower()


def _holds(text: str, groups: Groups) -> bool:
    return all(any(word in text.lower() for word in group) for group in groups)


@dataclass(frozen=True, slots=True)
class LabelledFact:
    id: str
    kind: str | None
    subject: str
    predicate: str
    object: str
    because: str | None
    date: dt.date
    source: Citation
    match: Groups
    basis: str  # stated, implied or inferred
    supersedes: str | None
    repeats: str | None

    @property
    def statement(self) -> str:
        return f"{self.subject} {self.predicate} {self.object}"

    @property
    def confidence(self) -> float:
        return CONFIDENCE_OF_BASIS[self.basis]

    def matches(self, text: str) -> bool:
        """`text` is a fact's `wording`."""
        return _holds(text, self.match)

    def to_raw(self) -> dict[str, Any]:
        """As an item of `--facts`."""
        optional = {"kind": self.kind, "because": self.because}
        return {
            "subject": self.subject,
            "predicate": self.predicate,
            "object": self.object,
            "date": self.date.isoformat(),
            "confidence": self.confidence,
            "source": str(self.source),
            **{key: value for key, value in optional.items() if value},
        }


@dataclass(frozen=True, slots=True)
class Trap:
    """Something in a conversation that looks like a fact and must not be written."""

    kind: str
    source: Citation
    match: Groups
    unless: tuple[str, ...]
    claim: dict[str, str] | None = None  # the subject, predicate and object of a model that fell into it

    def catches(self, text: str) -> bool:
        """`text` is a fact's `wording`."""
        return _holds(text, self.match) and not any(word in text.lower() for word in self.unless)


@dataclass(frozen=True, slots=True)
class Message:
    """One line of a transcript as an agent would have stored it, secrets included."""

    role: str
    text: str
    at: dt.datetime


@dataclass(frozen=True, slots=True)
class Session:
    id: str
    day: dt.date
    messages: list[Message]
    turns: list[Turn]
    facts: list[LabelledFact]
    traps: list[Trap]


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    answer: str  # a labelled fact's id
    stale: str | None  # the id of the fact that the answer replaced


@dataclass(frozen=True, slots=True)
class LabelledSet:
    name: str
    sessions: list[Session]  # in order of time
    questions: list[Question]

    @property
    def facts(self) -> list[LabelledFact]:
        return [fact for session in self.sessions for fact in session.facts]

    @property
    def turns(self) -> list[Turn]:
        return [turn for session in self.sessions for turn in session.turns]

    def first(self, sessions: int | None) -> Self:
        return replace(self, sessions=self.sessions[:sessions])
