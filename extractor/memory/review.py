"""A person's answers to what waits: proposals, and lines that seem to have been lost by accident."""

import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from extractor.core import runs
from extractor.core.errors import UsageError
from extractor.core.records import Fact
from extractor.memory import accidents, changes, proposals, store
from extractor.memory.editor import Editor
from extractor.memory.memory import Memory
from extractor.memory.proposals import Item, Step

COMMAND = "review"
ALL = "all"

Settle = Callable[[Editor, Fact], object]
Queue = Callable[[Editor], list[str]]
Decide = Callable[[Editor, Item], None]


@dataclass(slots=True)
class Answered:
    run: str
    items: list[Item] = field(default_factory=list)
    repeated: list[str] = field(default_factory=list)  # the ids that had this answer already, as after a crash
    errors: list[str] = field(default_factory=list)


def pending(db: sqlite3.Connection) -> list[Item]:
    return [*filter(None, [_lost_lines(db)]), *proposals.pending(db)]


def known_ids(db: sqlite3.Connection, ids: Sequence[str]) -> list[str]:
    """The whole ids of these items. Raises UsageError for one that there never was."""
    ids = [proposals.whole_id(db, id) for id in ids]
    if unknown := [id for id in ids if id not in (ALL, accidents.ITEM) and not proposals.state(db, id)]:
        raise UsageError(f"Nothing waits under the id {', '.join(unknown)}. `extractor review` lists what does.")
    return ids


def approve(memory: Memory, run: str, ids: Sequence[str], queue: Queue, settle: Settle) -> Answered:
    """`queue` adds items to be approved with these, and `settle` is given each waiting fact once it is active."""

    def decide(editor: Editor, item: Item) -> None:
        if item.id == accidents.ITEM:
            accidents.release(editor.db)
            return
        revised = carry_out(editor, item, "approve")
        if item.kind == proposals.WAITING_FACT:
            settle(editor, revised[0])

    with memory.change(run) as editor:
        return _answer(editor, [*ids, *queue(editor)], decide, "approved", every=pending)


def carry_out(editor: Editor, item: Item, action: str) -> list[Fact]:
    """Make an item's changes. A fact that is merged into another hands on its evidence."""
    revised = [editor.revise(action, step.fact.id, step.fields) for step in item.steps if step.fields]
    for fact in revised:
        if fact.status == "archived" and fact.superseded_by and not fact.superseded_on:
            editor.add_evidence(fact.superseded_by, store.evidence(editor.db, fact.id))
    changes.apply(editor.db, editor.run, action, "review", item.id, {"state": "approved"})
    return revised


def archive(memory: Memory, facts: Sequence[Fact]) -> str:
    """Take facts out of learned.md at a person's word. Returns the run's id."""
    run = runs.start(memory.db, COMMAND)
    with memory.change(run) as editor:
        for fact in facts:
            editor.archive(fact.id)
        runs.finish(memory.db, run, "complete")
    return run


def reject(memory: Memory, ids: Sequence[str]) -> Answered:
    """`all` leaves out lost lines: giving up what may be the whole memory has to be asked for by name."""
    ids = known_ids(memory.db, ids)
    with memory.change(runs.start(memory.db, COMMAND)) as editor:
        return _answer(editor, ids, _reject, "rejected", every=proposals.pending)


def _answer(
    editor: Editor, ids: Sequence[str], decide: Decide, state: str, every: Callable[[sqlite3.Connection], list[Item]]
) -> Answered:
    db, answered = editor.db, Answered(editor.run)
    for id in [item.id for item in every(db)] if ALL in ids else dict.fromkeys(ids):
        # Looked up one by one, since an earlier answer may have changed this item's facts.
        if item := _lost_lines(db) if id == accidents.ITEM else proposals.get(db, id):
            decide(editor, item)
            answered.items.append(item)
        elif id == accidents.ITEM or proposals.state(db, id) == state:
            answered.repeated.append(id)
        elif ALL not in ids:
            answered.errors.append(f"{id} no longer waits: {_why_not(db, id)}.")
    _finish(db, answered)
    return answered


def _finish(db: sqlite3.Connection, answered: Answered) -> None:
    outcome, reason = ("complete", None) if answered.items else ("idle", "nothing was waiting")
    errors = answered.errors
    runs.finish(db, answered.run, "failed" if errors else outcome, not_activity_reason=reason, errors=errors)


def _why_not(db: sqlite3.Connection, id: str) -> str:
    state = proposals.state(db, id)
    if state not in ("pending", "approved", "rejected"):
        return "it is only a note"
    return "its facts have changed since it was proposed" if state == "pending" else f"it was {state} before"


def _reject(editor: Editor, item: Item) -> None:
    if item.id == accidents.ITEM:
        _accept_loss(editor)
        return
    for step in item.steps:
        if step.fact.status == "pending":
            editor.revise("reject", step.fact.id, {"status": "retired"})
    changes.apply(editor.db, editor.run, "reject", "review", item.id, {"state": "rejected"})


def _lost_lines(db: sqlite3.Connection) -> Item | None:
    steps = tuple(Step(fact, {}) for fact, _ in accidents.lost(db))
    reason = "these lines vanished from learned.md. Approve to restore them, or reject to retire their facts"
    return Item(accidents.ITEM, accidents.ITEM, reason, steps) if steps else None


def _accept_loss(editor: Editor) -> None:
    for fact, older_line in accidents.lost(editor.db):
        if older_line:
            editor.revise("edit", fact.id, {"status": "active"}, older_line)
        else:
            editor.revise("retire", fact.id, {"status": "retired"})
    accidents.release(editor.db)
    accidents.close_if_settled(editor.db)
