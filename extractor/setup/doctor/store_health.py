"""Whether the store is there and whole."""

import sqlite3
from contextlib import closing

from extractor.core import database
from extractor.core.workspace import Workspace
from extractor.memory import learned_file
from extractor.memory.markdown.layout import has_our_header

_SIGNS_OF_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


def exists(workspace: Workspace) -> bool:
    return workspace.store.exists() and workspace.store.stat().st_size > 0


def is_lost(workspace: Workspace) -> bool:
    """A learned.md that we never worked on has no store to lose."""
    if exists(workspace) or (content := learned_file.read(workspace.learned)) is None:
        return False
    return workspace.private.exists() or has_our_header(learned_file.parse(workspace.learned, content))


def damage(workspace: Workspace) -> str | None:
    """The first sign of it. Raises for a store that is locked, forbidden or too new, which no rebuild should touch."""
    try:
        with closing(database.connect_to_copy(workspace)) as db, closing(database.connect_to_blank()) as model:
            if missing := _parts(model) - _parts(db):
                return f"it lacks {min(missing)}"
            verdict: str = db.execute("PRAGMA integrity_check(1)").fetchone()[0]
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _SIGNS_OF_DAMAGE:
            raise
        return str(error)
    except UnicodeDecodeError:  # SQLite's message quotes the damaged schema
        return "its schema is unreadable"
    return None if verdict == "ok" else verdict.splitlines()[-1]


def _parts(db: sqlite3.Connection) -> set[str]:
    return {row[0] for row in db.execute("SELECT name FROM sqlite_master")}
