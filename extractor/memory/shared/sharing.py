"""What `Memory` does when `sync` is on. Call all but `is_current` with the write lock held."""

import re
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from extractor.core.database import transaction
from extractor.core.workspace import Workspace
from extractor.memory import instincts, learned_file, lost_lines
from extractor.memory.markdown.outline import Outline
from extractor.memory.shared import exchange, stamp
from extractor.memory.shared.copies import Copies
from extractor.memory.shared.exchange import Exchange
from extractor.memory.user_edits import UserEdits

# As Syncthing, Dropbox, Nextcloud and `extractor sync` name them.
_CONFLICT_COPY = re.compile(r"learned(?:\.sync-conflict-| \(.*conflict).*\.md", re.IGNORECASE)
_NUMBERED_COPY = re.compile(r"learned(?: \d+| ?\(\d+\))\.md")  # iCloud's or Google Drive's, if it has our stamp


class Sharing:
    def __init__(self, workspace: Workspace, db: sqlite3.Connection, *, dry_run: bool) -> None:
        self._workspace, self._db, self._dry_run = workspace, db, dry_run
        self._absorbed: dict[Path, bytes | None] = {}  # the conflict copies that go once learned.md is written
        self._had_forgotten_lines = False
        self._trouble: OSError | None = None

    def is_current(self) -> bool:
        return exchange.is_current(self._workspace, self._db) and not self._conflict_copies()

    def is_foreign(self, content: bytes | None, seen: bytes | None) -> bool:
        """False for the file that we last saw, with the user's edits."""
        new, old = (learned_file.parse(self._workspace.learned, each) for each in (content, seen))
        stamps = stamp.found_in(new)
        is_unproven = not learned_file.was_ever_seen(self._db) or (not stamps and learned_file.must_stamp(self._db))
        return is_unproven or stamps != stamp.found_in(old) or bool(Outline(new).conflicts)

    def take_copy(self, content: bytes | None, seen: bytes | None) -> UserEdits:
        with self._exchanging() as current:
            copies = Copies(self._workspace, self._db, current, UserEdits(self._workspace, self._db))
            copies.take(content, seen)
        self._had_forgotten_lines |= copies.had_forgotten_lines
        return copies.edits

    def exchange(self, spent: Mapping[date, int] | None = None) -> UserEdits:
        """Returns what conflict copies of learned.md had that was new."""
        found = {path: learned_file.read(path) for path in self._conflict_copies()}
        edits = UserEdits(self._workspace, self._db)
        with self._exchanging(spent) as current:
            for content in filter(None, found.values()):
                copies = Copies(self._workspace, self._db, current, edits)
                copies.take_conflict_copy(content)
        self._absorbed |= found
        return edits

    def stamp(self) -> str:
        if lost_lines.count(self._db):
            return stamp.render_unsettled(exchange.machine_id(self._db) or "")
        return stamp.render(exchange.vector(self._db))

    def finish(self) -> None:
        """Call it once learned.md is written. Raises OSError if the log could not be."""
        for path, content in self._absorbed.items():
            if learned_file.read(path) == content:
                path.unlink(missing_ok=True)
        self._absorbed.clear()
        self._workspace.note_owner(exchange.machine_id(self._db) or "")
        instincts.discard_copies(self._workspace)
        if self._had_forgotten_lines:
            learned_file.discard_old_files(self._workspace)
            self._had_forgotten_lines = False
        if error := self._trouble:
            raise error

    @contextmanager
    def _exchanging(self, spent: Mapping[date, int] | None = None) -> Iterator[Exchange]:
        with transaction(self._db):
            current = Exchange(self._workspace, self._db)
            current.trade(spent)
            yield current
        self._trouble = None
        try:
            if not self._dry_run:
                current.write_files()
        except OSError as error:  # the store has the entry, and a reader must still get its answer
            self._trouble = error

    def _conflict_copies(self) -> list[Path]:
        def is_one(path: Path) -> bool:
            if _NUMBERED_COPY.fullmatch(path.name):
                return bool(stamp.found_in(learned_file.parse(path, learned_file.read(path))))
            return _CONFLICT_COPY.fullmatch(path.name) is not None

        paths = self._workspace.learned.parent.glob("learned?*.md")
        return sorted(path for path in paths if path not in self._absorbed and is_one(path))
