"""What has been read of each source: decides what must be read now, and stores what readers send back."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path

from extractor.collect import instants
from extractor.collect.journals.assessment import Assessment
from extractor.collect.messages import Ending, Job, Known, Message, Outcome, Portion
from extractor.collect.sources.listing import Listing
from extractor.core import clock
from extractor.core.database import transaction
from extractor.core.settings import Settings

_ROWS_PER_TRANSACTION = 4_000  # tens of milliseconds, so that a running extraction is not held up
_ENCODING = "utf-8", "surrogateescape"

_STORE_TURN = """
    INSERT INTO turns (copy, reading, collected, key, line, at, day, role, text, excerpts)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (key, copy) DO UPDATE SET
        line = CASE WHEN reading = excluded.reading THEN line ELSE excluded.line END,
        reading = max(reading, excluded.reading), at = excluded.at, day = excluded.day, role = excluded.role,
        text = excluded.text, excerpts = coalesce(excluded.excerpts, excerpts)
"""


def path_of(stored: bytes) -> str:
    return stored.decode(*_ENCODING)


class Catalog:
    """Scans may overlap: a turn is replaced or marked gone, and is never missing in between."""

    def __init__(self, db: sqlite3.Connection, listing: Listing) -> None:
        self._db, self._listing = db, listing
        self._now = instants.to_micros(clock.now())
        self._sources: dict[str, int] = {}
        self._open: dict[tuple[str, str], tuple[int, int]] = {}  # copies being read: their id and this reading's number
        self.folders: set[tuple[str, str]] = set()  # where the sessions that were read ran, and their remotes
        self.copies: list[int] = []

    def plan(self, first: date, last: date, settings: Settings) -> list[Job]:
        """The sources that changed, and those that hold a wanted day whose turns were not kept."""
        stamps = self._listing.stamps
        stored = set(json.loads(self._db.execute("SELECT json_group_array(stamp) FROM sources").fetchone()[0]))
        due = {path for path, stamp in stamps.items() if stamp not in stored}
        if outdated := stored.difference(stamps.values()):
            self._forget_deleted(outdated)
        lacking = self._db.execute(
            "SELECT DISTINCT copy, path FROM copy_days JOIN copies ON copy = copies.id "
            "JOIN sources ON source = sources.id WHERE day BETWEEN ? AND ? AND NOT whole",
            (first.toordinal(), last.toordinal()),
        ).fetchall()
        due |= {path_of(path) for _, path in lacking} & stamps.keys()
        # The day after is kept too: a night's run finds the first hours of today, which tomorrow's will want.
        days, again = range(first.toordinal(), last.toordinal() + 2), {copy for copy, _ in lacking}
        found = sorted(_times_and_sizes(due))  # oldest first, so that of two equal copies the older is cited
        if new := [(path.encode(*_ENCODING), time) for time, path, _ in found]:
            with transaction(self._db):
                self._db.executemany("INSERT OR IGNORE INTO sources (path, first_seen) VALUES (?, ?)", new)
        return [self._job(path, size, days, again, settings) for _, path, size in found]

    def _forget_deleted(self, outdated: set[int | None]) -> None:
        query = "SELECT path FROM sources WHERE stamp IS NULL OR stamp IN (SELECT value FROM json_each(?))"
        paths = [path_of(path) for (path,) in self._db.execute(query, (json.dumps(list(outdated)),))]
        roots = tuple(os.path.normpath(root) for root in self._listing.roots if root not in self._listing.missing)
        if gone := [
            (path.encode(*_ENCODING),) for path in paths if path.startswith(roots) and not os.path.lexists(path)
        ]:
            with transaction(self._db):
                self._db.executemany("DELETE FROM sources WHERE path = ?", gone)

    def _job(self, path: str, size: int, days: range, again: set[int], settings: Settings) -> Job:
        query = "SELECT id, first_seen FROM sources WHERE path = ?"
        source, first_seen = self._db.execute(query, (path.encode(*_ENCODING),)).fetchone()
        self._sources[path] = source
        known = {}
        for copy, name, bookmark in self._db.execute(
            "SELECT id, name, bookmark FROM copies WHERE source = ?", (source,)
        ):
            whole = self._db.execute("SELECT day FROM copy_days WHERE copy = ? AND whole", (copy,))
            known[name] = Known(None if copy in again else bookmark, frozenset(day for (day,) in whole))
        place, rules = self._listing.places[path.rpartition(os.sep)[0] or os.sep]
        return Job(path, size, place, first_seen, known, days, settings.timezone, settings.deleted_sessions, rules)

    def store(self, messages: Iterable[Message | Assessment]) -> Iterator[Outcome]:
        """Stores the messages, and yields each source's outcome. No transaction is open while a reader works."""
        for batch in _batches(messages):
            with transaction(self._db):
                for message in batch:
                    if isinstance(message, Portion):
                        self._store_portion(message)
                    elif isinstance(message, Assessment):
                        message.store(self._db, self._sources[message.path])
                    else:
                        self._store_outcome(message)
            yield from (message for message in batch if isinstance(message, Outcome))

    def _store_portion(self, portion: Portion) -> None:
        copy, reading = self._open.get((portion.path, portion.name)) or self._open_copy(portion)
        if portion.rows:
            self._db.executemany(_STORE_TURN, [(copy, reading, self._now, *row) for row in portion.rows])
        if portion.withdrawn:
            self._db.executemany("DELETE FROM turns WHERE key = ?", [(key,) for key in portion.withdrawn])
        if portion.ending:
            del self._open[portion.path, portion.name]
            self._store_ending(copy, reading, portion.ending)

    def _open_copy(self, portion: Portion) -> tuple[int, int]:
        heading, source = portion.heading, self._sources[portion.path]
        if heading.program == "jsonl" and self._has_namesake(portion):
            heading = heading._replace(session=f"{heading.session}~{heading.opening[:6]}")
        self._db.execute(
            "INSERT INTO copies (source, name, session, program, agent, cwd, remote, started, opening) "
            "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT (source, name) DO UPDATE SET session = ?3, "
            "program = ?4, agent = ?5, cwd = ?6, remote = ?7, started = ?8, opening = ?9, reading = reading + 1",
            (source, portion.name, *heading),
        )
        query = "SELECT id, reading FROM copies WHERE source = ? AND name = ?"
        copy, reading = self._open[portion.path, portion.name] = tuple(
            self._db.execute(query, (source, portion.name)).fetchone()
        )
        self.copies.append(copy)
        if heading.program != "openclaw":
            self.folders.add((heading.cwd, heading.remote))
        return copy, reading

    def _has_namesake(self, portion: Portion) -> bool:
        """Plain transcripts are named after their files, and two folders may each hold a `chat.jsonl`."""
        query = "SELECT 1 FROM copies WHERE session = ? AND opening NOT IN (?, '') AND source != ?"
        heading = portion.heading
        return bool(self._db.execute(query, (heading.session, heading.opening, self._sources[portion.path])).fetchone())

    def _store_ending(self, copy: int, reading: int, ending: Ending) -> None:
        partial = {day for day, (whole, _) in ending.days.items() if not whole}
        if reading > 1:
            self._db.execute(
                "UPDATE turns SET reading = 0 WHERE copy = ? AND line >= ? AND reading < ? "
                "AND day NOT IN (SELECT value FROM json_each(?))",
                (copy, ending.first_line, reading, json.dumps(list(partial))),
            )
            if ending.first_line > 1:  # what was not kept of a day before the bookmark is still missing
                partial |= {
                    day
                    for (day,) in self._db.execute("SELECT day FROM copy_days WHERE copy = ? AND NOT whole", (copy,))
                }
            self._db.execute("DELETE FROM copy_days WHERE copy = ?", (copy,))
        rows = [(copy, day, day not in partial, json.dumps(skips)) for day, (_, skips) in ending.days.items()]
        self._db.executemany("INSERT OR REPLACE INTO copy_days VALUES (?, ?, ?, ?)", rows)
        self._db.execute("UPDATE copies SET bookmark = ? WHERE id = ?", (ending.bookmark, copy))

    def _store_outcome(self, outcome: Outcome) -> None:
        source = self._sources[outcome.path]
        stamp = None if outcome.error or outcome.warnings else self._listing.stamps[outcome.path]
        self._db.execute("UPDATE sources SET stamp = ?, unknown = ? WHERE id = ?", (stamp, outcome.unknown, source))
        if not outcome.error:
            self._db.execute(
                "UPDATE copies SET source = NULL WHERE source = ? AND name NOT IN (SELECT value FROM json_each(?))",
                (source, json.dumps(outcome.names)),
            )
        for session in outcome.forgotten:
            self._db.execute("INSERT OR IGNORE INTO forgotten VALUES ('session', ?)", (session,))


def _times_and_sizes(paths: Iterable[str]) -> Iterator[tuple[int, str, int]]:
    for path in paths:
        try:
            stat = Path(path).stat()
        except OSError:
            yield 0, path, 0  # its reader will say what is wrong
        else:
            yield stat.st_mtime_ns // 1000, path, stat.st_size


def _batches(messages: Iterable[Message | Assessment]) -> Iterator[list[Message | Assessment]]:
    batch: list[Message | Assessment] = []
    size = 0
    for message in messages:
        batch.append(message)
        size += (
            len(message.rows) + len(message.ending.days if message.ending else ())
            if isinstance(message, Portion)
            else 1
        )
        if size >= _ROWS_PER_TRANSACTION:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
