"""The list of what was forgotten, kept outside the store too, so that losing the store brings none of it back.

One copy lies beside learned.md and travels with it. The other lies outside the workspace, where `git clean` does not
reach. Each line is a JSON list of a kind and its ids. There are no words in it.
"""

import hashlib
import json
import logging
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from extractor.core import files
from extractor.core.database import transaction
from extractor.core.workspace import Workspace, state_folder

log = logging.getLogger(__name__)

Entry = tuple[str | int, ...]

_TABLES = {
    "key": "forgotten",
    "lines": "forgotten_lines",
    "excerpts": "forgotten_excerpts",
    "gap": "sessions_with_gaps",
}
_FACT = "fact"


def save(workspace: Workspace, db: sqlite3.Connection, fact_ids: Iterable[str]) -> None:
    """Add these facts, and all that the store keeps out. Call it with the write lock held."""
    if not (entries := {*_listed(workspace), *stored(db), *((_FACT, id) for id in fact_ids)}):
        return
    content = "".join(sorted(f"{json.dumps(entry)}\n" for entry in entries)).encode()
    # Machines that share their logs tell each other there, so that no file has two writers.
    for path in _copies(workspace)[workspace.settings.sync :]:
        try:
            files.replace_file(path, content, mode=0o600)
        except OSError as error:
            log.warning(
                "Cannot write %s: %s. If the store is lost, what was forgotten may be read again. Make its folder "
                "writable: the next `extractor forget` writes the whole list.",
                path,
                error.strerror,
            )


def restore(workspace: Workspace, db: sqlite3.Connection) -> None:
    """Give the store the entries that it lacks. Call it before any transcript is read."""
    listed = {entry for entry in _listed(workspace) if entry[0] in _TABLES}
    if missing := listed and listed.difference(stored(db)):
        keep_out(db, missing)


def keep_out(db: sqlite3.Connection, entries: Iterable[Entry]) -> None:
    with transaction(db):
        for kind, *values in filter(None, entries):
            with suppress(sqlite3.OperationalError, OverflowError, KeyError):  # a line that someone has edited
                marks = ", ".join("?" * len(values))
                db.execute(f"INSERT OR IGNORE INTO {_TABLES[str(kind)]} VALUES ({marks})", values)


def fact_ids(workspace: Workspace) -> set[str]:
    return {str(entry[-1]) for entry in _listed(workspace) if entry[0] == _FACT}


def stored(db: sqlite3.Connection) -> Iterator[Entry]:
    return ((kind, *row) for kind, table in _TABLES.items() for row in db.execute(f"SELECT * FROM {table}"))


def _listed(workspace: Workspace) -> Iterator[Entry]:
    for path in _copies(workspace):
        with suppress(FileNotFoundError, NotADirectoryError):
            for line in path.read_bytes().splitlines():
                with suppress(msgspec.DecodeError):  # such as git's conflict markers, with both sides worth having
                    yield from filter(None, [msgspec.json.decode(line, type=Entry)])


def _copies(workspace: Workspace) -> tuple[Path, Path]:
    name = hashlib.sha256(bytes(files.followed(workspace.root))).hexdigest()[:16]
    return workspace.learned.with_name(".forgotten"), state_folder() / "forgotten" / name
