"""From the flags, the agents and the user's answers to each memory's settings."""

from dataclasses import dataclass
from datetime import UTC
from pathlib import Path

from extractor.core.errors import UsageError
from extractor.core.settings import Settings, from_environment, variable_for
from extractor.core.settings_file import SETTINGS_NAME
from extractor.core.workspace import Workspace, data_folder
from extractor.setup import drafts, launcher, models
from extractor.setup.agents import OPENCLAW, PROGRAMS, Agent, find_agents, group_by_workspace
from extractor.setup.dialogue import Dialogue
from extractor.setup.drafts import Draft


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
    agents = find_agents(flags.agents or PROGRAMS)
    if missing := set(flags.agents or ()) - {agent.program for agent in agents}:
        raise UsageError(f"{min(missing)} was not found on this machine. Start it once, or leave it out of --agents.")
    main = Workspace.open(flags.workspace or _new_openclaw_workspace(agents), **overrides)
    launcher.command("extract", main.root)  # refuses a path that cannot be passed on, before anything is written
    found = [Draft(root, served) for root, served in group_by_workspace(agents, main.root).items()]
    if "sessions" in from_environment():  # a job does not see the variable, and would read other transcripts
        found[0].offer(sessions=[str(path.absolute()) for path in main.settings.sessions])
    chosen = [draft for draft in found if _choose_sessions(draft, flags, dialogue, notes)]
    if not chosen:
        raise UsageError("No transcripts were chosen, so nothing was changed.")
    _pin(chosen, main.settings, [name for name, value in overrides.items() if value is not None], dialogue)
    if unseen := sorted(variable_for(name) for name in from_environment() if name not in chosen[0].changes):
        notes.append(f"The nightly job will not see {', '.join(unseen)}. Put what it needs into {SETTINGS_NAME}.")
    return chosen


def _new_openclaw_workspace(agents: list[Agent]) -> Path | None:
    """OpenClaw makes its workspace at the first conversation. A new memory belongs there even before that."""
    usual = Workspace.open().root
    if usual == data_folder() / "workspace" and not usual.exists():
        return next((agent.folder for agent in agents if agent.program == OPENCLAW), None)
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
