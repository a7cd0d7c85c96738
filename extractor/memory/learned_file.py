"""The bytes of learned.md on disk, and our copy of them as last seen."""

import os
import sqlite3
import stat
from pathlib import Path

from extractor.core.errors import ExtractorError
from extractor.memory.document import Document

_ANYONE_WRITES = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def read(path: Path) -> bytes | None:
    """None if there is no file."""
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def parse(path: Path, data: bytes | None) -> Document:
    try:
        return Document(data or b"")
    except UnicodeDecodeError as error:
        raise ExtractorError(f"{path} is not valid {error.encoding}. Save it as UTF-8. Nothing was changed.") from error


def last_seen(db: sqlite3.Connection) -> bytes | None:
    row = db.execute("SELECT content FROM last_seen").fetchone()
    return row[0] if row else None


def was_ever_seen(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM last_seen").fetchone() is not None


def remember(db: sqlite3.Connection, data: bytes | None) -> None:
    db.execute("INSERT OR REPLACE INTO last_seen VALUES (1, ?)", (data,))


def swap(path: Path, old: bytes | None, new: bytes | None) -> bool:
    """Atomically put `new` (None: no file) in place of `old`. Returns False, and does nothing, if the file has changed.

    Unlike `files.replace_file`, this looks again after the slow part, just before the rename, because editors and
    agents write the file without our lock. Our own writers hold it, so one draft name does for all of them.
    """
    target = path.resolve()
    draft = target.with_name(f".{target.name}.draft")
    try:
        _write_draft(draft, new or b"", _writable_mode(target))
        return _move_into_place(draft, target, old, keep=new is not None)
    finally:
        if draft.exists():
            draft.unlink()


def _writable_mode(target: Path) -> int | None:
    if not target.exists():
        return None
    mode = stat.S_IMODE(target.stat().st_mode)
    if not mode & _ANYONE_WRITES or not os.access(target, os.W_OK):  # a rename would get round this
        raise PermissionError(13, "the file is read-only", str(target))
    return mode


def _write_draft(draft: Path, data: bytes, mode: int | None) -> None:
    draft.parent.mkdir(parents=True, exist_ok=True)
    with draft.open("wb") as file:
        if mode is not None:
            draft.chmod(mode)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _move_into_place(draft: Path, target: Path, old: bytes | None, *, keep: bool) -> bool:
    if old is None or not target.exists():
        if old is not None or target.exists():
            return False
        if keep:
            draft.replace(target)
        return True
    with target.open("rb") as previous:
        if previous.read() != old or not os.path.samestat(os.fstat(previous.fileno()), target.stat()):
            return False
        if os.name == "nt":
            previous.close()  # Windows does not replace an open file
        draft.replace(target) if keep else target.unlink()
        _sync_folder(target.parent)
        late = b"" if previous.closed else previous.read()
    if late:  # appended to the old file in the instant before the rename
        with target.open("ab") as file:
            file.write(late)
    return True


def _sync_folder(folder: Path) -> None:
    """Were a power cut to lose the rename but keep our record of it, the new lines would look deleted."""
    if os.name == "nt":
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
