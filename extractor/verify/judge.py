"""What a judge is given, with the few known facts that a new one may repeat or replace, and what it returns."""

import math
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC
from typing import TYPE_CHECKING, Protocol, Self

from extractor.collect.scopes import names_of
from extractor.core import clock
from extractor.core.records import EVERYWHERE, MAIN_SCOPE, Candidate, Evidence, Fact, Hints, Status, Turn, Verdict
from extractor.core.words import stems
from extractor.core.workspace import Workspace
from extractor.llm import answers
from extractor.llm.choice import choose_judge, choose_model
from extractor.llm.provider import Model
from extractor.memory import store, word_index
from extractor.memory.project_names import project_named_in

if TYPE_CHECKING:
    from extractor.llm.ask import Client

PURPOSE = "judge"

_STATUSES: tuple[Status, ...] = ("active", "superseded", "pending", "retired")
_LOOKED_UP = 12
_SHOWN = 4
_COMMON = 100  # earlier candidates with one word; only the latest are compared
_LEAST_LIKENESS = 0.12


@dataclass(frozen=True, slots=True)
class Known:
    """A fact in the memory, or an earlier candidate of the same run."""

    fact: Fact
    shares_a_turn: bool = False
    quotes: str = ""  # for the local judge; a model is never sent them


@dataclass(frozen=True, slots=True)
class Case:
    candidate: Candidate
    cited: Sequence[Turn]
    before: Sequence[Turn] = ()
    after: Sequence[Turn] = ()
    known: Sequence[Known] = ()
    settled: bool = False  # it is taken to be true, and only its relations are asked for

    @classmethod
    def of(cls, candidate: Candidate, turns: Mapping[str, Turn]) -> Self:
        """`turns` are by their keys. Those of its context may be gone."""
        parts = (candidate.cited, candidate.before, candidate.after)
        cited, before, after = ([turns[key] for key in part if key in turns] for part in parts)
        return cls(candidate, cited, before, after)

    @property
    def fact(self) -> Fact:
        return self.candidate.fact


@dataclass(frozen=True, slots=True)
class Judged:
    verdicts: Mapping[str, Verdict]  # by the candidate's id
    answers: tuple[int, ...] = ()  # the stored answers that this uses up
    failed: Mapping[str, str] = field(default_factory=dict)  # the candidates that this run gives up on, and why
    seen: Mapping[str, str] = field(default_factory=dict)  # a hash of each known fact's words, as they were shown

    def about_unchanged(self, db: sqlite3.Connection) -> dict[str, Verdict]:
        """The verdicts, less what they say of known facts that the user has reworded since."""
        now = {id: store.get(db, id) for id in self.seen}
        changed = {id for id, fact in now.items() if fact and store.short_hash(*fact.triple) != self.seen[id]}
        return {
            id: replace(verdict, relations={k: v for k, v in verdict.relations.items() if k not in changed})
            for id, verdict in self.verdicts.items()
        }


class Judge(Protocol):
    name: str

    def judge(self, cases: Sequence[Case]) -> Iterator[Judged]:
        """A few at a time. Call it outside the write lock. Raises BudgetExceeded, ModelUnavailable or DownloadError."""


@contextmanager
def open_judge(
    workspace: Workspace,
    model: Model | None,
    run: str,
    *,
    purpose: str = PURPOSE,
    client: "Callable[[Model], Client] | None" = None,
) -> Iterator[Judge]:
    """`model` is from `choose_judge`. `client` opens one with limits of its own, on money or on time."""
    if model is None:
        from extractor.verify.local_judge import LocalJudge

        yield LocalJudge(workspace.settings)
        return
    from extractor.llm.ask import Client
    from extractor.verify.model_judge import ModelJudge

    with client(model) if client else Client(workspace, model, run) as opened:
        yield ModelJudge(opened, purpose)


def open_usual_judge(
    workspace: Workspace, db: sqlite3.Connection, run: str, *, purpose: str
) -> AbstractContextManager[Judge]:
    """The one that the nightly job would use."""
    proposer = None if workspace.settings.judge else choose_model(workspace, db)
    return open_judge(workspace, choose_judge(workspace.settings, proposer), run, purpose=purpose)


def verdicts_on(judge: Judge, cases: Sequence[Case], paid_db: sqlite3.Connection) -> dict[str, Verdict]:
    """All at once, for callers that keep no queue. One that the judge gave up on is left out."""
    verdicts: dict[str, Verdict] = {}
    for judged in judge.judge(cases) if cases else ():
        verdicts |= judged.verdicts
        answers.mark_applied(paid_db, judged.answers)
    return verdicts


def case_from_quotes(
    fact: Fact, evidence: Sequence[Evidence], known: Sequence[Known], hints: Hints, *, settled: bool = False
) -> Case:
    """For a fact whose turns may be gone. One without evidence is the user's word, and its own source."""
    quotes = evidence or [Evidence(fact.id, "", "user", clock.start_of(fact.day, UTC), fact.statement)]
    turns = [
        Turn(f"{fact.id} {line}", fact.id, line, each.role, each.quote, each.at, each.at.date(), scope=fact.scope)
        for line, each in enumerate(quotes, 1)
    ]
    return Case(Candidate(fact, tuple(each.turn_key for each in quotes), hints=hints), turns, (), (), known, settled)


class Neighbours:
    """Ask in the order of the evidence: each candidate is a neighbour of those that follow it."""

    def __init__(self, db: sqlite3.Connection, withheld: Set[str] = frozenset()) -> None:
        """`withheld`: the ids of facts that no judge may see."""
        self._db, self._withheld = db, withheld
        self._earlier: dict[str, Candidate] = {}
        self._holding: defaultdict[tuple[str, str], list[str]] = defaultdict(list)

    def of(self, candidate: Candidate) -> list[Known]:
        """Those that its hints name, then the nearest."""
        fact, hinted = candidate.fact, (*candidate.hints.repeats, *candidate.hints.replaces)
        pool = {each.id: each for each in (*self._stored(fact, hinted), *self._queued(fact)) if each.id != fact.id}
        near = _by_likeness(fact, (each for each in pool.values() if each.id not in hinted))
        shown = (self._known(each, candidate) for each in (*(pool[id] for id in hinted if id in pool), *near))
        # A line that the user deleted matters only to a second reading of its own turns.
        known = [each for each in shown if each.fact.status != "retired" or each.shares_a_turn]
        self.add(candidate)
        return known[: max(_SHOWN, len(hinted))]

    def add(self, candidate: Candidate) -> None:
        """One that is not in the store yet."""
        fact = candidate.fact
        self._earlier[fact.id] = candidate
        for stem in stems(fact.statement):
            self._holding[fact.scope, stem].append(fact.id)

    def _stored(self, fact: Fact, hinted: Iterable[str]) -> list[Fact]:
        db, homes = self._db, homes_of(self._db, fact)
        scopes = [*homes, EVERYWHERE]
        found = [
            *filter(None, (store.get(db, id) for id in hinted)),
            *word_index.nearest(db, _wording(fact), scopes, _LOOKED_UP, _STATUSES),
            *(word_index.nearest(db, _wording(fact), [MAIN_SCOPE], _LOOKED_UP) if MAIN_SCOPE not in homes else ()),
            # In a large memory each of these words may be too common to lead anywhere alone.
            *word_index.holding_all(db, f"{fact.subject} {fact.predicate}", scopes, _LOOKED_UP),
            *word_index.holding_all(db, fact.subject, scopes, _LOOKED_UP),
        ]
        found = [each for each in found if each.id not in self._withheld]
        usable = (each for each in dict.fromkeys(found) if each.status in _STATUSES and each.origin != "synthesis")
        return [each for each in usable if each.scope in scopes or homes & homes_of(db, each)]

    def _queued(self, fact: Fact) -> list[Fact]:
        scores: defaultdict[str, float] = defaultdict(float)
        for stem in sorted(stems(fact.statement)):
            for id in (holding := self._holding[fact.scope, stem][-_COMMON:]):
                scores[id] += 1 / len(holding)
        return [self._earlier[id].fact for id in sorted(scores, key=lambda id: -scores[id])[:_LOOKED_UP]]

    def _known(self, fact: Fact, candidate: Candidate) -> Known:
        queued = self._earlier.get(fact.id)
        evidence = [] if queued else store.evidence(self._db, fact.id)
        keys = queued.cited if queued else [each.turn_key for each in evidence]
        return Known(fact, not set(keys).isdisjoint(candidate.cited), "\n".join(each.quote for each in evidence))


def homes_of(db: sqlite3.Connection, fact: Fact) -> set[str]:
    """The scopes in which it holds. What is told to a personal assistant also holds in the project that it names."""
    named = project_named_in(db, fact.statement) if fact.scope == MAIN_SCOPE else None
    return {name for scope in (fact.scope, named) if scope for name in names_of(db, scope)}


def _by_likeness(fact: Fact, others: Iterable[Fact]) -> list[Fact]:
    """By the cosine of their words, where a word that many of them have weighs less."""
    own, theirs = stems(_wording(fact)), {other: stems(_wording(other)) for other in others}
    holding = Counter(stem for each in (own, *theirs.values()) for stem in each)

    def weight(among: Iterable[str]) -> float:
        return math.fsum(1 / math.sqrt(max(holding[stem] - 1, 1)) for stem in among)

    scores = {other: weight(own & each) / math.sqrt(weight(own) * weight(each) or 1) for other, each in theirs.items()}
    near = (other for other in theirs if scores[other] >= _LEAST_LIKENESS)
    return sorted(near, key=lambda other: (other.status == "superseded", -scores[other]))


def _wording(fact: Fact) -> str:
    return f"{fact.statement} {fact.because or ''}"
