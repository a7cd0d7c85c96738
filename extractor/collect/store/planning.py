"""Compares a listing with what has been read, and makes a task of each source that must be read now."""

import json
import os
import sqlite3
from datetime import date
from pathlib import Path

from extractor.collect.messages import EarlierReading, Task
from extractor.collect.sources.listing import Listing, is_within
from extractor.core.database import transaction
from extractor.core.settings import Settings


def plan_reading(db: sqlite3.Connection, listing: Listing, first: date, last: date, settings: Settings) -> list[Task]:
    """The sources that changed, and those that hold a wanted day whose turns were not kept."""
    stored = set(json.loads(db.execute("SELECT json_group_array(stamp) FROM sources").fetchone()[0]))
    changed = {path for path, stamp in listing.stamps.items() if stamp not in stored}
    if outdated := stored.difference(listing.stamps.values()):
        _drop_deleted(db, listing, outdated)
    incomplete = _incomplete_copies(db, first, last)
    due = changed | (listing.stamps.keys() & incomplete.values())
    # The day after is kept too: a night's run finds the first hours of today, which tomorrow's will want.
    days = range(first.toordinal(), last.toordinal() + 2)
    return [
        Task(
            path=path,
            source=source,
            stamp=listing.stamps[path],
            size=size,
            place=listing.place_of(path),
            first_seen=first_seen,
            earlier=_earlier_readings(db, source, incomplete),
            days=days,
            zone=settings.timezone,
            deleted_sessions=settings.deleted_sessions,
        )
        for path, size, source, first_seen in _register(db, due)
    ]


def _drop_deleted(db: sqlite3.Connection, listing: Listing, outdated_stamps: set[int | None]) -> None:
    """Only within the folders that were searched: any other may be on a disk that is away."""
    query = "SELECT id, path FROM sources WHERE stamp IS NULL OR stamp IN (SELECT value FROM json_each(?))"
    rows = db.execute(query, (json.dumps(list(outdated_stamps)),))
    searched = [root for root in listing.roots if root not in listing.missing]
    if gone := [(source,) for source, path in rows if not os.path.lexists(path) and is_within(path, searched)]:
        with transaction(db):
            db.executemany("DELETE FROM sources WHERE id = ?", gone)


def _incomplete_copies(db: sqlite3.Connection, first: date, last: date) -> dict[int, str]:
    """The copies whose turns on these days are not all in the store, each with its source's path."""
    rows = db.execute(
        "SELECT DISTINCT copy, path FROM copy_days JOIN copies ON copy = copies.id "
        "JOIN sources ON source = sources.id WHERE day BETWEEN ? AND ? AND NOT whole",
        (first.toordinal(), last.toordinal()),
    )
    return {copy: os.fsdecode(path) for copy, path in rows}


def _register(db: sqlite3.Connection, paths: set[str]) -> list[tuple[str, int, int, int]]:
    """Each one's path, size, id and first time. Older files get lower ids, so of two equal copies they are cited."""
    if not paths:
        return []
    files = sorted(map(_time_path_and_size, paths))
    registered = []
    with transaction(db):
        for time, path, size in files:
            name = os.fsencode(path)
            db.execute("INSERT OR IGNORE INTO sources (path, first_seen) VALUES (?, ?)", (name, time))
            source, first_seen = db.execute("SELECT id, first_seen FROM sources WHERE path = ?", (name,)).fetchone()
            registered.append((path, size, source, first_seen))
    return registered


def _time_path_and_size(path: str) -> tuple[int, str, int]:
    try:
        stat = Path(path).stat()
    except OSError:
        return 0, path, 0  # its reader will say what is wrong
    return stat.st_mtime_ns // 1000, path, stat.st_size


def _earlier_readings(db: sqlite3.Connection, source: int, incomplete: dict[int, str]) -> dict[str, EarlierReading]:
    readings = {}
    for copy, name, bookmark in db.execute("SELECT id, name, bookmark FROM copies WHERE source = ?", (source,)):
        whole = db.execute("SELECT day FROM copy_days WHERE copy = ? AND whole", (copy,))
        readings[name] = EarlierReading(None if copy in incomplete else bookmark, frozenset(day for (day,) in whole))
    return readings
