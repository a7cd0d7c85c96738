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

RUN = "run"
WRITE = "write"  # held for each change to the memory, and never across a model call
QUEUE = "queue"  # held by a job while it waits for RUN


def named_lock(workspace: Workspace, name: str) -> "BaseFileLock":
    from filelock import FileLock

    return FileLock(files.make_private_folder(workspace.private) / f"{name}.lock")


@contextmanager
def run_lock(workspace: Workspace) -> Iterator[None]:
    """Orders the long jobs: waits for the one that is running."""
    lock = named_lock(workspace, RUN)
    if not _try(lock):
        log.info("Another run is working in %s. Waiting for it.", workspace.root)
        with named_lock(workspace, QUEUE):
            lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def if_free(workspace: Workspace, name: str) -> Iterator[bool]:
    """Holds the lock unless another does, and yields whether it got it."""
    lock = named_lock(workspace, name)
    try:
        yield _try(lock)
    finally:
        lock.release()


def is_held(workspace: Workspace, name: str) -> bool:
    with if_free(workspace, name) as free:
        return not free


def _try(lock: "BaseFileLock") -> bool:
    try:
        lock.acquire(blocking=False)
    except TimeoutError:
        return False
    return True
