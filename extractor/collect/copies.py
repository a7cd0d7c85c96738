"""The stored copies of sessions, as today's sources and settings see them."""

import os
import sqlite3
from typing import NamedTuple

from extractor import agents
from extractor.collect.listing import Listing, is_within
from extractor.collect.scopes import KnownAs, Project, Scopes, gateway_scope
from extractor.collect.selection import Selection
from extractor.core.records import MAIN_SCOPE

_LOAD = """
    SELECT session, program, agent, cwd, remote, started_at, source, path, kind IS NOT NULL AS is_forgotten
    FROM copies LEFT JOIN sources ON source = sources.id LEFT JOIN forgotten ON kind = 'session' AND key = session
    WHERE copies.id = ?
"""


class Copy(NamedTuple):
    id: int
    session: str
    program: str
    scope: str
    project: Project | None
    path: str | None  # None unless it is among the sources of the last scan
    is_elsewhere: bool  # its source lies outside the folders of the last scan
    rank: tuple[int, ...]  # of the copies that hold a turn, the lowest is the one that is cited
    left_out: str | None  # why, if it is


class Copies:
    """By id, each loaded when first asked for."""

    def __init__(self, db: sqlite3.Connection, listing: Listing, selection: Selection) -> None:
        self._db, self._listing, self._selection = db, listing, selection
        self._loaded: dict[int, Copy] = {}
        self._moves: dict[tuple[int, str], str | None] = {}
        self.scopes = Scopes(db)

    def __getitem__(self, number: int) -> Copy:
        if number not in self._loaded:
            self._loaded[number] = self._load(number)
        return self._loaded[number]

    def wanted(self, query: str, *values: object) -> list[Copy]:
        """Those that a query for ids finds and that are not left out, by rank."""
        copies = [self[number] for (number,) in self._db.execute(query, values).fetchall()]
        return sorted((copy for copy in copies if not copy.left_out), key=lambda copy: copy.rank)

    def scope_in(self, copy: Copy, folder: str) -> str | None:
        """Of what was said in a folder to which the session had moved. None if that folder is excluded."""
        if not folder or agents.is_gateway(copy.program):
            return copy.scope
        if (copy.id, folder) not in self._moves:
            project = self.scopes.moved_to(folder, copy.project)
            is_excluded = self._selection.excludes(self.scopes.known_as(folder, project))
            self._moves[copy.id, folder] = None if is_excluded else project.scope if project else copy.scope
        return self._moves[copy.id, folder]

    def _load(self, number: int) -> Copy:
        row = self._db.execute(_LOAD, (number,)).fetchone()
        program, agent, cwd = row["program"], row["agent"], row["cwd"]
        if agents.is_gateway(program):
            project, scope = None, gateway_scope(agent)
        else:
            project = self.scopes.project(cwd, row["remote"])
            scope = project.scope if project else MAIN_SCOPE
        path = os.fsdecode(row["path"] or b"")
        is_listed = path in self._listing.stamps
        known_as = self.scopes.known_as(cwd, project) if self._selection.narrows else KnownAs(set(), set())
        why_not = self._selection.why_not(program, agent, known_as)
        return Copy(
            id=number,
            session=row["session"],
            program=program,
            scope=scope,
            project=project,
            path=path if is_listed else None,
            is_elsewhere=bool(path) and not is_listed and not is_within(path, self._listing.roots),
            rank=(not is_listed, row["started_at"], row["source"] or 0, number),
            left_out="forgotten session" if row["is_forgotten"] else why_not,
        )
