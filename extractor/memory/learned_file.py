"""learned.md on disk: reading it, and bringing it up to the store without losing a line that anyone else writes.

A write records its intent, replaces the file, and marks the intent done. After a crash before the replacement, the
intent is still there. After one behind it, `user_edits` finds the new lines in the file and marks them done.
"""

import errno
import json
import logging
import os
import re
import shutil
import sqlite3
import stat
import zlib
from datetime import date
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

from extractor.core import files
from extractor.core.database import transaction
from extractor.core.errors import ExtractorError
from extractor.core.files import exchange
from extractor.core.workspace import Workspace
from extractor.memory import changes, erasure, lost_lines, store
from extractor.memory.markdown.document import Document
from extractor.memory.markdown.layout import Layout, LineEdit, load_places, save_places
from extractor.memory.shared import stamp

log = logging.getLogger(__name__)

# 100,000 facts take about 13 MB.
LARGEST_BYTES = 64_000_000
MOST_LINES = 1_000_000
_ANYONE_WRITES = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH

_FILES_KEPT = 5
_NAME = re.compile(r"learned-(\d+)-(\d+)-(\d+)(?:\.carrying)?\.old")
_CARRYING = ".carrying.old"  # what it has gained may have been appended already
_SWAP_ENDING = re.compile(r"\.(\d{1,10})-(\d{1,10})\.(\d{1,10})-(\d{1,10})\.swap\.tmp")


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


def _too_large(path: Path, limit: str) -> ExtractorError:
    return ExtractorError(
        f"{path} is past the limit of {limit}. Move what is not facts, or the oldest days, to another file. "
        "Nothing was changed."
    )


def last_seen(db: sqlite3.Connection) -> bytes | None:
    row = db.execute("SELECT content FROM last_seen").fetchone()
    return row[0] if row else None


def was_ever_seen(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM last_seen").fetchone() is not None


def remember(db: sqlite3.Connection, data: bytes | None) -> None:
    db.execute("INSERT OR REPLACE INTO last_seen VALUES (1, ?)", (data,))


# Writing.


def is_behind(db: sqlite3.Connection) -> bool:
    return must_stamp(db) or db.execute("SELECT 1 FROM unwritten WHERE NOT held").fetchone() is not None


def must_stamp(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM this_machine WHERE must_stamp").fetchone() is not None


def ask_for_stamp(db: sqlite3.Connection, *, needed: bool = True) -> None:
    db.execute("UPDATE this_machine SET must_stamp = ?", (needed,))


def write(db: sqlite3.Connection, workspace: Workspace, seen: bytes | None, last_line: str | None = None) -> bool:
    """Returns False, with nothing written, if the file no longer holds `seen`. `last_line` is a shared file's stamp."""
    base = last_seen(db) if last_line else seen  # a copy from elsewhere was mended before it was read
    document = None if base is None else Document(base)
    if document and last_line:
        stamp.take_out(document)
        base = document.to_bytes()
    if document:
        _respell(db, document)
    edits, prose, erases = _edits(db), lost_lines.prose_to_restore(db), _erases_a_line(db)
    frame = {row[0] for row in db.execute("SELECT part FROM frame")}
    layout = Layout(document, frame, changes.latest(db))
    # An undo takes away the file that its run made. To archive or forget the last fact does not.
    keep_file = seen is not None and (erases or _archives_a_line(db))
    content = layout.rewrite(edits, prose, keep_file=keep_file) if edits or (prose and last_line) else base
    if content is not None and last_line:
        content = stamp.put_on(content, last_line)
    with transaction(db):
        db.executemany("INSERT INTO frame VALUES (?)", [(part,) for part in layout.frame - frame])
        lost_lines.note_write(db)
        for id, vacated in layout.vacated.items():
            save_places(db, id, vacated)
    if content != seen and not swap(workspace, seen, content):
        return False
    if erases:
        discard_old_files(workspace)
    with transaction(db):
        db.executemany("DELETE FROM frame WHERE part = ?", [(part,) for part in frame - layout.frame])
        db.executemany("DELETE FROM places WHERE fact_id = ?", [(each.id,) for each in edits if not each.day])
        db.execute("DELETE FROM unwritten WHERE NOT held")
        ask_for_stamp(db, needed=False)
        lost_lines.close_if_settled(db)
        remember(db, content)
    return True


def _respell(db: sqlite3.Connection, document: Document) -> None:
    """A fact's line is found again by its exact text, so the store must have it as the file's encoding will."""
    rows = db.execute("SELECT id, facts.line FROM unwritten JOIN facts ON id = fact_id WHERE NOT held").fetchall()
    spelled = [(json.dumps(document.spell(json.loads(line))), id) for id, line in rows]
    with transaction(db):
        db.executemany("UPDATE facts SET line = ?1 WHERE id = ?2 AND line != ?1", spelled)


def _archives_a_line(db: sqlite3.Connection) -> bool:
    query = "SELECT 1 FROM unwritten JOIN facts ON id = fact_id WHERE status = 'archived'"
    return db.execute(query).fetchone() is not None


def _erases_a_line(db: sqlite3.Connection) -> bool:
    query = "SELECT 1 FROM unwritten CROSS JOIN changes ON id = fact_id WHERE action = ?"
    return db.execute(query, (erasure.ACTION,)).fetchone() is not None


def _edits(db: sqlite3.Connection) -> list[LineEdit]:
    rows = db.execute(
        """SELECT fact_id, unwritten.line AS old, facts.line AS new, status, day
           FROM unwritten LEFT JOIN facts ON id = fact_id WHERE NOT held ORDER BY number"""
    ).fetchall()
    kept = _lines_of_other_facts(db, [row["old"] for row in rows if row["old"]])
    return [
        LineEdit(
            id=row["fact_id"],
            old=row["old"] and json.loads(row["old"]),
            new=json.loads(row["new"]) if row["status"] in store.IN_FILE else None,
            day=row["day"] and date.fromisoformat(row["day"]),
            places=load_places(db, row["fact_id"]),
            shared=row["old"] in kept,
        )
        for row in rows
        if row["old"] or row["status"] in store.IN_FILE
    ]


def _lines_of_other_facts(db: sqlite3.Connection, lines: list[str]) -> set[str]:
    """Two facts come to share a line when the user copies one, and a mark that told them apart is undone."""
    if not lines:
        return set()
    rows = db.execute(
        """SELECT line FROM facts WHERE origin = 'user' AND status IN (?, ?)
           AND id NOT IN (SELECT fact_id FROM unwritten) AND line IN (SELECT value FROM json_each(?))""",
        (*store.IN_FILE, json.dumps(lines)),
    )
    return {row[0] for row in rows}


def swap(workspace: Workspace, old: bytes | None, new: bytes | None) -> bool:
    """Atomically put `new` in place of `old`; None is no file. Returns False if another program has saved meanwhile.

    Editors and agents write without our lock, so no look before the rename is late enough. The file that the rename
    displaced is therefore looked at again, and goes back if it was saved over.
    """
    _check_writable(workspace.learned)
    with files.drafted(workspace.learned, new or b"") as (draft, target):
        aside = _swap_name(target, old or b"", new or b"")
        if read(target) != old:
            return False
        if new is not None:
            draft.replace(aside)
        try:
            return _trade_places(aside, target, old)
        finally:
            carry_over_late_writes(workspace)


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


# Late writes. A program that opened learned.md before we replaced it still writes to the old file, perhaps long after
# we ended. So the last few old files are kept in the private folder. Each one's name says what it held when we last
# looked, and whatever it has gained since is appended to learned.md. Each step is a rename, so after a kill the names
# tell how far we had got.


class _Known(NamedTuple):
    """The start of a file, which needs no carrying over."""

    size: int
    checksum: int

    @classmethod
    def of(cls, content: bytes) -> "_Known":
        return cls(len(content), zlib.crc32(content))

    def is_start_of(self, content: bytes) -> bool:
        return self == _Known.of(content[: self.size])

    def __str__(self) -> str:
        return f"{self.size}-{self.checksum}"


class _OldFile(NamedTuple):
    number: int
    known: _Known
    path: Path

    def has_changed(self) -> bool:
        return self.path.stat().st_size != self.known.size


def _swap_name(target: Path, old: bytes, new: bytes) -> Path:
    """The name under which `new` trades places with `old`. Whichever of them is left there, is kept."""
    return target.with_name(f".{target.name}.{_Known.of(old)}.{_Known.of(new)}.swap.tmp")


def has_late_writes(workspace: Workspace) -> bool:
    try:
        return any(old.has_changed() for old in _old_files(workspace))
    except FileNotFoundError:  # this is asked without the write lock, and another process has just moved one
        return True


def carry_over_late_writes(workspace: Workspace) -> None:
    """Call it with the write lock held."""
    _keep_swapped_out(workspace)
    for old in filter(_OldFile.has_changed, _old_files(workspace)):
        content = old.path.read_bytes()
        if old.known.is_start_of(content):
            _append_gain(workspace, old, content)
        else:
            log.warning(
                "A program saved %s after we had replaced it. Its version is in %s: copy over what you need.",
                workspace.learned,
                old.path.replace(old.path.with_suffix(".md")),
            )
    for old in _old_files(workspace)[:-_FILES_KEPT]:
        old.path.unlink()


def discard_old_files(workspace: Workspace) -> None:
    """Delete the old files, which still hold lines that have left learned.md."""
    for old in _old_files(workspace):
        old.path.unlink()


def late_saves(workspace: Workspace) -> list[Path]:
    """The whole versions of learned.md that programs saved too late."""
    return list(workspace.private.glob("learned-*.md"))


def _keep_swapped_out(workspace: Workspace) -> None:
    target = files.followed(workspace.learned)
    for path in target.parent.glob(".*.swap.tmp"):
        if not (name := _SWAP_ENDING.fullmatch(path.name.removeprefix(f".{target.name}"))):
            continue
        if target.exists() and path.samefile(target):  # a new file is made by a link, and a kill left both names
            path.unlink()
            continue
        old, new = _Known(int(name[1]), int(name[2])), _Known(int(name[3]), int(name[4]))
        content = path.read_bytes()
        fitting = [each for each in (old, new) if each.is_start_of(content)]  # both, if one only adds to the other
        _keep(workspace, path, max(fitting, key=lambda each: each.size, default=old))


def _keep(workspace: Workspace, path: Path, known: _Known) -> None:
    """As the newest old file. From another file system only a copy can be kept."""
    number = max((old.number for old in _old_files(workspace)), default=0) + 1
    shutil.move(path, workspace.private / f"learned-{number}-{known}.old", copy_function=_copy_whole)


def _copy_whole(source: str, destination: str) -> None:
    """Half a copy, left by a kill or a full disk, would pass for a program's save."""
    files.replace_file(Path(destination), Path(source).read_bytes())


def _old_files(workspace: Workspace) -> list[_OldFile]:
    """Oldest first."""
    named = ((_NAME.fullmatch(path.name), path) for path in workspace.private.glob("*.old"))
    return sorted(_OldFile(int(name[1]), _Known(int(name[2]), int(name[3])), path) for name, path in named if name)


def _append_gain(workspace: Workspace, old: _OldFile, content: bytes) -> None:
    path, gain = old.path, content[old.known.size :]
    current = files.read_if_present(workspace.learned) or b""
    if path.name.endswith(_CARRYING):
        present = set(current.splitlines(keepends=True))
        gain = b"".join(dropwhile(present.__contains__, gain.splitlines(keepends=True)))
    else:
        path = path.replace(path.with_suffix(_CARRYING))
    if gain:
        with workspace.learned.open("ab") as file:
            file.write(Document(current).missing_line_end() + gain)
    _keep(workspace, path, _Known.of(content))
