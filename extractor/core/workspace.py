"""The folder that holds one memory, with its settings, store and cap."""

import functools
import os
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from extractor.core import files, openclaw, settings_file
from extractor.core.errors import UsageError
from extractor.core.settings import Settings, load_settings
from extractor.core.settings_file import SETTINGS_NAME

APP_NAME = "dreaming-extractor"
_STORE = "state.db"
_OWNER = "owner"  # in a private folder outside: the machine's name in the logs, a space, and the workspace's path


@dataclass(frozen=True, slots=True)
class Workspace:
    root: Path
    settings: Settings

    @classmethod
    def open(cls, root: str | Path | None = None, **flags: object) -> Self:
        """Find the workspace and read its settings, which `flags` override. Writes nothing."""
        if root == "":
            raise UsageError("--workspace is empty, as when a variable is not set. Name a folder, or leave it out.")
        folder = files.user_path(root or os.environ.get("EXTRACTOR_WORKSPACE") or _default_root()).absolute()
        if folder.exists() and not folder.is_dir():
            raise UsageError(f"The workspace {folder} is a file. Give --workspace the folder that holds `memory/`.")
        return cls(folder, load_settings(folder, flags, config_folder() / "this-machine" / SETTINGS_NAME))

    def absence(self) -> str | None:
        """What to tell the user if the folder is not there, as after a slip in its name."""
        return None if self.root.exists() else f"There is no memory in {self.root}: that folder does not exist yet."

    @property
    def learned(self) -> Path:
        return self.root / "memory" / "learned.md"

    @property
    def instincts(self) -> Path:
        return self.root / "memory" / "instincts.md"

    @property
    def logs(self) -> Path:
        """What machines that share the memory tell each other."""
        return self.root / "memory" / "sync"

    @property
    def clean_text_folder(self) -> Path:
        is_inside = self.private == self.private_inside
        return (self.root / "memory" / ".dreams" if is_inside else self.private) / "extraction-input"

    @property
    def private(self) -> Path:
        """A shared memory's lies outside the workspace, once an earlier store has been moved, and then for good."""
        inside, outside = self.private_inside, self.private_outside
        if outside.is_dir():
            return outside
        if (inside / _STORE).exists():
            return inside
        return self._private_before_move() or (outside if self.settings.sync else inside)

    def _private_before_move(self) -> Path | None:
        """That of a workspace which wrote some of these logs, and is no longer anywhere else."""
        for note in sorted(self.private_outside.parent.glob(f"*/{_OWNER}")) if self.logs.is_dir() else ():
            with suppress(OSError):  # another workspace's trouble must not stop this one
                machine, _, path = os.fsdecode(note.read_bytes()).partition(" ")
                if any(self.logs.glob(f"{machine}-*")) and (not Path(path).exists() or self.root.samefile(path)):
                    return note.parent
        return None

    def note_owner(self, machine: str) -> None:
        """So that the store is found again if the workspace is moved."""
        note, content = self.private_outside / _OWNER, os.fsencode(f"{machine} {files.followed(self.root)}")
        if note.parent.is_dir() and files.read_if_present(note) != content:
            files.replace_file(note, content)

    @property
    def private_inside(self) -> Path:
        return self.root / ".extractor"

    @property
    def private_outside(self) -> Path:
        return state_folder() / "workspaces" / _short_name(self.root)

    @property
    def store(self) -> Path:
        return self.private / _STORE


@functools.cache
def _short_name(root: Path) -> str:
    path = files.followed(root)
    return f"{path.name[:40]}-{zlib.crc32(bytes(path)):08x}"


def data_folder() -> Path:
    import platformdirs

    return platformdirs.user_data_path(APP_NAME, appauthor=False)


def config_folder() -> Path:
    """What `init` keeps for the user, outside every workspace. Each command looks here, so no library is loaded."""
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / APP_NAME


def state_folder() -> Path:
    """What must outlast a workspace's own files."""
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / APP_NAME


def chosen_pointer() -> Path:
    """The file that names the workspace which `init` chose."""
    return config_folder() / "workspace"


def chosen_root() -> Path | None:
    written = files.read_text(chosen_pointer()).strip("\n") if chosen_pointer().is_file() else ""
    return Path(written) if written else None


def started_by_plugin() -> bool:
    """The marketplace's plugin cannot name a workspace, and runs in whatever repository the agent has opened."""
    return bool(os.environ.get("EXTRACTOR_PLUGIN"))


def _default_root() -> Path:
    try:
        here = Path.cwd()
    except FileNotFoundError as error:
        raise UsageError("The current folder has been deleted. Change to another, or give --workspace.") from error
    # Settings name programs to run and servers to send transcripts to, so a clone must not bring its own.
    if not started_by_plugin() and (settings_file.find(here) or (here / "memory" / "learned.md").exists()):
        return here
    if chosen := chosen_root():
        return chosen
    if (theirs := openclaw.default_workspace(openclaw.state_folder())).is_dir():
        return theirs
    return data_folder() / "workspace"
