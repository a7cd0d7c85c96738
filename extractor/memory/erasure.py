"""The one change that has no inverse: a fact, its past and its words leave the store."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import groupby
from sqlite3 import Connection

from extractor.core import clock
from extractor.core.records import Fact
from extractor.memory import changes, store
from extractor.memory.editor import Editor

ACTION = "forget"  # its entry in the log has the fact's id, an empty `before` and no `after`
MARK = "[forgotten]"  # stands for erased text
_KEPT_FOR_THE_WRITE = "unwritten"  # it has the line to take out of learned.md, and the row goes after that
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
            _drop_proposal(db, item)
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


def erased_by(db: Connection, run: str) -> list[str]:
    return [id for (id,) in db.execute("SELECT id FROM changes WHERE run = ? AND action = ?", (run, ACTION))]


def unfinished_runs(db: Connection) -> list[str]:
    """Those of `forget` that have erased from the store, and have yet to clean up."""
    query = "SELECT id FROM runs WHERE command = ? AND finished_at IS NULL AND id IN (SELECT run FROM undone)"
    return [run for (run,) in db.execute(query, (ACTION,))]


def erase_quote(db: Connection, quote: store.Quote) -> None:
    db.execute("DELETE FROM evidence WHERE fact_id = ? AND turn_key = ?", (quote.fact_id, quote.turn_key))


def cut_quote(db: Connection, quote: store.Quote, clauses: Iterable[str]) -> None:
    """Its fact keeps these clauses and the citation, under a key that leads to no turn."""
    row = f"{MARK}{quote.turn_key}", " ".join([*clauses, MARK]), quote.fact_id, quote.turn_key
    db.execute("UPDATE OR REPLACE evidence SET turn_key = ?, quote = ? WHERE fact_id = ? AND turn_key = ?", row)
    db.execute("UPDATE changes SET turn_key = ?1 WHERE id = ?3 AND turn_key = ?4", row)


def erase_rows_about(db: Connection, ids: Collection[str]) -> None:
    """Any part may keep a table of its own, if it names the fact in a column called `fact_id`."""
    tables = db.execute(
        "SELECT s.name FROM sqlite_schema AS s, pragma_table_info(s.name) AS c "
        "WHERE s.type = 'table' AND c.name = 'fact_id' AND s.name != ?",
        (_KEPT_FOR_THE_WRITE,),
    )
    for (table,) in tables.fetchall():
        db.execute(f"DELETE FROM {table} WHERE fact_id {store.AMONG}", (json.dumps([*ids]),))


def erase_mentions(
    db: Connection,
    has_traces: Callable[[str], bool],
    names_session: Callable[[str], bool],
    turn_keys: Collection[str],
    *,
    whole_session: bool,
    sparing: Collection[str],
) -> None:
    """Text that no id leads to. `names_session` says whether a source names a session that loses a turn.

    The facts in `sparing` keep their history. An undo passes over the gaps in that of others.
    """
    db.create_function("has_traces", 1, has_traces)
    db.create_function("names_session", 1, names_session)
    turns = json.dumps([*turn_keys])
    cites_one = f"EXISTS (SELECT 1 FROM json_each(candidate, '$.cited') WHERE value {store.AMONG})"
    # One that failed the exact checks may be miscited, so it goes with any turn of its session.
    db.execute(
        "UPDATE rejections SET subject = '', predicate = '', object = '', source = '', reason = ?, candidate = NULL "
        f"WHERE (names_session(source) AND (candidate IS NULL OR ?)) OR {cites_one} "
        "OR has_traces(json_array(subject, predicate, object, reason, candidate))",
        (MARK, whole_session, turns),
    )
    db.execute(f"DELETE FROM unjudged WHERE has_traces(candidate) OR {cites_one}", (turns,))
    # A judge's reason may quote the turns around its fact, in words that no trace would know.
    db.execute("UPDATE rejections SET reason = ? WHERE fact_id IS NULL AND names_session(source)", (MARK,))
    db.execute(
        "UPDATE verdicts SET verdict = json_set(verdict, '$.reason', ?) WHERE has_traces(verdict) "
        "OR fact_id NOT IN (SELECT id FROM facts WHERE NOT names_session(source))",
        (MARK,),
    )
    db.execute("UPDATE review SET reason = ? WHERE id IN (SELECT id FROM facts WHERE names_session(source))", (MARK,))
    db.execute("DELETE FROM lost_prose WHERE has_traces(line)")
    items = db.execute(
        "SELECT id FROM review WHERE has_traces(reason) UNION SELECT item FROM review_steps WHERE has_traces(fields)"
    )
    for (item,) in items.fetchall():
        _drop_proposal(db, item)
    rows = db.execute("SELECT number, id, before, after FROM changes WHERE before != '{}'")
    telling = [(n,) for n, id, *values in rows if id not in sparing and any(map(has_traces, filter(None, values)))]
    db.executemany("DELETE FROM changes WHERE number = ?", telling)


def _drop_proposal(db: Connection, item: str) -> None:
    db.execute("DELETE FROM review WHERE id = ?", (item,))
    db.execute("DELETE FROM changes WHERE target = 'review' AND id = ?", (item,))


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
