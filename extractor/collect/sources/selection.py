"""The settings that say which agents and projects are read."""

from fnmatch import fnmatchcase
from pathlib import Path

from extractor.collect.sources.scopes import Project
from extractor.core.workspace import Workspace


class Selection:
    def __init__(self, workspace: Workspace) -> None:
        settings = self._settings = workspace.settings
        self._inside = workspace.root if settings.only_this_workspace else None
        self.rules = (
            settings.include_agents,
            settings.exclude_agents,
            settings.include_projects,
            settings.exclude_projects,
            self._inside,
        )

    def allows_agent(self, *names: str) -> bool:
        include, exclude = self._settings.include_agents, self._settings.exclude_agents
        return (not include or _matches(names, include)) and not _matches(names, exclude)

    def why_not(self, program: str, agent: str, cwd: str, project: Project | None) -> str | None:
        """Why a session is left out, if it is. OpenClaw's belong to an agent, and the others to a project."""
        if not (self.allows_agent(program, agent) if program == "openclaw" else self.allows_agent(program)):
            return "session of an excluded agent"
        if not any(self.rules[2:]):
            return None
        folders = [Path(folder) for folder in (cwd, project.root if project else "") if folder]
        if self._inside and not any(folder.resolve().is_relative_to(self._inside.resolve()) for folder in folders):
            return "session outside this workspace"
        names = [str(parent) for folder in folders for parent in (folder, *folder.parents)]
        names += [project.scope, Path(project.root).name] if project else []
        include = self._settings.include_projects if program != "openclaw" else ()
        if _matches(names, self._settings.exclude_projects) or (include and not _matches(names, include)):
            return "session of an excluded project"
        return None


def _matches(names: tuple[str, ...] | list[str], patterns: tuple[str, ...]) -> bool:
    wanted = [
        str(Path(pattern).expanduser() if pattern.startswith(("/", "~/")) else pattern).lower() for pattern in patterns
    ]
    return any(fnmatchcase(name.lower(), pattern) for pattern in wanted for name in names)
