"""Telling a live process's open calls from a dead one's.

A process that makes calls holds a lock that its reservations name. The kernel frees it however the process ends,
and, unlike a process id, it is never reused and means the same in every container that shares the workspace.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from extractor.core import files
from extractor.core.workspace import Workspace


@contextmanager
def hold(workspace: Workspace) -> Iterator[str]:
    """Yields a new caller's name, which is alive until the block ends."""
    name = f"caller-{os.urandom(8).hex()}"
    path = files.make_private_folder(workspace.private) / f"{name}.lock"
    alive(workspace)  # clears away what dead callers left
    try:
        with FileLock(path, thread_local=False):
            yield name
    finally:
        _remove(path)


def alive(workspace: Workspace) -> set[str]:
    """The callers that are alive. The files that dead ones left are removed."""
    names = set()
    for path in workspace.private.glob("caller-*.lock"):
        try:
            with FileLock(path, blocking=False):
                _remove(path)
        except Timeout:
            names.add(path.stem)
    return names


def _remove(path: Path) -> None:
    with suppress(OSError):  # a file that stays is only clutter
        path.unlink()
