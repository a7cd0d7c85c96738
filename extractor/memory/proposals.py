"""The queue of changes that wait for a person. `Editor` fills it, and `review` empties it.

Beside proposals it holds links, which tie facts together and ask nobody anything, and whole runs that were too large.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from extractor.core.records import Fact
from extractor.core.settings import SYNTHESIS, DreamSettings
from extractor.memory import changes, store
from extractor.memory.store import IN_FILE, Columns

WAITING_FACT = "fact"  # the kind of an item that is one new fact; it has that fact's id
NOTED = "noted"  # the state of an item that needs no answer: a link

CROSS_REFERENCE, SUGGEST_MERGE = "CROSS_REFERENCE", "SUGGEST_MERGE"

HELD = "HELD"  # the kind of the review item
_HOLD = "hold"
_ASKED_FOR = ("review", "undo", "forget")  # the commands by which a person names the very change


@dataclass(frozen=True, slots=True)
class Step:
    fact: Fact  # as it is now
    fields: Mapping[str, Any]  # what approval would set


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    kind: str
    reason: str
    steps: tuple[Step, ...]


def item_id(kind: str, fact_ids: Iterable[str]) -> str:
    """The same whenever this kind of change to these facts comes up again."""
    return store.short_hash(kind, sorted(fact_ids))


def record(
    db: sqlite3.Connection,
    run: str,
    item: str,
    kind: str,
    reason: str,
    steps: Mapping[str, Mapping[str, Any]],
    state: str = "pending",
) -> None:
    changes.apply(db, run, "propose", "review", item, {"kind": kind, "reason": reason, "state": state})
    db.execute("DELETE FROM review_steps WHERE item = ?", (item,))
    for id, fields in steps.items():
        fact = store.get(db, id)
        if fact is None:
            raise KeyError(id)
        row = (item, id, fingerprint(fact), json.dumps(store.to_columns(fields), ensure_ascii=False))
        db.execute("INSERT INTO review_steps VALUES (?, ?, ?, ?)", row)


def state(db: sqlite3.Connection, item: str) -> str | None:
    row = db.execute("SELECT state FROM review WHERE id = ?", (item,)).fetchone()
    return row[0] if row else None


def whole_id(db: sqlite3.Connection, start: str) -> str:
    """The one item's id that begins like this; else `start` as it is."""
    rows = db.execute("SELECT id FROM review WHERE id BETWEEN ?1 AND ?1 || '~'", (start,)).fetchall()
    return str(rows[0][0]) if len(rows) == 1 and len(start) >= store.SHORTEST_ID else start


def was_made(db: sqlite3.Connection, item: str) -> bool:
    """Whether it waits or was answered. One that lapsed because its facts changed may be made afresh."""
    return state(db, item) in ("approved", "rejected") or get(db, item) is not None


def get(db: sqlite3.Connection, item: str, state: str = "pending") -> Item | None:
    """The item, if it waits and its facts are still as they were when it was proposed."""
    row = db.execute("SELECT * FROM review WHERE id = ? AND state = ?", (item, state)).fetchone()
    if row is None:
        return None
    steps = []
    for step in db.execute("SELECT * FROM review_steps WHERE item = ? ORDER BY rowid", (item,)).fetchall():
        fact = store.get(db, step["fact_id"])
        if fact is None or fingerprint(fact) != step["expected"]:
            return None
        steps.append(Step(fact, store.from_columns(json.loads(step["fields"]))))
    return Item(item, row["kind"], row["reason"], tuple(steps))


def pending(db: sqlite3.Connection) -> list[Item]:
    """Oldest first."""
    rows = db.execute("SELECT id FROM review WHERE state = 'pending' ORDER BY rowid").fetchall()
    return [item for row in rows if (item := get(db, row[0]))]


def rejected(db: sqlite3.Connection) -> list[tuple[str, str]]:
    """The id and kind of each change to known facts that the user has turned down."""
    rows = db.execute(
        "SELECT id, kind FROM review WHERE state = 'rejected' AND kind NOT IN (?, ?)", (WAITING_FACT, HELD)
    )
    return [(id, kind) for id, kind in rows]


def note_rejected(db: sqlite3.Connection, item: str, kind: str) -> None:
    """The user has turned it down on another machine, so it is not asked here."""
    db.execute(
        "INSERT INTO review VALUES (?, ?, '', 'rejected') "
        "ON CONFLICT DO UPDATE SET state = 'rejected' WHERE state = 'pending'",
        (item, kind),
    )


def fingerprint(fact: Fact) -> str:
    return store.short_hash(fact.scope, fact.subject, fact.predicate, fact.object, fact.status)


def synthesis_supports(db: sqlite3.Connection) -> list[tuple[str, str]]:
    """The id of each current synthesis with that of a fact that it rests on. Never one whose mark was taken back."""
    rows = db.execute(
        """SELECT facts.id, support.fact_id FROM review JOIN review_steps own ON own.item = review.id
           JOIN facts ON facts.id = own.fact_id AND origin = 'synthesis' AND status = 'active'
           JOIN review_steps support ON support.item = review.id AND support.fact_id != facts.id
           WHERE review.kind = ?
           AND NOT EXISTS (SELECT 1 FROM changes WHERE changes.id = facts.id AND action = 'supersede')""",
        (SYNTHESIS,),
    )
    return [(id, support) for id, support in rows]


# Links.


def link(db: sqlite3.Connection, run: str, kind: str, reason: str, ids: Sequence[str]) -> str | None:
    """Returns the note's id, or None if these facts were tied in this way before."""
    item = item_id(kind, ids)
    if state(db, item):
        return None
    record(db, run, item, kind, reason, {id: {} for id in ids}, NOTED)
    return item


def suggested_merges(db: sqlite3.Connection) -> list[Item]:
    """The merges that prune suggested, and that consolidate has yet to look at."""
    rows = db.execute("SELECT id FROM review WHERE kind = ? AND state = ? ORDER BY rowid", (SUGGEST_MERGE, NOTED))
    return [item for (id,) in rows.fetchall() if (item := get(db, id, NOTED))]


def take_up(db: sqlite3.Connection, run: str, suggestion: Item) -> None:
    changes.apply(db, run, "take up", "review", suggestion.id, {"state": "taken up"})


def cross_references(db: sqlite3.Connection) -> dict[str, list[str]]:
    """The ids of the facts that each fact is cross-referenced with."""
    rows = db.execute(
        """SELECT DISTINCT one.fact_id, other.fact_id FROM review
           JOIN review_steps one ON one.item = review.id
           JOIN review_steps other ON other.item = review.id AND other.fact_id != one.fact_id
           JOIN facts ON facts.id = other.fact_id WHERE review.kind = ? ORDER BY number""",
        (CROSS_REFERENCE,),
    )
    found = defaultdict(list)
    for id, other in rows:
        found[id].append(other)
    return dict(found)


# Large changes: a run that rewrites much of the memory is pointed out, or held whole for review.


def is_held(db: sqlite3.Connection, run: str) -> bool:
    return state(db, _item_of(run)) == "pending"


def guard_size(db: sqlite3.Connection, run: str, settings: DreamSettings) -> str | None:
    """Call it as a run's transaction ends. It weighs all that the run has done so far, and returns a warning."""
    if changes.command_of(db, run) in _ASKED_FOR:
        return None
    if held := db.execute("SELECT reason FROM review WHERE id = ? AND state = 'pending'", (_item_of(run),)).fetchone():
        _hold(db, run, held[0])
        return None
    # Most runs alter too few facts for any share to be reached, and that is quick to see.
    query = "SELECT count(DISTINCT id) FROM changes WHERE run = ? AND target = 'facts' AND before IS NOT NULL"
    least = settings.guard_from_facts * min(settings.warn_share, settings.hold_share)
    if db.execute(query, (run,)).fetchone()[0] <= least:
        return None
    changed, existing = _size(db, run)
    if existing < settings.guard_from_facts:
        return None
    size = f"{changed:,} of the {existing:,} lines in learned.md"
    if changed > existing * settings.hold_share:
        _hold(db, run, f"run {run} would change {size}")
        return f"Run {run} would change {size}, so all of it is held. To see it: extractor review"
    if changed > existing * settings.warn_share:
        return f"Run {run} changes {size}. To take that back: extractor undo {run}"
    return None


def _size(db: sqlite3.Connection, run: str) -> tuple[int, int]:
    """How many of the lines that the run found it has changed, and how many it found."""
    changed, existing = 0, db.execute("SELECT count(*) FROM facts WHERE status IN (?, ?)", IN_FILE).fetchone()[0]
    for was, now in _before_and_after(db, run):
        had_line, has_line = was["status"] in IN_FILE, now["status"] in IN_FILE
        existing += had_line - has_line
        changed += had_line and (not has_line or was["line"] != now["line"])
    return changed, existing


def _hold(db: sqlite3.Connection, run: str, reason: str) -> None:
    """Put the facts back as they were, and queue what the run made of them, with what it has had held already."""
    item = _item_of(run)
    steps = {
        id: store.from_columns(json.loads(fields))
        for id, fields in db.execute("SELECT fact_id, fields FROM review_steps WHERE item = ? ORDER BY rowid", (item,))
    }
    for was, now in _before_and_after(db, run):
        if differing := [name for name in now if was[name] != now[name]]:
            fields = store.from_columns({name: now[name] for name in differing if name in store.FIELDS})
            steps[now["id"]] = steps.get(now["id"], {}) | fields
            changes.apply(db, run, _HOLD, "facts", now["id"], {name: was[name] for name in differing})
    record(db, run, item, HELD, reason, {id: fields for id, fields in steps.items() if store.get(db, id)})


def _before_and_after(db: sqlite3.Connection, run: str) -> list[tuple[Columns, Columns]]:
    """The rows that the run touched. One that it added is taken to have been waiting."""
    earlier: dict[str, Columns] = {}
    for change in changes.in_effect(db, run=run):
        if change.target == "facts":
            later = earlier.get(change.id, {})
            earlier[change.id] = later | change.before if change.before else {"status": "pending"}
    rows = (db.execute("SELECT * FROM facts WHERE id = ?", (id,)).fetchone() for id in reversed(earlier))
    return [(dict(row) | earlier[row["id"]], dict(row)) for row in rows if row]


def _item_of(run: str) -> str:
    return store.short_hash(HELD, run)
