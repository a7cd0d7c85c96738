"""The memory for a reader that must neither write nor wait, and yet must heed the user's latest edits."""

import json
import logging
import sqlite3
from collections.abc import Iterator, Set
from contextlib import closing, contextmanager
from typing import NamedTuple

from extractor.core import database, files
from extractor.core.records import Fact
from extractor.core.workspace import Workspace

_QUICK_TO_READ = 200_000  # bytes of learned.md, or about 1,000 facts
_QUICK_TO_COPY = 50_000_000  # bytes of the store


class Snapshot(NamedTuple):
    db: sqlite3.Connection
    lines: Set[bytes] | None = None  # those of learned.md, if it has edits of which `db` does not know

    def stands(self, fact: Fact) -> bool:
        """False if the user has just deleted or changed its line."""
        if self.lines is None:
            return True
        (line,) = self.db.execute("SELECT line FROM facts WHERE id = ?", (fact.id,)).fetchone()
        return json.loads(line).encode(errors="surrogateescape") in self.lines


@contextmanager
def open_snapshot(workspace: Workspace) -> Iterator[Snapshot | None]:
    """Edits are taken into a copy if that is quick. None if only a run can make sense of this memory."""
    content = files.read_if_present(workspace.learned)
    size = workspace.store.stat().st_size if workspace.store.exists() else 0
    is_quick = len(content or b"") <= _QUICK_TO_READ and size <= _QUICK_TO_COPY
    if size and (db := database.connect_to_read(workspace)):
        with closing(db):
            if db.execute("SELECT 1 FROM last_seen WHERE content IS ?", (content,)).fetchone():
                yield Snapshot(db)
                return
            if not is_quick:
                yield Snapshot(db, frozenset((content or b"").splitlines()))
                return
    if not (content and is_quick):
        yield None
        return
    from extractor.memory.memory import Memory  # it takes as long to import as all the rest

    with closing(database.connect_to_copy(workspace, in_memory=True)) as copy:
        logging.disable(logging.WARNING)  # they would speak of changes that the store has yet to make
        try:
            Memory(workspace, copy, dry_run=True).sync()
        finally:
            logging.disable(logging.NOTSET)
        yield Snapshot(copy)
