"""The turns in a workspace's transcripts, read incrementally and served from the store."""

import heapq
import json
import sqlite3
from collections.abc import Iterable, Iterator
from datetime import date
from functools import cache
from itertools import groupby
from pathlib import Path

from extractor.collect import clean_text, instants, retention
from extractor.collect.copies import Copies, Copy
from extractor.collect.listing import Listing, find_sources
from extractor.collect.messages import Task
from extractor.collect.retention import IS_FORGOTTEN, IS_UNFINISHED, JOURNAL_VERDICT
from extractor.collect.saving import Saver, plan_reading
from extractor.collect.scan import Scan, report_nearest_day, report_skips, report_sources
from extractor.collect.selection import Selection
from extractor.core import clock, files, forgotten
from extractor.core.records import MAIN_SCOPE, Excerpt, Turn
from extractor.core.terminal import progress_bar
from extractor.core.workspace import Workspace


class Transcripts:
    """Call `scan` first. A day's turns include those that were deferred from other sources, unless `only_named`."""

    def __init__(self, workspace: Workspace, db: sqlite3.Connection, *, only_named: bool = False) -> None:
        self._workspace, self._db, self._zone = workspace, db, workspace.settings.timezone
        self._only_named = only_named
        self._selection = Selection(workspace)
        self._copies = Copies(db, Listing([]), self._selection)

    def scan(self, first: date, last: date) -> Scan:
        """Bring the store up to date for these days. Each file is read once at most."""
        db, settings = self._db, self._workspace.settings
        forgotten.restore(self._workspace, db)
        listing, span = find_sources(self._workspace), instants.span(first, last, self._zone)
        scan = Scan(listing.roots, listing.skipped, errors=listing.errors)
        self._copies = Copies(db, listing, self._selection)
        retention.postpone_pruning(db, *span)
        tasks = plan_reading(db, listing, first, last, settings)
        just_read = self._read(tasks, scan) if tasks else []
        excluded = [each for each in just_read if self._copies[each].left_out] if self._selection.narrows else []
        retention.erase_unwanted(db, excluded, self._excluded_moves(just_read))
        scan.days = [day for day in self._days_stored(*span) if next(self.stream(day, excerpts=False), None)]
        report_skips(scan, db, self._copies, first, last)
        report_sources(scan, db, listing, named=bool(settings.sessions), shared=settings.sync)
        if not scan.days:
            report_nearest_day(scan, db, self._copies, first, last)
        return scan

    def day(self, day: date) -> list[Turn]:
        """The day's turns, each once, grouped by session and in line order."""
        return list(self.stream(day))

    def stream(self, day: date, *, excerpts: bool = True) -> Iterator[Turn]:
        """As `day`, without holding them all."""
        span = instants.span(day, day, self._zone)
        for copies in self._copies_by_session(span):
            streams = [self._originals(copy, span, excerpts) for copy in copies]
            yield from heapq.merge(*streams, key=lambda turn: turn.line)

    def before(self, turn: Turn, count: int) -> list[Turn]:
        """The turns just before this one in its session."""
        found: dict[str, tuple[int, int, Turn]] = {}
        for copy in self._copies.wanted("SELECT id FROM copies WHERE session = ?", turn.session):
            rows = self._db.execute(
                f"SELECT * FROM turns WHERE copy = ?1 AND line <= ?2 AND {_is_served(copy)} "
                "AND (line < ?2 OR place < (SELECT place FROM turns WHERE key = ?3)) "
                "ORDER BY line DESC, place DESC LIMIT ?4",
                (copy.id, turn.line, turn.key, count),
            )
            for row in rows:
                if self._is_wanted(copy, row):
                    found.setdefault(row["key"], (row["line"], row["place"], self._turn(copy, row)))
        in_order = [each[2] for each in sorted(found.values(), key=lambda each: each[:2])]
        return in_order[max(len(found) - count, 0) :]

    def turns(self, keys: Iterable[str]) -> list[Turn]:
        """Those of these turns that are still kept, whether or not their transcripts are."""
        found = []
        for key in dict.fromkeys(keys):
            rows = self._db.execute(f"SELECT * FROM turns WHERE key = ? AND NOT {IS_FORGOTTEN}", (key,)).fetchall()
            if kept := [row for row in rows if self._is_wanted(self._copies[row["copy"]], row)]:
                best = min(kept, key=lambda row: (row["reading"] == 0, self._copies[row["copy"]].rank))
                found.append(self._turn(self._copies[best["copy"]], best))
        return found

    def scope_of(self, session: str) -> str:
        """That of its latest turn that is still kept, or else the main scope."""
        query = "SELECT key FROM turns JOIN copies ON copy = id WHERE session = ? ORDER BY at DESC LIMIT 1"
        latest = self.turns(key for (key,) in self._db.execute(query, (session,)).fetchall())
        return latest[0].scope if latest else MAIN_SCOPE

    def newest_session(self, transcript: Path | None = None) -> str | None:
        """The conversation with the latest turn. One dated after today has a wrong time, and does not count."""
        today = clock.today(self._zone)
        rows = self._db.execute(
            f"SELECT copy FROM turns WHERE at <= ? AND reading > 0 AND NOT {IS_FORGOTTEN} "
            f"AND {JOURNAL_VERDICT} IS NULL ORDER BY at DESC",
            (instants.span(today, today, self._zone)[1],),
        )
        copies = (self._copies[number] for (number,) in rows)
        sessions = ((copy.session, copy.path) for copy in copies if copy.path and not copy.left_out)
        is_wanted = cache(lambda path: transcript is None or files.followed(Path(path)) == files.followed(transcript))
        return next((session for session, path in sessions if is_wanted(path)), None)

    def prune(self) -> None:
        """Delete text that was collected over a week ago, unless it waits to be extracted."""
        cutoff = clock.now() - retention.KEPT_FOR
        retention.prune(self._db, cutoff)
        clean_text.prune(self._workspace, self._db, cutoff)

    def _read(self, tasks: list[Task], scan: Scan) -> list[int]:
        """Returns the ids of the copies that were read."""
        from extractor.collect.workers import read_all  # most commands find nothing new to read

        by_source = {task.source: task for task in tasks}
        saver = Saver(self._db, by_source)
        with progress_bar("Reading transcripts", sum(task.size for task in tasks)) as advance:
            for outcome in saver.save(read_all(tasks)):
                advance(by_source[outcome.source].size)
                scan.warnings += outcome.warnings
                if outcome.error:
                    scan.errors.append(outcome.error)
        self._copies.scopes.learn(saver.folders)
        return saver.copies

    def _excluded_moves(self, just_read: list[int]) -> list[tuple[int, str]]:
        """The excluded folders to which these copies moved, each with its copy. The others get their names now."""
        query = (
            "SELECT DISTINCT copy, folder FROM turns WHERE copy IN (SELECT value FROM json_each(?)) AND folder != ''"
        )
        moves = self._db.execute(query, (json.dumps(just_read),)).fetchall()
        return [(copy, folder) for copy, folder in moves if self._copies.scope_in(self._copies[copy], folder) is None]

    def _is_wanted(self, copy: Copy, row: sqlite3.Row) -> bool:
        return not copy.left_out and self._copies.scope_in(copy, row["folder"]) is not None

    def _days_stored(self, start: int, end: int) -> Iterator[date]:
        while at := self._db.execute("SELECT min(at) FROM turns WHERE at BETWEEN ? AND ?", (start, end)).fetchone()[0]:
            day = instants.day_of(at, self._zone)
            yield day
            start = max(instants.span(day, day, self._zone)[1], at) + 1

    def _copies_by_session(self, span: tuple[int, int]) -> Iterator[Iterator[Copy]]:
        """The copies with turns in this span, in the order in which their sessions began."""
        copies = self._copies.wanted(
            "SELECT copy FROM (SELECT DISTINCT copy FROM turns WHERE at BETWEEN ? AND ?) "
            f"WHERE coalesce({JOURNAL_VERDICT}, 'file') = 'file'",
            *span,
        )
        if self._only_named:
            copies = [copy for copy in copies if not copy.is_elsewhere]
        lowest_rank = {copy.session: copy.rank for copy in reversed(copies)}
        copies.sort(key=lambda copy: lowest_rank[copy.session])
        return (same_session for _, same_session in groupby(copies, key=lambda copy: copy.session))

    def _originals(self, copy: Copy, span: tuple[int, int], excerpts: bool) -> Iterator[Turn]:
        """A copy's turns in this span, less those that an earlier copy has too."""
        rows = self._db.execute(
            f"SELECT key, line, at, role, arrival, folder, text, {'excerpts' if excerpts else 'NULL'} AS excerpts, "
            "EXISTS (SELECT 1 FROM turns AS twin WHERE twin.key = turns.key AND twin.copy != turns.copy) AS copied "
            f"FROM turns WHERE copy = ? AND at BETWEEN ? AND ? AND {_is_served(copy)} ORDER BY line, place",
            (copy.id, *span),
        )
        for row in rows:
            if self._is_wanted(copy, row) and (not row["copied"] or self._original_of(row["key"]) == copy):
                yield self._turn(copy, row)

    def _original_of(self, key: str) -> Copy | None:
        for copy in self._copies.wanted("SELECT copy FROM turns WHERE key = ?", key):
            query = f"SELECT 1 FROM turns WHERE key = ? AND copy = ? AND {_is_served(copy)}"
            if self._db.execute(query, (key, copy.id)).fetchone():
                return copy
        return None

    def _turn(self, copy: Copy, row: sqlite3.Row) -> Turn:
        at, scope = instants.from_micros(row["at"]), self._copies.scope_in(copy, row["folder"]) or copy.scope
        return Turn(
            key=row["key"],
            session=copy.session,
            line=row["line"],
            role=row["role"],
            text=row["text"],
            at=at,
            day=at.astimezone(self._zone).date(),
            program=copy.program,
            agent=scope,
            scope=scope,
            excerpts=tuple(Excerpt(*pair) for pair in json.loads(row["excerpts"])) if row["excerpts"] else (),
            arrival=row["arrival"],
        )


def _is_served(copy: Copy) -> str:
    """SQL for a turn of this copy: it is in a current source, or it still waits to be extracted."""
    is_current = "reading > 0" if copy.path else "FALSE"
    return f"NOT taken_back AND NOT {IS_FORGOTTEN} AND ({is_current} OR {IS_UNFINISHED})"
