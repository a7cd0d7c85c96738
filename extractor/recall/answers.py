"""What every answer shares: opening the memory, even where it cannot be written, and showing a fact."""

import logging
import os
import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from extractor.core import database, files
from extractor.core.records import EVERYWHERE, MAIN_SCOPE, Fact
from extractor.core.terminal import one_line
from extractor.core.workspace import Workspace
from extractor.memory import usage
from extractor.memory.memory import Memory

log = logging.getLogger(__name__)

DEFAULT_LIMIT = 10  # facts
_PATIENCE_MILLISECONDS = 500
_LEAST_ROOM_BYTES = 128 * 1024  # for the store's log and its index; a full disk still takes an empty file


@contextmanager
def open_memory(workspace: Workspace, *, patient: bool = False) -> Iterator[Memory]:
    """With the user's edits taken in. Only a `patient` reader waits for another program's transaction."""
    obstacle = _why_not_writable(workspace)
    opened = database.connect_to_copy(workspace, in_memory=True) if obstacle else database.connect(workspace)
    with closing(opened) as db:
        if obstacle:
            log.warning("%s", obstacle)
        if not patient:
            db.execute(f"PRAGMA busy_timeout = {_PATIENCE_MILLISECONDS}")
        memory = Memory(workspace, db, dry_run=bool(obstacle))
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


def _why_not_writable(workspace: Workspace) -> str | None:
    if absence := workspace.absence():
        return absence
    consequence = "The answer comes from a copy of the store, and nothing is recorded."
    try:  # an agent's sandbox does not show in the permissions, so only an attempt tells
        with tempfile.TemporaryFile(dir=files.make_private_folder(workspace.private)) as trial:
            trial.write(bytes(_LEAST_ROOM_BYTES))
    except OSError as error:
        return f"Cannot write in {workspace.private} ({error.strerror}). {consequence}"
    if workspace.store.exists() and not os.access(workspace.store, os.W_OK):
        return f"{workspace.store} is read-only. {consequence}"
    return None


def describe(fact: Fact) -> str:
    """A fact in one line, without its id."""
    notes = [
        str(fact.date),
        f"confidence {fact.confidence:.2f}",
        fact.scope != MAIN_SCOPE and (EVERYWHERE if fact.scope == EVERYWHERE else f"in {fact.scope}"),
        fact.until and f"until {fact.until}",
        fact.superseded_on and f"superseded {fact.superseded_on}",
        fact.status not in ("active", "superseded") and fact.status,
    ]
    because = f"; because: {fact.because}" if fact.because else ""
    return one_line(f"{fact.statement}{because} ({', '.join(note for note in notes if note)})")


def listing(facts: list[Fact]) -> str:
    return "\n".join(f"{fact.id}  {describe(fact)}" for fact in facts) or "No fact matches."


def note_answer(db: sqlite3.Connection, facts: Sequence[Fact]) -> None:
    """Count the facts in an answer of ours as surfaced."""
    if facts:
        with unless_busy("This answer was not counted in the metrics"):
            usage.add_answer(db, facts)
