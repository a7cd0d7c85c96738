"""Which runs an undo takes back. Called again after a crash, it finishes that job and takes back nothing more."""

import sqlite3
from collections.abc import Callable
from itertools import islice, takewhile

from extractor.core import runs
from extractor.core.errors import UsageError
from extractor.memory import changes
from extractor.memory.changes import ADOPT, BY_HAND, RETIRE, UNDO
from extractor.memory.memory import Memory
from extractor.memory.reversal import Reversal, Undone

_RUNS_SUGGESTED = 5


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
            undone = [Reversal(editor, entries).apply() for entries in logs if entries]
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
