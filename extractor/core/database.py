"""The workspace's SQLite store and its migrations.

Migration N is every `.sql` file in `migrations/NNN/`, one for each part, applied in one transaction.
"""

import logging
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from extractor.core import clock, files
from extractor.core.errors import ExtractorError
from extractor.core.workspace import Workspace

VERSION = 2
_MIGRATIONS = Path(__file__).with_name("migrations")
_BUSY_SECONDS = 30
_READER_SECONDS = 0.5  # a writer does not hold up a reader, except as it tidies its log away
_TEMPORARY = ""  # as a path: in memory while it is small, and deleted when closed
_CANNOT_WRITE = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL)

log = logging.getLogger(__name__)

LOST_LEDGER = "lost ledger"


def connect(workspace: Workspace) -> sqlite3.Connection:
    """Open the store, creating or migrating it. A connection belongs to one thread."""
    files.make_private_folder(workspace.private)
    db = _open(workspace.store)
    try:
        is_outdated = _version(db, workspace.store) < VERSION  # first, so that a newer store is not touched
        _use_wal(db)
        if is_outdated:
            with transaction(db):
                if _migrate(db, workspace.store) == 0 and had_store(workspace):
                    charge_lost_day(db, workspace)
        remember_store(workspace)
    except BaseException:
        db.close()
        raise
    return db


def connect_to_copy(workspace: Workspace, *, in_memory: bool = False) -> sqlite3.Connection:
    """A private copy of the store that vanishes when closed, for runs that must write nothing."""
    db = _open(":memory:" if in_memory else _TEMPORARY)
    if in_memory:
        db.execute("PRAGMA temp_store = MEMORY")
    if workspace.store.exists():
        _copy(workspace.store, db)
    with transaction(db):
        _migrate(db, workspace.store)
    return db


def connect_to_read(workspace: Workspace) -> sqlite3.Connection | None:
    """The store as it is now, with no write lock and hardly a wait. None if it is of an older format.

    Looking up a folder's project may name a new one, so those two small tables are private copies.
    """
    db = sqlite3.connect(
        f"{files.sqlite_address(workspace.store)}?mode=ro", uri=True, timeout=_READER_SECONDS, isolation_level=None
    )
    try:
        db.row_factory = sqlite3.Row
        db.execute("PRAGMA temp_store = MEMORY")
        db.execute("BEGIN")
        if _version(db, workspace.store) == VERSION:
            for table in ("projects", "former_scopes"):
                (definition,) = db.execute("SELECT sql FROM sqlite_master WHERE name = ?", (table,)).fetchone()
                db.execute(definition.replace("TABLE", "TEMP TABLE", 1))
                db.execute(f"INSERT INTO temp.{table} SELECT * FROM main.{table}")
            return db
    except BaseException:
        db.close()
        raise
    db.close()
    return None


def connect_to_blank() -> sqlite3.Connection:
    """An empty store that vanishes when closed."""
    db = _open(_TEMPORARY)
    with transaction(db):
        _migrate(db, Path())
    return db


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """All or nothing. It takes the write lock at once, so what is read inside stays true. It may be nested."""
    nested = db.in_transaction
    db.execute("SAVEPOINT nested" if nested else "BEGIN IMMEDIATE")
    try:
        yield
        db.execute("RELEASE nested" if nested else "COMMIT")
    except BaseException:
        if db.in_transaction:  # a full disk has rolled it back already
            for statement in ("ROLLBACK TO nested", "RELEASE nested") if nested else ("ROLLBACK",):
                db.execute(statement)
        raise


def needs_redacting(db: sqlite3.Connection) -> bool:
    """Whether it holds text that an earlier release's rules cleaned. Syncing the memory cleans it again."""
    return db.execute("SELECT 1 FROM read_by_old_rules").fetchone() is not None


def _open(path: Path | str) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)
    db.row_factory = sqlite3.Row
    db.execute("PRAGMA foreign_keys = ON")
    db.execute("PRAGMA secure_delete = ON")  # deleted text must not linger in free pages
    return db


def _copy(store: Path, target: sqlite3.Connection) -> None:
    try:
        with closing(_open(store)) as real:
            real.backup(target)
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF not in _CANNOT_WRITE:
            raise
        # SQLite cannot make its log, or the log's index. With no log there, the file alone is the whole store.
        log = Path(f"{store}-wal")
        has_log = log.exists() and log.stat().st_size
        with closing(sqlite3.connect(f"{files.sqlite_address(store)}?immutable={int(not has_log)}", uri=True)) as real:
            real.execute("PRAGMA locking_mode = EXCLUSIVE")  # keeps that index in memory
            real.backup(target)


def _use_wal(db: sqlite3.Connection) -> None:
    # Changing the journal mode ignores the busy time-out, and two first runs may race to do it.
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def _version(db: sqlite3.Connection, path: Path) -> int:
    found: int = db.execute("PRAGMA user_version").fetchone()[0]
    if found > VERSION:
        raise ExtractorError(
            f"{path} was written by a newer Dreaming Extractor (format {found}; this one reads up to {VERSION}). "
            "Upgrade it. Nothing was changed."
        )
    return found


def _migrate(db: sqlite3.Connection, path: Path) -> int:
    """Returns the version that it found, which is 0 for a new store."""
    found = _version(db, path)
    for number in range(found + 1, VERSION + 1):
        for script in sorted((_MIGRATIONS / f"{number:03}").glob("*.sql")):
            for statement in _statements(script.read_text(encoding="utf-8")):
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {number}")
    return found


def _statements(script: str) -> Iterator[str]:
    # `executescript` would commit the open transaction.
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""


def remember_store(workspace: Workspace) -> None:
    if not had_store(workspace):
        _witness(workspace).touch()


def had_store(workspace: Workspace) -> bool:
    return _witness(workspace).exists()


def charge_lost_day(db: sqlite3.Connection, workspace: Workspace) -> None:
    """Call it in the transaction that makes the new store. What was spent today is unknown, so all of it counts."""
    now, zone = clock.stamp(clock.now()), workspace.settings.timezone
    db.execute(
        "INSERT INTO ledger (kind, amount, at, charged_at, day_ends_at, purpose) VALUES ('log', ?, ?, ?, ?, ?)",
        (workspace.settings.cap, now, now, clock.stamp(clock.end_of(clock.today(zone), zone)), LOST_LEDGER),
    )
    log.warning(
        "%s was deleted or emptied, so a new one is made from learned.md. Today's cap counts as spent, earlier runs "
        "cannot be undone, and a day that you extract again is paid for again.",
        workspace.store,
    )


def _witness(workspace: Workspace) -> Path:
    return workspace.private / "has-store"
