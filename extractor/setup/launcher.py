"""The command line by which another program starts us, with no help from a login shell."""

import os
import re
import shutil
import sys
from pathlib import Path

from extractor import agents
from extractor.core import system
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
_ALSO_ON_WINDOWS = ("git", "taskkill")  # in place of those folders
_MODULE = ("-P", "-m", "extractor")


def program(*, for_job: bool = False) -> list[str]:
    """What stands for `extractor`, in absolute paths. A job also gets a PATH, and on Windows no console."""
    places = [f"{variable}={value}" for variable in _PLACES if (value := os.environ.get(variable))]
    python = Path(sys.executable)
    script, windowless = (
        python.with_name("extractor.exe" if system.WINDOWS else "extractor"),
        python.with_name("pythonw.exe"),
    )
    if for_job and system.WINDOWS and windowless.exists():
        start = [str(windowless), *_MODULE]
    else:
        start = [str(script)] if script.exists() else [str(python), *_MODULE]
    return _with_variables(start, [f"PATH={_job_path()}", *places] if for_job else places)


def _with_variables(start: list[str], variables: list[str]) -> list[str]:
    if system.WINDOWS:  # it has no `env`, and neither hooks nor tasks have a field for variables
        return [*start, *(word for variable in variables for word in ("--env", variable))]
    return [ENV, *variables, *start] if variables else start


def command(name: str, workspace: Path, *, for_job: bool = False) -> list[str]:
    """`extractor NAME` for this workspace."""
    words = [*program(for_job=for_job), name, "--workspace", str(workspace)]
    if odd := [word for word in words if re.search("[\0-\x1f\ud800-\udfff]", word)]:
        raise UsageError(
            f"{odd[0]!r} holds a control character or a byte that is not UTF-8, which schedulers and agents cannot "
            "pass on. Use another folder."
        )
    return words


def program_in(words: list[str]) -> Path:
    """The file that such a command line starts, after any variables."""
    return next(Path(word) for word in words if word != ENV and Path(word).is_absolute())


def search_path(words: list[str]) -> str:
    """The PATH in a job's command line."""
    return next(word for word in words if word.startswith("PATH=")).removeprefix("PATH=")


def _job_path() -> str:
    """A scheduler's own PATH lacks the folders of the programs that a run may start."""
    names = (*_MAY_BE_STARTED, *_ALSO_ON_WINDOWS) if system.WINDOWS else _MAY_BE_STARTED
    found = [str(Path(path).absolute().parent) for path in map(shutil.which, names) if path]
    return os.pathsep.join(dict.fromkeys([*found, *(() if system.WINDOWS else _SYSTEM_FOLDERS)]))
