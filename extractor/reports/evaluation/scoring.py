"""Holds the facts that a run wrote against the labels."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from extractor.core.records import Citation, Fact, Rejection
from extractor.core.shapes import Record
from extractor.reports.evaluation.labelled import LabelledFact, Session, wording


@dataclass(slots=True)
class Share(Record):
    JSON_KEYS = ("rate", "count", "of")

    count: int = 0
    of: int = 0

    def add(self, counted: bool) -> bool:
        self.count += counted
        self.of += 1
        return counted

    @property
    def rate(self) -> float | None:
        return round(self.count / self.of, 4) if self.of else None

    def __str__(self) -> str:
        return f"{self.count / self.of:.1%} ({self.count} of {self.of})" if self.of else "none to count"


@dataclass(frozen=True, slots=True)
class Miss(Record):
    kind: str
    label: str  # the id of a labelled fact, case or session
    text: str

    def __str__(self) -> str:
        return f"  {self.kind} [{self.label}] {self.text}"


def with_misses(lines: Sequence[str], misses: Sequence[Miss]) -> str:
    return "\n".join([*lines, "Misses:", *map(str, misses)] if misses else lines)


@dataclass(slots=True)
class Score:
    recall: Share = field(default_factory=Share)
    precision: Share = field(default_factory=Share)
    trap_rate: Share = field(default_factory=Share)
    citation_accuracy: Share = field(default_factory=Share)
    confidences: list[float] = field(default_factory=list)
    misses: list[Miss] = field(default_factory=list)

    def shares(self) -> dict[str, Share]:
        return {name: getattr(self, name) for name in ("recall", "precision", "trap_rate", "citation_accuracy")}

    def spread(self) -> dict[str, float] | None:
        if not (scores := self.confidences):
            return None
        return {"min": min(scores), "max": max(scores), "std": round(statistics.pstdev(scores), 4)}

    def lines(self) -> list[str]:
        spread = self.spread()
        shown = "{min:.2f} - {max:.2f}, standard deviation {std:.3f}".format(**spread) if spread else "none"
        shares = (f"{name.replace('_', ' ').capitalize()}: {share}" for name, share in self.shares().items())
        return [*shares, f"Confidence: {shown}"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Evaluation(Record):
    """What `eval` reports, for a model or for the gates alone."""

    judge: str | None = None
    true_kept: float | None = None
    wrong_passed: float | None = None
    set: str | None = None
    model: str | None = None
    outcome: str | None = None
    recall: float | None = None
    precision: float | None = None
    trap_rate: float | None = None
    citation_accuracy: float | None = None
    counts: dict[str, dict[str, int]] | None = None
    confidence: dict[str, float] | None = None
    seconds: float | None = None
    gates: Mapping[str, object] | None = None
    reconcile: Record | None = None
    sessions: int = 0
    sessions_processed: int = 0
    misses: Sequence[Miss] = ()
    waiting: Sequence[Fact] = ()
    spent_usd: float = 0.0


def score(sessions: Sequence[Session], facts: Sequence[Fact], rejected: Sequence[Rejection]) -> Score:
    """`facts` cite the sessions' own lines. Those that wait for review count neither for nor against."""
    result = Score()
    found: set[str] = set()
    for session in sessions:
        written = [fact for fact in facts if fact.status != "pending" and _is_from(fact.source, session)]
        for fact in written:
            found.update(label.repeats or label.id for label in _score_fact(result, fact, session))
        for trap in session.traps:
            result.trap_rate.add(any(trap.catches(wording(fact)) for fact in written))
    for session in sessions:
        for label in session.facts:
            if not label.repeats and not result.recall.add(label.id in found):
                result.misses.append(Miss(_fate(label, session, facts, rejected), label.id, label.statement))
    return result


def _score_fact(result: Score, fact: Fact, session: Session) -> list[LabelledFact]:
    """Count one written fact, and return the labels that it answers."""
    result.confidences.append(fact.confidence)
    trap = next((trap for trap in session.traps if trap.catches(wording(fact))), None)
    labels = [label for label in session.facts if label.matches(wording(fact))]
    if not result.precision.add(bool(labels) and not trap):
        result.misses.append(Miss(f"trap ({trap.kind})" if trap else "unlabelled", session.id, fact.statement))
    cited = Citation.parse(fact.source)
    if labels and not result.citation_accuracy.add(any(_overlap(cited, label.source) for label in labels)):
        result.misses.append(Miss("wrongly cited", labels[0].id, f"{cited} instead of {labels[0].source}"))
    return labels


def _fate(label: LabelledFact, session: Session, facts: Sequence[Fact], rejected: Sequence[Rejection]) -> str:
    if any(_is_from(fact.source, session) and label.matches(wording(fact)) for fact in facts):
        return "waiting for review"
    for each in rejected:
        if _is_from(each.source, session) and label.matches(f"{each.subject} {each.predicate} {each.object}"):
            return f"rejected by {each.gate}"
    return "missed"


def _is_from(source: str, session: Session) -> bool:
    return source.rpartition(":")[0] == session.id


def _overlap(one: Citation, other: Citation) -> bool:
    return any(first <= end and start <= last for first, last in one.ranges for start, end in other.ranges)
