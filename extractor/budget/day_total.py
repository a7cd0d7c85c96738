"""The day's spend, noted outside the workspace, where `git clean` or a restored backup cannot take it back."""

import functools
import hashlib
import json
import logging
import sqlite3
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from extractor.core import files
from extractor.core.workspace import state_folder

log = logging.getLogger(__name__)

_KEPT_SECONDS = 7 * 24 * 3600


class DayTotal(NamedTuple):
    start: str  # the day's bounds, as stamps
    end: str
    spent: int


def read(db: sqlite3.Connection) -> DayTotal | None:
    if path := _path(db):
        with suppress(OSError, ValueError):
            match json.loads(path.read_bytes()):
                case [str(start), str(end), int(spent)]:
                    return DayTotal(start, end, spent)
    return None


def write(db: sqlite3.Connection, total: DayTotal) -> None:
    """Call it under the store's write lock, which orders the writers."""
    if not (path := _path(db)):
        return
    try:
        if not path.exists():
            _delete_old_totals(path.parent)
        files.replace_file(path, json.dumps(total).encode(), mode=0o600)
    except OSError as error:  # as in an agent's sandbox; the ledger itself still holds the cap
        _warn_once(path.parent, error.strerror)


def _path(db: sqlite3.Connection) -> Path | None:
    """None for a copy of a store, which has no file."""
    (store,) = db.execute("SELECT CAST(file AS BLOB) FROM pragma_database_list WHERE name = 'main'").fetchone()
    return state_folder() / "spent" / f"{hashlib.sha256(store).hexdigest()[:16]}.json" if store else None


def _delete_old_totals(folder: Path) -> None:
    for path in folder.glob("*.json"):
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                path.unlink()


@functools.cache
def _warn_once(folder: Path, cause: str | None) -> None:
    log.warning("Cannot note today's spend in %s (%s), so deleting the store would hand it back.", folder, cause)
