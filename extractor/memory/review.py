"""A person's answers to what waits: proposals, and lines that seem to have been lost by accident."""

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from extractor.collect.redact import redact
from extractor.core import runs
from extractor.core.errors import UsageError
from extractor.core.records import Fact
from extractor.core.shapes import Record
from extractor.core.terminal import one_line
from extractor.memory import changes, lost_lines, proposals, store
from extractor.memory.editor import Editor
from extractor.memory.markdown import lines
from extractor.memory.memory import Memory
from extractor.memory.proposals import Item, Step

COMMAND = "review"
ALL = "all"

Settle = Callable[[Editor, Fact], object]
Queue = Callable[[Editor], list[str]]
Decide = Callable[[Editor, Item], None]

_MOST_FACTS_SHOWN = 10
_MOST_QUOTES_SHOWN = 4  # of each fact
_QUOTE_WIDTH = 300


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
    if unknown := [id for id in ids if id not in (ALL, lost_lines.ITEM) and not proposals.state(db, id)]:
        raise UsageError(f"Nothing waits under the id {', '.join(unknown)}. `extractor review` lists what does.")
    return ids


def approve(memory: Memory, run: str, ids: Sequence[str], queue: Queue, settle: Settle) -> Answered:
    """`queue` adds items to be approved with these, and `settle` is given each waiting fact once it is active."""

    def decide(editor: Editor, item: Item) -> None:
        if item.id == lost_lines.ITEM:
            lost_lines.release(editor.db)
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
        if item := _lost_lines(db) if id == lost_lines.ITEM else proposals.get(db, id):
            decide(editor, item)
            answered.items.append(item)
        elif id == lost_lines.ITEM or proposals.state(db, id) == state:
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
    if item.id == lost_lines.ITEM:
        _accept_loss(editor)
        return
    for step in item.steps:
        if step.fact.status == "pending":
            editor.revise("reject", step.fact.id, {"status": "retired"})
    changes.apply(editor.db, editor.run, "reject", "review", item.id, {"state": "rejected"})


def _lost_lines(db: sqlite3.Connection) -> Item | None:
    steps = tuple(Step(fact, {}) for fact, _ in lost_lines.lost(db))
    reason = "these lines vanished from learned.md. Approve to restore them, or reject to retire their facts"
    return Item(lost_lines.ITEM, lost_lines.ITEM, reason, steps) if steps else None


def _accept_loss(editor: Editor) -> None:
    for fact, older_line in lost_lines.lost(editor.db):
        if older_line:
            editor.revise("edit", fact.id, {"status": "active"}, older_line)
        else:
            editor.revise("retire", fact.id, {"status": "retired"})
    lost_lines.release(editor.db)
    lost_lines.close_if_settled(editor.db)


# An item as a person or a script sees it.


@dataclass(frozen=True, slots=True)
class ListedQuote(Record):
    source: str
    quote: str


@dataclass(frozen=True, slots=True)
class ListedChange(Record):
    fact: Fact
    becomes: Mapping[str, Any]
    before: str | None  # its line in learned.md, where it has one
    after: str | None
    evidence: list[ListedQuote]


@dataclass(frozen=True, slots=True)
class ListedItem(Record):
    id: str
    kind: str
    reason: str
    changes: list[ListedChange]


def describe(db: sqlite3.Connection, item: Item) -> str:
    """As in a diff: `-` is a line that goes, and `+` one that comes."""
    text = [f"{item.id} ({item.kind}): {one_line(item.reason)}"]
    quoted: set[str] = set()
    for step in item.steps[:_MOST_FACTS_SHOWN]:
        before, after = _before_and_after(db, step)
        marked = [(" ", before)] if before == after else [("-", before), ("+", after)]
        text += [f"{mark} {one_line(line)}" for mark, line in marked if line]
        evidence = [each for each in store.evidence(db, step.fact.id) if each.turn_key not in quoted]
        quoted |= {each.turn_key for each in evidence}
        text += [
            f"    {each.source} {each.role}: {one_line(each.quote, _QUOTE_WIDTH)}"
            for each in evidence[:_MOST_QUOTES_SHOWN]
        ]
    if len(item.steps) > _MOST_FACTS_SHOWN:
        text.append(f"  and {len(item.steps) - _MOST_FACTS_SHOWN:,} more, which --format json lists")
    return "\n".join(text)


def to_json(db: sqlite3.Connection, item: Item) -> dict[str, Any]:
    return ListedItem(item.id, item.kind, item.reason, [_listed(db, step) for step in item.steps]).to_json()


def _listed(db: sqlite3.Connection, step: Step) -> ListedChange:
    quotes = [ListedQuote(each.source, each.quote) for each in store.evidence(db, step.fact.id)]
    return ListedChange(step.fact, step.fields, *_before_and_after(db, step), quotes)


def _before_and_after(db: sqlite3.Connection, step: Step) -> tuple[str | None, str | None]:
    """The fact's line in learned.md, where it has one."""
    line, old, new = store.line(db, step.fact.id), step.fact, replace(step.fact, **step.fields)
    before = line if old.status in store.IN_FILE else None
    after = lines.amend(line, old, new) if new.status in store.IN_FILE else None
    return before and redact(before), after and redact(after)  # a line of the user's may hold a secret
