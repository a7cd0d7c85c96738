"""The store's side of a scan: which sources are due to be read, and saving what their readings send."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from pathlib import Path

from extractor import agents
from extractor.collect import instants
from extractor.collect.listing import Listing, is_within
from extractor.collect.messages import Assessment, EarlierReading, Ending, Message, Outcome, Portion, Task
from extractor.core import clock
from extractor.core.database import transaction
from extractor.core.settings import Settings

_ROWS_PER_TRANSACTION = 4_000  # tens of milliseconds, so that a running extraction is not held up
_CACHE_KIB = 16_000  # holds such a transaction, which takes twice as long if it spills to the disk

_SAVE_COPY = """
    INSERT INTO copies (source, name, session, program, agent, cwd, remote, started_at, first_key)
    VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
    ON CONFLICT (source, name) DO UPDATE SET
        session = ?3, program = ?4, agent = ?5, cwd = ?6, remote = ?7, started_at = ?8, first_key = ?9,
        reading = reading + 1
"""
# A turn that one reading finds twice keeps its first line.
_SAVE_TURN = """
    INSERT INTO turns (copy, reading, collected, key, line, at, day, role, text, excerpts, arrival, place, folder)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (key, copy) DO UPDATE SET
        line = CASE WHEN reading = excluded.reading THEN line ELSE excluded.line END,
        reading = max(reading, excluded.reading), at = excluded.at, day = excluded.day, role = excluded.role,
        text = excluded.text, excerpts = coalesce(excluded.excerpts, excerpts),
        arrival = excluded.arrival, place = excluded.place, folder = excluded.folder
"""
# Read again with the same score, a journal stays taken or dropped.
_SAVE_ASSESSMENT = """
    INSERT INTO journals (source, session, at, is_scan, score, verdict, words, entities, looked_at)
    VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?3)
    ON CONFLICT (source) DO UPDATE SET at = ?3, score = ?5, words = ?7, entities = ?8,
        verdict = iif(score = ?5 AND words = ?7 AND ?6 = 'recirculate', verdict, ?6),
        reported = reported AND score = ?5 AND words = ?7
"""

_MARK_LENGTH = 6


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


class Saver:
    """Scans may overlap: a turn is replaced or marked gone, and is never missing in between."""

    def __init__(self, db: sqlite3.Connection, tasks: Mapping[int, Task]) -> None:
        self._db, self._tasks = db, tasks
        self._now = instants.to_micros(clock.now())
        self._begun: dict[tuple[int, str], tuple[int, int]] = {}  # by source and name: the copy's id and reading
        self.copies: list[int] = []  # those that were read
        self.folders: set[tuple[str, str]] = set()  # where their sessions ran, each with its remote

    def save(self, messages: Iterable[Message]) -> Iterator[Outcome]:
        """Yields each source's outcome once it is stored. No transaction is open while a reader works."""
        (usual_cache,) = self._db.execute("PRAGMA cache_size").fetchone()
        self._db.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        for batch in _batches(messages):
            with transaction(self._db):
                for message in batch:
                    if isinstance(message, Portion):
                        self._save_portion(message)
                    elif isinstance(message, Assessment):
                        self._db.execute(_SAVE_ASSESSMENT, message)
                    else:
                        self._save_outcome(message)
            yield from (message for message in batch if isinstance(message, Outcome))
        self._db.execute(f"PRAGMA cache_size = {usual_cache}")

    def _save_portion(self, portion: Portion) -> None:
        which = portion.source, portion.name
        if which not in self._begun:
            self._begun[which] = self._begin_reading(portion)
        copy, reading = self._begun[which]
        if portion.rows:
            self._db.executemany(_SAVE_TURN, [(copy, reading, self._now, *row) for row in portion.rows])
        if portion.withdrawn:
            withdrawal = portion.info.session, json.dumps(portion.withdrawn)
            self._db.execute("INSERT INTO withdrawals VALUES (?, ?)", withdrawal)
            self._db.executemany("DELETE FROM turns WHERE key = ?", [(key,) for key in portion.withdrawn])
        if portion.ending:
            del self._begun[which]
            self._end_reading(copy, reading, portion.ending)
            if reading > 1 and (agent := agents.named(portion.info.program)) and agent.undoes_by_rewriting:
                self._db.execute("UPDATE turns SET taken_back = 1 WHERE copy = ? AND reading = 0", (copy,))

    def _begin_reading(self, portion: Portion) -> tuple[int, int]:
        info = portion.info
        if (agent := agents.named(info.program)) and not agent.has_session_ids:
            info = info._replace(session=session_name(self._db, portion))
        self._db.execute(_SAVE_COPY, (portion.source, portion.name, *info))
        query = "SELECT id, reading FROM copies WHERE source = ? AND name = ?"
        copy, reading = self._db.execute(query, (portion.source, portion.name)).fetchone()
        self.copies.append(copy)
        if not agents.is_gateway(info.program):
            self.folders.add((info.cwd, info.remote))
        return copy, reading

    def _end_reading(self, copy: int, reading: int, ending: Ending) -> None:
        partial = ending.partial_days
        if reading > 1:
            self._mark_vanished_turns(copy, reading, ending)
            if ending.first_line > 1:  # what was not kept of a day before the bookmark is still missing
                query = "SELECT day FROM copy_days WHERE copy = ? AND NOT whole"
                partial = partial | {day for (day,) in self._db.execute(query, (copy,))}
            self._db.execute("DELETE FROM copy_days WHERE copy = ?", (copy,))
        rows = [(copy, day, day not in partial, json.dumps(skips)) for day, skips in ending.skips.items()]
        self._db.executemany("INSERT OR REPLACE INTO copy_days VALUES (?, ?, ?, ?)", rows)
        if ending.taken_back or reading > 1:
            self._mark_taken_back(copy, ending)
        self._db.execute("UPDATE copies SET bookmark = ? WHERE id = ?", (ending.bookmark, copy))

    def _mark_taken_back(self, copy: int, ending: Ending) -> None:
        self._db.execute("UPDATE turns SET taken_back = 0 WHERE copy = ? AND taken_back", (copy,))
        self._db.executemany(
            "UPDATE turns SET taken_back = 1 WHERE copy = ? AND line BETWEEN ? AND ?",
            [(copy, *lines) for lines in ending.taken_back],
        )

    def _mark_vanished_turns(self, copy: int, reading: int, ending: Ending) -> None:
        """Those that an earlier reading found, and that this one would have kept if they were still there."""
        self._db.execute(
            "UPDATE turns SET reading = 0 WHERE copy = ? AND line >= ? AND reading < ? "
            "AND day NOT IN (SELECT value FROM json_each(?))",
            (copy, ending.first_line, reading, json.dumps(list(ending.partial_days))),
        )

    def _save_outcome(self, outcome: Outcome) -> None:
        source = outcome.source
        stamp = None if outcome.error or outcome.warnings else self._tasks[source].stamp
        self._db.execute("UPDATE sources SET stamp = ?, unknown = ? WHERE id = ?", (stamp, outcome.unknown, source))
        if not outcome.error:
            self._db.execute(
                "UPDATE copies SET source = NULL WHERE source = ? AND name NOT IN (SELECT value FROM json_each(?))",
                (source, json.dumps(outcome.names)),
            )
        for session in outcome.forgotten:
            self._db.execute("INSERT OR IGNORE INTO forgotten VALUES ('session', ?)", (session,))


def _batches(messages: Iterable[Message]) -> Iterator[list[Message]]:
    batch: list[Message] = []
    rows = 0
    for message in messages:
        batch.append(message)
        rows += _rows_in(message)
        if rows >= _ROWS_PER_TRANSACTION:
            yield batch
            batch, rows = [], 0
    if batch:
        yield batch


def _rows_in(message: Message) -> int:
    if not isinstance(message, Portion):
        return 1
    return len(message.rows) + (len(message.ending.skips) if message.ending else 0)


def session_name(db: sqlite3.Connection, portion: Portion) -> str:
    """The session's own name, marked if another conversation has it. A mark stays, as facts cite it."""
    info = portion.info
    query = "SELECT session FROM copies WHERE source = ? AND name = ? AND first_key = ?"
    earlier = db.execute(query, (portion.source, portion.name, info.first_key)).fetchone()
    if earlier and earlier[0].startswith(f"{info.session}~"):
        return str(earlier[0])
    key = _first_difference(db, portion)
    return info.session if key is None else f"{info.session}~{key[:_MARK_LENGTH]}"


def _first_difference(db: sqlite3.Connection, portion: Portion) -> str | None:
    """The key of the first turn that shows this not to be a copy of the others of its name."""
    query = "SELECT id, first_key FROM copies WHERE session = ? AND first_key != '' AND source != ?"
    others = db.execute(query, (portion.info.session, portion.source)).fetchall()
    if any(first_key != portion.info.first_key for _, first_key in others):
        return portion.info.first_key
    for copy, _ in others:  # they begin alike, as two undated chats do that both begin with "hi"
        lines = dict(db.execute("SELECT key, line FROM turns WHERE copy = ? AND reading > 0", (copy,)).fetchall())
        taken = set(lines.values())
        for key, line, *_ in portion.rows:
            if line in taken and key not in lines:
                return key
    return None
