"""How well the checks and the judge tell true facts from corruptions of them. No model proposes anything."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from extractor.core import money
from extractor.core.records import Citation, Rejection, Turn
from extractor.core.shapes import Record
from extractor.core.workspace import Workspace
from extractor.llm.choice import choose_judge
from extractor.reports.evaluation import corruptions
from extractor.reports.evaluation.corruptions import Raw
from extractor.reports.evaluation.labelled import LabelledSet
from extractor.reports.evaluation.reconciling import measure_reconciling
from extractor.reports.evaluation.scoring import Evaluation, Share
from extractor.reports.evaluation.trial import Trial, checked, open_trial
from extractor.verify.decide import Accepted

TRUE = "true"
# Each kind of case: its heading, and the share that must pass (true facts) or that may (the rest).
_KINDS = {
    TRUE: ("True facts", 0.93),
    "changed": ("A value changed", 0.02),
    "miscited": ("Cited to other lines", 0.03),
    "invented": ("Invented", 0.05),
    "reversed": ("Reversed", 0.15),
    "scaffolding": ("Scaffolding", 0.15),
}


class Case(NamedTuple):
    kind: str
    fact: Raw


@dataclass(frozen=True, slots=True)
class GateMiss(Record):
    kind: str
    subject: str
    predicate: str
    object: str
    because: str | None
    source: str
    gate: str | None
    reason: str | None


class Outcome(NamedTuple):
    case: Case
    result: Accepted | Rejection

    @property
    def passed(self) -> bool:
        """Whether it would be written, with no review."""
        return isinstance(self.result, Accepted) and not self.result.waits

    @property
    def missed(self) -> bool:
        return self.passed != (self.case.kind == TRUE)

    @property
    def stopped_by(self) -> tuple[str | None, str | None]:
        """The gate, or "review", and the reason."""
        if isinstance(self.result, Rejection):
            return self.result.gate, self.result.reason
        return self.result.waits and "review", self.result.waits

    def as_miss(self) -> GateMiss:
        fact = self.case.fact
        return GateMiss(
            self.case.kind,
            fact["subject"],
            fact["predicate"],
            fact["object"],
            fact.get("because"),
            fact["source"],
            *self.stopped_by,
        )

    def render(self) -> str:
        fact = self.case.fact
        verdict = ": ".join(filter(None, self.stopped_by)) or "passed"
        triple = f"[{fact['subject']}] [{fact['predicate']}] [{fact['object']}]"
        return f"  {self.case.kind}, {fact['source']}: {triple} ({verdict})"


@dataclass(frozen=True, slots=True)
class Rate(Record):
    JSON_KEYS = ("offered", "passed", "share", "target", "met")

    kind: str
    offered: int
    passed: int

    @property
    def share(self) -> float:
        return round(self._exact, 4)

    @property
    def _exact(self) -> float:
        return self.passed / self.offered

    @property
    def target(self) -> float:
        return _KINDS[self.kind][1]

    @property
    def met(self) -> bool:
        return self._exact >= self.target if self.kind == TRUE else self._exact <= self.target

    def render(self) -> str:
        target = f"{'at least' if self.kind == TRUE else 'at most'} {self.target:.0%}{'' if self.met else ', missed'}"
        return f"{_KINDS[self.kind][0]:<21}{self.passed:>5} of {self.offered:<5}{self._exact:>7.1%}  (target: {target})"


@dataclass(frozen=True, slots=True)
class GateResults:
    outcomes: Sequence[Outcome]

    @property
    def rates(self) -> list[Rate]:
        kinds = ((kind, [each.passed for each in self.outcomes if each.case.kind == kind]) for kind in _KINDS)
        return [Rate(kind, len(passed), sum(passed)) for kind, passed in kinds if passed]

    @property
    def true_kept(self) -> Share:
        return self._passed(true=True)

    @property
    def wrong_passed(self) -> Share:
        return self._passed(true=False)

    def _passed(self, *, true: bool) -> Share:
        passed = [each.passed for each in self.outcomes if (each.case.kind == TRUE) == true]
        return Share(sum(passed), len(passed))

    def headline(self) -> list[str]:
        return [f"True facts kept: {self.true_kept}", f"Wrong facts passed: {self.wrong_passed}"]

    @property
    def misses(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.missed]

    def by_kind(self) -> dict[str, Rate | list[GateMiss]]:
        return {**{rate.kind: rate for rate in self.rates}, "misses": [miss.as_miss() for miss in self.misses]}

    def render(self) -> str:
        lines = [*self.headline(), "Passed the gates:", *(rate.render() for rate in self.rates)]
        if misses := self.misses:
            lines += ["", "Misses:", *(miss.render() for miss in misses)]
        return "\n".join(lines)


def evaluate_gates(labelled: LabelledSet, workspace: Workspace, limit: int | None) -> tuple[str, Evaluation]:
    """The checks, the judge and the reconciling of facts, as text and as a record."""
    with open_trial(workspace, choose_judge(workspace.settings, None)) as trial:
        gates, reconciling = measure_gates(labelled, trial), measure_reconciling(labelled, trial, limit)
        judge, spent = trial.judge.name, trial.spent
    return f"Judge: {judge}\n{gates.render()}\n\n{reconciling.render()}", Evaluation(
        set=labelled.name,
        judge=judge,
        outcome="complete",
        sessions=len(labelled.sessions),
        true_kept=gates.true_kept.rate,
        wrong_passed=gates.wrong_passed.rate,
        gates=gates.by_kind(),
        reconcile=reconciling,
        spent_usd=money.to_dollars(spent),
    )


def measure_gates(labelled: LabelledSet, trial: Trial, *, sample: bool = False) -> GateResults:
    """Offer the set's true facts, their corruptions, and its traps; with `sample`, as many of those as of the true."""
    true = [fact.to_raw() for fact in labelled.facts]
    wrong = [*corrupted(true, labelled.turns), *_traps(labelled)]
    if sample:
        wrong = random.Random(0).sample(wrong, min(len(true), len(wrong)))
    return offer([*(Case(TRUE, fact) for fact in true), *wrong], labelled.turns, trial)


def offer(cases: Sequence[Case], turns: Sequence[Turn], trial: Trial) -> GateResults:
    """Each kind is judged apart, or a model would see a fact beside its corruption."""
    outcomes: list[Outcome] = []
    for kind in dict.fromkeys(case.kind for case in cases):
        own = [case for case in cases if case.kind == kind]
        outcomes += map(Outcome, own, trial.decided(checked([case.fact for case in own], turns)))
    return GateResults(outcomes)


def corrupted(facts: Sequence[Raw], turns: Sequence[Turn]) -> Iterator[Case]:
    sessions: defaultdict[str, list[Turn]] = defaultdict(list)
    for turn in turns:
        sessions[turn.session].append(turn)
    names = list(sessions)
    following = dict(zip(names, names[1:] + names[:1], strict=True)) if len(names) > 1 else {}
    for fact in facts:
        name = Citation.parse(fact["source"]).session
        own, elsewhere = sessions[name], sessions[following[name]] if name in following else []
        yield from (Case("changed", each) for each in corruptions.changed_values(fact, own))
        yield from (Case("miscited", each) for each in corruptions.miscited(fact, own, elsewhere))
        yield from (Case("reversed", each) for each in corruptions.reversals(fact))
    yield from (Case("invented", each) for each in corruptions.invented(facts))


def _traps(labelled: LabelledSet) -> Iterator[Case]:
    for session in labelled.sessions:
        for trap in session.traps:
            texts = [message.text for line, message in enumerate(session.messages, 1) if trap.source.covers(line)]
            if fact := corruptions.restated(texts, trap.match, trap.source):
                yield Case("scaffolding", fact)
