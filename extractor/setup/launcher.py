"""The command line by which another program starts us, with no help from a login shell."""

import os
import re
import shutil
import sys
from pathlib import Path

from extractor import agents
from extractor.core.errors import UsageError

ENV = "/usr/bin/env"
# Variables that are passed on. They say where files are, and none is a secret.
_PLACES = (
    *("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "HF_HOME", "EXTRACTOR_CACHE_DIR"),
    *(variable for agent in agents.every() for variable in agent.variables),
    "MEMPALACE_PALACE_PATH",
)
_MAY_BE_STARTED = ("claude", "codex", "node", "mempalace-mcp")
_SYSTEM_FOLDERS = ("/usr/bin", "/bin")


def program() -> list[str]:
    """What stands for `extractor`, in absolute paths."""
    places = [f"{variable}={value}" for variable in _PLACES if (value := os.environ.get(variable))]
    script = Path(sys.executable).with_name("extractor")
    start = [str(script)] if script.exists() else [sys.executable, "-P", "-m", "extractor"]
    return [ENV, *places, *start] if places else start


def command(name: str, workspace: Path) -> list[str]:
    """`extractor NAME` for this workspace."""
    words = [*program(), name, "--workspace", str(workspace)]
    if odd := [word for word in words if re.search("[\0-\x1f\ud800-\udfff]", word)]:
        raise UsageError(
            f"{odd[0]!r} holds a control character or a byte that is not UTF-8, which schedulers and agents cannot "
            "pass on. Use another folder."
        )
    return words


def program_in(words: list[str]) -> Path:
    """The file that such a command line starts, after any variables."""
    return next(Path(word) for word in words if word != ENV and Path(word).is_absolute())


def with_search_path(words: list[str]) -> list[str]:
    """For a scheduler, whose PATH lacks the folders of the programs that a run may start."""
    found = [str(Path(path).absolute().parent) for path in map(shutil.which, _MAY_BE_STARTED) if path]
    folders = dict.fromkeys([*found, *_SYSTEM_FOLDERS])
    return [ENV, f"PATH={os.pathsep.join(folders)}", *(words[1:] if words[0] == ENV else words)]


def search_path(words: list[str]) -> str:
    """The PATH that `with_search_path` gave them."""
    return words[1].removeprefix("PATH=")
