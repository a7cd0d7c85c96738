"""Warnings that were given with nobody watching. Each is a file of its own until a command has shown it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from extractor.core import clock, files
from extractor.core.workspace import Workspace

log = logging.getLogger(__name__)

_ABOUT_ONE_ANSWER = "extractor.recall"  # such as a busy store, of which nothing is left afterwards


class _Saver(logging.Handler):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(logging.WARNING)
        self._workspace = workspace

    def emit(self, record: logging.LogRecord) -> None:
        import hashlib

        from extractor.collect.redact import redact

        if record.name.startswith((_ABOUT_ONE_ANSWER, __name__)) or not self._workspace.private.is_dir():
            return
        text = redact(record.getMessage()).encode(errors="replace")  # it may quote the user's own line
        path = _folder(self._workspace) / f"{hashlib.sha256(text).hexdigest()[:16]}.txt"
        with suppress(OSError):  # it is on stderr too, and must not end the work
            files.replace_file(path, f"{clock.now():%Y-%m-%d %H:%M} UTC, in the background: ".encode() + text)


@contextmanager
def saving(workspace: Workspace) -> Iterator[None]:
    files.clear_abandoned_drafts(_folder(workspace))
    logger, saver = logging.getLogger("extractor"), _Saver(workspace)
    logger.addHandler(saver)
    try:
        yield
    finally:
        logger.removeHandler(saver)


def waiting(workspace: Workspace) -> dict[Path, str]:
    """Oldest first."""
    found = {}
    for path in _folder(workspace).glob("*.txt"):
        with suppress(OSError):  # another command has just shown it
            found[path] = path.read_text(encoding="utf-8", errors="replace")
    return dict(sorted(found.items(), key=lambda item: item[1]))


def show(workspace: Workspace) -> None:
    """Give each again, for the last time."""
    for path, text in waiting(workspace).items():
        log.warning("%s", text)
        with suppress(OSError):
            path.unlink()


def _folder(workspace: Workspace) -> Path:
    return workspace.private / "unseen-warnings"
