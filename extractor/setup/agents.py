"""Finds the agents on this machine, and sorts them into memories."""

import os
import shutil
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from extractor.core import openclaw
from extractor.core.files import user_path

OPENCLAW, CLAUDE_CODE, CODEX, PI = PROGRAMS = ("openclaw", "claude-code", "codex", "pi")


@dataclass(frozen=True, slots=True)
class Agent:
    program: str
    name: str
    sessions: Path
    folder: Path  # holds its instructions and skills
    servers: Path | None  # the file that lists its MCP servers, if it can have any
    archive: Path | None = None  # where it moves the transcripts that the user archives

    @property
    def transcript_folders(self) -> list[Path]:
        return [self.sessions, self.archive] if self.archive else [self.sessions]

    @property
    def instructions(self) -> Path:
        override = self.folder / "AGENTS.override.md"  # Codex then reads this alone
        if self.program == CODEX and override.exists():
            return override
        if self.program == PI and (self.folder / "CLAUDE.md").exists() and not (self.folder / "AGENTS.md").exists():
            return self.folder / "CLAUDE.md"  # pi reads only the first of the two
        return self.folder / ("CLAUDE.md" if self.program == CLAUDE_CODE else "AGENTS.md")


def find_agents(programs: Collection[str]) -> list[Agent]:
    found = (*_openclaw_agents(), *_claude_code(), *_codex(), *_pi())
    return [agent for agent in found if agent.program in programs]


def group_by_workspace(agents: list[Agent], root: Path) -> dict[Path, list[Agent]]:
    """`root` comes first. It serves the coding agents, and OpenClaw's agent that works there, or else its main one."""
    theirs = [agent.folder.resolve() for agent in agents if agent.program == OPENCLAW]
    memories: dict[Path, list[Agent]] = {root: []}
    served = root.resolve() if root.resolve() in theirs else next(iter(theirs), None)
    for agent in agents:
        apart = agent.program == OPENCLAW and agent.folder.resolve() != served
        memories.setdefault(agent.folder.resolve() if apart else root, []).append(agent)
    return memories


def _openclaw_agents() -> Iterator[Agent]:
    state = openclaw.state_folder().absolute()
    if not state.is_dir():
        return
    for name, folder in _openclaw_workspaces(state).items():
        yield Agent(
            OPENCLAW, f"OpenClaw ({name})", state / "agents" / name, folder.absolute(), openclaw.config_file(state)
        )


def _openclaw_workspaces(state: Path) -> dict[str, Path]:
    """By agent, the main one first. One that names no workspace has its own only if OpenClaw has made it."""
    listed, default = openclaw.listed_agents(state), openclaw.default_workspace(state)
    on_disk = [*sorted(state.glob("agents/*/agent")), *sorted(state.glob("agents/*/sessions"))]
    names = [*listed, *(folder.parent.name for folder in on_disk)] or ["main"]
    workspaces = {}
    for name in sorted(names, key=lambda name: name != "main"):
        made = next((each for each in (state / f"workspace-{name}", default / name) if each.is_dir()), default)
        workspaces[name] = listed.get(name) or made
    return workspaces


def _claude_code() -> Iterator[Agent]:
    moved = os.environ.get("CLAUDE_CONFIG_DIR")
    folder = user_path(moved or "~/.claude").absolute()
    if folder.is_dir() or shutil.which("claude"):
        servers = (folder if moved else Path.home()) / ".claude.json"
        yield Agent(CLAUDE_CODE, "Claude Code", folder / "projects", folder, servers)


def _codex() -> Iterator[Agent]:
    folder = user_path(os.environ.get("CODEX_HOME") or "~/.codex").absolute()
    if folder.is_dir() or shutil.which("codex"):
        yield Agent(CODEX, "Codex", folder / "sessions", folder, folder / "config.toml", folder / "archived_sessions")


def _pi() -> Iterator[Agent]:
    folder = user_path(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent").absolute()
    if folder.is_dir():  # other programs are called `pi` too, so PATH does not tell
        yield Agent(PI, "pi", folder / "sessions", folder, None)
