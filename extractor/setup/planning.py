"""From the flags, the agents and the user's answers to each memory's settings, and what a night would then cost."""

import logging
import os
import re
import zoneinfo
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, timedelta
from decimal import ROUND_DOWN, Decimal
from pathlib import Path
from typing import Any, Self

import tomlkit
from tomlkit.exceptions import TOMLKitError

from extractor import agents
from extractor.agents.shared.agent import Installation
from extractor.core import clock, money
from extractor.core.errors import UsageError
from extractor.core.setting_values import canonical
from extractor.core.settings import Settings, from_environment, variable_for
from extractor.core.settings_file import SETTINGS_NAME
from extractor.core.shapes import Record
from extractor.core.terminal import count
from extractor.core.workspace import Workspace, data_folder
from extractor.jobs import proposing
from extractor.jobs.plan import Plan
from extractor.jobs.run import open_run
from extractor.llm.choice import choose_judge, choose_model
from extractor.llm.provider import Model
from extractor.setup import launcher, models
from extractor.setup.additions import Folder
from extractor.setup.dialogue import Dialogue
from extractor.setup.editing import FileEditor, LeftAlone

log = logging.getLogger(__name__)

BACKFILL_DAYS = 14
_POSIX_ZONE = r"(?:[A-Za-z]{3,}|<[^>]*>)(?P<hours>[+-]?\d{1,2})(?::00)*(?P<rest>.*)"  # such as JST-9
_CENT, _MICRO_DOLLAR = Decimal("0.01"), Decimal("0.000001")

PROGRAMS = tuple(agent.program for agent in agents.every() if agent.find)  # what --agents takes


@dataclass(frozen=True, slots=True)
class Forecast:
    model: Model
    days: int  # of the last BACKFILL_DAYS, those with unread turns
    unread: int  # micro-dollars, for the turns that are still to be read

    @property
    def night(self) -> int:
        return self.unread // max(self.days, 1)


@dataclass(slots=True)
class Draft:
    root: Path
    agents: list[Installation]
    changes: dict[str, Any] = field(default_factory=dict)  # the settings that are to be written

    @property
    def workspace(self) -> Workspace:
        return Workspace.open(self.root, **self.changes)

    def in_file(self, name: str) -> Any:
        document = self._document()
        return document.unwrap().get(_spelling(document, name))

    def offer(self, **values: Any) -> None:
        """Settings that give way to what the user has written."""
        self.changes |= {name: value for name, value in values.items() if self.in_file(name) is None}

    def unread_agents(self) -> list[Installation]:
        """Those whose transcripts `sessions` does not reach."""
        return [agent for agent in self.agents if not self._reaches(agent.sessions)]

    def unread_archives(self) -> list[Path]:
        """Of the agents whose other transcripts are all read. Archiving a thread must not hide it from the night."""
        named = [path.resolve() for path in self.workspace.settings.sessions]
        archives = (agent.archive for agent in self.agents if agent.sessions.resolve() in named)
        return [archive for archive in archives if archive and not self._reaches(archive)]

    def add_sessions(self, folder: Path) -> None:
        written = self.in_file("sessions") or []
        paths = [written] if isinstance(written, str) else written
        self.changes["sessions"] = [*self.changes.get("sessions", map(self._anchored, paths)), str(folder)]

    def unused_agents(self) -> list[Installation]:
        """Those that are installed, and whose folder of transcripts is missing or empty."""
        return [agent for agent in self.agents if all(map(_is_empty, agent.transcript_folders))]

    def missing_folders(self) -> list[Folder]:
        """The agents' folders that `sessions` names in vain. Unless they are made, every night warns of them."""
        named = self.workspace.settings.sessions
        paths = (path for path in self._transcript_folders() if path in named and not path.exists())
        return [Folder(f"the folder {path}, for transcripts to come", str(self.root), str(path)) for path in paths]

    def to_backfill(self) -> Workspace | None:
        """The workspace, less the agents' empty folders. None if that leaves nothing to read."""
        workspace, unused = self.workspace, set(filter(_is_empty, self._transcript_folders()))
        sessions = tuple(path for path in workspace.settings.sessions if path not in unused)
        if workspace.settings.sessions and not sessions:
            return None
        return replace(workspace, settings=replace(workspace.settings, sessions=sessions))

    def forecast(self) -> Forecast:
        readable = self.to_backfill()
        workspace, days = readable or self.workspace, 0
        with open_run(workspace, backfill_plan(workspace, dry_run=True), None) as run:
            model = choose_model(workspace, run.db, need_key=False)
            if not readable:
                return Forecast(model, days=0, unread=0)
            run.workload.find_unread()
            proposing.preview(run, model, choose_judge(workspace.settings, model, need_key=False))
            days = sum(bool(run.workload.unread(day)) for day in run.workload.days)
        for error in run.report.errors:
            log.warning("%s", error)
        return Forecast(model, days, run.report.estimate or 0)

    def write(self) -> None:
        document = self._document()
        for name, value in self.changes.items():
            key = _spelling(document, name)
            if name == "sessions" and isinstance(written := document.get(key), list):
                written.extend(value[len(written) :])  # keeps the user's own spelling and comments
            elif document.get(key) != value:
                document[key] = value
        FileEditor().write(self.root / SETTINGS_NAME, document.as_string())

    def _reaches(self, folder: Path) -> bool:
        read = (path.resolve() for path in self.workspace.settings.sessions)
        return any(folder.resolve().is_relative_to(path) or path.is_relative_to(folder) for path in read)

    def _transcript_folders(self) -> list[Path]:
        return [folder for agent in self.agents for folder in agent.transcript_folders]

    def _anchored(self, path: str) -> str:
        return path if path.startswith(("~", "$")) else str(self.root / path)

    def _document(self) -> tomlkit.TOMLDocument:
        path = self.root / SETTINGS_NAME
        try:
            return tomlkit.parse(FileEditor().read(path))
        except TOMLKitError as error:  # it is stricter than our reader, about line ends for one
            raise LeftAlone(path, f"it cannot be edited as TOML ({error})") from error


@dataclass(frozen=True, slots=True)
class Summary(Record):
    """One memory's plan, for `--format json`."""

    workspace: Path
    agents: list[str]
    sessions: tuple[Path, ...]
    model: str
    cap_usd: float
    night_usd: float
    backfill_usd: float

    @classmethod
    def of(cls, draft: Draft, forecast: Forecast) -> Self:
        settings, names = draft.workspace.settings, [agent.name for agent in draft.agents]
        dollars = map(money.to_dollars, (settings.cap, forecast.night, forecast.unread))
        return cls(draft.root, names, settings.sessions, forecast.model.name, *dollars)


def backfill_plan(workspace: Workspace, *, dry_run: bool = False) -> Plan:
    today = clock.today(workspace.settings.timezone)
    return Plan(since=today - timedelta(days=BACKFILL_DAYS), until=today, dry_run=dry_run)


def _cap_share(settings: Settings, memories: int) -> float:
    """Rounded down, so that the shares stay within the cap: to cents, unless that would take much of a small one."""
    if memories == 1:
        return float(settings.daily_budget_usd)
    share = settings.daily_budget_usd / memories
    return float(share.quantize(_CENT if share >= 10 * _CENT else _MICRO_DOLLAR, ROUND_DOWN))


def _system_zone() -> str:
    import tzlocal

    written, zones = os.environ.get("TZ", ""), zoneinfo.available_timezones
    if (rule := re.fullmatch(_POSIX_ZONE, written)) and written not in zones():  # tzlocal passes over such a rule
        if not rule["rest"] and (name := f"Etc/GMT{int(rule['hours']):+d}") in zones():  # its sign is POSIX's too
            return name
    else:
        with suppress(LookupError, ValueError, OSError):
            return tzlocal.get_localzone_name() or "UTC"
    log.warning("The system's time zone has no IANA name, so days begin in UTC. Give one with --timezone.")
    return "UTC"


def describe(draft: Draft, forecast: Forecast) -> str:
    settings, model = draft.workspace.settings, forecast.model
    if model.free:
        cost = "$0"
    elif forecast.unread:
        cost = f"about {money.show(forecast.night, 4)}, from {count(forecast.days, 'recent day')} with conversations"
    else:
        cost = f"no estimate, as the last {BACKFILL_DAYS} days have no unread conversation"
    cap_places = 4 if settings.daily_budget_usd % _CENT else 2
    unused = draft.unused_agents()
    names = [f"{agent.name} (no transcripts yet)" if agent in unused else agent.name for agent in draft.agents]
    rows = {
        "Agents": ", ".join(names) or "none found",
        "Reads": ", ".join(map(str, settings.sessions)) or "OpenClaw's transcripts; name others under `sessions`",
        "Model": f"{model.name}; the redacted text {models.destination(model)}",
        "A night": cost,
        "Cap": f"{money.show(settings.cap, cap_places)} a day, which begins in {settings.timezone}",
    }
    return "\n".join([f"Memory in {draft.root}", *(f"  {name + ':':9}{value}" for name, value in rows.items())])


def _is_empty(folder: Path) -> bool:
    return not folder.is_file() and not any(folder.glob("*"))  # a database stands in place of a folder


def _spelling(document: tomlkit.TOMLDocument, name: str) -> str:
    return next((key for key in document if canonical(key) == name), name)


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
    sync: bool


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
    _pin(chosen, main.settings, [name for name, value in overrides.items() if value is not None], dialogue, notes)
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


def _pin(memories: list[Draft], main: Settings, flagged: list[str], dialogue: Dialogue, notes: list[str]) -> None:
    """Each gets the main workspace's choices where it has none of its own, and wherever a flag made them."""
    model = models.pick_model(main, dialogue, notes) | ({"api_base": main.api_base} if main.api_base else {})
    zone_is_set = "timezone" in flagged or memories[0].in_file("timezone") or main.timezone is not UTC
    values = {
        "timezone": str(main.timezone) if zone_is_set else _system_zone(),
        "daily_budget_usd": _cap_share(main, len(memories)),
    }
    for draft in memories:
        if draft.in_file("model") is None:
            draft.offer(**model)
        draft.offer(**values)
        draft.changes |= {name: (model | values)[name] for name in flagged}
