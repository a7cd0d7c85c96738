"""The turns in a workspace's transcripts, read incrementally and served from the store."""

import heapq
import json
import sqlite3
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from itertools import chain, groupby

from extractor.collect import clean_text, instants
from extractor.collect.journals import layout
from extractor.collect.messages import Job
from extractor.collect.reading.parallel import read_all
from extractor.collect.scan import Scan, report_skips, report_sources
from extractor.collect.sources.listing import Listing, find_sources
from extractor.collect.sources.selection import Selection
from extractor.collect.store.catalog import Catalog
from extractor.collect.store.copies import Copies, Copy
from extractor.core import clock
from extractor.core.database import transaction
from extractor.core.records import Excerpt, Turn
from extractor.core.terminal import progress_bar
from extractor.core.workspace import Workspace

KEPT_FOR = timedelta(days=7)
_UNFINISHED = "EXISTS (SELECT 1 FROM progress WHERE progress.key = turns.key AND state != 'done')"
_FORGOTTEN = "key IN (SELECT key FROM forgotten WHERE kind = 'turn')"
_VERDICT = "(SELECT verdict FROM journals JOIN copies USING (source) WHERE copies.id = copy)"  # NULL: a conversation
_PASSED_OVER = f"coalesce({_VERDICT}, 'file') != 'file'"
_AWAITED = (
    f"coalesce({_VERDICT}, '') IN ('file', 'recirculate') AND reading > 0 AND key NOT IN (SELECT key FROM progress)"
)


class Transcripts:
    def __init__(self, workspace: Workspace, db: sqlite3.Connection) -> None:
        self._workspace, self._db, self._zone = workspace, db, workspace.settings.timezone
        self._selection = Selection(workspace)
        self._copies = Copies(db, Listing([]), self._selection)

    def scan(self, first: date, last: date) -> Scan:
        """Bring the store up to date for these days. Each file is read once at most."""
        listing, span = find_sources(self._workspace), instants.span(first, last, self._zone)
        scan = Scan(listing.roots, listing.skipped, errors=listing.errors)
        catalog, self._copies = Catalog(self._db, listing), Copies(self._db, listing, self._selection)
        self._postpone_pruning(*span)
        if jobs := catalog.plan(first, last, self._workspace.settings):
            self._read(catalog, jobs, scan)
        self._erase_unwanted(catalog.copies)
        scan.days = [day for day in self._days_stored(*span) if next(self.stream(day, excerpts=False), None)]
        report_skips(scan, self._db, self._copies, first, last)
        report_sources(scan, self._db, listing, named=bool(self._workspace.settings.sessions))
        return scan

    def day(self, day: date) -> list[Turn]:
        """The day's turns, each once, grouped by session and in line order."""
        return list(self.stream(day))

    def stream(self, day: date, *, excerpts: bool = True) -> Iterator[Turn]:
        """As `day`, without holding them all."""
        span = instants.span(day, day, self._zone)
        query = f"SELECT copy FROM (SELECT DISTINCT copy FROM turns WHERE at BETWEEN ? AND ?) WHERE NOT {_PASSED_OVER}"
        copies = self._copies.wanted(query, *span)
        began = {copy.session: copy.rank for copy in reversed(copies)}
        copies.sort(key=lambda copy: began[copy.session])
        for _, same_session in groupby(copies, key=lambda copy: copy.session):
            streams = [self._originals(copy, span, excerpts) for copy in same_session]
            yield from streams[0] if len(streams) == 1 else heapq.merge(*streams, key=lambda turn: turn.line)

    def before(self, turn: Turn, count: int) -> list[Turn]:
        found: dict[str, Turn] = {}
        for copy in self._copies.wanted("SELECT id FROM copies WHERE session = ?", turn.session):
            query = f"SELECT * FROM turns WHERE copy = ? AND line < ? AND {_counts(copy)} ORDER BY line DESC LIMIT ?"
            for row in self._db.execute(query, (copy.id, turn.line, count)):
                found.setdefault(row["key"], self._turn(copy, row))
        return sorted(found.values(), key=lambda each: each.line)[max(len(found) - count, 0) :]

    def turns(self, keys: Iterable[str]) -> list[Turn]:
        """Those of these turns that are still kept, whether or not their transcripts are."""
        found = []
        for key in dict.fromkeys(keys):
            rows = self._db.execute(f"SELECT * FROM turns WHERE key = ? AND NOT {_FORGOTTEN}", (key,)).fetchall()
            if kept := [(copy, row) for row in rows if not (copy := self._copies[row["copy"]]).left_out]:
                found.append(self._turn(*min(kept, key=lambda pair: (not pair[1]["reading"], pair[0].rank))))
        return found

    def newest_session(self) -> str | None:
        query = f"SELECT copy FROM turns WHERE reading > 0 AND NOT {_FORGOTTEN} AND {_VERDICT} IS NULL ORDER BY at DESC"
        copies = (self._copies[number] for (number,) in self._db.execute(query))
        return next((copy.session for copy in copies if copy.path and not copy.left_out), None)

    def prune(self) -> None:
        """Delete text that was collected over a week ago, unless it waits to be extracted."""
        db, cutoff = self._db, clock.now() - KEPT_FOR
        expired = f"FROM turns WHERE collected <= ? AND NOT {_UNFINISHED} AND NOT ({_AWAITED})"
        since = (instants.to_micros(cutoff),)
        with transaction(db):
            db.execute(f"UPDATE copy_days SET whole = 0 WHERE (copy, day) IN (SELECT copy, day {expired})", since)
            db.execute(f"DELETE {expired}", since)
            db.execute("DELETE FROM copies WHERE source IS NULL AND NOT EXISTS (SELECT 1 FROM turns WHERE copy = id)")
        clean_text.prune(self._workspace, db, cutoff)

    def _postpone_pruning(self, start: int, end: int) -> None:
        """Gives the wanted turns a day more, or another process could prune them between `scan` and `day`."""
        self._db.execute(
            "UPDATE turns SET collected = ?1 WHERE collected < ?1 AND at BETWEEN ?2 AND ?3 AND reading > 0 "
            "AND (SELECT source FROM copies WHERE id = copy) IS NOT NULL",
            (instants.to_micros(clock.now() - KEPT_FOR + timedelta(days=1)), start, end),
        )

    def _read(self, catalog: Catalog, jobs: list[Job], scan: Scan) -> None:
        sizes = {job.path: job.size for job in jobs}
        from extractor.collect.journals import reader  # a quiet night does without it

        skills = {job.path: skill for job in jobs if (skill := layout.skill_of(job.path))}
        conversations = read_all([job for job in jobs if job.path not in skills])
        journals = (reader.read(job, skills[job.path]) for job in jobs if job.path in skills)
        with progress_bar("Reading transcripts", sum(sizes.values())) as advance:
            for outcome in catalog.store(chain(conversations, chain.from_iterable(journals))):
                advance(sizes[outcome.path])
                scan.warnings += outcome.warnings
                scan.errors += [outcome.error] if outcome.error else []
        self._copies.scopes.learn(catalog.folders)

    def _erase_unwanted(self, just_read: list[int]) -> None:
        """What was forgotten, excluded or taken back is not kept, and no longer waits to be extracted."""
        excluded = [each for each in just_read if self._copies[each].left_out] if any(self._selection.rules) else []
        with transaction(self._db):
            self._db.execute(
                "DELETE FROM turns WHERE copy IN (SELECT value FROM json_each(?) UNION "
                "SELECT id FROM forgotten JOIN copies ON session = key WHERE kind = 'session')",
                (json.dumps(excluded),),
            )
            self._db.execute(f"DELETE FROM turns WHERE {_FORGOTTEN}")
            self._db.execute(
                "DELETE FROM progress WHERE state IN ('pending', 'set-aside') "
                "AND NOT EXISTS (SELECT 1 FROM turns WHERE turns.key = progress.key)"
            )

    def _days_stored(self, start: int, end: int) -> Iterator[date]:
        while at := self._db.execute("SELECT min(at) FROM turns WHERE at BETWEEN ? AND ?", (start, end)).fetchone()[0]:
            day = instants.from_micros(at).astimezone(self._zone).date()
            yield day
            start = max(instants.span(day, day, self._zone)[1], at) + 1

    def _originals(self, copy: Copy, span: tuple[int, int], excerpts: bool) -> Iterator[Turn]:
        """A copy's turns in this span, less those that an earlier copy has too."""
        rows = self._db.execute(
            f"SELECT key, line, at, role, text, {'' if excerpts else 'NULL AS '}excerpts, "
            "EXISTS (SELECT 1 FROM turns AS twin WHERE twin.key = turns.key AND twin.copy != turns.copy) AS copied "
            f"FROM turns WHERE copy = ? AND at BETWEEN ? AND ? AND {_counts(copy)} ORDER BY line",
            (copy.id, *span),
        )
        for row in rows:
            if not row["copied"] or self._original_of(row["key"]) == copy:
                yield self._turn(copy, row)

    def _original_of(self, key: str) -> Copy | None:
        for copy in self._copies.wanted("SELECT copy FROM turns WHERE key = ?", key):
            query = f"SELECT 1 FROM turns WHERE key = ? AND copy = ? AND {_counts(copy)}"
            if self._db.execute(query, (key, copy.id)).fetchone():
                return copy
        return None

    def _turn(self, copy: Copy, row: sqlite3.Row) -> Turn:
        at = instants.from_micros(row["at"])
        excerpts = tuple(Excerpt(*pair) for pair in json.loads(row["excerpts"])) if row["excerpts"] else ()
        said = row["key"], copy.session, row["line"], row["role"], row["text"]
        return Turn(*said, at, at.astimezone(self._zone).date(), copy.program, copy.scope, copy.scope, excerpts)


def _counts(copy: Copy) -> str:
    """The condition on a turn of this copy: it is in a current source, or it still waits to be extracted."""
    return f"NOT {_FORGOTTEN} AND ({'reading > 0 OR ' if copy.path else ''}{_UNFINISHED})"
