"""The changes that a run can make to the memory. `Memory.change` hands out the editor."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from extractor.core import clock
from extractor.core.records import Citation, Evidence, Fact
from extractor.memory import changes, proposals, store
from extractor.memory.markdown import lines
from extractor.memory.markdown.escaping import storable


class Editor:
    """Every method goes through `changes.apply`, so whatever is done here can be undone."""

    def __init__(self, db: sqlite3.Connection, run: str) -> None:
        self.db = db
        self.run = run

    def add(self, fact: Fact, evidence: Sequence[Evidence], *, waits: str | None = None) -> Fact | None:
        """Store a fact; with `waits`, the reason why a person must approve it first.

        Returns None if it is known, or if the user deleted, reworded or rejected it and the evidence is not new.
        """
        added = self._add(replace(fact, status="pending") if waits else fact, evidence)
        if added and waits:
            proposals.record(
                self.db, self.run, added.id, proposals.WAITING_FACT, waits, {added.id: {"status": "active"}}
            )
        return added

    def add_evidence(self, id: str, evidence: Sequence[Evidence]) -> int:
        """Returns how many of the turns were new to this fact."""
        known = {row[0] for row in self.db.execute("SELECT turn_key FROM evidence WHERE fact_id = ?", (id,))}
        new = {each.turn_key: each for each in evidence if each.turn_key not in known}
        for key, each in new.items():
            row = {"source": each.source, "role": each.role, "at": clock.stamp(each.at), "quote": storable(each.quote)}
            changes.apply(self.db, self.run, "evidence", "evidence", id, row, key)
        return len(new)

    def supersede(self, id: str, *, by: str | None, on: date) -> Fact:
        return self.revise("supersede", id, {"status": "superseded", "superseded_on": on, "superseded_by": by})

    def archive(self, id: str) -> Fact:
        """Take a fact out of learned.md, and keep it in the store."""
        return self.revise("archive", id, {"status": "archived"})

    def update(self, id: str, **fields: Any) -> Fact:
        return self.revise("update", id, fields)

    def propose(
        self,
        kind: str,
        reason: str,
        updates: Mapping[str, Mapping[str, Any]],
        new: Sequence[tuple[Fact, Sequence[Evidence]]] = (),
    ) -> str | None:
        """Queue changes for review: fields to set by fact id, and facts to add. Nothing shows until they are approved.

        Returns the item's id, or None if this kind of change to these facts was proposed before.
        """
        item = proposals.item_id(kind, updates or (fact.id for fact, _ in new))
        if proposals.was_made(self.db, item) or any(self.was_refused(fact, evidence) for fact, evidence in new):
            return None
        steps = dict(updates)
        for fact, evidence in new:
            self._add(replace(fact, status="pending"), evidence)
            steps[fact.id] = {"status": fact.status}
        proposals.record(self.db, self.run, item, kind, reason, steps)
        return item

    def revise(self, action: str, id: str, fields: Mapping[str, Any], line: str | None = None) -> Fact:
        """Set fields, under the name that history will give the change. The line follows unless one is given."""
        old = store.get(self.db, id)
        if old is None:
            raise KeyError(id)
        new = _with_mark(replace(old, **fields))
        self._put(action, new, line or lines.amend(store.line(self.db, id), old, new))
        return new

    def insert(self, fact: Fact, line: str | None = None) -> Fact:
        """Store a fact whose id is free, with no questions asked."""
        fact = _with_mark(fact)
        self._put("add", fact, line or lines.render(fact), claim=store.claim_of(fact))
        return fact

    def was_refused(self, fact: Fact, evidence: Sequence[Evidence]) -> bool:
        """Whether the user threw out or reworded this statement when it rested on any of these turns."""
        claim = store.claim_of(fact)
        for row in self.db.execute("SELECT * FROM facts WHERE claim = ? OR id = ?", (claim, fact.id)).fetchall():
            old = store.fact_from_row(row)
            if (old.status == "retired" or store.claim_of(old) != claim) and not self._is_new_to(old, fact, evidence):
                return True
        return False

    def heir_of(self, fact: Fact) -> str:
        """The id of the fact that stands for one which `add` did not store."""
        return (self._merged_into(fact) or fact).id

    def _add(self, fact: Fact, evidence: Sequence[Evidence]) -> Fact | None:
        if self.was_refused(fact, evidence):
            return None
        if heir := self._merged_into(fact):
            if fact.status != "pending":  # a guest's word confirms nothing
                self.add_evidence(heir.id, evidence)
            return None
        known = store.get(self.db, fact.id)
        if known is None:
            added = self.insert(fact)
            self.add_evidence(fact.id, evidence)
            return added
        is_news = self.add_evidence(fact.id, evidence) > 0
        if known.status == "archived" and is_news:
            return self.revise("add", fact.id, store.fields_of(fact))
        return None

    def _merged_into(self, fact: Fact) -> Fact | None:
        """The current fact that took in this statement, if a dream has merged it away."""
        rows = self.db.execute("SELECT id FROM facts WHERE claim = ? AND status = 'archived'", (store.claim_of(fact),))
        archived = [id for (id,) in rows]
        merged = store.merged(self.db) if archived else {}
        heirs = (store.get(self.db, store.last_heir(id, merged)) for id in archived)
        return next((heir for heir in heirs if heir and heir.status == "active"), None)

    def _is_new_to(self, old: Fact, fact: Fact, evidence: Sequence[Evidence]) -> bool:
        seen = {each.turn_key for each in store.evidence(self.db, old.id)}
        if old.id == fact.id or not evidence or any(each.turn_key in seen for each in evidence):
            return False
        return not _overlap(old.source, fact.source)  # a fact that was read from the file has only its citation

    def _put(self, action: str, fact: Fact, line: str, **more: str) -> None:
        columns = store.to_columns(store.fields_of(fact)) | {"line": json.dumps(line)} | more
        changes.apply(self.db, self.run, action, "facts", fact.id, columns)


def _with_mark(fact: Fact) -> Fact:
    """A line is marked exactly when its fact is superseded, or the file alone would tell another story."""
    if fact.status == "superseded" and fact.superseded_on is None:
        return replace(fact, superseded_on=fact.day)
    if fact.status == "active" and (fact.superseded_on or fact.superseded_by):
        return replace(fact, superseded_on=None, superseded_by=None)
    return fact


def _overlap(source: str, other: str) -> bool:
    try:
        one, two = Citation.parse(source), Citation.parse(other)
    except ValueError:
        return False
    starts_within = any(a.covers(first) for a, b in ((one, two), (two, one)) for first, _ in b.ranges)
    return one.session == two.session and starts_within
