"""Takes judged facts into the memory: a repeat adds evidence, and a replacement marks the earlier line."""

import datetime as dt
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from typing import NamedTuple, Self

from extractor.core.records import EVERYWHERE, GUESS_BELOW, Citation, Evidence, Fact, Folded, Relation
from extractor.core.settings import MERGE, TEMPORAL_UPDATE
from extractor.memory import store, verdicts
from extractor.memory.editor import Editor
from extractor.verify.decide import Accepted
from extractor.verify.judge import homes_of
from extractor.verify.values import has_other_values

_RULE = "RULE"  # the kind of the review item that would make a fact a rule


class Moment(NamedTuple):
    day: dt.date
    turn: tuple[dt.datetime, int] | tuple[()]  # its time and line; a line that the user wrote has only a day

    def is_before(self, other: "Moment") -> bool:
        return self < other if self.turn and other.turn else self.day < other.day


@dataclass(frozen=True, slots=True)
class Dated:
    """A fact with the evidence that dates it."""

    fact: Fact
    evidence: Sequence[Evidence]
    zone: dt.tzinfo

    @property
    def began(self) -> Moment:
        """When it became true. "We moved in March", said in December, is of March; a plan is of the day it is made."""
        cited = (each for each in self.evidence if _is_cited(each, self.fact.source))
        return Moment(min(self.fact.date, self.fact.day), max(map(_turn, cited), default=()))

    @property
    def last_held(self) -> Moment:
        """When it was last said to be true. What is said of a superseded fact speaks of the past."""
        repeats = (each for each in self.evidence if not _is_cited(each, self.fact.source))
        said = (Moment(each.at.astimezone(self.zone).date(), _turn(each)) for each in repeats)
        return self.began if self.fact.status == "superseded" else max([self.began, *said])

    def may_end(self, other: Self) -> bool:
        """Whether it is the later and carries the weight. A guess never replaces the owner's word."""
        is_guess = self.fact.origin != "user" and self.fact.confidence < GUESS_BELOW
        owners = other.fact.origin == "user" or any(each.role == "user" for each in other.evidence)
        outweighed = is_guess and owners and (other.fact.origin == "user" or other.fact.confidence >= GUESS_BELOW)
        return other.last_held.is_before(self.last_held) and not outweighed

    def holds_as_long_as(self, new: Self) -> bool:
        """The same words for another stretch of time are another fact."""
        until = self.fact.until
        return not until or (new.fact.until == until if new.fact.until else new.fact.day <= until)

    def shares_a_turn(self, other: Self) -> bool:
        return not {each.turn_key for each in self.evidence}.isdisjoint(each.turn_key for each in other.evidence)


def _turn(evidence: Evidence) -> tuple[dt.datetime, int]:
    return evidence.at, Citation.parse(evidence.source).ranges[0][0]


def _is_cited(evidence: Evidence, source: str) -> bool:
    try:
        cited, turn = Citation.parse(source), Citation.parse(evidence.source)
    except ValueError:  # the user may write anything for a source
        return False
    return cited.session == turn.session and cited.covers(turn.ranges[0][0])


@dataclass(slots=True)
class Admitted:
    written: list[Fact] = field(default_factory=list)  # new lines, those born superseded too
    waiting: list[Fact] = field(default_factory=list)
    folded: list[tuple[Accepted, Folded]] = field(default_factory=list)
    superseded: list[Fact] = field(default_factory=list)  # lines that were current and are now marked
    questions: int = 0  # likely repeats, replacements and rules, put to review
    blocked: int = 0  # the user deleted, reworded or rejected them before


def admit(editor: Editor, accepted: Iterable[Accepted], zone: tzinfo) -> Admitted:
    """The result does not depend on the order in which days are read."""
    admission = _Admission(editor, zone)
    for each in accepted:
        admission.take(each)
    return admission.admitted


def settle_approved(editor: Editor, approved: Accepted, zone: tzinfo) -> Admitted:
    """Hold a fact that a person has just made current against what has been learned meanwhile."""
    admission = _Admission(editor, zone)
    admission.take_approved(approved)
    return admission.admitted


class _Admission:
    def __init__(self, editor: Editor, zone: tzinfo) -> None:
        self._editor, self._db, self._zone = editor, editor.db, zone
        self.admitted = Admitted()

    def take(self, accepted: Accepted) -> None:
        new = Dated(accepted.fact, accepted.evidence, self._zone)
        twins, rivals = self._twins_and_rivals(accepted, new)
        pending = _first(twins, "pending")
        if existing := self._existing_line(new, twins):
            self._fold(accepted, new, existing, rivals)
        elif self._was_refused(new, twins, rivals):
            self.admitted.blocked += 1
        elif pending and not accepted.waits and accepted.verdict.basis == "owner":
            self._settle(accepted, new, self._promote(pending.fact, new), twins, rivals)
        elif pending and (accepted.waits or pending.shares_a_turn(new)):
            self._note_fold(accepted, pending.fact.id)
        elif not (added := self._editor.add(new.fact, new.evidence, waits=accepted.waits)):
            self._note_fold(accepted, self._editor.heir_of(new.fact))  # it was merged or archived
        elif accepted.waits:
            verdicts.record(self._db, accepted.candidate, added.id, accepted.verdict)
            self.admitted.waiting.append(added)
        else:
            self._settle(accepted, new, added, twins, rivals)

    def take_approved(self, approved: Accepted) -> None:
        # A person's yes is worth more than the confidence that the fact was proposed with.
        new = Dated(replace(approved.fact, origin="user"), approved.evidence, self._zone)
        twins, rivals = self._twins_and_rivals(approved, new)
        twins = [each for each in twins if each.fact.id != new.fact.id]
        if existing := self._existing_line(new, twins):
            self._editor.archive(new.fact.id)
            self._fold(approved, new, existing, rivals)
        else:
            self._settle(approved, new, approved.fact, twins, rivals)

    def _twins_and_rivals(self, accepted: Accepted, new: Dated) -> tuple[list[Dated], list[Dated]]:
        """The known facts that say the same, and those that cannot be current together with it."""
        verbatim = [self._dated(fact) for fact in store.with_claim(self._db, new.fact)]
        reworded = [each for each in self._related(accepted, "same") if not has_other_values(new.fact, each.fact)]
        twins = {each.fact.id: each for each in (*verbatim, *reworded) if each.holds_as_long_as(new)}
        rivals = [each for each in (*verbatim, *self._related(accepted, "replaces")) if each.fact.id not in twins]
        return list(twins.values()), [each for each in rivals if each.fact.id != new.fact.id]

    def _related(self, accepted: Accepted, relation: Relation) -> list[Dated]:
        """A rule for everywhere holds in a project too, but a project's own fact does not end it."""
        facts = (verdicts.fact_of(self._db, id) for id in accepted.verdict.related(relation))
        found = [self._dated(fact) for fact in facts if fact]
        if accepted.fact.scope == EVERYWHERE and "replaces" in relation:
            return found
        homes = homes_of(self._db, accepted.fact) | ({EVERYWHERE} if relation == "same" else set())
        return [each for each in found if homes & homes_of(self._db, each.fact)]

    def _existing_line(self, new: Dated, twins: Sequence[Dated]) -> Dated | None:
        """The line that already says this: a current one, or a marked one that still held when this was said."""
        marked = (each for each in twins if each.fact.status == "superseded" and not self._is_return(new, each))
        return _first(twins, "active") or next(marked, None)

    def _is_return(self, new: Dated, marked: Dated) -> bool:
        if marked.shares_a_turn(new):
            return False
        if successors := self._successors(marked.fact):
            return successors[0].began.is_before(new.began)
        return (marked.fact.superseded_on or marked.fact.day) < new.began.day

    def _was_refused(self, new: Dated, twins: Sequence[Dated], rivals: Sequence[Dated]) -> bool:
        """The user deleted it or put it right by hand, and the same turns are only being read again."""
        deleted = any(each.fact.status == "retired" and each.shares_a_turn(new) for each in twins)
        reworded = any(each.fact.origin == "user" and each.shares_a_turn(new) for each in rivals)
        return deleted or reworded or self._editor.was_refused(new.fact, new.evidence)

    def _fold(self, accepted: Accepted, new: Dated, existing: Dated, rivals: Sequence[Dated]) -> None:
        self._note_fold(accepted, existing.fact.id)
        # The assistant may only be repeating its memory, and a copy of turns that the fact has confirms nothing.
        confirms = not accepted.waits and accepted.verdict.basis in ("owner", "result")
        is_confirmed = confirms and self._editor.add_evidence(existing.fact.id, new.evidence)
        # The same turns may be proposed twice, once as a rule. They do not overrule what the user has edited since.
        if (
            new.fact.rule
            and not existing.fact.rule
            and not (existing.fact.origin == "user" and existing.shares_a_turn(new))
        ):
            self._make_a_rule(existing.fact, new.fact, is_sure=confirms)
        if is_confirmed and existing.fact.status == "active":
            self._end([each for each in rivals if new.may_end(each)], existing.fact, new)

    def _make_a_rule(self, known: Fact, rule: Fact, *, is_sure: bool) -> None:
        """Doubt goes to review, and so does one project's rule that would then hold in all."""
        if is_sure and (known.scope != EVERYWHERE or rule.scope == EVERYWHERE):
            self._editor.update(known.id, rule=True)
        elif known.status == "active":
            asked = self._editor.propose(_RULE, "you may have said this again as a rule", {known.id: {"rule": True}})
            self.admitted.questions += bool(asked)

    def _note_fold(self, accepted: Accepted, into: str) -> None:
        verdicts.record(self._db, accepted.candidate, into, accepted.verdict, folded=True)
        self.admitted.folded.append((accepted, Folded(*accepted.fact.triple, accepted.fact.source, into)))

    def _promote(self, pending: Fact, stated: Dated) -> Fact:
        """In the owner's words, for a guest's may say more than the owner did."""
        self._editor.add_evidence(pending.id, stated.evidence)
        return self._editor.revise("promote", pending.id, store.fields_of(stated.fact))

    def _settle(self, accepted: Accepted, new: Dated, fact: Fact, twins: list[Dated], rivals: list[Dated]) -> None:
        """Mark what a new line replaces, and the line itself if something later has replaced it."""
        verdicts.record(self._db, accepted.candidate, fact.id, accepted.verdict)
        self.admitted.written.append(fact)
        # When a marked fact returns, whatever now stands in its place gives way, however that is worded.
        heirs = [heir for twin in twins for heir in self._successors(twin.fact)[-1:]]
        lines = [each for each in (*rivals, *heirs) if each.fact.status in store.IN_FILE and each.fact.id != fact.id]
        self._end([each for each in lines if new.may_end(each)], fact, new)
        if successor := min((each for each in lines if each.may_end(new)), key=lambda each: each.began, default=None):
            since = successor.began if new.began <= successor.began else successor.last_held
            self._editor.supersede(fact.id, by=successor.fact.id, on=since.day)
        written = Dated(fact, new.evidence, self._zone)
        for rival in (*lines, *self._related(accepted, "maybe replaces")):
            earlier, later = (written, rival) if new.last_held.is_before(rival.last_held) else (rival, written)
            mark = {"status": "superseded", "superseded_on": later.last_held.day, "superseded_by": later.fact.id}
            self._ask(TEMPORAL_UPDATE, "the later of these may replace the other", earlier.fact, mark, later.fact)
        for twin in self._related(accepted, "maybe same"):
            if not has_other_values(fact, twin.fact):
                merged = {"status": "archived", "superseded_by": twin.fact.id}
                self._ask(MERGE, "these may say the same", fact, merged, twin.fact)

    def _ask(self, kind: str, reason: str, leaving: Fact, fields: Mapping[str, object], staying: Fact) -> None:
        """Doubt goes to review, and meanwhile both lines stay."""
        now = (store.get(self._db, fact.id) for fact in (leaving, staying))
        if leaving.id != staying.id and all(fact and fact.status == "active" for fact in now):
            self.admitted.questions += bool(self._editor.propose(kind, reason, {leaving.id: fields, staying.id: {}}))

    def _end(self, ended: Iterable[Dated], by: Fact, said: Dated) -> None:
        for old in ended:
            if (now := store.get(self._db, old.fact.id)) and now.status == "active":
                self.admitted.superseded.append(self._editor.supersede(now.id, by=by.id, on=said.last_held.day))

    def _dated(self, fact: Fact) -> Dated:
        return Dated(fact, store.evidence(self._db, fact.id), self._zone)

    def _successors(self, fact: Fact) -> list[Dated]:
        """What replaced it, what replaced that, and so on."""
        chain: dict[str, Fact] = {}
        while fact.superseded_by and (later := store.get(self._db, fact.superseded_by)) and later.id not in chain:
            fact = chain[later.id] = later
        return [self._dated(each) for each in chain.values()]


def _first(facts: Sequence[Dated], status: str) -> Dated | None:
    return next((each for each in facts if each.fact.status == status), None)
