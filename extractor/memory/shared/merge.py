"""The merge rule. The memory is a function of the set of log entries, whatever their order and the machines' clocks.

1. A version of a fact replaces those that its machine had seen.
2. Of versions that did not see each other, the user's words win, then a deletion, an archiving and a mark.
   Other words that the user gave it become a fact of their own.
3. A fact has all the evidence that nobody has taken back.
4. One statement that several machines learned is one fact. Of two new values for one fact, the later said is current.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

import msgspec

from extractor.core.records import GUESS_BELOW, Fact
from extractor.memory import known_projects, store
from extractor.memory.markdown import lines
from extractor.memory.shared.log import Cite, Entry, Version

_STRENGTH = (None, "pending", "active", "superseded", "archived", "retired")
_NEVER = datetime.min.replace(tzinfo=UTC)


class Logged(NamedTuple):
    version: Version
    entry: Entry

    @property
    def status(self) -> str | None:
        return self.version.fact.status if self.version.fact else None


class Merged:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self._entries = sorted(entries, key=lambda entry: (sum(entry.seen.values()), entry.key))  # causes first
        self.history = _histories(self._entries)
        self.evidence = _evidence(self._entries)
        self.versions: dict[str, Version] = {}  # of the facts that exist
        self.derived: set[str] = set()  # the ids of those that no entry holds in this form
        heads = {id: _heads(history) for id, history in self.history.items()}
        for id, its_heads in heads.items():
            self._choose(id, its_heads)
        self._mend_marks()
        self._fold_twins()
        for its_heads in heads.values():
            self._order_successors(its_heads)
        self._hand_on_evidence()

    def facts(self) -> list[Fact]:
        return [version.fact for version in self.versions.values() if version.fact]

    def fact(self, id: str | None) -> Fact | None:
        version = self.versions.get(id or "")
        return version.fact if version else None

    def _choose(self, id: str, heads: list[Logged]) -> None:
        history = self.history[id]
        winner, *losers = _strongest_first(heads, history)
        if winner.version.fact is None and self.evidence.get(id):  # one machine undid it, and another heard it again
            winner = next((each for each in reversed(history) if each.version.fact), winner)
        if winner.version.fact is None:
            return
        self.versions[id] = winner.version
        for loser in losers:
            fact = loser.version.fact
            if fact and _has_own_words(loser, heads, history) and _words(fact) != _words(winner.version.fact):
                own = store.short_hash(id, _words(fact))
                if own not in self.history:
                    self._derive(Version(own, replace(fact, id=own), loser.version.line, store.claim_of(fact)))

    def _mend_marks(self) -> None:
        """A fact does not give way to one that was undone, nor in the end to itself."""
        for fact in sorted((fact for fact in self.facts() if fact.superseded_by), key=lambda fact: fact.id):
            was_undone = fact.superseded_by in self.history and fact.superseded_by not in self.versions
            has_left = fact.status == "superseded" or _is_merged(fact)
            if has_left and (was_undone or self._leads_back(fact)):
                self._change(fact, status="active", superseded_on=None, superseded_by=None)

    def _leads_back(self, fact: Fact) -> bool:
        passed, next_one = set(), self.fact(fact.superseded_by)
        while next_one and next_one.id not in passed:
            passed.add(next_one.id)
            next_one = self.fact(next_one.superseded_by)
        return fact.id in passed

    def _fold_twins(self) -> None:
        scopes = _common_names(self._entries)
        by_claim = defaultdict(list)
        for fact in self.facts():
            if fact.status in store.IN_FILE and fact.id in self.history:
                by_claim[scopes.get(fact.scope, fact.scope), fact.statement.casefold(), fact.until].append(fact)
        for twins in (twins for twins in by_claim.values() if len(twins) > 1):
            twins.sort(key=lambda f: (f.status == "active", f.origin != "user", not f.rule, not f.because, f.day, f.id))
            kept: list[Fact] = []
            for fact in twins:
                if heir := next((each for each in kept if self._takes_in(each, fact)), None):
                    self._change(fact, status="archived", superseded_by=heir.id)
                else:
                    kept.append(fact)

    def _takes_in(self, heir: Fact, twin: Fact) -> bool:
        """What was said again after it had been replaced is a return to the old value."""
        first, second = (self.history[fact.id][0].entry for fact in (heir, twin))
        if twin.status != "active" or first.machine == second.machine:
            return False
        return heir.superseded_on is None or (self._last_said(twin)[0] < heir.superseded_on)

    def _order_successors(self, heads: list[Logged]) -> None:
        if len(heads) < 2:
            return
        marked = (head.version.fact for head in heads if head.version.fact and head.version.fact.superseded_on)
        named = (self.fact(id) for id in {fact.superseded_by for fact in marked})
        rivals = sorted((f for f in named if f and f.status == "active"), key=lambda f: (self._last_said(f), f.id))
        for earlier in rivals[:-1]:
            later = rivals[-1]
            is_guess = later.confidence < GUESS_BELOW <= earlier.confidence
            may_end = later.origin == "user" or not (is_guess or earlier.origin == "user")
            if may_end and self._last_said(earlier) < self._last_said(later):
                self._change(earlier, status="superseded", superseded_on=later.day, superseded_by=later.id)

    def _last_said(self, fact: Fact) -> tuple[date, datetime]:
        at = max((cite.at for cite in self.evidence.get(fact.id, {}).values()), default=_NEVER)
        return max(fact.day, at.date()), at

    def _hand_on_evidence(self) -> None:
        merged = {fact.id: fact.superseded_by for fact in self.facts() if _is_merged(fact) and fact.superseded_by}
        for id in sorted(merged):
            heir = store.last_heir(id, merged)
            self.evidence[heir] = self.evidence.get(id, {}) | self.evidence.get(heir, {})

    def _change(self, fact: Fact, **fields: Any) -> None:
        version, new = self.versions[fact.id], replace(fact, **fields)
        self._derive(Version(fact.id, new, lines.amend(version.line, fact, new), version.claim))

    def _derive(self, version: Version) -> None:
        self.versions[version.id] = msgspec.structs.replace(version, derived=True)
        self.derived.add(version.id)


def _histories(entries: Sequence[Entry]) -> dict[str, list[Logged]]:
    """A line that was copied from learned.md counts only while no log explains it."""
    explained = {version.line for entry in entries for version in entry.versions if not version.copied}
    histories = defaultdict(list)
    for entry in entries:
        for version in entry.versions:
            if not (version.copied and version.line in explained):
                histories[version.id].append(Logged(version, entry))
    return dict(histories)


def _heads(history: list[Logged]) -> list[Logged]:
    """The versions that no other has seen. Two machines may take one edit from one file, and only one go on from it."""
    if len(history) == 1:
        return history
    heads = [each for each in history if not any(other.entry.follows(each.entry) for other in history)]
    passed = [each for each in history if not any(each is head for head in heads)]

    def is_echo(head: Logged) -> bool:
        return any(_state(each) == _state(head) and not head.entry.follows(each.entry) for each in passed)

    return [head for head in heads if not is_echo(head)] or heads or history[-1:]


def _strongest_first(heads: list[Logged], history: list[Logged]) -> list[Logged]:
    def strength(head: Logged) -> tuple[bool, bool, int, str]:
        is_own = _has_own_words(head, heads, history)
        return is_own, not head.version.derived, _STRENGTH.index(head.status), head.entry.key

    return sorted(heads, key=strength, reverse=True) if len(heads) > 1 else heads


def _has_own_words(head: Logged, heads: list[Logged], history: list[Logged]) -> bool:
    """Whether it has a line, and an edit of the user's that some other head has not seen."""

    def has(one: Logged, edit: Logged) -> bool:
        return any(
            (each is one or one.entry.follows(each.entry))
            and (each is edit or (_state(each) == _state(edit) and not edit.entry.follows(each.entry)))
            for each in history
        )

    edits = (each for each in history if each.version.edited and has(head, each))
    return head.status in store.IN_FILE and any(not has(other, edit) for edit in edits for other in heads)


def _evidence(entries: Sequence[Entry]) -> dict[str, dict[str, Cite]]:
    forgotten = {each[-1] for entry in entries for each in entry.forgetting.kept_out if each[:2] == ("key", "turn")}
    standing: defaultdict[tuple[str, str], list[tuple[Entry, Cite]]] = defaultdict(list)
    taken_back = defaultdict(list)
    for entry in entries:
        for id, cites in entry.cites.items():
            for key, cite in cites.items():
                if cite is None:
                    taken_back[id, key].append(entry)
                elif key not in forgotten:
                    standing[id, key].append((entry, cite))
    evidence = defaultdict[str, dict[str, Cite]](dict)
    for (id, key), given in standing.items():
        for entry, cite in given:
            if not any(each.follows(entry) for each in taken_back.get((id, key), ())):
                evidence[id].setdefault(key, cite)
    return dict(evidence)


def _common_names(entries: Sequence[Entry]) -> dict[str, str]:
    """One name for each project that the machines call differently."""
    projects = known_projects.rightful(each for entry in entries for each in entry.projects)
    return {
        one.scope: next((other.scope for other in projects if other.is_same_repository(one)), one.scope)
        for one in projects
    }


def _is_merged(fact: Fact) -> bool:
    return fact.status == "archived" and fact.superseded_on is None


def _state(logged: Logged) -> tuple[str, str | None]:
    return logged.version.line, logged.status


def _words(fact: Fact) -> tuple[str, str, str | None]:
    return fact.scope, fact.statement, fact.because
