"""Follows the change log from a cursor, so that whatever MemPalace misses it is told at the next run."""

import logging
import os
import sqlite3
from collections.abc import Set
from contextlib import closing

from extractor.collect.sources import exclusion
from extractor.core import database, locks
from extractor.core.terminal import count, progress_bar
from extractor.core.workspace import Workspace
from extractor.exports.mempalace import filing, server
from extractor.exports.mempalace.server import Down, Refused
from extractor.memory import changes, store

log = logging.getLogger(__name__)

NAME = "mempalace"
_LONGEST_ANSWER = 60.0  # seconds; the first may load an embedding model
_REFUSALS_IN_A_ROW = 5  # by then it is the server, not the facts


def update_palace(workspace: Workspace) -> bool:
    """Returns False, having logged why, if the palace is left behind."""
    with locks.if_free(workspace, NAME) as free, closing(database.connect(workspace)) as db:
        try:
            # Whoever holds the lock goes round again for the changes that were made meanwhile.
            while free and _follow(workspace, db):
                pass
        except (Down, Refused) as error:
            log.warning("degraded: %s (%s). Nothing is lost: the next run catches up.", NAME, error)
            return False
    return True


def _follow(workspace: Workspace, db: sqlite3.Connection) -> bool:
    """Returns whether the log had anything new. The server is started only if that concerns the palace."""
    settings = workspace.settings
    palace = settings.mempalace, os.environ.get("MEMPALACE_PALACE_PATH")
    cursor = _cursor(db, store.short_hash(*palace, *exclusion.rules(workspace)))
    hidden = exclusion.excluded(workspace, db).facts
    latest = changes.latest(db)
    changed = dict.fromkeys(change.id for change in changes.since(db, cursor) if change.target == "facts")
    if behind := [id for id in changed if filing.is_behind(db, id, is_excluded=id in hidden)]:
        # What must go comes first, so that a long backlog never keeps a forgotten fact there.
        behind.sort(key=lambda id: id not in hidden and filing.current(db, id) is not None)
        with server.connect(settings.mempalace, min(settings.timeout_seconds, _LONGEST_ANSWER)) as call:
            _catch_up(db, call, behind, hidden)
        log.info("MemPalace: %s brought up to date.", count(len(behind), "fact"))
        if any(filing.is_forgotten(db, id) for id in behind):
            log.warning("MemPalace cannot delete a triple, so its graph keeps what you forgot as history.")
    db.execute("UPDATE palace_cursor SET last_change = ?", (latest,))
    return latest > cursor


def _cursor(db: sqlite3.Connection, palace: str) -> int:
    """With another command or other exclusions, every fact is offered again. A palace takes nothing twice."""
    with database.transaction(db):
        if row := db.execute("SELECT last_change FROM palace_cursor WHERE palace_hash = ?", (palace,)).fetchone():
            return int(row[0])
        db.execute("UPDATE palace_filings SET state = 'begun' WHERE state != 'ended'")
        db.execute("INSERT OR REPLACE INTO palace_cursor VALUES (1, ?, 0)", (palace,))
    return 0


def _catch_up(db: sqlite3.Connection, call: server.Call, ids: list[str], hidden: Set[str]) -> None:
    """A fact that is refused holds back the cursor, but not the facts after it."""
    refusal, in_a_row = None, 0
    with progress_bar("Filing in MemPalace", len(ids)) as advance:
        for id in ids:
            try:
                filing.catch_up(db, call, id, is_excluded=id in hidden)
                in_a_row = 0
            except Refused as error:
                refusal, in_a_row = Refused(f"fact {id}, {error}"), in_a_row + 1
            if in_a_row == _REFUSALS_IN_A_ROW:
                break
            advance(1)
    if refusal:
        raise refusal
