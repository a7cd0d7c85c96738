"""The change-size guard: a run that rewrites much of the memory is pointed out, or held whole for review."""

import json
import sqlite3

from extractor.core.dream_settings import DreamSettings
from extractor.memory import changes, proposals, store
from extractor.memory.store import IN_FILE, Columns

HELD = "HELD"  # the kind of the review item
_HOLD = "hold"
_ASKED_FOR = ("review", "undo", "forget")  # the commands by which a person names the very change


def is_held(db: sqlite3.Connection, run: str) -> bool:
    return proposals.state(db, _item_of(run)) == "pending"


def check(db: sqlite3.Connection, run: str, settings: DreamSettings) -> str | None:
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
    proposals.record(db, run, item, HELD, reason, {id: fields for id, fields in steps.items() if store.get(db, id)})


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
