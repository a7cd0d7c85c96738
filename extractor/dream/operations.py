"""What a model proposes goes to the judge, and then to review. The model proposes; code decides."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any, get_args

from extractor.core import clock
from extractor.core.records import Evidence, Fact, Hints, Status, Verdict
from extractor.core.settings import ARCHIVE, MERGE, SYNTHESIS, TEMPORAL_UPDATE, Settings
from extractor.dream.report import Operation
from extractor.memory import proposals, review, store, word_index
from extractor.memory.editor import Editor
from extractor.verify.exact import check_wording
from extractor.verify.judge import Case, Known, case_from_quotes
from extractor.verify.values import brings_new_values

Updates = Mapping[str, Mapping[str, Any]]

_SYNTHESIS_CONFIDENCE = 0.6  # the band of what is inferred
_NEAREST_PATTERNS = 20
_REPEATS = "it repeats one of its facts, or an earlier synthesis"

Triple = tuple[str, str, str]

_QUOTES_PER_FACT = 12  # its first citation at the longest; later evidence only repeats it
_BETWEEN_SOURCES = "; "


class _Dropped(Exception):
    """Why an operation is not made."""


@dataclass(frozen=True, slots=True)
class Draft:
    """An operation that has passed code's checks."""

    kind: str
    reason: str
    facts: Sequence[Fact]
    updates: Updates
    result: Fact
    case: Case
    needs_proof: bool = False  # no model proposed it, so the judge must speak for it


class Drafts:
    """Facts are given as they are now. An operation on too few of them is ignored."""

    def __init__(self, db: sqlite3.Connection, settings: Settings, excluded: frozenset[str] = frozenset()) -> None:
        self._db, self._settings, self._excluded = db, settings, excluded
        self.drafts: dict[str, Draft] = {}  # by the id of their case's fact
        self.dropped: list[Operation] = []

    def merge(self, facts: Sequence[Fact], triple: Triple | None, reason: str, *, needs_proof: bool = False) -> None:
        """With no text, the fullest wording stands for all. A line of the user's stays, and takes in the others."""
        if len(facts) < 2:
            return
        with _checking(self.dropped, MERGE, facts):
            facts = sorted(facts, key=lambda fact: (fact.day, fact.date))
            own = [fact for fact in facts if fact.origin == "user"]
            _drop_if(len(own) > 1, "more than one of them is your own line")
            fullest = max(reversed(facts), key=lambda fact: len(fact.statement))
            heir = own[0] if own else _joined(facts, triple or fullest.triple)
            _drop_if(any(brings_new_values(fact, heir) for fact in facts), "the merged fact would lose a value")
            others = [fact for fact in facts if fact.triple != heir.triple]
            updates = {fact.id: _merged_into(heir, fact) for fact in facts}
            self._add(MERGE, reason, facts, updates, heir, others, needs_proof=needs_proof)

    def update(self, facts: Sequence[Fact], triple: Triple | None, reason: str) -> None:
        """The evidence's time says which fact is the later. With text, one new line states the amended whole."""
        if len(facts) < 2:
            return
        with _checking(self.dropped, TEMPORAL_UPDATE, facts):
            *earlier, later = facts = sorted(facts, key=self._last_said)
            _drop_if(self._last_said(earlier[-1]) == self._last_said(later), "neither was said after the other")
            heir = later
            if triple and triple != later.triple and later.origin != "user":
                _drop_if(any(triple == fact.triple for fact in earlier), "its text is the earlier fact's")
                heir = _drawn_from(facts, triple)
            mark = {"status": "superseded", "superseded_on": self._last_said(later)[0], "superseded_by": heir.id}
            updates = {**{fact.id: mark for fact in earlier}, later.id: _merged_into(heir, later)}
            self._add(TEMPORAL_UPDATE, reason, facts, updates, heir, earlier)

    def synthesize(self, facts: Sequence[Fact], triple: Triple | None, reason: str) -> None:
        if not facts or not triple:
            return
        with _checking(self.dropped, SYNTHESIS, facts):
            facts = sorted(facts, key=lambda fact: (fact.day, fact.date))
            _drop_if(len({fact.subject.casefold() for fact in facts}) < 2, "it rests on facts of one subject")
            pattern = replace(
                _drawn_from(facts, triple),
                origin="synthesis",
                confidence=min(_SYNTHESIS_CONFIDENCE, *(fact.confidence for fact in facts)),
                kind=None,
                because=None,
                rule=False,
                until=min(filter(None, (fact.until for fact in facts)), default=None),
            )
            near = word_index.nearest(self._db, pattern.statement, [pattern.scope], _NEAREST_PATTERNS, get_args(Status))
            earlier = [fact for fact in near if fact.id not in self._excluded]
            earlier += [each.result for each in self.drafts.values()]
            known = [*facts, *(fact for fact in earlier if fact.origin == "synthesis")]
            _drop_if(any(fact.triple == triple for fact in known), _REPEATS)
            self._add(SYNTHESIS, reason, facts, {fact.id: {} for fact in facts}, pattern, known)

    def _add(
        self,
        kind: str,
        reason: str,
        facts: Sequence[Fact],
        updates: Updates,
        result: Fact,
        compared: Sequence[Fact],
        *,
        needs_proof: bool = False,
    ) -> None:
        _drop_if(len({fact.scope for fact in facts}) > 1, "its facts are of different scopes")
        if proposals.was_made(self._db, proposals.item_id(kind, updates)):
            return
        try:
            case = _case_for(self._db, result, facts, compared)
        except ValueError as error:
            raise _Dropped(f"its text is not grounded: {error}") from error
        # One fact may be the result of two operations, and a verdict is known by its fact's id.
        named = replace(case.fact, id=store.short_hash(kind, result.id, sorted(updates)))
        case = replace(case, candidate=replace(case.candidate, fact=named))
        self.drafts[named.id] = Draft(kind, reason, facts, updates, result, case, needs_proof)

    def _last_said(self, fact: Fact) -> tuple[date, datetime]:
        zone = self._settings.timezone
        at = max([clock.start_of(fact.day, zone), *(each.at for each in store.evidence(self._db, fact.id))])
        return at.astimezone(zone).date(), at


class Operations:
    """Queues operations for review, inside a change to the memory."""

    def __init__(self, editor: Editor, settings: Settings) -> None:
        self.editor = editor
        self._db, self._settings = editor.db, settings
        self.made: list[Operation] = []
        self.dropped: list[Operation] = []

    def take(self, drafts: Drafts, verdicts: Mapping[str, Verdict]) -> None:
        self.dropped += drafts.dropped
        for id, draft in drafts.drafts.items():
            with _checking(self.dropped, draft.kind, draft.facts):
                if (verdict := verdicts.get(id)) is None:
                    raise _Dropped("the judge gave no verdict on it")
                sure = _is_upheld(draft, verdict)
                self._queue(draft.kind, draft.reason, draft.facts, draft.updates, draft.result, sure=sure)

    def archive(self, fact: Fact, reason: str) -> None:
        with _checking(self.dropped, ARCHIVE, [fact]):
            self._queue(ARCHIVE, reason, [fact], {fact.id: {"status": "archived"}}, None, sure=True)

    def link(self, kind: str, facts: Sequence[Fact], reason: str) -> None:
        if len(facts) > 1 and (
            item := proposals.link(self._db, self.editor.run, kind, reason, [fact.id for fact in facts])
        ):
            self.made.append(Operation(kind, "applied", list(facts), reason, item))

    def _queue(
        self, kind: str, reason: str, facts: Sequence[Fact], updates: Updates, result: Fact | None, *, sure: bool
    ) -> None:
        _drop_if(any(store.get(self._db, fact.id) != fact for fact in facts), "another operation changed its facts")
        new = [(result, _evidence_of(self._db, facts))] if result and result.id not in updates else []
        item = self.editor.propose(kind, reason, updates, new)
        if item and (queued := proposals.get(self._db, item)):
            if at_once := sure and kind in self._settings.dream.apply_at_once:
                review.carry_out(self.editor, queued, "apply")
            made = result and store.get(self._db, result.id)
            self.made.append(Operation(kind, "applied" if at_once else "waiting", list(facts), reason, item, made))


def _is_upheld(draft: Draft, verdict: Verdict) -> bool:
    """False if the judge is in doubt, so that a person must look. Raises _Dropped if it speaks against it."""
    _drop_if(verdict.support == "no" and not draft.case.settled, f"its text is not grounded: {verdict.reason}")
    grounded = draft.case.settled or verdict.support != "unsure"
    if draft.kind == SYNTHESIS:
        _drop_if(bool(verdict.related("same")), _REPEATS)
        return grounded
    wanted = "same" if draft.kind == MERGE else "replaces"
    found = [verdict.relations.get(known.fact.id) for known in draft.case.known]
    denied = any(wanted not in relation if relation else draft.needs_proof for relation in found)
    _drop_if(denied, "they do not say the same" if draft.kind == MERGE else "neither replaces the other")
    return grounded and all(relation == wanted for relation in found)


@contextmanager
def _checking(dropped: list[Operation], kind: str, facts: Sequence[Fact]) -> Iterator[None]:
    try:
        yield
    except _Dropped as why:
        dropped.append(Operation(kind, "dropped", list(facts), str(why)))


def _drop_if(is_wrong: bool, why: str) -> None:
    if is_wrong:
        raise _Dropped(why)


def _joined(facts: Sequence[Fact], triple: Triple) -> Fact:
    return replace(
        _drawn_from(facts, triple),
        date=facts[0].date,
        confidence=max(fact.confidence for fact in facts),
        because=next((fact.because for fact in reversed(facts) if fact.because), None),
        rule=any(fact.rule for fact in facts),
    )


def _merged_into(heir: Fact, fact: Fact) -> dict[str, Any]:
    return {} if fact.id == heir.id else {"status": "archived", "superseded_by": heir.id}


# What a model writes is judged against the stored quotes of the facts that it came from.


def _evidence_of(db: sqlite3.Connection, facts: Sequence[Fact]) -> list[Evidence]:
    return [each for fact in facts for each in store.evidence(db, fact.id)]


def _drawn_from(facts: Sequence[Fact], triple: Triple) -> Fact:
    """A new fact with all of these facts' citations, and the rest as the last of them has it."""
    citations = (citation for fact in facts for citation in fact.source.split(_BETWEEN_SOURCES) if citation)
    source, last = _BETWEEN_SOURCES.join(dict.fromkeys(citations)), facts[-1]
    subject, predicate, object = triple
    id = store.fact_id(last.scope, *triple, source)
    return replace(last, id=id, subject=subject, predicate=predicate, object=object, source=source, origin="extracted")


def _case_for(db: sqlite3.Connection, result: Fact, facts: Sequence[Fact], compared: Sequence[Fact]) -> Case:
    """Raises ValueError if the result's words fail the exact checks. The facts' own words are not checked again."""
    quoted = [case_from_quotes(fact, _quotes(db, fact), (), Hints()) for fact in facts]
    turns = [turn for case in quoted for turn in case.cited]
    turns = [replace(turn, session="quotes", line=line) for line, turn in enumerate(turns, 1)]
    candidate = replace(quoted[0].candidate, fact=replace(result, because=None))
    if not (settled := result.triple in (fact.triple for fact in facts)):
        candidate = check_wording(candidate, turns, [fact.statement for fact in facts])
    return Case(candidate, turns, known=[Known(fact) for fact in compared], settled=settled)


def _quotes(db: sqlite3.Connection, fact: Fact) -> list[Evidence]:
    """A line that the user wrote is its own quote."""
    return [] if fact.origin == "user" else store.evidence(db, fact.id)[:_QUOTES_PER_FACT]
