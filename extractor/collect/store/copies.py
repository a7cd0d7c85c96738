"""The stored copies of sessions, as today's sources and settings see them."""

import sqlite3
from typing import NamedTuple

from extractor.collect.sources.listing import Listing
from extractor.collect.sources.scopes import Scopes
from extractor.collect.sources.selection import Selection
from extractor.collect.store.catalog import path_of
from extractor.core.records import MAIN_SCOPE


class Copy(NamedTuple):
    id: int
    session: str
    program: str
    scope: str
    path: str | None  # None unless it is among the sources of the last scan
    started: int
    left_out: str | None  # why, if it is

    @property
    def rank(self) -> tuple[bool, int, int]:
        """Of the copies that hold a turn, the lowest is the one that is cited."""
        return self.path is None, self.started, self.id


class Copies(dict[int, Copy]):
    """By id, each loaded when first asked for."""

    def __init__(self, db: sqlite3.Connection, listing: Listing, selection: Selection) -> None:
        self._db, self._listing, self._selection = db, listing, selection
        self.scopes = Scopes(db)

    def __missing__(self, number: int) -> Copy:
        session, program, agent, cwd, remote, started, stored, forgotten = self._db.execute(
            "SELECT session, program, agent, cwd, remote, started, path, kind FROM copies "
            "LEFT JOIN sources ON source = sources.id LEFT JOIN forgotten ON kind = 'session' AND key = session "
            "WHERE copies.id = ?",
            (number,),
        ).fetchone()
        project = None if program == "openclaw" else self.scopes.project(cwd, remote)
        scope = agent if program == "openclaw" else project.scope if project else MAIN_SCOPE
        path = path_of(stored) if stored and path_of(stored) in self._listing.stamps else None
        left_out = "forgotten session" if forgotten else self._selection.why_not(program, agent, cwd, project)
        return self.setdefault(number, Copy(number, session, program, scope, path, started, left_out))

    def wanted(self, query: str, *values: object) -> list[Copy]:
        """Those that a query for ids finds and that are not left out, by rank."""
        copies = [self[number] for (number,) in self._db.execute(query, values).fetchall()]
        return sorted((copy for copy in copies if not copy.left_out), key=lambda copy: copy.rank)
