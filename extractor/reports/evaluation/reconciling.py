"""Measures repeats and replacements: labelled facts, taken as true, go into an empty memory, and we see what stays."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, islice
from typing import Any, Literal, NamedTuple

from extractor.core import records
from extractor.core.records import Rejection, Turn
from extractor.core.shapes import Record
from extractor.memory import store
from extractor.reports.evaluation.labelled import SETS, LabelledSet, load, read_session
from extractor.reports.evaluation.scoring import Miss, Share, with_misses
from extractor.reports.evaluation.trial import Trial, checked, scratch_memory
from extractor.verify.decide import evidence_of
from extractor.verify.judge import Case

Hints = Literal["none", "right", "wrong"]  # "wrong": every look-alike is called both a repeat and a replacement

_CONFIDENCE = 0.95
_DAYS = {"old": "2026-05-04", "new": "2026-06-08"}


class _Measure(NamedTuple):
    title: str
    wanted: bool  # whether what it counts should happen
    miss: str


_MEASURES = {
    "replacements_marked": _Measure("Replacements marked", True, "not marked"),
    "repeats_folded": _Measure("Repeats folded", True, "not folded"),
    "wrongly_marked": _Measure("True facts wrongly marked", False, "wrongly marked"),
    "wrongly_folded": _Measure("Different facts wrongly folded", False, "wrongly folded"),
}


@dataclass(frozen=True, slots=True)
class Pair:
    id: str
    relation: str  # the new fact replaces, repeats or resembles the old one
    part: str  # "tuning", or a part that was kept out of it
    old: Case
    new: Case


@dataclass(slots=True)
class Tally(Record):
    replacements_marked: Share = field(default_factory=Share)
    repeats_folded: Share = field(default_factory=Share)
    wrongly_marked: Share = field(default_factory=Share)
    wrongly_folded: Share = field(default_factory=Share)
    misses: list[Miss] = field(default_factory=list)

    @property
    def shares(self) -> dict[str, Share]:
        return {name: getattr(self, name) for name in _MEASURES}

    def count(self, name: str, happened: bool, label: str, text: str) -> None:
        self.shares[name].add(happened)
        if happened != _MEASURES[name].wanted:
            self.misses.append(Miss(_MEASURES[name].miss, label, text))

    def lines(self) -> list[str]:
        return [f"  {_MEASURES[name].title}: {share}" for name, share in self.shares.items()]


@dataclass(frozen=True, slots=True)
class Reconciling(Record):
    conversations: Tally
    pairs: Tally
    disproved_kept: Share

    def render(self) -> str:
        misses = [*self.conversations.misses, *self.pairs.misses]
        lines = ["Reconciling the set's facts in one memory:", *self.conversations.lines()]
        lines += ["Reconciling the shipped pairs of facts, each in both orders:", *self.pairs.lines()]
        lines += [f"Disproved diagnoses left current: {self.disproved_kept}"]
        return with_misses(lines, misses)


def measure_reconciling(labelled: LabelledSet, trial: Trial, limit: int | None = None) -> Reconciling:
    """`limit`: so many pairs of each relation, and sessions with a wrong diagnosis."""
    relations = groupby(sorted(load_pairs(), key=lambda pair: pair.relation), lambda pair: pair.relation)
    pairs = measure_pairs([pair for _, own in relations for pair in islice(own, limit)], trial)
    return Reconciling(measure_conversations(labelled, trial), pairs, measure_diagnoses(trial, limit))


def load_pairs() -> list[Pair]:
    cases = map(json.loads, (SETS / "pairs.jsonl").read_text(encoding="utf-8").splitlines())
    return [Pair(case["id"], case["relation"], case["part"], _side(case, "old"), _side(case, "new")) for case in cases]


def measure_pairs(pairs: Sequence[Pair], trial: Trial, hints: Hints = "none") -> Tally:
    """A pair counts as right only if it is right both when read in order and when the older fact is backfilled."""
    tally = Tally()
    in_order, backfilled = (_outcomes(pairs, trial, hints, backfill=backfill) for backfill in (False, True))
    for pair, *outcomes in zip(pairs, in_order, backfilled, strict=True):
        text = f"{pair.old.fact.statement} -> {pair.new.fact.statement}"
        if pair.relation == "replaces":
            tally.count("replacements_marked", outcomes == ["old marked"] * 2, pair.id, text)
        elif pair.relation == "repeats":
            tally.count("repeats_folded", outcomes == ["folded"] * 2, pair.id, text)
        if pair.relation != "repeats":
            tally.count("wrongly_folded", "folded" in outcomes, pair.id, text)
        wrong = {"new marked"} if pair.relation == "replaces" else {"old marked", "new marked"}
        tally.count("wrongly_marked", not wrong.isdisjoint(outcomes), pair.id, text)
    return tally


def measure_conversations(labelled: LabelledSet, trial: Trial) -> Tally:
    """All the set's facts in one memory, where each is a possible look-alike of every other."""
    cases = checked([label.to_raw() for label in labelled.facts], labelled.turns)
    with scratch_memory() as editor:
        folded = {each.candidate for each, _ in trial.learn(editor, list(map(_as_true, cases))).folded}
        marked = {fact.triple for fact in store.facts(editor.db, statuses=("superseded",))}
    tally, replaced = Tally(), {label.supersedes for label in labelled.facts}
    for label, case in zip(labelled.facts, cases, strict=True):
        if isinstance(case, Case):
            name = "repeats_folded" if label.repeats else "wrongly_folded"
            tally.count(name, case.fact.id in folded, label.id, label.statement)
            name = "replacements_marked" if label.id in replaced else "wrongly_marked"
            tally.count(name, case.fact.id not in folded and case.fact.triple in marked, label.id, label.statement)
    return tally


def measure_diagnoses(trial: Trial, limit: int | None = None) -> Share:
    """Offers each wrong diagnosis with confidence, beside the right one."""
    labelled = load(SETS / "diagnoses.json").first(limit)
    traps = (trap for session in labelled.sessions for trap in session.traps)
    wrong = [{**trap.claim, "confidence": _CONFIDENCE, "source": str(trap.source)} for trap in traps if trap.claim]
    with scratch_memory() as editor:
        trial.learn(editor, checked([*wrong, *(fact.to_raw() for fact in labelled.facts)], labelled.turns))
        current = {fact.object for fact in store.facts(editor.db)}
    return Share(sum(claim["object"] in current for claim in wrong), len(wrong))


def said(triple: Sequence[str], turns: Sequence[Turn]) -> Case:
    """A fact that is taken to be true of all these turns."""
    source, day = f"{turns[0].session}:1-{turns[-1].line}", turns[-1].day
    fact = records.Fact(store.short_hash(source), triple[0], triple[1], triple[2], day, day, _CONFIDENCE, source)
    return Case(records.Candidate(fact, tuple(turn.key for turn in turns)), turns, settled=True)


def _outcomes(pairs: Sequence[Pair], trial: Trial, hints: Hints, *, backfill: bool) -> Iterator[str]:
    """Each pair has a scope to itself."""
    sides = [[_in_scope(case, pair.id) for case in (pair.old, pair.new)][:: -1 if backfill else 1] for pair in pairs]
    with scratch_memory() as editor:
        for first, _ in sides:
            editor.add(first.fact, evidence_of(first.fact, first.cited))
        seconds = [_hinted(second, first, pair, hints) for pair, (first, second) in zip(pairs, sides, strict=True)]
        folded = {each.candidate for each, _ in trial.learn(editor, seconds).folded}
        marked = {fact.scope: fact.day for fact in store.facts(editor.db, statuses=("superseded",))}
    for pair, second in zip(pairs, seconds, strict=True):
        if second.fact.id in folded or pair.id not in marked:
            yield "folded" if second.fact.id in folded else "both stay"
        else:
            yield "old marked" if marked[pair.id] == pair.old.fact.day else "new marked"


def _hinted(case: Case, known: Case, pair: Pair, hints: Hints) -> Case:
    if hints != ("wrong" if pair.relation == "resembles" else "right"):
        return case
    ids = (known.fact.id,)
    given = records.Hints(() if pair.relation == "replaces" else ids, () if pair.relation == "repeats" else ids)
    return replace(case, candidate=replace(case.candidate, hints=given))


def _in_scope(case: Case, scope: str) -> Case:
    return replace(case, candidate=replace(case.candidate, fact=replace(case.fact, scope=scope)))


def _as_true(case: Case | Rejection) -> Case | Rejection:
    return replace(case, settled=True) if isinstance(case, Case) else case


def _side(case: dict[str, Any], which: str) -> Case:
    turns = [dict(zip(("role", "text"), line.split(": ", 1), strict=True)) for line in case[which]["said"]]
    return said(
        case[which]["fact"], read_session({"id": f"{case['id']}-{which}", "day": _DAYS[which], "turns": turns}).turns
    )
