"""Checks what a model proposes, and queues it for review. The model proposes; code decides."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, datetime
from typing import Any

from extractor.core import clock
from extractor.core.dream_settings import ARCHIVE, MERGE, SYNTHESIS, TEMPORAL_UPDATE
from extractor.core.records import Fact
from extractor.core.settings import Settings
from extractor.dream import wording
from extractor.dream.report import Operation
from extractor.dream.wording import Triple
from extractor.memory import links, proposals, review, store
from extractor.memory.editor import Editor
from extractor.search import words

Updates = Mapping[str, Mapping[str, Any]]

_SYNTHESIS_CONFIDENCE = 0.6  # the band of what is inferred
_SAME_PATTERN = 0.7  # the share of two syntheses' words that both have


class _Dropped(Exception):
    """Why an operation is not made."""


class Operations:
    """Facts are given as they are now. An operation on too few of them is ignored."""

    def __init__(self, editor: Editor, settings: Settings) -> None:
        self.editor = editor
        self._db, self._settings = editor.db, settings
        self.made: list[Operation] = []
        self.dropped: list[Operation] = []

    def merge(self, facts: Sequence[Fact], triple: Triple | None, reason: str) -> None:
        """With no text, the fullest wording stands for all. A line of the user's stays, and takes in the others."""
        if len(facts) < 2:
            return
        with self._checking(MERGE, facts):
            facts = sorted(facts, key=lambda fact: (fact.day, fact.date))
            own = [fact for fact in facts if fact.origin == "user"]
            _drop_if(len(own) > 1, "more than one of them is your own line")
            fullest = max(reversed(facts), key=lambda fact: len(fact.statement))
            heir = own[0] if own else self._joined(facts, triple or wording.triple_of(fullest))
            if number := wording.lost_number(facts, heir.statement):
                raise _Dropped(f"the merged fact would lose the number {number}")
            if loss := wording.lost_point(facts, heir):
                raise _Dropped(loss)
            updates = {fact.id: _merged_into(heir, fact) for fact in facts}
            self._queue(MERGE, reason, facts, updates, heir)

    def update(self, facts: Sequence[Fact], triple: Triple | None, reason: str) -> None:
        """The evidence's time says which fact is the later. With text, one new line states the amended whole."""
        if len(facts) < 2:
            return
        with self._checking(TEMPORAL_UPDATE, facts):
            *earlier, later = facts = sorted(facts, key=self._last_said)
            _drop_if(self._last_said(earlier[-1]) == self._last_said(later), "neither was said after the other")
            related = all(wording.speaks_of(self._db, later, fact) for fact in earlier)
            _drop_if(not related, "they do not speak of the same thing")
            heir = later
            if triple and triple != wording.triple_of(later) and later.origin != "user":
                _drop_if(triple in map(wording.triple_of, earlier), "its text is the earlier fact's")
                heir = self._worded(facts, triple)
            mark = {"status": "superseded", "superseded_on": self._last_said(later)[0], "superseded_by": heir.id}
            updates = {**{fact.id: mark for fact in earlier}, later.id: _merged_into(heir, later)}
            self._queue(TEMPORAL_UPDATE, reason, facts, updates, heir)

    def synthesize(self, facts: Sequence[Fact], triple: Triple | None, reason: str) -> None:
        if not facts or not triple:
            return
        with self._checking(SYNTHESIS, facts):
            facts = sorted(facts, key=lambda fact: (fact.day, fact.date))
            _drop_if(len({fact.subject.casefold() for fact in facts}) < 2, "it rests on facts of one subject")
            confidence = min(_SYNTHESIS_CONFIDENCE, *(fact.confidence for fact in facts))
            pattern = replace(
                self._worded(facts, triple),
                origin="synthesis",
                confidence=confidence,
                kind=None,
                because=None,
                rule=False,
                until=min(filter(None, (fact.until for fact in facts)), default=None),
            )
            _drop_if(any(_says_the_same(pattern, fact) for fact in facts), "it only restates one of its facts")
            earlier = map(store.fact_from_row, self._db.execute("SELECT * FROM facts WHERE origin = 'synthesis'"))
            _drop_if(any(_says_the_same(pattern, fact) for fact in earlier), "it repeats an earlier synthesis")
            self._queue(SYNTHESIS, reason, facts, {fact.id: {} for fact in facts}, pattern)

    def archive(self, fact: Fact, reason: str) -> None:
        self._queue(ARCHIVE, reason, [fact], {fact.id: {"status": "archived"}})

    def link(self, kind: str, facts: Sequence[Fact], reason: str) -> None:
        if len(facts) > 1 and (item := links.note(self.editor, kind, reason, [fact.id for fact in facts])):
            self.made.append(Operation(kind, "applied", list(facts), reason, item))

    @contextmanager
    def _checking(self, kind: str, facts: Sequence[Fact]) -> Iterator[None]:
        try:
            yield
        except _Dropped as why:
            self.dropped.append(Operation(kind, "dropped", list(facts), str(why)))

    def _queue(
        self, kind: str, reason: str, facts: Sequence[Fact], updates: Updates, result: Fact | None = None
    ) -> None:
        _drop_if(len({fact.scope for fact in facts}) > 1, "its facts are of different scopes")
        _drop_if(any(store.get(self._db, fact.id) != fact for fact in facts), "another operation changed its facts")
        new = [(result, wording.evidence_of(self._db, facts))] if result and result.id not in updates else []
        item = self.editor.propose(kind, reason, updates, new)
        if item and (queued := proposals.get(self._db, item)):
            if at_once := kind in self._settings.dream.apply_at_once:
                review.carry_out(self.editor, queued, "apply")
            made = result and store.get(self._db, result.id)
            self.made.append(Operation(kind, "applied" if at_once else "waiting", list(facts), reason, item, made))

    def _worded(self, facts: Sequence[Fact], triple: Triple) -> Fact:
        is_new = triple not in map(wording.triple_of, facts)  # the facts' own have passed the gates
        if is_new and (failure := wording.ungrounded(self._db, facts, triple, self._settings)):
            raise _Dropped(f"its text is not grounded: {failure}")
        return wording.drawn_from(facts, triple)

    def _joined(self, facts: Sequence[Fact], triple: Triple) -> Fact:
        return replace(
            self._worded(facts, triple),
            date=facts[0].date,
            confidence=max(fact.confidence for fact in facts),
            because=next((fact.because for fact in reversed(facts) if fact.because), None),
            rule=any(fact.rule for fact in facts),
        )

    def _last_said(self, fact: Fact) -> tuple[date, datetime]:
        zone = self._settings.timezone
        at = max([clock.start_of(fact.day, zone), *(each.at for each in store.evidence(self._db, fact.id))])
        return at.astimezone(zone).date(), at


def _drop_if(is_wrong: bool, why: str) -> None:
    if is_wrong:
        raise _Dropped(why)


def _merged_into(heir: Fact, fact: Fact) -> dict[str, Any]:
    return {} if fact.id == heir.id else {"status": "archived", "superseded_by": heir.id}


def _says_the_same(one: Fact, other: Fact) -> bool:
    ours, theirs = set(words.terms(one.statement)), set(words.terms(other.statement))
    return one.scope == other.scope and len(ours & theirs) >= _SAME_PATTERN * len(ours | theirs)
