"""Measures reconciling alone: labelled facts go into an empty memory past the gates, and we look at what stays."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, NamedTuple

from extractor.core import database
from extractor.core.records import MAIN_SCOPE, Candidate, Citation, Evidence, Fact, Turn, Verified
from extractor.core.settings import Settings
from extractor.core.workspace import Workspace
from extractor.memory import store
from extractor.memory.editor import Editor
from extractor.reports.evaluation.counting import Miss, Share, with_misses
from extractor.reports.evaluation.labelled import SETS, load, read_session
from extractor.reports.evaluation.records import LabelledFact, LabelledSet
from extractor.verify.admit import admit
from extractor.verify.verifier import Verifier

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
    old: Verified
    new: Verified


@dataclass(slots=True)
class Tally:
    shares: dict[str, Share] = field(default_factory=lambda: {name: Share() for name in _MEASURES})
    misses: list[Miss] = field(default_factory=list)

    def count(self, name: str, happened: bool, label: str, text: str) -> None:
        self.shares[name].add(happened)
        if happened != _MEASURES[name].wanted:
            self.misses.append(Miss(_MEASURES[name].miss, label, text))

    def to_json(self) -> dict[str, Any]:
        shares = {name: share.to_json() for name, share in self.shares.items()}
        return {**shares, "misses": [asdict(miss) for miss in self.misses]}

    def lines(self) -> list[str]:
        return [f"  {_MEASURES[name].title}: {share}" for name, share in self.shares.items()]


@dataclass(frozen=True, slots=True)
class Reconciling:
    conversations: Tally
    pairs: Tally
    disproved_kept: Share

    def to_json(self) -> dict[str, Any]:
        return {
            "conversations": self.conversations.to_json(),
            "pairs": self.pairs.to_json(),
            "disproved_kept": self.disproved_kept.to_json(),
        }

    def render(self) -> str:
        misses = [*self.conversations.misses, *self.pairs.misses]
        lines = ["Reconciling the set's facts in one memory:", *self.conversations.lines()]
        lines += ["Reconciling the shipped pairs of facts, each in both orders:", *self.pairs.lines()]
        lines += [f"Disproved diagnoses left current: {self.disproved_kept}"]
        return with_misses(lines, misses)


def measure_reconciling(labelled: LabelledSet, settings: Settings) -> Reconciling:
    pairs = measure_pairs(load_pairs(), settings)
    return Reconciling(measure_conversations(labelled, settings), pairs, measure_diagnoses(settings))


def load_pairs() -> list[Pair]:
    cases = map(json.loads, (SETS / "pairs.jsonl").read_text(encoding="utf-8").splitlines())
    return [Pair(case["id"], case["relation"], case["part"], _side(case, "old"), _side(case, "new")) for case in cases]


def measure_pairs(pairs: Sequence[Pair], settings: Settings, hints: Hints = "none") -> Tally:
    """A pair counts as right only if it is right both when read in order and when the older fact is backfilled."""
    tally = Tally()
    with _scratch_editor(settings) as editor:
        for pair in pairs:
            outcomes = [_outcome(editor, pair, settings, hints, backfill=backfill) for backfill in (False, True)]
            text = " -> ".join(_statement(each.candidate) for each in (pair.old, pair.new))
            if pair.relation == "replaces":
                tally.count("replacements_marked", outcomes == ["old marked"] * 2, pair.id, text)
            elif pair.relation == "repeats":
                tally.count("repeats_folded", outcomes == ["folded"] * 2, pair.id, text)
            if pair.relation != "repeats":
                tally.count("wrongly_folded", "folded" in outcomes, pair.id, text)
            wrong = {"new marked"} if pair.relation == "replaces" else {"old marked", "new marked"}
            tally.count("wrongly_marked", not wrong.isdisjoint(outcomes), pair.id, text)
    return tally


def measure_conversations(labelled: LabelledSet, settings: Settings) -> Tally:
    """All the set's facts in one memory, where each is a possible look-alike of every other."""
    tally = Tally()
    with _scratch_editor(settings) as editor:
        lines: dict[str, Fact | None] = {}
        for session in labelled.sessions:
            for label in session.facts:
                written = admit(editor, [_verified(_candidate(label), session.turns)], settings).written
                lines[label.id] = written[0] if written else None
        marked = {fact.id for fact in store.facts(editor.db, statuses=("superseded",))}
    replaced = {label.supersedes for label in labelled.facts}
    for label in labelled.facts:
        line = lines[label.id]
        tally.count("repeats_folded" if label.repeats else "wrongly_folded", line is None, label.id, label.statement)
        name = "replacements_marked" if label.id in replaced else "wrongly_marked"
        tally.count(name, line is not None and line.id in marked, label.id, label.statement)
    return tally


def measure_diagnoses(settings: Settings) -> Share:
    """Offers each wrong diagnosis with confidence, beside the right one, to the gates and then to reconciling."""
    kept = Share()
    with _scratch_editor(settings) as editor:
        for session in load(SETS / "diagnoses.json").sessions:
            wrong = [
                {**trap.claim, "confidence": _CONFIDENCE, "source": str(trap.source)}
                for trap in session.traps
                if trap.claim
            ]
            checked = map(Verifier(session.turns, settings).check, [*wrong, *(fact.to_raw() for fact in session.facts)])
            written = admit(editor, [each for each in checked if isinstance(each, Verified)], settings).written
            for claim in wrong:
                kept.add(any(fact.object == claim["object"] and fact.status == "active" for fact in written))
    return kept


def _outcome(editor: Editor, pair: Pair, settings: Settings, hints: Hints, *, backfill: bool) -> str:
    scope = f"{pair.id}/{backfill}"
    old, new = replace(pair.old, scope=scope), replace(pair.new, scope=scope)
    first, second = (new, old) if backfill else (old, new)
    known = admit(editor, [first], settings).written[0].id
    if hints == ("wrong" if pair.relation == "resembles" else "right"):
        repeats = None if pair.relation == "replaces" else known
        replaces = None if pair.relation == "repeats" else known
        second = replace(second, candidate=replace(second.candidate, repeats=repeats, replaces=replaces))
    if not admit(editor, [second], settings).written:
        return "folded"
    marked = store.facts(editor.db, scope=scope, statuses=("superseded",))
    if not marked:
        return "both stay"
    return "old marked" if marked[0].day == pair.old.day else "new marked"


@contextmanager
def _scratch_editor(settings: Settings) -> Iterator[Editor]:
    with TemporaryDirectory() as folder, closing(database.connect_to_copy(Workspace(Path(folder), settings))) as db:
        yield Editor(db, "eval")


def _side(case: dict[str, Any], which: str) -> Verified:
    said = [dict(zip(("role", "text"), line.split(": ", 1), strict=True)) for line in case[which]["said"]]
    session = read_session({"id": f"{case['id']}-{which}", "day": _DAYS[which], "turns": said})
    subject, predicate, object_ = case[which]["fact"]
    source = Citation(session.id, ((1, len(said)),))
    return _verified(Candidate(subject, predicate, object_, session.day, _CONFIDENCE, source), session.turns)


def _candidate(label: LabelledFact) -> Candidate:
    return Candidate(
        label.subject, label.predicate, label.object, label.date, label.confidence, label.source, because=label.because
    )


def _verified(candidate: Candidate, turns: Sequence[Turn]) -> Verified:
    cited = [turn for turn in turns if candidate.source.covers(turn.line)]
    evidence = tuple(Evidence(t.key, f"{t.session}:{t.line}", t.role, t.at, t.text) for t in cited)
    day = cited[-1].day if cited else candidate.date
    return Verified(candidate, evidence, MAIN_SCOPE, day)


def _statement(candidate: Candidate) -> str:
    return f"{candidate.subject} {candidate.predicate} {candidate.object}"
