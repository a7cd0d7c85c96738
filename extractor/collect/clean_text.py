"""A day's turns as the text that a model, or a host agent, reads."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path

from extractor.core import clock, files
from extractor.core.records import Turn
from extractor.core.workspace import Workspace

_INDENT = "\n    "


def render(turns: Iterable[Turn]) -> str:
    return "".join(_paragraphs(turns))


def write(workspace: Workspace, db: sqlite3.Connection, day: date, turns: Iterable[Turn]) -> Path:
    """Write the day's file, a turn at a time, and remember which turns it holds."""
    path = files.make_private_folder(workspace.clean_text_folder) / f"{day}.txt"
    keys = bytearray()  # a list of strings would take three times the memory

    def noting_keys() -> Iterator[Turn]:
        for turn in turns:
            keys.extend(f"{turn.key} ".encode())
            yield turn

    files.replace_file(path, (text.encode() for text in _paragraphs(noting_keys())), mode=0o600)
    db.execute(
        "INSERT INTO clean_texts (day, written_at, keys) VALUES (?1, ?2, ?3) "
        "ON CONFLICT (day) DO UPDATE SET written_at = ?2, keys = ?3",
        (day.isoformat(), clock.stamp(clock.now()), keys.decode()),
    )
    return path


def last_written(db: sqlite3.Connection, day: date) -> list[str]:
    """The keys of the turns in the day's file."""
    row = db.execute("SELECT keys FROM clean_texts WHERE day = ?", (day.isoformat(),)).fetchone()
    return row[0].split() if row else []


def mark_shown(db: sqlite3.Connection, day: date) -> None:
    """A host agent reads the file as it is now. An extraction may write more into it before that agent answers."""
    db.execute("UPDATE clean_texts SET shown_keys = keys WHERE day = ?", (day.isoformat(),))


def last_shown(db: sqlite3.Connection, day: date) -> list[str]:
    row = db.execute("SELECT shown_keys FROM clean_texts WHERE day = ?", (day.isoformat(),)).fetchone()
    return row[0].split() if row else []


def remove(workspace: Workspace, db: sqlite3.Connection, day: date) -> None:
    (workspace.clean_text_folder / f"{day}.txt").unlink(missing_ok=True)
    db.execute("DELETE FROM clean_texts WHERE day = ?", (day.isoformat(),))


def prune(workspace: Workspace, db: sqlite3.Connection, cutoff: datetime) -> None:
    """A file that the store does not know, as after a rebuild, goes by its own time."""
    written = dict(db.execute("SELECT day, written_at FROM clean_texts").fetchall())
    for day, at in written.items():
        if at <= clock.stamp(cutoff):
            remove(workspace, db, date.fromisoformat(day))
    for path in workspace.clean_text_folder.glob("*????-??-??.txt*"):
        with suppress(FileNotFoundError):
            if path.stem not in written and path.stat().st_mtime <= cutoff.timestamp():
                path.unlink()


def _paragraphs(turns: Iterable[Turn]) -> Iterator[str]:
    heading = None
    for turn in turns:
        if (turn.session, turn.agent) != heading:  # a session may move to another project
            gap = "" if heading is None else "\n"
            heading = turn.session, turn.agent
            yield f"{gap}# session {turn.session} ({turn.program}, {turn.agent})\n"
        arrival = "" if turn.arrival == "typed" else f" ({turn.arrival})"
        yield f"[{turn.line}] {turn.role}{arrival}: {_INDENT.join(turn.text.splitlines())}\n"
