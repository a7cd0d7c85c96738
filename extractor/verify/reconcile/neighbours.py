"""The known facts that a new one has to be held against."""

import sqlite3
from collections.abc import Collection
from datetime import tzinfo

from extractor.core.records import Fact, Status
from extractor.memory import store
from extractor.search import words
from extractor.verify.reconcile.account import Account

_ANY: tuple[Status, ...] = ("active", "superseded", "pending", "retired")
_NEAREST = 24
_ON_THE_SUBJECT = 12
_LEAST_OVERLAP = 0.25  # of the shorter fact's words
_MOST_KEPT = 2000  # readings kept for the next fact


class Neighbours:
    def __init__(self, db: sqlite3.Connection, zone: tzinfo) -> None:
        self._zone = zone
        self._db = db
        self._read: dict[str, Account] = {}

    def of(self, new: Account, hinted: Collection[str | None]) -> list[Account]:
        """A bounded number, from the fact's own scope, the likeliest first."""
        db, fact, scope = self._db, new.fact, [new.fact.scope]
        given_up = " ".join(term.text for term in new.given_up)
        found = [
            *words.holding_all(db, fact.statement, scope, _ON_THE_SUBJECT, _ANY),
            *filter(None, (store.get(db, id) for id in hinted if id)),
            *words.nearest(db, f"{fact.statement} {given_up}", scope, _NEAREST, _ANY),
            # In a large memory each of these words may be too common to lead anywhere alone.
            *words.holding_all(db, f"{fact.subject} {fact.predicate}", scope, _ON_THE_SUBJECT),
            *words.holding_all(db, fact.subject, scope, _ON_THE_SUBJECT),
        ]
        fit = {each.id: each for each in found if each.scope == fact.scope and each.origin != "synthesis"}
        accounts = (self.account(each) for each in fit.values() if each.status in _ANY)
        return [each for each in accounts if each.fact.id in hinted or _overlaps(each, new)]

    def account(self, fact: Fact) -> Account:
        known = self._read.get(fact.id)
        if known is None or known.fact != fact:
            if len(self._read) >= _MOST_KEPT:
                self._read.clear()
            known = self._read[fact.id] = Account(fact, store.evidence(self._db, fact.id), self._zone)
        return known

    def with_new_evidence(self, fact: Fact) -> Account:
        self._read.pop(fact.id, None)
        return self.account(fact)

    def successors(self, fact: Fact) -> list[Account]:
        """What replaced it, what replaced that, and so on."""
        chain: dict[str, Fact] = {}
        while fact.superseded_by and (later := store.get(self._db, fact.superseded_by)) and later.id not in chain:
            fact = chain[later.id] = later
        return [self.account(each) for each in chain.values()]


def _overlaps(known: Account, new: Account) -> bool:
    """Whether they have enough words in common to be worth reading closely."""
    shared = known.keys & (new.keys | {term.key for term in new.given_up})
    return len(shared) >= _LEAST_OVERLAP * min(len(known.keys), len(new.keys))
