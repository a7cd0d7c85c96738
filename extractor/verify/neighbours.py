"""The few known facts that a new one may repeat or replace."""

import math
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Set

from extractor.collect.sources.scopes import names_of, project_named_in
from extractor.core.records import EVERYWHERE, MAIN_SCOPE, Candidate, Fact, Status
from extractor.core.words import stems
from extractor.memory import store, word_index
from extractor.verify.judge import Known

_STATUSES: tuple[Status, ...] = ("active", "superseded", "pending", "retired")
_LOOKED_UP = 12
_SHOWN = 4
_COMMON = 100  # earlier candidates with one word; only the latest are compared
_LEAST_LIKENESS = 0.12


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
