"""Which repository each scope stands for, so that a clone on another machine gets its facts, whatever its folder.

Machines that share logs tell each other there. For those that only copy `memory/`, a list lies beside learned.md.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from extractor.collect.scopes import KnownAs, Project, Scopes
from extractor.collect.selection import Selection
from extractor.core import files
from extractor.core.records import MAIN_SCOPE
from extractor.core.workspace import Workspace
from extractor.memory.exclusion import excluded

Known = tuple[str, str, str]  # the scope, the remote's name and the first commit


def with_facts(db: sqlite3.Connection, but: Collection[str]) -> set[Known]:
    rows = db.execute(
        """WITH names (name, scope) AS (SELECT scope, scope FROM projects UNION SELECT name, scope FROM former_scopes)
           SELECT DISTINCT name, remote, coalesce(first_commit, '') AS first FROM names JOIN projects USING (scope)
           WHERE is_repository AND remote || first != '' AND EXISTS (SELECT 1 FROM facts WHERE facts.scope = name)"""
    )
    return {(scope, remote, first) for scope, remote, first in rows if scope not in (MAIN_SCOPE, *but)}


def link(db: sqlite3.Connection, projects: Iterable[Known]) -> None:
    scopes = Scopes(db)
    for scope, remote, first_commit in sorted(set(projects)):
        scopes.learn_from_elsewhere(scope, remote, first_commit)


def rightful(named: Iterable[Known]) -> list[Project]:
    """Of two repositories that machines gave one name, that with the lower first commit keeps it."""
    by_scope = defaultdict[str, list[Project]](list)
    for scope, remote, first_commit in sorted(set(named), key=lambda each: each[::-1]):
        project = Project("", scope, remote, True, first_commit)
        if not any(map(project.is_surely_not, by_scope[scope])):
            by_scope[scope].append(project)
    return [project for scope in sorted(by_scope) for project in by_scope[scope]]


def make_room(workspace: Workspace, db: sqlite3.Connection, projects: Iterable[Project]) -> dict[str, str]:
    """Rename our projects that have the name of one of these, unless a setting goes by it. Returns the new names."""
    scopes, selection, renamed = Scopes(db), Selection(workspace), {}

    def treatment(scope: str) -> tuple[bool, bool]:
        known_as = KnownAs(set(), {scope})
        return selection.allows_project(known_as), selection.excludes(known_as)

    for theirs in projects:
        if (instead := scopes.name_instead_of(theirs)) and treatment(instead) == treatment(theirs.scope):
            scopes.give_up(theirs.scope, instead)
            renamed[theirs.scope] = instead
    return renamed


def read_list(workspace: Workspace) -> set[Known]:
    found = set()
    for line in (files.read_if_present(_path(workspace)) or b"").splitlines():
        with suppress(msgspec.DecodeError):  # such as git's conflict markers, with both sides worth having
            found.add(msgspec.json.decode(line, type=Known))
    return found


def write_list(workspace: Workspace, db: sqlite3.Connection) -> None:
    listed = read_list(workspace)
    if with_facts(db, ()) - listed and (new := with_facts(db, excluded(workspace, db).scopes) - listed):
        files.replace_file(_path(workspace), "".join(f"{json.dumps(each)}\n" for each in sorted(listed | new)).encode())


def _path(workspace: Workspace) -> Path:
    return workspace.learned.with_name(".projects")
