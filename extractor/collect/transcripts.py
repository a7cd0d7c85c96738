"""The turns in a workspace's transcripts, read incrementally and served from the store."""

import heapq
import json
import sqlite3
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from itertools import groupby
from typing import NamedTuple

from extractor.collect import clean_text, instants
from extractor.collect.catalog import Catalog, path_of
from extractor.collect.jobs import BAD_TIME, BROKEN, TOO_LONG, UNDATED, UNKNOWN_RECORD, Job, Skips
from extractor.collect.scan import Scan, at_most_a_few, describe_troubles, describe_unknown
from extractor.collect.scopes import Scopes
from extractor.collect.selection import Selection
from extractor.collect.sources import Listing, find_sources
from extractor.collect.workers import read_all
from extractor.core import clock
from extractor.core.database import transaction
from extractor.core.records import MAIN_SCOPE, Excerpt, Turn
from extractor.core.terminal import progress_bar
from extractor.core.workspace import Workspace

KEPT_FOR = timedelta(days=7)
_UNFINISHED = "EXISTS (SELECT 1 FROM progress WHERE progress.key = turns.key AND state != 'done')"
_NOT_FORGOTTEN = "key NOT IN (SELECT key FROM forgotten WHERE kind = 'turn')"


class _Copy(NamedTuple):
    id: int
    session: str
    program: str
    agent: str
    scope: str
    path: str | None  # None unless it is among the sources of the last scan
    started: int
    left_out: str | None

    @property
    def rank(self) -> tuple[bool, int, int]:
        return self.path is None, self.started, self.id

    @property
    def counts(self) -> str:
        """The condition on a turn of this copy: it is in a current source, or it still waits to be extracted."""
        return f"{_NOT_FORGOTTEN} AND ({'reading > 0 OR ' if self.path else ''}{_UNFINISHED})"


class Transcripts:
    def __init__(self, workspace: Workspace, db: sqlite3.Connection) -> None:
        self._workspace, self._db, self._zone = workspace, db, workspace.settings.timezone
        self._selection, self._scopes = Selection(workspace), Scopes(db)
        self._listing = Listing([])
        self._copies: dict[int, _Copy] = {}

    def scan(self, first: date, last: date) -> Scan:
        """Bring the store up to date for these days. Each file is read once at most."""
        listing = self._listing = find_sources(self._workspace)
        scan = Scan(listing.roots, listing.skipped, errors=listing.errors)
        self._postpone_pruning(first, last)
        catalog = Catalog(self._db, listing)
        if jobs := catalog.plan(first, last, self._workspace.settings):
            self._read(catalog, jobs, scan)
        self._copies.clear()
        self._erase_unwanted(catalog.copies)
        span = instants.span(first, last, self._zone)
        scan.days = [day for day in self._days_stored(*span) if next(self.stream(day, excerpts=False), None)]
        self._report_skips(scan, first, last)
        self._report_sources(scan)
        return scan

    def day(self, day: date) -> list[Turn]:
        """The day's turns, each once, grouped by session and in line order."""
        return list(self.stream(day))

    def stream(self, day: date, *, excerpts: bool = True) -> Iterator[Turn]:
        """As `day`, without holding them all."""
        span = instants.span(day, day, self._zone)
        copies = self._wanted("SELECT DISTINCT copy FROM turns WHERE at BETWEEN ? AND ?", span)
        began = {copy.session: copy.rank for copy in reversed(copies)}
        copies.sort(key=lambda copy: began[copy.session])
        for _, same_session in groupby(copies, key=lambda copy: copy.session):
            streams = [self._originals(copy, span, excerpts) for copy in same_session]
            yield from streams[0] if len(streams) == 1 else heapq.merge(*streams, key=lambda turn: turn.line)

    def before(self, turn: Turn, count: int) -> list[Turn]:
        found: dict[str, Turn] = {}
        for copy in self._wanted("SELECT id FROM copies WHERE session = ?", (turn.session,)):
            query = f"SELECT * FROM turns WHERE copy = ? AND line < ? AND {copy.counts} ORDER BY line DESC LIMIT ?"
            for row in self._db.execute(query, (copy.id, turn.line, count)):
                found.setdefault(row["key"], self._turn(copy, row))
        return sorted(found.values(), key=lambda each: each.line)[max(len(found) - count, 0) :]

    def turns(self, keys: Iterable[str]) -> list[Turn]:
        """Those of these turns that are still kept, whether or not their transcripts are."""
        found = []
        for key in dict.fromkeys(keys):
            rows = self._db.execute(f"SELECT * FROM turns WHERE key = ? AND {_NOT_FORGOTTEN}", (key,))
            if kept := [(copy, row) for row in rows if not (copy := self._copy(row["copy"])).left_out]:
                found.append(self._turn(*min(kept, key=lambda pair: (not pair[1]["reading"], pair[0].rank))))
        return found

    def newest_session(self) -> str | None:
        query = f"SELECT copy FROM turns WHERE reading > 0 AND {_NOT_FORGOTTEN} ORDER BY at DESC"
        copies = (self._copy(copy) for (copy,) in self._db.execute(query))
        return next((copy.session for copy in copies if copy.path and not copy.left_out), None)

    def prune(self) -> None:
        """Delete text that was collected over a week ago, unless it waits to be extracted."""
        cutoff = clock.now() - KEPT_FOR
        expired, since = f"FROM turns WHERE collected <= ? AND NOT {_UNFINISHED}", (instants.to_micros(cutoff),)
        with transaction(self._db):
            self._db.execute(f"UPDATE copy_days SET whole = 0 WHERE (copy, day) IN (SELECT copy, day {expired})", since)
            self._db.execute(f"DELETE {expired}", since)
            self._db.execute(
                "DELETE FROM copies WHERE source IS NULL AND NOT EXISTS (SELECT 1 FROM turns WHERE copy = id)"
            )
        clean_text.prune(self._workspace, self._db, cutoff)

    def _postpone_pruning(self, first: date, last: date) -> None:
        """Gives the wanted turns a day more, or another process could prune them between `scan` and `day`."""
        least = instants.to_micros(clock.now() - KEPT_FOR + timedelta(days=1))
        self._db.execute(
            "UPDATE turns SET collected = ?1 WHERE collected < ?1 AND at BETWEEN ?2 AND ?3 AND reading > 0 "
            "AND (SELECT source FROM copies WHERE id = copy) IS NOT NULL",
            (least, *instants.span(first, last, self._zone)),
        )

    def _read(self, catalog: Catalog, jobs: list[Job], scan: Scan) -> None:
        sizes = {job.path: job.size for job in jobs}
        with progress_bar("Reading transcripts", sum(sizes.values())) as advance:
            for outcome in catalog.store(read_all(jobs)):
                advance(sizes[outcome.path])
                scan.warnings += outcome.warnings
                scan.errors += [outcome.error] if outcome.error else []
        self._scopes.learn(catalog.folders)

    def _erase_unwanted(self, just_read: list[int]) -> None:
        """What was forgotten or excluded is not kept, and so no longer waits to be extracted."""
        excluded = [copy for copy in just_read if self._copy(copy).left_out] if any(self._selection.rules) else []
        with transaction(self._db):
            self._db.execute(
                "DELETE FROM turns WHERE copy IN (SELECT value FROM json_each(?) UNION "
                "SELECT id FROM forgotten JOIN copies ON session = key WHERE kind = 'session')",
                (json.dumps(excluded),),
            )
            self._db.execute("DELETE FROM turns WHERE key IN (SELECT key FROM forgotten WHERE kind = 'turn')")

    def _days_stored(self, start: int, end: int) -> Iterator[date]:
        while at := self._db.execute("SELECT min(at) FROM turns WHERE at BETWEEN ? AND ?", (start, end)).fetchone()[0]:
            day = instants.from_micros(at).astimezone(self._zone).date()
            yield day
            start = instants.span(day, day, self._zone)[1] + 1

    def _report_skips(self, scan: Scan, first: date, last: date) -> None:
        troubles: dict[str, Skips] = {}
        query = "SELECT copy, day, skipped FROM copy_days WHERE day BETWEEN ? AND ? OR day = ?"
        for copy_id, day, skipped in self._db.execute(query, (first.toordinal(), last.toordinal(), UNDATED)).fetchall():
            if not (copy := self._copy(copy_id)).path:
                continue
            if copy.left_out:
                scan.skipped[copy.left_out] += 1
                continue
            of_file = troubles.setdefault(copy.path, {})
            for reason, (number, line) in json.loads(skipped).items():
                scan.skipped[reason] += number
                earlier, first_line = of_file.get(reason, (0, line))
                of_file[reason] = earlier + number, min(line, first_line)
                if reason == UNKNOWN_RECORD and day != UNDATED:
                    scan.unfinished_days.add(date.fromordinal(day))
        scan.warnings += describe_troubles(troubles, (BROKEN, TOO_LONG, BAD_TIME))
        # A day is empty only if all that it holds was understood.
        (scan.warnings if scan.days else scan.errors).extend(describe_troubles(troubles, (UNKNOWN_RECORD,)))

    def _report_sources(self, scan: Scan) -> None:
        listing = self._listing
        rows = self._db.execute("SELECT path, unknown FROM sources WHERE unknown IS NOT NULL")
        unknown = [
            describe_unknown(path, found) for stored, found in rows if (path := path_of(stored)) in listing.stamps
        ]
        if unknown:
            scan.skipped["file of unknown format"] = len(unknown)
        problems = at_most_a_few(sorted(unknown))
        problems += [
            f"{root} does not exist. Name the transcripts' folder with --sessions, or `sessions` in extractor.toml."
            for root in listing.missing
        ]
        understood = len(listing.stamps) > len(unknown)
        # On a machine that never had OpenClaw there is simply nothing to read yet.
        expected = unknown or self._workspace.settings.sessions or self._has_read_from(listing)
        others_exist = not unknown and len(listing.missing) < len(listing.roots)
        (scan.warnings if understood or others_exist or not expected else scan.errors).extend(problems)

    def _has_read_from(self, listing: Listing) -> bool:
        query = "SELECT 1 FROM sources WHERE instr(path, ?) = 1"
        return any(self._db.execute(query, (bytes(root),)).fetchone() for root in listing.missing)

    def _wanted(self, query: str, values: tuple[object, ...]) -> list[_Copy]:
        copies = [self._copy(copy) for (copy,) in self._db.execute(query, values).fetchall()]
        return sorted((copy for copy in copies if not copy.left_out), key=lambda copy: copy.rank)

    def _originals(self, copy: _Copy, span: tuple[int, int], excerpts: bool) -> Iterator[Turn]:
        """A copy's turns in this span, less those that an earlier copy has too."""
        rows = self._db.execute(
            f"SELECT key, line, at, role, text, {'' if excerpts else 'NULL AS '}excerpts, "
            "EXISTS (SELECT 1 FROM turns AS twin WHERE twin.key = turns.key AND twin.copy != turns.copy) AS copied "
            f"FROM turns WHERE copy = ? AND at BETWEEN ? AND ? AND {copy.counts} ORDER BY line",
            (copy.id, *span),
        )
        for row in rows:
            if not row["copied"] or self._original_of(row["key"]) == copy:
                yield self._turn(copy, row)

    def _original_of(self, key: str) -> _Copy | None:
        for copy in self._wanted("SELECT copy FROM turns WHERE key = ?", (key,)):
            if self._db.execute(
                f"SELECT 1 FROM turns WHERE key = ? AND copy = ? AND {copy.counts}", (key, copy.id)
            ).fetchone():
                return copy
        return None

    def _copy(self, copy: int) -> _Copy:
        if copy not in self._copies:
            self._copies[copy] = self._load_copy(copy)
        return self._copies[copy]

    def _load_copy(self, copy: int) -> _Copy:
        session, program, agent, cwd, remote, started, stored, forgotten = self._db.execute(
            "SELECT session, program, agent, cwd, remote, started, path, (kind IS NOT NULL) FROM copies "
            "LEFT JOIN sources ON source = sources.id LEFT JOIN forgotten ON kind = 'session' AND key = session "
            "WHERE copies.id = ?",
            (copy,),
        ).fetchone()
        project = None if program == "openclaw" else self._scopes.project(cwd, remote)
        scope = agent if program == "openclaw" else project.scope if project else MAIN_SCOPE
        path = path_of(stored) if stored and path_of(stored) in self._listing.stamps else None
        left_out = "forgotten session" if forgotten else self._selection.why_not(program, agent, cwd, project)
        return _Copy(copy, session, program, scope, scope, path, started, left_out)

    def _turn(self, copy: _Copy, row: sqlite3.Row) -> Turn:
        at = instants.from_micros(row["at"])
        excerpts = tuple(Excerpt(*pair) for pair in json.loads(row["excerpts"])) if row["excerpts"] else ()
        day = at.astimezone(self._zone).date()
        return Turn(
            row["key"],
            copy.session,
            row["line"],
            row["role"],
            row["text"],
            at,
            day,
            copy.program,
            copy.agent,
            copy.scope,
            excerpts,
        )
