"""Which repository each scope stands for, so that a clone on another machine gets its facts, whatever its folder.

Machines that share logs tell each other there. For those that only copy `memory/`, a list lies beside learned.md.
"""

import json
import sqlite3
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from extractor.collect.scopes import Scopes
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
