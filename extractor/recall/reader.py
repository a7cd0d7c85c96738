"""Opening the memory to answer from it, without ever waiting for a job that is writing."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from extractor.core import database
from extractor.core.workspace import Workspace
from extractor.memory.memory import Memory

log = logging.getLogger(__name__)

_PATIENCE_MILLISECONDS = 500


@contextmanager
def open_memory(workspace: Workspace) -> Iterator[Memory]:
    with closing(database.connect(workspace)) as db:
        db.execute(f"PRAGMA busy_timeout = {_PATIENCE_MILLISECONDS}")
        memory = Memory(workspace, db)
        refresh(memory)
        yield memory


def refresh(memory: Memory) -> None:
    with unless_busy("Your latest edits to learned.md were not taken in"):
        memory.sync()


@contextmanager
def unless_busy(consequence: str) -> Iterator[None]:
    """For the writes that go with an answer. If another program holds the store, the answer goes out without them."""
    try:
        yield
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
            raise
        log.warning("%s, because another run is writing to the store.", consequence)
