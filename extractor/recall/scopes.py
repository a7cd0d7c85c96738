"""Which facts may be shown in a folder or a named scope."""

import logging
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from extractor.collect.scopes import Scopes, names_of
from extractor.core import database
from extractor.core.files import user_path
from extractor.core.records import EVERYWHERE, MAIN_SCOPE
from extractor.core.workspace import Workspace
from extractor.memory import selection
from extractor.memory.exclusion import excluded
from extractor.memory.project_names import ProjectNames
from extractor.memory.selection import ANYWHERE, Visible

log = logging.getLogger(__name__)

ALL_SCOPES = "all"
_MOST_SCOPES_NAMED = 20


def visible_from(workspace: Workspace, db: sqlite3.Connection, folder: Path, scope: str | None = None) -> Visible:
    """What holds in the scope that is named, else in the folder's project. Outside any project, that is everything."""
    try:
        return replace(_visible(workspace, db, folder, scope), hidden=excluded(workspace, db))
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
            raise
    # Another run is writing, so a new folder cannot be noted. It must not get every project's facts for that.
    with closing(database.connect_to_copy(workspace)) as copy:
        return replace(_visible(workspace, copy, folder, scope), hidden=excluded(workspace, copy))


def visible_to_agent(workspace: Workspace, db: sqlite3.Connection, scope: str) -> Visible:
    """For a gateway's agent, whose scope goes by its name wherever it works."""
    visible = (
        Visible((scope, EVERYWHERE), own=(scope,)) if scope == MAIN_SCOPE else _within(db, scope, with_personal=False)
    )
    return replace(visible, hidden=excluded(workspace, db))


def _visible(workspace: Workspace, db: sqlite3.Connection, folder: Path, scope: str | None) -> Visible:
    scopes = Scopes(db)
    if scope and scope != ALL_SCOPES:
        scopes.learn([])  # scopes from an earlier release may turn out to be one
        return _within(db, find_scope(db, scope), with_personal=False)
    folder = user_path(folder).absolute()
    project = None if scope else scopes.project(str(folder).encode(errors="replace").decode(), "")
    if not project or project.scope == MAIN_SCOPE:
        return ANYWHERE
    root, own_root = Path(project.root).resolve(), workspace.root.resolve()
    # The workspace is the personal assistant's own place, also if it is under git. Its folders are no projects,
    # and nor are those that hold it, until something is learned there.
    is_near = root == own_root or (
        not project.is_repository and (root.is_relative_to(own_root) or own_root.is_relative_to(root))
    )
    if is_near and not selection.has_facts(db, *names_of(db, project.scope)):
        return ANYWHERE
    return _within(db, project.scope, with_personal=root == own_root)


def _within(db: sqlite3.Connection, scope: str, *, with_personal: bool) -> Visible:
    own = tuple(names_of(db, scope))
    shared = (EVERYWHERE, MAIN_SCOPE) if with_personal else (EVERYWHERE,)
    return Visible((*own, *shared), own=own, numbers=_personal_facts_for(db, own[0]))


def _personal_facts_for(db: sqlite3.Connection, scope: str) -> tuple[int, ...]:
    """Those that name the project, and the rules that the owner wrote into learned.md with no scope."""
    projects = ProjectNames(db)
    rows = selection.personal_with_any(db, projects.of(scope))
    return tuple(
        number for number, statement, is_own_rule in rows if is_own_rule or projects.named_in(statement) == scope
    )


def find_scope(db: sqlite3.Connection, name: str) -> str:
    """The scope that a person means: `shop` will do for `acme/shop`. An unknown one is warned of, and kept."""
    name = name.encode(errors="replace").decode().strip()
    if selection.has_facts(db, name):
        return name
    scopes = selection.scopes_with_facts(db)
    alike = [scope for scope in scopes if f"/{scope}".casefold().endswith(f"/{name}".casefold())]
    if not alike:  # a project may be called by its folder's new name, or have no facts yet
        alike = sorted(ProjectNames(db).called(name))
    if len({names_of(db, scope)[0] for scope in alike}) == 1:
        return alike[0]
    known = ", ".join((alike or scopes)[:_MOST_SCOPES_NAMED]) or "none yet"
    log.warning("No fact has the scope %r. The scopes are: %s.", name, known)
    return name
