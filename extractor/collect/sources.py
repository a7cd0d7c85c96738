"""Finds the transcripts. This is all that an unchanged file costs, so it works on plain strings and one `stat`."""

import os
import re
import zlib
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from extractor.collect.jobs import Place
from extractor.collect.selection import Selection
from extractor.core import openclaw
from extractor.core.workspace import Workspace

READER_VERSION = 1  # raise it when the same bytes would give other turns, and everything is read again
_NOT_SEARCHED = frozenset((".git", "node_modules", ".venv", ".extractor", ".dreams"))
_SKIPPED_FOLDERS = {"subagents": "subagent file", "session-sqlite-import-archive": "backup file"}
_TRANSCRIPT_NAME = r"\.(?:jsonl|ndjson)(?:$|\.(?:reset|deleted|zst|gz))|^openclaw-agent.*\.sqlite$"
_BACKUP_NAME = r"\.(?:bak|migrated$|checkpoint\.|trajectory\.|lock$|tmp$)"
_SUBAGENT_NAME = r"agent-a?[0-9a-f]{6,}\.jsonl"


@dataclass(slots=True)
class Listing:
    roots: list[Path]
    stamps: dict[str, int] = field(default_factory=dict)  # by path; changes when the file or our rules do
    places: dict[str, tuple[Place, int]] = field(default_factory=dict)  # by folder, with its rules
    skipped: Counter[str] = field(default_factory=Counter)
    missing: list[Path] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def find_sources(workspace: Workspace) -> Listing:
    return _Search(workspace).run()


class _Search:
    def __init__(self, workspace: Workspace) -> None:
        settings = self._settings = workspace.settings
        self._workspace = workspace
        self._selection = Selection(workspace)
        self._rules = repr((READER_VERSION, str(settings.timezone), settings.deleted_sessions, self._selection.rules))
        self._owners: dict[str, frozenset[str]] = {}
        self._searched: set[str] = set()
        self._elsewhere: set[str] = set()
        self._listing = Listing(
            list(dict.fromkeys(settings.sessions or [openclaw.state_folder().absolute() / "agents"]))
        )

    def run(self) -> Listing:
        if not self._settings.sessions:
            self._elsewhere = _agents_with_another_workspace(self._workspace.root)
        for root in self._listing.roots:
            path = os.path.normpath(root)
            try:
                if root.is_dir():
                    self._search(path)
                elif not root.exists():
                    self._listing.missing.append(root)
                elif not root.is_file():
                    self._listing.errors.append(f"{root} is not a file or a folder. Save it as a file first.")
                elif (rules := self._enter(str(Path(path).parent))) is not None:  # named, so read whatever its name
                    self._listing.stamps[path] = _stamp(path, root.stat(), rules)
            except OSError as error:
                self._cannot_read(path, error)
        return self._listing

    def _search(self, folder: str) -> None:
        if folder in self._searched:
            return
        self._searched.add(folder)
        try:
            with os.scandir(folder) as found:
                entries = list(found)
        except OSError as error:
            self._cannot_read(folder, error)
            return
        rules, stamps = self._enter(folder), self._listing.stamps
        if rules is None:
            return
        for entry in entries:
            name = entry.name
            try:
                if not entry.is_file():
                    self._descend(entry)
                elif name.find(".") == len(name) - 6 and name.endswith(".jsonl") and not name.startswith("agent-"):
                    stat = entry.stat()  # nearly every file, so `_stamp` is spelled out
                    stamps[entry.path] = hash((stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino, rules))
                elif self._is_wanted(name):
                    stamps[entry.path] = _stamp(entry.path, entry.stat(), rules)
            except FileNotFoundError:
                continue  # its agent deleted it just now
            except OSError as error:
                self._cannot_read(entry.path, error)

    def _descend(self, entry: os.DirEntry[str]) -> None:
        if entry.name in _NOT_SEARCHED or not entry.is_dir():
            return
        if reason := _SKIPPED_FOLDERS.get(entry.name):
            self._listing.skipped[reason] += sum(
                ".jsonl" in name for *_, names in os.walk(entry.path) for name in names
            )
        elif entry.name == "cold" and Path(entry.path, "../../agent/openclaw-agent.sqlite").exists():
            return  # the store says which of these count
        elif not entry.is_symlink():
            self._search(entry.path)
        elif (link := f"link to {os.path.realpath(entry.path)}") not in self._searched and not _leads_back(entry.path):
            self._searched.add(link)
            self._search(entry.path)

    def _is_wanted(self, name: str) -> bool:
        name = name.lower()
        if ".jsonl" in name and re.search(_BACKUP_NAME, name):
            reason = "backup file"
        elif name.startswith("._") or not re.search(_TRANSCRIPT_NAME, name):
            reason = "file that is not .jsonl"
        elif ".deleted." in name and not self._settings.deleted_sessions:
            reason = "deleted session"
        elif re.fullmatch(_SUBAGENT_NAME, name):
            reason = "subagent file"
        else:
            return True
        self._listing.skipped[reason] += 1
        return False

    def _enter(self, folder: str) -> int | None:
        """Notes whose folder this is, and returns its rules; None if the agent is not to be read."""
        state, agent = _openclaw_agent(folder)
        if agent in self._elsewhere:
            self._listing.skipped["agent with another workspace"] += 1
            return None
        if agent and not self._selection.allows_agent("openclaw", agent):
            self._listing.skipped["excluded agent"] += 1
            return None
        if state not in self._owners:
            named = [*self._settings.owners, *(_configured_owners(Path(state)) if state else ())]
            self._owners[state] = frozenset(owner.strip().lower() for owner in named) - {"*", ""}
        rules = zlib.crc32(f"{self._rules} {sorted(self._owners[state])}".encode())
        self._listing.places[folder] = Place(agent or "main", self._owners[state]), rules
        return rules

    def _cannot_read(self, path: str, error: OSError) -> None:
        self._listing.errors.append(f"Cannot read {path}: {error.strerror}. Check its permissions.")


def _stamp(path: str, stat: os.stat_result, rules: int) -> int:
    stamp = hash((stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino, rules))
    if ".jsonl" in Path(path).name:
        return stamp
    try:  # a store's newest rows are in its log, whose ctime any reader may touch
        log = Path(f"{os.path.realpath(path)}-wal").stat()
    except FileNotFoundError:
        return stamp
    return hash((stamp, log.st_size, log.st_mtime_ns)) if log.st_size else stamp


def _leads_back(link: str) -> bool:
    return Path(link).parent.resolve().is_relative_to(Path(link).resolve())


def _openclaw_agent(folder: str) -> tuple[str, str]:
    """OpenClaw's folder and the agent's name, for a folder in `agents/<name>/sessions` or `agents/<name>/agent`."""
    state, found, rest = f"{folder}{os.sep}".rpartition(f"{os.sep}agents{os.sep}")
    agent, _, below = rest.partition(os.sep)
    return (state, agent) if found and below.startswith((f"sessions{os.sep}", f"agent{os.sep}")) else ("", "")


def _configured_owners(state: Path) -> list[str]:
    commands = openclaw.read_config(state).get("commands")
    owners = commands.get("ownerAllowFrom") if isinstance(commands, dict) else None
    return [str(owner) for owner in owners] if isinstance(owners, list) else []


def _agents_with_another_workspace(ours: Path) -> set[str]:
    """Agents that OpenClaw keeps apart stay apart. A workspace that is no agent's stands for the main one's."""
    state = openclaw.state_folder()
    agents = openclaw.read_config(state).get("agents")
    listed = agents.get("list", agents.get("entries")) if isinstance(agents, dict) else None
    if isinstance(listed, dict):
        listed = [{"id": name, **entry} for name, entry in listed.items() if isinstance(entry, dict)]
    if not isinstance(listed, list):
        return set()
    workspaces = {"main": openclaw.default_workspace(state).resolve()}
    for entry in listed:
        if isinstance(entry, dict) and isinstance(entry.get("workspace"), str):
            workspaces[str(entry.get("id")).lower()] = Path(
                re.sub("^~(?=/|$)", lambda _: str(Path.home()), entry["workspace"])
            ).resolve()
    served = ours.resolve() if ours.resolve() in workspaces.values() else workspaces["main"]
    return {agent for agent, folder in workspaces.items() if folder != served}
