"""Takes verified facts into the memory: a repeat adds evidence, a replacement marks the old line."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from extractor.core.records import Fact, Verified
from extractor.core.settings import Settings
from extractor.memory import store
from extractor.memory.editor import Editor
from extractor.verify.reconcile import judge
from extractor.verify.reconcile.account import Account
from extractor.verify.reconcile.neighbours import Neighbours


@dataclass(slots=True)
class Admitted:
    written: list[Fact] = field(default_factory=list)  # new lines, those born superseded too
    waiting: list[Fact] = field(default_factory=list)
    repeats: int = 0
    superseded: list[Fact] = field(default_factory=list)  # lines that were current and are now marked
    blocked: int = 0  # the user deleted, reworded or rejected them before


@dataclass(frozen=True, slots=True)
class _Arrival:
    account: Account
    waits: str | None = None
    repeats: str | None = None  # a model's hints
    replaces: str | None = None


def admit(editor: Editor, verified: Sequence[Verified], settings: Settings) -> Admitted:
    """Reconcile the facts with the memory and with each other, oldest first, and make the changes."""
    admission = _Admission(editor, settings)
    arrivals = (_arrival(each, settings) for each in verified)
    for arrival in sorted(arrivals, key=lambda each: each.account.began):
        admission.take(arrival)
    return admission.result()


def reconcile(editor: Editor, fact: Fact, settings: Settings) -> Admitted:
    """Settle a fact that a person has just approved, and that is active, with what has been learned meanwhile."""
    admission = _Admission(editor, settings)
    admission.take_approved(fact)
    return admission.result()


class _Admission:
    def __init__(self, editor: Editor, settings: Settings) -> None:
        self._settings = settings
        self._editor = editor
        self._neighbours = Neighbours(editor.db, settings.timezone)
        self._admitted = Admitted()

    def take(self, arrival: _Arrival) -> None:
        new = arrival.account
        twins, others = self._look_around(arrival)
        pending = _first(twins, "pending")
        if holder := self._holder(new, twins):
            self._fold(arrival, holder, others)
        elif self._was_refused(new, twins, others):
            self._admitted.blocked += 1
        elif pending and not arrival.waits and new.is_users_word:
            self._settle(arrival, self._promote(pending.fact, new), twins, others)
        elif pending and (arrival.waits or pending.shares_a_turn(new)):
            self._admitted.repeats += 1
        elif self._editor.was_refused(new.fact, new.evidence):
            self._admitted.blocked += 1
        elif not (added := self._editor.add(new.fact, new.evidence, waits=arrival.waits)):
            self._admitted.repeats += 1  # of a fact that was merged or archived
        elif arrival.waits:
            self._admitted.waiting.append(added)
        else:
            self._settle(arrival, added, twins, others)

    def take_approved(self, fact: Fact) -> None:
        # A person's yes is worth more than the confidence that the fact was proposed with.
        evidence = store.evidence(self._editor.db, fact.id)
        arrival = _Arrival(Account(replace(fact, origin="user"), evidence, self._settings.timezone))
        twins, others = self._look_around(arrival)
        twins = [each for each in twins if each.fact.id != fact.id]
        if holder := self._holder(arrival.account, twins):
            self._editor.archive(fact.id)
            self._fold(arrival, holder, others)
        else:
            self._settle(arrival, fact, twins, others)

    def result(self) -> Admitted:
        """With each new fact as it is now, since a later one of the same batch may have marked or promoted it."""
        admitted, db = self._admitted, self._editor.db
        written, waiting = ([store.get(db, f.id) or f for f in facts] for facts in (admitted.written, admitted.waiting))
        return replace(admitted, written=written, waiting=[fact for fact in waiting if fact.status == "pending"])

    def _look_around(self, arrival: _Arrival) -> tuple[list[Account], list[Account]]:
        """The known facts that say the same, and the others that are near it."""
        new = arrival.account
        known = self._neighbours.of(new, (arrival.repeats, arrival.replaces))
        twins = [old for old in known if judge.is_twin(old, new, old.fact.id == arrival.repeats, self._settings)]
        return twins, [each for each in known if each not in twins]

    def _holder(self, new: Account, twins: Sequence[Account]) -> Account | None:
        """The line that already says this: a current one, or a marked one that still held when this was said."""
        marked = (each for each in twins if each.fact.status == "superseded" and not self._is_return(new, each))
        return _first(twins, "active") or next(marked, None)

    def _is_return(self, new: Account, marked: Account) -> bool:
        if marked.shares_a_turn(new) or "event" in new.statement.marks:  # "it listened on 8080" brings nothing back
            return False
        if successors := self._neighbours.successors(marked.fact):
            return successors[0].began.is_before(new.began)
        return (marked.fact.superseded_on or marked.fact.day) < new.began.day

    def _was_refused(self, new: Account, twins: Sequence[Account], others: Sequence[Account]) -> bool:
        """The editor knows a refused statement by its exact words; this knows it in other words too."""
        deleted = any(each.fact.status == "retired" and each.shares_a_turn(new) for each in twins)
        return deleted or any(judge.was_reworded(each, new) for each in others)

    def _fold(self, arrival: _Arrival, holder: Account, others: Sequence[Account]) -> None:
        new = arrival.account
        self._admitted.repeats += 1
        if arrival.waits or not self._editor.add_evidence(holder.fact.id, new.evidence):
            return  # a copy of turns that the fact has already confirms nothing
        if new.fact.rule and not holder.fact.rule:
            self._editor.update(holder.fact.id, rule=True)
        holder = self._neighbours.with_new_evidence(holder.fact)
        if holder.fact.status == "active":
            self._end(judge.ended_by(new, others, arrival.replaces), holder.fact, new)
            self._end(judge.interludes(holder, others), holder.fact, holder)

    def _promote(self, pending: Fact, stated: Account) -> Fact:
        """In the owner's words, for a guest's may say more than the owner did."""
        self._editor.add_evidence(pending.id, stated.evidence)
        return self._editor.revise("promote", pending.id, store.fields_of(stated.fact))

    def _settle(self, arrival: _Arrival, fact: Fact, twins: Sequence[Account], others: Sequence[Account]) -> None:
        """Mark what a new line replaces, and the line itself if something later has replaced it."""
        new = arrival.account
        self._admitted.written.append(fact)
        # When a marked fact returns, whatever now stands in its place gives way, however that is worded.
        heirs = [heir for twin in twins for heir in self._neighbours.successors(twin.fact)[-1:]]
        heirs = [heir for heir in heirs if heir.fact.status == "active" and heir.fact.id != fact.id]
        self._end([heir for heir in heirs if judge.may_end(heir, new)], fact, new)
        self._end(judge.ended_by(new, others, arrival.replaces), fact, new)
        later_heirs = (heir for heir in heirs if judge.may_end(new, heir))
        if successor := judge.successor(new, others, arrival.replaces) or next(later_heirs, None):
            since = successor.began if new.began <= successor.began else successor.last_held
            self._editor.supersede(fact.id, by=successor.fact.id, on=since.day)

    def _end(self, ended: Sequence[Account], by: Fact, said: Account) -> None:
        day = said.last_held.day
        for old in ended:
            if (now := store.get(self._editor.db, old.fact.id)) and now.status == "active":
                self._admitted.superseded.append(self._editor.supersede(now.id, by=by.id, on=day))


def _first(accounts: Sequence[Account], status: str) -> Account | None:
    return next((each for each in accounts if each.fact.status == status), None)


def _arrival(verified: Verified, settings: Settings) -> _Arrival:
    claim, source = verified.candidate, str(verified.candidate.source)
    fact = Fact(
        id=store.fact_id(verified.scope, claim.subject, claim.predicate, claim.object, source),
        subject=claim.subject,
        predicate=claim.predicate,
        object=claim.object,
        date=claim.date,
        day=verified.day,
        confidence=claim.confidence,
        source=source,
        scope=verified.scope,
        kind=claim.kind,
        because=claim.because,
        rule=verified.rule,
        until=claim.until,
    )
    return _Arrival(Account(fact, verified.evidence, settings.timezone), verified.waits, claim.repeats, claim.replaces)
