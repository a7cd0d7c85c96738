"""Finds the transcripts. This is all that an unchanged file costs, so it works on plain strings and one `stat`."""

import os
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from extractor import agents
from extractor.agents.shared.store import Store
from extractor.collect.journals import layout
from extractor.collect.messages import Place
from extractor.collect.selection import Selection
from extractor.core.workspace import Workspace

READER_VERSION = 2  # raise it when the same bytes would give other turns, and everything is read again
_NOT_SEARCHED = frozenset((".git", "node_modules", ".venv", ".extractor", ".dreams", layout.OWN_SKILL))
_TRANSCRIPT_NAME = r"\.(?:jsonl|ndjson)(?:$|\.(?:reset|deleted|zst|gz))"
_BACKUP_NAME = r"\.(?:bak(?![a-z])|migrated$|checkpoint\.|trajectory\.|lock$|tmp$)"


@dataclass(slots=True)
class Listing:
    roots: list[Path]
    # By path. A stamp is unique to its file, and changes when the file or our rules do.
    stamps: dict[str, int] = field(default_factory=dict)
    places: dict[str, Place] = field(default_factory=dict)  # by folder
    skipped: Counter[str] = field(default_factory=Counter)
    missing: list[Path] = field(default_factory=list)  # of the roots
    errors: list[str] = field(default_factory=list)

    def place_of(self, path: str) -> Place:
        return self.places[path.rpartition(os.sep)[0] or os.sep]


def is_within(path: str | bytes, roots: Iterable[Path]) -> bool:
    """By its name alone: the file need not exist."""
    file = Path(os.fsdecode(path))
    return any(file.is_relative_to(os.path.normpath(root)) for root in roots)


def find_sources(workspace: Workspace) -> Listing:
    return _Search(workspace).run()


class _Search:
    def __init__(self, workspace: Workspace) -> None:
        settings = self._settings = workspace.settings
        self._selection = Selection(workspace)
        self._rules = repr((READER_VERSION, str(settings.timezone), settings.deleted_sessions, self._selection.rules))
        self._gateways = {agent.program: agent.gateway for agent in agents.every() if agent.gateway}
        self._owners: dict[str, frozenset[str]] = {}  # by a gateway's folder
        self._is_store = _any_name(agent.store.file_names for agent in agents.every() if agent.store)
        self._is_subagents = _any_name(agent.subagent_files for agent in agents.every())
        self._is_no_transcript = _any_name(agent.other_files for agent in agents.every())
        self._searched: set[str] = set()
        self._followed_links: set[Path] = set()
        unnamed = {} if settings.sessions else self._gateways
        self._kept_apart = {program: gateway.kept_apart(workspace.root) for program, gateway in unnamed.items()}
        roots = settings.sessions or [gateway.default_sessions() for gateway in unnamed.values()]
        self._listing = Listing(list(dict.fromkeys(roots)))

    def run(self) -> Listing:
        for root in self._listing.roots:
            path = os.path.normpath(root)
            try:
                if root.is_dir():
                    self._search(path)
                elif not root.exists():
                    self._listing.missing.append(root)
                elif not root.is_file():
                    self._listing.errors.append(f"{root} is not a file or a folder. Save it as a file first.")
                else:  # named, so read whatever its name
                    self._stamp(Path(path))
            except OSError as error:
                self._cannot_read(path, error)
        return self._listing

    def _search(self, folder: str) -> None:
        if folder in self._searched:
            return
        self._searched.add(folder)
        try:
            with _opened(folder) as handle, os.scandir(handle) as entries:
                others = self._stamp_usual(folder, entries)
        except OSError as error:
            self._cannot_read(folder, error)
            return
        for name in others:
            path = Path(folder, name)
            try:
                if path.is_dir():
                    self._descend(path)
                elif path.is_file() and self._is_wanted(name):
                    self._stamp(path)
            except FileNotFoundError:
                continue  # its agent deleted it just now
            except OSError as error:
                self._cannot_read(str(path), error)

    def _stamp_usual(self, folder: str, entries: Iterable[os.DirEntry[str]]) -> list[str]:
        """Stamps the files called `NAME.jsonl` and the journals, which are nearly all, and returns the other names."""
        if (salt := self._enter(folder)) is None:
            return []
        stamps, prefix, skill = self._listing.stamps, folder.rstrip(os.sep) + os.sep, layout.skill_folder(folder)
        holds_only_journals = skill and skill.parent.name == "journals"
        others = []
        for entry in entries:
            name = entry.name
            is_journal = skill and layout.is_journal_name(name)
            is_usual = name.partition(".")[2] == "jsonl" and not self._is_subagents(name)
            if holds_only_journals and not is_journal and entry.is_file():
                self._listing.skipped["file that is not a journal"] += 1
            elif (is_usual or is_journal) and entry.is_file():
                try:
                    stamps[prefix + name] = _stamp_of(name, entry.stat(), salt)
                except OSError:
                    others.append(name)  # the slower way says why
            else:
                others.append(name)
        return others

    def _stamp(self, path: Path) -> None:
        if (salt := self._enter(str(path.parent))) is None:
            return
        stamp = _stamp_of(path.name, path.stat(), salt)
        with suppress(FileNotFoundError):  # any reader may touch a log's ctime
            if ".jsonl" not in path.name and (beside := _store_named(path.name).companion(path).stat()).st_size:
                stamp = hash((stamp, beside.st_size, beside.st_mtime_ns))
        self._listing.stamps[str(path)] = stamp

    def _descend(self, folder: Path) -> None:
        if folder.name in _NOT_SEARCHED:
            return
        reasons = (agent.why_skip_folder(folder) for agent in agents.every() if agent.why_skip_folder)
        if (reason := next((each for each in reasons if each is not None), None)) is not None:
            if reason:
                self._listing.skipped[reason] += sum(".jsonl" in name for each in os.walk(folder) for name in each[2])
        elif folder.is_symlink():
            self._follow(folder)
        else:
            self._search(str(folder))

    def _follow(self, link: Path) -> None:
        target = link.resolve()
        leads_back_up = link.parent.resolve().is_relative_to(target)
        if target not in self._followed_links and not leads_back_up:
            self._followed_links.add(target)
            self._search(str(link))

    def _is_wanted(self, name: str) -> bool:
        name = name.lower()
        if ".jsonl" in name and re.search(_BACKUP_NAME, name):
            reason = "backup file"
        elif name.startswith("._") or not (re.search(_TRANSCRIPT_NAME, name) or self._is_store(name)):
            reason = "file that is not .jsonl"
        elif ".deleted." in name and not self._settings.deleted_sessions:
            reason = "deleted session"
        elif self._is_no_transcript(name):
            reason = "agent's bookkeeping"
        elif self._is_subagents(name):
            reason = "subagent file"
        else:
            return True
        self._listing.skipped[reason] += 1
        return False

    def _enter(self, folder: str) -> int | None:
        """Notes whose folder this is, and returns a salt for its stamps; None if the agent is not to be read."""
        program, home, agent = self._gateway_of(folder)
        if agent in self._kept_apart.get(program, ()):
            self._listing.skipped["agent with another workspace"] += 1
            return None
        if agent and not self._selection.allows_agent(program, agent):
            self._listing.skipped["excluded agent"] += 1
            return None
        if home not in self._owners:
            named = [*self._settings.owners, *(self._gateways[program].owners(Path(home)) if home else ())]
            self._owners[home] = frozenset(owner.strip().lower() for owner in named) - {"*", ""}
        rules = zlib.crc32(f"{self._rules} {sorted(self._owners[home])}".encode())
        self._listing.places[folder] = Place(agent or "main", self._owners[home], rules)
        return zlib.crc32(os.fsencode(folder), rules)

    def _gateway_of(self, folder: str) -> tuple[str, str, str]:
        """The program, its own folder and its agent's name. All are empty for a folder that is no gateway's."""
        for program, gateway in self._gateways.items():
            if found := gateway.agent_in(folder):
                return program, *found
        return "", "", ""

    def _cannot_read(self, path: str, error: OSError) -> None:
        self._listing.errors.append(f"Cannot read {path}: {error.strerror}. Check its permissions.")


def _store_named(name: str) -> type[Store]:
    stores = (agent.store for agent in agents.every() if agent.store)
    return next((store for store in stores if re.fullmatch(store.file_names, name, re.IGNORECASE)), Store)


def _any_name(patterns: Iterable[str]) -> Callable[[str], object]:
    return re.compile("|".join(filter(None, patterns)), re.IGNORECASE).fullmatch


def _stamp_of(name: str, stat: os.stat_result, salt: int) -> int:
    named = zlib.crc32(name.encode("utf-8", "surrogateescape"))
    return hash((named, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino, salt))


@contextmanager
def _opened(folder: str) -> Iterator[int | str]:
    """Through an open folder, each `stat` is spared the walk down its path. Windows cannot open one."""
    if os.scandir not in os.supports_fd:
        yield folder
        return
    handle = os.open(folder, os.O_RDONLY)
    try:
        yield handle
    finally:
        os.close(handle)
