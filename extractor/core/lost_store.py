"""Telling a new workspace from one whose store was deleted or emptied, so that the day's cap is not handed back."""

import logging
import sqlite3
from pathlib import Path

from extractor.core import clock
from extractor.core.workspace import Workspace

log = logging.getLogger(__name__)

PURPOSE = "lost ledger"


def remember_store(workspace: Workspace) -> None:
    if not had_store(workspace):
        _witness(workspace).touch()


def had_store(workspace: Workspace) -> bool:
    return _witness(workspace).exists()


def account_for_loss(db: sqlite3.Connection, workspace: Workspace) -> None:
    """Call it in the transaction that makes the new store. What was spent today is unknown, so all of it counts."""
    now, zone = clock.stamp(clock.now()), workspace.settings.timezone
    db.execute(
        "INSERT INTO ledger (kind, amount, at, charged_at, day_ends_at, purpose) VALUES ('log', ?, ?, ?, ?, ?)",
        (workspace.settings.cap, now, now, clock.stamp(clock.end_of(clock.today(zone), zone)), PURPOSE),
    )
    log.warning(
        "%s was deleted or emptied, so a new one is made from learned.md. Today's cap counts as spent, earlier runs "
        "cannot be undone, and a day that you extract again is paid for again.",
        workspace.store,
    )


def _witness(workspace: Workspace) -> Path:
    return workspace.private / "has-store"
