"""Locks that the kernel holds, so that a killed process never leaves one behind."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from extractor.core import files
from extractor.core.workspace import Workspace

if TYPE_CHECKING:
    from filelock import BaseFileLock

log = logging.getLogger(__name__)


def named_lock(workspace: Workspace, name: str) -> "BaseFileLock":
    from filelock import FileLock

    return FileLock(files.make_private_folder(workspace.private) / f"{name}.lock")


@contextmanager
def run_lock(workspace: Workspace) -> Iterator[None]:
    """Orders the long jobs: waits for the one that is running."""
    from filelock import Timeout

    lock = named_lock(workspace, "run")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("Another run is working in %s. Waiting for it.", workspace.root)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
