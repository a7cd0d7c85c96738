"""The one change that has no inverse: a fact leaves the store, and its past leaves the change log."""

import json
from collections.abc import Callable, Collection, Iterator
from itertools import groupby
from sqlite3 import Connection

from extractor.core import clock
from extractor.core.records import Fact
from extractor.memory import changes, store
from extractor.memory.editor import Editor

ACTION = "forget"  # its entry in the log has the fact's id, an empty `before` and no `after`
_WORDS = {"subject", "predicate", "object", "because"}


def former_wordings(db: Connection) -> Iterator[Fact]:
    """Facts as they were before someone reworded them, or an undo removed them."""
    rows = db.execute(
        "SELECT id, before FROM changes WHERE target = 'facts' AND before NOT NULL ORDER BY id, number DESC"
    )
    for id, entries in groupby(rows, key=lambda row: row["id"]):
        columns = dict(db.execute("SELECT * FROM facts WHERE id = ?", (id,)).fetchone() or {})
        for before in (json.loads(entry["before"]) for entry in entries):
            columns |= before
            if not _WORDS.isdisjoint(before) and "id" in columns:
                yield Fact(**store.from_columns({name: columns[name] for name in store.FIELDS}))


def erase(editor: Editor, ids: Collection[str]) -> None:
    """Their lines leave learned.md when the editor's change ends."""
    db = editor.db
    for id in ids:
        _pass_on_marks(db, id)
        for (item,) in db.execute("SELECT item FROM review_steps WHERE fact_id = ?", (id,)).fetchall():
            drop_proposal(db, item)
        db.execute("DELETE FROM evidence WHERE fact_id = ?", (id,))
        changes.apply(db, editor.run, ACTION, "facts", id, None)
        db.execute("DELETE FROM changes WHERE id = ?", (id,))
        db.execute(
            "INSERT INTO changes (run, at, action, target, id, before) VALUES (?, ?, ?, 'facts', ?, '{}')",
            (editor.run, clock.stamp(clock.now()), ACTION, id),
        )
    # To undo, the run then looks as if it had been reversed already.
    changes.mark_undone(db, editor.run, through=changes.latest(db), by=editor.run)


def forgotten_in(db: Connection, id: str) -> str | None:
    """The run that erased this fact, if one did."""
    row = db.execute("SELECT run FROM changes WHERE id = ? AND action = ?", (id, ACTION)).fetchone()
    return row[0] if row and not store.get(db, id) else None


def forgotten_ids(db: Connection) -> list[str]:
    query = "SELECT id FROM changes WHERE action = ? AND id NOT IN (SELECT id FROM facts)"
    return [id for (id,) in db.execute(query, (ACTION,))]


def drop_proposal(db: Connection, item: str) -> None:
    db.execute("DELETE FROM review WHERE id = ?", (item,))
    db.execute("DELETE FROM changes WHERE target = 'review' AND id = ?", (item,))


def drop_entries(db: Connection, is_unwanted: Callable[[str], bool], sparing: Collection[str]) -> None:
    """Drop the log's entries whose old or new values, as JSON, are unwanted. An undo passes over the gap."""
    rows = db.execute("SELECT number, id, before, after FROM changes WHERE before != '{}'")
    unwanted = [(n,) for n, id, *values in rows if id not in sparing and any(map(is_unwanted, filter(None, values)))]
    db.executemany("DELETE FROM changes WHERE number = ?", unwanted)


def _pass_on_marks(db: Connection, id: str) -> None:
    """What it replaced stays replaced, by its own successor if it has one. The log agrees, so that undo still works."""
    fact = store.get(db, id)
    names = {"id": id, "heir": fact and fact.superseded_by}
    db.execute("UPDATE facts SET superseded_by = :heir WHERE superseded_by = :id", names)
    for side in ("before", "after"):
        db.execute(
            f"UPDATE changes SET {side} = json_set({side}, '$.superseded_by', :heir) "
            f"WHERE instr({side}, :id) AND json_extract({side}, '$.superseded_by') = :id",
            names,
        )
