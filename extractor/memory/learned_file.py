"""The bytes of learned.md on disk, and our copy of them as last seen."""

import errno
import logging
import os
import sqlite3
import stat
from pathlib import Path

from extractor.core import files
from extractor.core.errors import ExtractorError
from extractor.core.workspace import Workspace
from extractor.memory import late_writes
from extractor.memory.exchange import exchange
from extractor.memory.markdown.document import Document

log = logging.getLogger(__name__)

# 100,000 facts take about 13 MB.
LARGEST_BYTES = 64_000_000
MOST_LINES = 1_000_000
_ANYONE_WRITES = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def read(path: Path) -> bytes | None:
    """None if there is no file."""
    try:
        if path.stat().st_size > LARGEST_BYTES:
            raise _too_large(path, f"{LARGEST_BYTES // 1_000_000} MB")
        return path.read_bytes()
    except FileNotFoundError:
        return None


def parse(path: Path, data: bytes | None) -> Document:
    data = data or b""
    if len(data) > MOST_LINES and max(data.count(b"\n"), data.count(b"\r")) > MOST_LINES:
        raise _too_large(path, f"{MOST_LINES:,} lines")
    try:
        return Document(data)
    except UnicodeDecodeError as error:
        raise ExtractorError(f"{path} is not valid {error.encoding}. Save it as UTF-8. Nothing was changed.") from error


def last_seen(db: sqlite3.Connection) -> bytes | None:
    row = db.execute("SELECT content FROM last_seen").fetchone()
    return row[0] if row else None


def was_ever_seen(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM last_seen").fetchone() is not None


def remember(db: sqlite3.Connection, data: bytes | None) -> None:
    db.execute("INSERT OR REPLACE INTO last_seen VALUES (1, ?)", (data,))


def swap(workspace: Workspace, old: bytes | None, new: bytes | None) -> bool:
    """Atomically put `new` in place of `old`; None is no file. Returns False if another program has saved meanwhile.

    Editors and agents write without our lock, so no look before the rename is late enough. The file that the rename
    displaced is therefore looked at again, and goes back if it was saved over.
    """
    _check_writable(workspace.learned)
    with files.drafted(workspace.learned, new or b"") as (draft, target):
        aside = late_writes.swap_name(target, old or b"", new or b"")
        if read(target) != old:
            return False
        if new is not None:
            draft.replace(aside)
        try:
            return _trade_places(aside, target, old)
        finally:
            late_writes.carry_over(workspace)


def _trade_places(aside: Path, target: Path, old: bytes | None) -> bool:
    exchange(aside, target)
    if not _is_as_expected(files.read_if_present(aside), old):
        exchange(aside, target)
        return False
    if aside.exists() and aside.stat().st_nlink > 1:
        log.warning("%s had a hard link, which keeps the old text. A symbolic link would follow it.", target)
    return True


def _is_as_expected(displaced: bytes | None, old: bytes | None) -> bool:
    """Lines that were only appended need no second try: they are carried over."""
    return displaced == old if displaced is None or old is None else displaced.startswith(old)


def _check_writable(path: Path) -> None:
    """A rename would get round the file's own permissions."""
    if path.exists() and not (path.stat().st_mode & _ANYONE_WRITES and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, "the file is read-only", str(path))


def _too_large(path: Path, limit: str) -> ExtractorError:
    return ExtractorError(
        f"{path} is past the limit of {limit}. Move what is not facts, or the oldest days, to another file. "
        "Nothing was changed."
    )
