"""The settings that say which agents and projects are read."""

import os
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from extractor import agents
from extractor.agents.shared.names import composed
from extractor.collect.scopes import KnownAs
from extractor.core.files import user_path
from extractor.core.workspace import Workspace


class Selection:
    def __init__(self, workspace: Workspace) -> None:
        settings = self._settings = workspace.settings
        self._inside = workspace.root if settings.only_this_workspace else None
        folder_rules = settings.include_projects, settings.exclude_projects, self._inside
        self._has_folder_rules = any(folder_rules)
        self.rules = settings.include_agents, settings.exclude_agents, *folder_rules
        self.narrows = any(self.rules)

    def allows_agent(self, *names: str) -> bool:
        return _allows(names, self._settings.include_agents, self._settings.exclude_agents)

    def excludes_agent(self, name: str) -> bool:
        return _matches([name], self._settings.exclude_agents)

    def allows_project(self, known_as: KnownAs) -> bool:
        return _allows(_names(known_as), self._settings.include_projects, self._settings.exclude_projects)

    def why_not(self, program: str, agent: str, known_as: KnownAs) -> str | None:
        """Why a session is left out, if it is. A gateway's belong to an agent, and the others to a project."""
        is_gateways = agents.is_gateway(program)
        if not (self.allows_agent(program, agent) if is_gateways else self.allows_agent(program)):
            return "session of an excluded agent"
        if not self._has_folder_rules:
            return None
        if self._inside and not any(folder.is_relative_to(self._inside.resolve()) for folder in _folders(known_as)):
            return "session outside this workspace"
        is_allowed = not self.excludes(known_as) if is_gateways else self.allows_project(known_as)
        return None if is_allowed else "session of an excluded project"

    def excludes(self, known_as: KnownAs) -> bool:
        patterns = self._settings.exclude_projects
        return bool(patterns) and _matches(_names(known_as), patterns)


def _folders(known_as: KnownAs) -> list[Path]:
    """As they are written, and where their links lead."""
    written = [Path(folder) for folder in known_as.folders]
    return [*written, *(Path(os.path.realpath(folder)) for folder in written if folder.is_absolute())]


def _names(known_as: KnownAs) -> list[str]:
    return [*known_as.names, *(str(parent) for folder in _folders(known_as) for parent in (folder, *folder.parents))]


def _allows(names: Sequence[str], include: Sequence[str], exclude: Sequence[str]) -> bool:
    return (not include or _matches(names, include)) and not _matches(names, exclude)


def _matches(names: Sequence[str], patterns: Sequence[str]) -> bool:
    paths = [str(user_path(pattern)) for pattern in patterns if Path(pattern).anchor or pattern[:2] in ("~/", "~\\")]
    expanded = [*patterns, *paths, *map(os.path.realpath, paths)]
    return any(fnmatchcase(_plain(name), _plain(pattern)) for pattern in expanded for name in names)


def _plain(name: str) -> str:
    """Windows takes either slash, and so must a rule that keeps a folder out."""
    return composed(name).lower().replace("\\", "/")
