"""Reverses a run's changes from the log. What the user has done since stays, and so does a fact that was said again.

Called again after a crash, an undo finishes that job and takes back nothing more.
"""

import sqlite3
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from itertools import islice, takewhile
from typing import Any

from extractor.core import runs
from extractor.core.errors import UsageError
from extractor.core.records import Fact
from extractor.core.shapes import Record
from extractor.memory import changes, proposals, store
from extractor.memory.changes import ADOPT, BY_HAND, RETIRE, UNDO, Change
from extractor.memory.editor import Editor
from extractor.memory.memory import Memory

_RUNS_SUGGESTED = 5

_USERS_DOING = {"edit": "edited", "retire": "deleted", "approve": "approved", "reject": "rejected"}
_MARK_COLUMNS = {"status", "superseded_on", "superseded_by", "line"}


@dataclass(frozen=True, slots=True)
class Kept(Record):
    fact: Fact
    reason: str

    def to_json(self) -> dict[str, Any]:
        return self.fact.to_json() | {"reason": self.reason}


@dataclass(slots=True)
class Undone(Record):
    JSON_KEYS = ("undone", "removed", "restored", "kept")

    run: str
    command: str | None
    removed: list[Fact] = field(default_factory=list)
    restored: list[Fact] = field(default_factory=list)  # as they are now
    kept: list[Kept] = field(default_factory=list)
    was_interrupted: bool = False  # an earlier undo reversed it, and this one only finished the job

    @property
    def undone(self) -> str:
        return self.run


def undo(memory: Memory, run: str | None = None) -> Undone | None:
    """Reverse this run, or else the last one that changed the memory. Returns None if there is nothing to reverse."""
    if run is not None:
        _check(memory.db, run)
    undone = _take_back(memory, lambda db: [run] if run else _last_run(db), lambda each: run in (None, each.run))
    return undone[-1] if undone else None


def undo_dream(memory: Memory) -> list[Undone]:
    """Reverse the last dream that changed anything, and first the review runs that approved its proposals."""
    return _take_back(memory, _last_dream_and_its_approvals, lambda each: each.command == "dream")


def _take_back(
    memory: Memory, choose: Callable[[sqlite3.Connection], list[str]], is_wanted: Callable[[Undone], bool]
) -> list[Undone]:
    """`is_wanted` says whether what an interrupted undo reversed is what this call asks for."""
    db = memory.db
    memory.sync()
    own_run = runs.start(db, UNDO)
    with memory.change(own_run) as editor:
        undone = _interrupted(db)
        if not undone or not is_wanted(undone[-1]):
            logs = (list(changes.in_effect(db, run=run)) for run in choose(db))
            undone = [_Reversal(editor, entries).apply() for entries in logs if entries]
        for each in undone:
            db.execute("UPDATE undone SET by_run = ? WHERE run = ?", (own_run, each.run))
    # Only now, with the files written: a record that is still open is how the next call knows of a crash.
    if undone:
        runs.finish(db, own_run, "complete", details={"undone": undone[-1].run})
    else:
        runs.finish(db, own_run, "idle", not_activity_reason="nothing to undo")
    return undone


def _interrupted(db: sqlite3.Connection) -> list[Undone]:
    """What the last undo reversed, if it never ended and no run has changed the memory since."""
    rows = db.execute(
        """SELECT undone.run FROM undone JOIN runs undoing ON undoing.id = by_run
           WHERE undoing.command = :undo AND undoing.finished_at IS NULL AND NOT EXISTS (
               SELECT 1 FROM runs later WHERE later.rowid > undoing.rowid AND later.command NOT IN (:undo, :edit)
               AND EXISTS (SELECT 1 FROM changes WHERE changes.run = later.id)
           ) AND by_run = (SELECT by_run FROM undone ORDER BY rowid DESC LIMIT 1) ORDER BY undone.rowid""",
        {"undo": UNDO, "edit": changes.EDIT},
    )
    return [Undone(run, changes.command_of(db, run), was_interrupted=True) for (run,) in rows.fetchall()]


def _check(db: sqlite3.Connection, run: str) -> None:
    command = changes.command_of(db, run)
    if command == ADOPT:
        raise UsageError(f"Run {run} only read your own learned.md. To drop facts, delete their lines there.")
    if command == UNDO:
        raise UsageError(f"Run {run} is itself an undo. To learn its facts again: extract --redo --date DAY")
    if command == "forget":
        raise UsageError(f"Run {run} forgot something, and forgetting cannot be undone.")
    if command is None:
        able = (each for each in runs.history(db) if each.command != ADOPT and any(changes.in_effect(db, run=each.id)))
        latest = ", ".join(f"{each.id} ({each.command})" for each in islice(able, _RUNS_SUGGESTED))
        hint = f"The latest that can be undone: {latest}." if latest else "No run here can be undone."
        raise UsageError(f"There is no run {run!r} in this workspace. {hint}")


def _last_run(db: sqlite3.Connection) -> list[str]:
    """One at most. The user's own edits are undone only by name, except a deletion that nothing has followed."""
    passed: set[str] = set()
    for change in changes.in_effect(db):
        if change.run not in passed:
            command = changes.command_of(db, change.run)
            if command == changes.SYNC:  # only by name
                continue
            if command not in BY_HAND or (command == RETIRE and not passed):
                return [change.run]
            passed.add(change.run)
    return []


def _last_dream_and_its_approvals(db: sqlite3.Connection) -> list[str]:
    """Newest first."""
    dream = next((each.run for each in changes.in_effect(db) if changes.command_of(db, each.run) == "dream"), None)
    if dream is None:
        return []
    items = {each.id for each in changes.in_effect(db, run=dream) if each.target == "review"}
    later = takewhile(lambda each: each.run != dream, changes.in_effect(db))
    approvals = dict.fromkeys(each.run for each in later if each.action == "approve" and each.id in items)
    return [*approvals, dream]


class _Reversal:
    def __init__(self, editor: Editor, newest_first: list[Change]) -> None:
        self._editor = editor
        self._db = editor.db
        self._entries = newest_first
        self._run = newest_first[0].run
        ids = dict.fromkeys(each.id for each in reversed(newest_first) if each.target == "facts")
        self._facts = [fact for id in ids if (fact := store.get(self._db, id))]
        self._added = {each.id for each in newest_first if each.target == "facts" and each.before is None}
        self._evidence = {(each.id, each.turn_key) for each in newest_first if each.target == "evidence"}
        self._kept: dict[str, str] = {}

    def apply(self) -> Undone:
        repeated, unsupported = self._said_again(), self._left_without_evidence()
        self._facts += [fact for fact in unsupported if fact not in self._facts]
        self._added |= {fact.id for fact in unsupported}
        outdated = self._outdated_anyway()
        arrivals = [each.id for each in self._entries if each.is_arrival]
        claimed = {id: doing for id in arrivals if (doing := self._users_doing(id))}
        self._kept = dict.fromkeys(repeated, "it was said again since")
        self._kept |= {id: f"you {doing} it since" for id, doing in claimed.items()}
        for change in self._entries:
            if change.id not in claimed and not _upholds(change, repeated):
                self._reverse(change)
        for fact in unsupported:
            changes.apply(self._db, self._editor.run, UNDO, "facts", fact.id, None)
        self._mend_marks(outdated)
        changes.mark_undone(self._db, self._run, through=self._entries[0].number, by=self._editor.run)
        return self._report()

    def _said_again(self) -> set[str]:
        """The ids of its new lines that have evidence from a later run too. A dream's gives way to its parts again."""
        if changes.command_of(self._db, self._run) == "dream":
            return set()
        lines = [fact.id for fact in self._facts if fact.id in self._added and _is_extracted_line(fact)]
        quotes = store.quotes_of_facts(self._db, lines)
        return {quote.fact_id for quote in quotes if (quote.fact_id, quote.turn_key) not in self._evidence}

    def _left_without_evidence(self) -> list[Fact]:
        """The facts that outlived the undo of their own run, and rest on nothing but this one."""
        ids = {id for id, _ in self._evidence} - self._added
        quotes = store.quotes_of_facts(self._db, ids)
        ids -= {quote.fact_id for quote in quotes if (quote.fact_id, quote.turn_key) not in self._evidence}
        facts = (fact for id in sorted(ids) if (fact := store.get(self._db, id)) and _is_extracted_line(fact))
        return [
            fact
            for fact in facts
            if not self._users_doing(fact.id)
            and not any(each.is_arrival for each in changes.in_effect(self._db, id=fact.id))
        ]

    def _reverse(self, change: Change) -> None:
        if change.target == "evidence":
            self._set(change, None)
        elif change.target == "review":
            # A later answer stands.
            if change.before or proposals.state(self._db, change.id) not in ("approved", "rejected"):
                self._set(change, change.before)
        elif change.before is None:
            for each in store.evidence(self._db, change.id):  # from later runs
                changes.apply(self._db, self._editor.run, UNDO, "evidence", change.id, None, each.turn_key)
            self._set(change, None)
        else:
            self._reverse_update(change, change.before, change.after or {})

    def _reverse_update(self, change: Change, before: store.Columns, after: store.Columns) -> None:
        row = self._db.execute("SELECT * FROM facts WHERE id = ?", (change.id,)).fetchone()
        if row is None or all(row[name] == value for name, value in before.items()):
            return
        differing = {name for name, value in after.items() if row[name] != value}
        if not differing:
            self._set(change, before)
            return
        doing = self._users_doing(change.id)
        fields = store.from_columns({name: value for name, value in before.items() if name != "line"})
        if differing == {"line"} and fields and (not doing or set(after) <= _MARK_COLUMNS):
            self._editor.revise(UNDO, change.id, fields)  # our part goes, and the rest of the line stays
        if doing or differing != {"line"}:
            self._kept[change.id] = f"you {doing} it since" if doing else "a later run changed it"

    def _set(self, change: Change, columns: store.Columns | None) -> None:
        if change.target != "review" or columns is None or proposals.state(self._db, change.id):
            changes.apply(self._db, self._editor.run, UNDO, change.target, change.id, columns, change.turn_key)

    def _users_doing(self, id: str) -> str | None:
        """What the user last did to this fact after the run, if anything."""
        for later in changes.in_effect(self._db, id=id):
            if later.run == self._run:
                break
            if later.target == "facts" and later.action in _USERS_DOING:
                return _USERS_DOING[later.action]
        return None

    def _outdated_anyway(self) -> list[tuple[str, Fact]]:
        """Facts replaced by one of this run's that was replaced in turn: each id, with that middle fact."""
        return [
            (row[0], middle)
            for middle in self._facts
            if middle.id in self._added and middle.superseded_by
            for row in self._db.execute("SELECT id FROM facts WHERE superseded_by = ?", (middle.id,))
        ]

    def _mend_marks(self, outdated: list[tuple[str, Fact]]) -> None:
        """Keep a chain of replacements whole, and leave no mark whose successor is gone."""
        for id, middle in outdated:
            fact = store.get(self._db, id)
            if fact and fact.status in store.IN_FILE and not store.get(self._db, middle.id):
                mark = {"superseded_on": middle.superseded_on, "superseded_by": middle.superseded_by}
                self._editor.revise(UNDO, id, {"status": "superseded", **mark})
        orphans = self._db.execute(
            """SELECT * FROM facts WHERE superseded_by IS NOT NULL AND status = 'superseded'
               AND superseded_by NOT IN (SELECT id FROM facts)"""
        ).fetchall()
        listed = {fact.id for fact in self._facts}
        for orphan in map(store.fact_from_row, orphans):
            self._editor.revise(UNDO, orphan.id, {"status": "active"})
            if orphan.id not in listed:
                self._facts.append(orphan)

    def _report(self) -> Undone:
        undone = Undone(self._run, changes.command_of(self._db, self._run))
        for before in self._facts:
            now = store.get(self._db, before.id)
            if now is None:
                undone.removed.append(before)
                continue
            if now != before:
                undone.restored.append(now)
            if now.id in self._kept:
                undone.kept.append(Kept(now, self._kept[now.id]))
        return undone


def _is_extracted_line(fact: Fact) -> bool:
    return fact.origin == "extracted" and fact.status in store.IN_FILE


def _upholds(change: Change, staying: Collection[str]) -> bool:
    """Whether it made one of the facts that stay, or marked what that replaced."""
    return change.target == "facts" and (change.id in staying or (change.after or {}).get("superseded_by") in staying)
