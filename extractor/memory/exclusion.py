"""What was learned before the settings came to exclude its project or agent. It reaches no model and no agent."""

import sqlite3
from collections import defaultdict
from dataclasses import dataclass, replace

from extractor import agents
from extractor.collect.scopes import KnownAs, Scopes, names_of
from extractor.collect.selection import Selection
from extractor.core.records import EVERYWHERE, MAIN_SCOPE
from extractor.core.workspace import Workspace

_CITED = "SELECT id, scope, origin, facts.source, evidence.source FROM facts LEFT JOIN evidence ON fact_id = id"


@dataclass(frozen=True, slots=True)
class Excluded:
    scopes: frozenset[str] = frozenset()
    sessions: frozenset[str] = frozenset()
    facts: frozenset[str] = frozenset()  # by id
    quoting: frozenset[str] = frozenset()  # those too that were also said elsewhere, and so hide only some quotes

    def cites(self, source: str) -> bool:
        return _session(source) in self.sessions


def rules(workspace: Workspace) -> list[tuple[str, ...]]:
    """Empty if nothing is excluded."""
    settings = workspace.settings
    lists = [settings.include_agents, settings.exclude_agents, settings.include_projects, settings.exclude_projects]
    return lists if any(lists) else []


def excluded(workspace: Workspace, db: sqlite3.Connection) -> Excluded:
    if not rules(workspace):
        return Excluded()
    # `only_this_workspace` goes by a path, so it would hide the whole memory of a workspace that has been moved.
    selection = Selection(replace(workspace, settings=replace(workspace.settings, only_this_workspace=False)))
    scopes, sessions = _places(selection, db)
    quoting, said_elsewhere = set(), set()
    for id, scope, origin, *sources in db.execute(_CITED):
        are_out = [_session(source) in sessions for source in sources if source]
        if scope in scopes or any(are_out):
            quoting.add(id)
        if scope not in scopes and origin != "synthesis" and not all(are_out):
            said_elsewhere.add(id)
    return Excluded(scopes, sessions, frozenset(quoting - said_elsewhere), frozenset(quoting))


def _places(selection: Selection, db: sqlite3.Connection) -> tuple[frozenset[str], frozenset[str]]:
    """The scopes and the sessions. Each is excluded only if none of its folders or copies may be read."""
    scopes = Scopes(db)
    projects = scopes.by_folder()
    folders = {cwd: scopes.known_as(cwd, project) for cwd, project in projects.items()}
    is_read: defaultdict[str, bool] = defaultdict(bool)
    for cwd, project in projects.items():
        for name in names_of(db, project.scope):
            is_read[name] |= selection.allows_project(folders[cwd])
    for (name,) in db.execute("SELECT DISTINCT scope FROM facts"):
        if name not in is_read:  # a gateway's agent, or a project of which only the name is left
            is_read[name] = not (selection.excludes_agent(name) or selection.excludes(KnownAs(set(), {name})))
    reasons: dict[tuple[str, str, str], str | None] = {}
    read, unread = set[str](), set[str]()
    for session, program, agent, cwd in db.execute("SELECT session, program, agent, cwd FROM copies"):
        if (key := (program, agent, cwd)) not in reasons:
            known_as = None if agents.is_gateway(program) else folders.get(cwd)
            reasons[key] = selection.why_not(program, agent, known_as or scopes.known_as(cwd, None))
        (unread if reasons[key] else read).add(session)
    names = frozenset(name for name in is_read if not is_read[name]) - {MAIN_SCOPE, EVERYWHERE}
    return names, frozenset(unread - read)


def _session(source: str) -> str:
    return source.strip("[] ").rpartition(":")[0]
