"""Whether the store is there and whole, and copying what can still be read of a damaged one into a blank one."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from extractor.core import database
from extractor.core.database import VERSION, transaction
from extractor.core.workspace import Workspace
from extractor.memory import learned_file
from extractor.memory.markdown.layout import has_our_header

_SIGNS_OF_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)

LEDGER = "the ledger"
BATCHES = "open batches"
FACTS = "the facts' evidence, history and review queue"
PROGRESS = "the list of finished turns"
FORGOTTEN = "the list of what was forgotten"

# In an order that suits the foreign keys and triggers. Any table that is not here is worked out again.
PARTS = {
    LEDGER: ("ledger",),
    BATCHES: ("batches", "batch_items"),
    FACTS: (
        *("facts", "evidence", "review", "review_steps", "changes", "undone", "runs", "last_seen", "unwritten"),
        *("places", "lost_prose", "frame", "standings", "confirmations", "dream_steps", "replays", "changed_turns"),
        *("verdicts", "log_entries", "this_machine", "forgotten_elsewhere"),
    ),
    # An answer that was applied without its turns would finish them with no facts.
    "kept turns and stored answers": (
        *("sources", "journals", "copies", "copy_days", "turns", "projects", "former_scopes", "clean_texts"),
        *("answers", "unjudged"),
    ),
    PROGRESS: ("progress", "progress_parts", "nights"),
    "the counts behind `metrics`": ("recalls", "offers", "rejections"),
    "the dream's notes": ("decay_days", "prune_verdicts", "doubted_claims", "dreamed_journals"),
    "the list of what MemPalace holds": ("palace_filings",),
    FORGOTTEN: ("forgotten", "forgotten_lines", "forgotten_excerpts", "sessions_with_gaps"),
}
_WORTH_HAVING_IN_PART = (LEDGER, PROGRESS, FORGOTTEN)
_UNREADABLE = (sqlite3.DatabaseError, UnicodeDecodeError)


def has_store(workspace: Workspace) -> bool:
    return workspace.store.exists() and workspace.store.stat().st_size > 0


def is_lost(workspace: Workspace) -> bool:
    """A learned.md that we never worked on has no store to lose."""
    if has_store(workspace) or (content := learned_file.read(workspace.learned)) is None:
        return False
    if workspace.settings.sync:  # it may have come from another machine
        return database.had_store(workspace)
    return workspace.private.exists() or has_our_header(learned_file.parse(workspace.learned, content))


def damage(workspace: Workspace) -> str | None:
    """The first sign of it. Raises for a store that is locked, forbidden or too new, which no rebuild should touch."""
    try:
        with closing(database.connect_to_copy(workspace)) as db, closing(database.connect_to_blank()) as model:
            if missing := _schema_names(model) - _schema_names(db):
                return f"it lacks {min(missing)}"
            verdict: str = db.execute("PRAGMA integrity_check(1)").fetchone()[0]
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _SIGNS_OF_DAMAGE:
            raise
        return str(error)
    except UnicodeDecodeError:  # SQLite's message quotes the damaged schema
        return "its schema is unreadable"
    return None if verdict == "ok" else verdict.splitlines()[-1]


def _schema_names(db: sqlite3.Connection) -> set[str]:
    return {row[0] for row in db.execute("SELECT name FROM sqlite_master")}


def salvage(damaged: Path, db: sqlite3.Connection) -> list[str]:
    """Returns the parts that were saved whole."""
    with closing(sqlite3.connect(damaged)) as old:
        with suppress(*_UNREADABLE):
            old.execute("PRAGMA writable_schema = ON")  # SQLite then reads a file that was cut short
        with transaction(db):
            return [part for part, tables in PARTS.items() if _save(old, db, part, tables)]


def _save(old: sqlite3.Connection, db: sqlite3.Connection, part: str, tables: Sequence[str]) -> bool:
    db.execute("SAVEPOINT part")
    whole = all([_copy(old, db, table) for table in tables])  # noqa: C419 (one bad table must not stop the rest)
    if not whole and part not in _WORTH_HAVING_IN_PART:
        db.execute("ROLLBACK TO part")
    if part == LEDGER:  # its rows are numbered without gaps, so one that was dropped silently shows
        return whole and bool(db.execute("SELECT count(*) = coalesce(max(id), 0) FROM ledger").fetchone()[0])
    return whole


def _copy(old: sqlite3.Connection, db: sqlite3.Connection, table: str) -> bool:
    try:
        columns = _columns(db, table)
        if old.execute("PRAGMA user_version").fetchone()[0] < VERSION:  # damaged before it was upgraded
            columns = [name for name in columns if name in _columns(old, table)]
        names = ", ".join(f"[{name}]" for name in columns)
        rows = old.execute(f"SELECT {names} FROM {table} NOT INDEXED")
        db.executemany(f"INSERT INTO {table} ({names}) VALUES ({', '.join('?' * len(columns))})", rows)
    except _UNREADABLE:
        return False
    return True


def _columns(db: sqlite3.Connection, table: str) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,))]
