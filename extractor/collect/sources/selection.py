"""The settings that say which agents and projects are read."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from extractor.collect.names import composed
from extractor.collect.sources.scopes import Project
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

    def why_not(self, program: str, agent: str, cwd: str, project: Project | None) -> str | None:
        """Why a session is left out, if it is. OpenClaw's belong to an agent, and the others to a project."""
        is_openclaws = program == "openclaw"
        if not (self.allows_agent(program, agent) if is_openclaws else self.allows_agent(program)):
            return "session of an excluded agent"
        if not self._has_folder_rules:
            return None
        folders = [Path(folder) for folder in (cwd, project.root if project else "") if folder]
        if self._inside and not any(folder.resolve().is_relative_to(self._inside.resolve()) for folder in folders):
            return "session outside this workspace"
        names = [str(parent) for folder in folders for parent in (folder, *folder.parents)]
        if project:
            names += project.scope, Path(project.root).name
        include = () if is_openclaws else self._settings.include_projects
        return None if _allows(names, include, self._settings.exclude_projects) else "session of an excluded project"


def _allows(names: Sequence[str], include: Sequence[str], exclude: Sequence[str]) -> bool:
    return (not include or _matches(names, include)) and not _matches(names, exclude)


def _matches(names: Sequence[str], patterns: Sequence[str]) -> bool:
    expanded = [str(user_path(pattern)) if pattern.startswith(("/", "~/")) else pattern for pattern in patterns]
    return any(fnmatchcase(composed(name).lower(), composed(pattern).lower()) for pattern in expanded for name in names)
