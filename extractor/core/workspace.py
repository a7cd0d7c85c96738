"""The folder that holds one memory, with its settings, store and cap."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from extractor.core import files, openclaw, settings_file
from extractor.core.errors import UsageError
from extractor.core.settings import Settings, load_settings

APP_NAME = "dreaming-extractor"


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
        return cls(folder, load_settings(folder, flags))

    @property
    def learned(self) -> Path:
        return self.root / "memory" / "learned.md"

    @property
    def instincts(self) -> Path:
        return self.root / "memory" / "instincts.md"

    @property
    def clean_text_folder(self) -> Path:
        return self.root / "memory" / ".dreams" / "extraction-input"

    @property
    def private(self) -> Path:
        return self.root / ".extractor"

    @property
    def store(self) -> Path:
        return self.private / "state.db"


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


def _default_root() -> Path:
    try:
        here = Path.cwd()
    except FileNotFoundError as error:
        raise UsageError("The current folder has been deleted. Change to another, or give --workspace.") from error
    if settings_file.find(here) or (here / "memory" / "learned.md").exists():
        return here
    if chosen := chosen_root():
        return chosen
    if (theirs := openclaw.default_workspace(openclaw.state_folder())).is_dir():
        return theirs
    return data_folder() / "workspace"
