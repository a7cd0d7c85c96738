"""Erasing from the files beside the store. All are made from it, so they can go before it changes, and again after."""

import re
import sqlite3
from collections.abc import Collection
from datetime import date
from pathlib import Path

from extractor.collect import clean_text
from extractor.collect.transcripts import Transcripts
from extractor.core import files
from extractor.core.workspace import Workspace
from extractor.jobs.forget.traces import Traces
from extractor.memory import late_writes, learned_file
from extractor.memory.markdown.lines import visible_text

_BY_LINE = (".md", ".log", ".txt", ".jsonl")
_ENTRY_START = re.compile(r"(?<=\n)(?! )")  # an indented line belongs to the one above


def sweep(workspace: Workspace, db: sqlite3.Connection, ids: Collection[str], traces: Traces) -> None:
    """The caller holds the write lock, so no draft of learned.md is in use."""
    late_writes.discard(workspace)
    for path in late_writes.set_aside(workspace):
        _sweep_version(path, traces)
    _rewrite_clean_text(workspace, db, traces)
    for path in (workspace.learned.resolve(), workspace.instincts.resolve()):
        for draft in path.parent.glob(f".{path.name}.*.tmp"):
            draft.unlink(missing_ok=True)
    store = {workspace.store.name + ending for ending in ("", "-wal", "-shm")}
    for path in workspace.private.rglob("*"):
        # Closing any handle on the store or on a lock would release this process's hold on it.
        if path.is_file() and not path.is_symlink() and path.name not in store and path.suffix != ".lock":
            _sweep_report(path, ids, traces)


def lines_left(workspace: Workspace, traces: Traces) -> list[int]:
    """The numbers of the lines of learned.md that still have the words. They are the user's to delete."""
    document = learned_file.parse(workspace.learned, learned_file.read(workspace.learned))
    numbered = zip(document.line_numbers(), document.lines, strict=True)
    return [number for number, line in numbered if traces.are_in(line)]


def _rewrite_clean_text(workspace: Workspace, db: sqlite3.Connection, traces: Traces) -> None:
    days = [date.fromisoformat(day) for (day,) in db.execute("SELECT day FROM clean_texts")]
    for day in days:
        keys = clean_text.last_written(db, day)
        turns = Transcripts(workspace, db).turns(keys)
        written = _text_of(workspace.clean_text_folder / f"{day}.txt")  # a turn may have been edited since
        if not turns:
            clean_text.remove(workspace, db, day)
        elif len(turns) < len(keys) or traces.are_in(written):
            clean_text.write(workspace, db, day, turns)
    accounted_for = {f"{day}.txt" for day in days}
    for path in workspace.clean_text_folder.glob("*????-??-??.txt*"):
        if path.name not in accounted_for:
            path.unlink(missing_ok=True)


def _sweep_version(path: Path, traces: Traces) -> None:
    """A version of learned.md is as an editor saved it: in any encoding, and perhaps with wrapped lines."""
    document = learned_file.parse(path, path.read_bytes())
    if telling := [index for index, line in enumerate(document.lines) if traces.are_in(visible_text(line))]:
        document.delete(telling)
        files.replace_file(path, document.to_bytes())


def _sweep_report(path: Path, ids: Collection[str], traces: Traces) -> None:
    """A map or a log loses lines. A page, a draft or a copy of the store cannot be mended, and goes whole."""
    if path.suffix == ".tmp":
        path.unlink(missing_ok=True)
        return
    text = _text_of(path)

    def is_clean(part: str) -> bool:
        return not any(id in part for id in ids) and not traces.are_in(part)

    if path.suffix in _BY_LINE:
        if (left := "".join(filter(is_clean, _ENTRY_START.split(text)))) != text:
            files.replace_file(path, left.encode())
    elif path.suffix == ".html" or not is_clean(text):
        path.unlink(missing_ok=True)


def _text_of(path: Path) -> str:
    return (files.read_if_present(path) or b"").decode(errors="replace")
