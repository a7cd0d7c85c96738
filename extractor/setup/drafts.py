"""Each memory's settings as `init` would write them, and what a night would then cost."""

import logging
from dataclasses import dataclass, field, replace
from datetime import timedelta
from decimal import ROUND_DOWN, Decimal
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from extractor.agents.shared.agent import Installation
from extractor.core import clock, money
from extractor.core.setting_values import canonical
from extractor.core.settings import Settings
from extractor.core.settings_file import SETTINGS_NAME
from extractor.core.terminal import count
from extractor.core.workspace import Workspace
from extractor.jobs import proposing
from extractor.jobs.plan import Plan
from extractor.jobs.run import open_run
from extractor.llm.choice import choose_judge, choose_model
from extractor.llm.provider import Model
from extractor.setup import models
from extractor.setup.footprint import Footprint, LeftAlone
from extractor.setup.pieces import Folder

log = logging.getLogger(__name__)

BACKFILL_DAYS = 14
_CENT, _MICRO_DOLLAR = Decimal("0.01"), Decimal("0.000001")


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
        workspace = readable or self.workspace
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
        Footprint().write(self.root / SETTINGS_NAME, document.as_string())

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
            return tomlkit.parse(Footprint().read(path))
        except TOMLKitError as error:  # it is stricter than our reader, about line ends for one
            raise LeftAlone(path, f"it cannot be edited as TOML ({error})") from error


def backfill_plan(workspace: Workspace, *, dry_run: bool = False) -> Plan:
    today = clock.today(workspace.settings.timezone)
    return Plan(since=today - timedelta(days=BACKFILL_DAYS), until=today, dry_run=dry_run)


def cap_share(settings: Settings, memories: int) -> float:
    """Rounded down, so that the shares stay within the cap: to cents, unless that would take much of a small one."""
    if memories == 1:
        return float(settings.daily_budget_usd)
    share = settings.daily_budget_usd / memories
    return float(share.quantize(_CENT if share >= 10 * _CENT else _MICRO_DOLLAR, ROUND_DOWN))


def system_zone() -> str:
    import tzlocal

    try:
        return tzlocal.get_localzone_name() or "UTC"
    except (LookupError, ValueError, OSError):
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
    return not any(folder.glob("*"))


def _spelling(document: tomlkit.TOMLDocument, name: str) -> str:
    return next((key for key in document if canonical(key) == name), name)
