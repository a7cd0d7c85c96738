"""From the flags, the agents and the user's answers to each memory's settings."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path

from extractor import agents
from extractor.agents.shared.agent import Installation
from extractor.core.errors import UsageError
from extractor.core.settings import Settings, from_environment, variable_for
from extractor.core.settings_file import SETTINGS_NAME
from extractor.core.workspace import Workspace, data_folder
from extractor.setup import drafts, launcher, models
from extractor.setup.dialogue import Dialogue
from extractor.setup.drafts import Draft

PROGRAMS = tuple(agent.program for agent in agents.every() if agent.find)  # what --agents takes


@dataclass(frozen=True, slots=True)
class Flags:
    """The flags of `extractor init`."""

    workspace: str | None
    model: str | None
    timezone: str | None
    budget: str | None
    agents: list[str] | None
    skip: list[str]
    scheduler: str | None
    project: Path | None
    download: bool
    backfill: bool


def draft_memories(flags: Flags, dialogue: Dialogue, notes: list[str]) -> list[Draft]:
    """The main one first."""
    overrides = {"model": flags.model, "timezone": flags.timezone, "daily_budget_usd": flags.budget}
    installed = _find_agents(flags.agents or PROGRAMS)
    if missing := set(flags.agents or ()) - {agent.program for agent in installed}:
        raise UsageError(f"{min(missing)} was not found on this machine. Start it once, or leave it out of --agents.")
    main = Workspace.open(flags.workspace or _new_gateway_workspace(installed), **overrides)
    launcher.command("extract", main.root)  # refuses a path that cannot be passed on, before anything is written
    found = [Draft(root, served) for root, served in _group_by_workspace(installed, main.root).items()]
    if "sessions" in from_environment():  # a job does not see the variable, and would read other transcripts
        found[0].offer(sessions=[str(path.absolute()) for path in main.settings.sessions])
    chosen = [draft for draft in found if _choose_sessions(draft, flags, dialogue, notes)]
    if not chosen:
        raise UsageError("No transcripts were chosen, so nothing was changed.")
    _pin(chosen, main.settings, [name for name, value in overrides.items() if value is not None], dialogue)
    if unseen := sorted(variable_for(name) for name in from_environment() if name not in chosen[0].changes):
        notes.append(f"The nightly job will not see {', '.join(unseen)}. Put what it needs into {SETTINGS_NAME}.")
    return chosen


def _find_agents(programs: Collection[str]) -> list[Installation]:
    return [found for agent in agents.every() if agent.find and agent.program in programs for found in agent.find()]


def _group_by_workspace(installed: list[Installation], root: Path) -> dict[Path, list[Installation]]:
    """`root` comes first. It serves the coding agents, and a gateway's agent that works there, or else its main one."""
    theirs = [agent.folder.resolve() for agent in installed if agents.is_gateway(agent.program)]
    memories: dict[Path, list[Installation]] = {root: []}
    served = root.resolve() if root.resolve() in theirs else next(iter(theirs), None)
    for agent in installed:
        apart = agents.is_gateway(agent.program) and agent.folder.resolve() != served
        memories.setdefault(agent.folder.resolve() if apart else root, []).append(agent)
    return memories


def _new_gateway_workspace(installed: list[Installation]) -> Path | None:
    """A gateway makes its workspace at the first conversation. A new memory belongs there even before that."""
    usual = Workspace.open().root
    if usual == data_folder() / "workspace" and not usual.exists():
        return next((agent.folder for agent in installed if agents.is_gateway(agent.program)), None)
    return None


def _choose_sessions(draft: Draft, flags: Flags, dialogue: Dialogue, notes: list[str]) -> bool:
    """False if all were turned down. A list that the user wrote grows only on request."""
    unread, has_list = draft.unread_agents(), draft.in_file("sessions") is not None
    for agent in unread:
        question = f"Read the transcripts of {agent.name} in {agent.sessions}?"
        if dialogue.confirm(question, default=bool(flags.agents) or not has_list):
            draft.add_sessions(agent.sessions)
        else:
            draft.agents.remove(agent)  # so it gets nothing installed either
            notes.append(f"{agent.name} is not read. `--agents {agent.program}` adds it.")
    for archive in draft.unread_archives():
        draft.add_sessions(archive)
    return bool(draft.agents or has_list or not unread)


def _pin(memories: list[Draft], main: Settings, flagged: list[str], dialogue: Dialogue) -> None:
    """Each gets the main workspace's choices where it has none of its own, and wherever a flag made them."""
    model = models.pick_model(main, dialogue) | ({"api_base": main.api_base} if main.api_base else {})
    zone_is_set = "timezone" in flagged or memories[0].in_file("timezone") or main.timezone is not UTC
    values = {
        "timezone": str(main.timezone) if zone_is_set else drafts.system_zone(),
        "daily_budget_usd": drafts.cap_share(main, len(memories)),
    }
    for draft in memories:
        if draft.in_file("model") is None:
            draft.offer(**model)
        draft.offer(**values)
        draft.changes |= {name: (model | values)[name] for name in flagged}
