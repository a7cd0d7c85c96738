"""Rebuilding the store, and restoring learned.md."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from extractor.budget.ledger import Ledger
from extractor.core import clock, database, locks
from extractor.core.terminal import count
from extractor.core.workspace import Workspace
from extractor.memory.memory import Memory
from extractor.setup.doctor import salvage, store_health

ASIDE = "damaged-"
_SIDE_FILES = ("-wal", "-shm")
_CONSEQUENCES = {
    salvage.LEDGER: "Today's cap counts as spent; paid calls resume after midnight.",
    salvage.FACTS: "The facts were read from learned.md, and earlier runs cannot be undone.",
    salvage.PROGRESS: "A day that you extract again is paid for again. Fill any gap with `extract --since DATE`.",
    salvage.FORGOTTEN: "It is read back from its copies outside the store.",
}


def restore_learned(workspace: Workspace) -> list[str]:
    with closing(database.connect(workspace)) as db:
        return [f"Restored {count(Memory(workspace, db).restore(), 'fact')} to {workspace.learned}."]


def rebuild_store(workspace: Workspace) -> list[str]:
    """The new store takes the old one's place only when it is complete, so a crash cannot hand back today's cap."""
    with (
        locks.run_lock(workspace),
        locks.named_lock(workspace, locks.WRITE),
        closing(database.connect_to_blank()) as db,
    ):
        if not (store_health.is_lost(workspace) or store_health.damage(workspace)):
            return []  # another process has done it
        aside = _copy_aside(workspace.store) if store_health.exists(workspace) else None
        saved = salvage.salvage(workspace.store, db) if aside else []
        if salvage.LEDGER not in saved:
            ledger = Ledger(db, workspace.settings)
            ledger.record(ledger.remaining(), database.LOST_LEDGER, {})
        Memory(workspace, db, dry_run=True).sync()
        _install(db, workspace.store)
    lines = [f"Rebuilt {workspace.store}." + (f" The damaged file is kept as {aside}." if aside else "")]
    lines += [f"  Saved: {'; '.join(saved)}."] if saved else []
    lost = (part for part in salvage.PARTS if part not in saved)
    return lines + [f"  Lost: {part}. {_CONSEQUENCES.get(part, '')}".rstrip() for part in lost]


def _copy_aside(store: Path) -> Path:
    aside = store.with_name(f"{ASIDE}{clock.now():%Y%m%d-%H%M%S}.db")
    for ending in ("", *_SIDE_FILES):
        if Path(f"{store}{ending}").exists():
            shutil.copy(f"{store}{ending}", f"{aside}{ending}")
    return aside


def _install(db: sqlite3.Connection, store: Path) -> None:
    draft = store.with_suffix(".draft")
    draft.unlink(missing_ok=True)
    with closing(sqlite3.connect(draft)) as target:
        db.backup(target)
    for ending in _SIDE_FILES:  # SQLite would replay the old log into the new file
        Path(f"{store}{ending}").unlink(missing_ok=True)
    draft.replace(store)
