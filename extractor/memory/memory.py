"""Keeps the store and learned.md in step. Call `sync` before reading facts, and `change` to alter them."""

import logging
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from extractor.core import files, locks, runs
from extractor.core.database import needs_redacting, transaction
from extractor.core.errors import ExtractorError
from extractor.core.terminal import count
from extractor.core.workspace import Workspace
from extractor.memory import changes, instincts, known_projects, learned_file, lost_lines, proposals, upgrade
from extractor.memory.editor import Editor
from extractor.memory.user_edits import UserEdits

if TYPE_CHECKING:
    from extractor.memory.shared.sharing import Sharing

log = logging.getLogger(__name__)

_READER_PATIENCE_SECONDS = 1  # after that a reader goes on: whoever holds the lock takes in the edits
_WRITE_ATTEMPTS = 20
_TIMESTAMP_GRAIN_SECONDS = 2  # the coarsest among file systems; within it an edit may leave the times as they were


class NotWritten(ExtractorError):
    """The change is in the store, and the file will follow once it can be written."""


class Memory:
    """With `dry_run`, `db` must be a copy: edits are taken into it, and nothing on disk changes."""

    def __init__(self, workspace: Workspace, db: sqlite3.Connection, *, dry_run: bool = False) -> None:
        self.workspace = workspace
        self.db = db
        self._dry_run = dry_run
        self._unchanged_stamp: tuple[int, ...] | None = None
        self._warned: set[str] = set()
        self._sharing: Sharing | None = None
        if workspace.settings.sync and workspace.private != workspace.private_inside:
            from extractor.memory.shared import sharing

            self._sharing = sharing.Sharing(workspace, db, dry_run=dry_run)

    def sync(self) -> None:
        """Take in the user's edits and finish what a crash left. A file that cannot be written is only a warning."""
        if not self._is_in_step():
            try:
                with self._lock(_READER_PATIENCE_SECONDS):
                    self._catch_up()
            except TimeoutError:
                log.debug("%s is being written; reading the store as it is.", self.workspace.learned)
        self._warn_of_losses()

    @contextmanager
    def change(self, run: str) -> Iterator[Editor]:
        """One transaction under the write lock; the files follow on exit. Raises NotWritten if they cannot."""
        with self._lock():
            self._catch_up()
            with transaction(self.db):
                yield Editor(self.db, run)
                warning = proposals.guard_size(self.db, run, self.workspace.settings.dream)
            if warning:
                self._warn_once(warning)
            self._write()
        self._warn_of_losses()

    def share(self, spent: Mapping[date, int]) -> None:
        """Like `sync`, but it waits for the lock, and tells the other machines what this one has spent."""
        with self._lock():
            self._catch_up()
            if self._sharing:
                self._sharing.exchange(spent)
                self._write()
        self._warn_of_losses()

    def restore(self) -> int:
        """Put back the lines that were lost by accident. Returns how many facts those are."""
        with self._lock():
            self._take_in()
            restored = lost_lines.release(self.db)
            self._write()
        return restored

    def _lock(self, timeout: float = -1) -> AbstractContextManager[object]:
        return nullcontext() if self._dry_run else locks.named_lock(self.workspace, locks.WRITE).acquire(timeout)

    def _is_in_step(self) -> bool:
        is_due = needs_redacting(self.db) or _has_withdrawn_turns(self.db)
        if is_due or learned_file.is_behind(self.db) or learned_file.has_late_writes(self.workspace):
            return False
        if self._sharing and not self._sharing.is_current():
            return False
        stamp = self._stamp()
        if stamp is not None and stamp == self._unchanged_stamp:
            return True
        if learned_file.read(self.workspace.learned) != learned_file.last_seen(self.db):
            return False
        self._unchanged_stamp = stamp
        return instincts.is_current(self.db, self.workspace)

    def _stamp(self) -> tuple[int, ...] | None:
        """What any later edit is sure to alter, or None while the file is too fresh for that."""
        try:
            info = self.workspace.learned.stat()
        except FileNotFoundError:
            return None
        if time.time() - max(info.st_mtime, info.st_ctime) < _TIMESTAMP_GRAIN_SECONDS:
            return None
        return info.st_ino, info.st_size, info.st_mtime_ns, info.st_ctime_ns

    def _catch_up(self) -> None:
        if not self._dry_run:
            with self._warning_if_not_written(), _writing(self.workspace.learned):
                files.clear_abandoned_drafts(files.followed(self.workspace.learned).parent)
                learned_file.carry_over_late_writes(self.workspace)
        is_upgrading = needs_redacting(self.db)
        if is_upgrading:
            self._take_in()  # first, as the user may have edited a line that is about to be redacted
            with transaction(self.db):
                upgrade.redact_store(self.db)
        self._take_in(reread=is_upgrading)
        if _has_withdrawn_turns(self.db):
            with transaction(self.db):
                if warning := _retire_withdrawn(self.db):
                    self._warn_once(warning)
        with self._warning_if_not_written():
            self._write()
            if is_upgrading:
                with _writing(self.workspace.private):
                    upgrade.finish(self.workspace, self.db, dry_run=self._dry_run)

    def _take_in(self, *, reread: bool = False) -> bytes | None:
        """Returns the file's content, which the store then agrees with."""
        content, seen = learned_file.read(self.workspace.learned), learned_file.last_seen(self.db)
        if self._sharing and content != seen and self._sharing.is_foreign(content, seen):
            self._tell(self._sharing.take_copy(content, seen))
        elif content != seen or (reread and seen):
            edits = UserEdits(self.workspace, self.db)
            with transaction(self.db):
                known_projects.link(self.db, known_projects.read_list(self.workspace))
                edits.take(seen, content, reread=reread)
            self._tell(edits)
        if self._sharing and not self._sharing.is_current():
            self._tell(self._sharing.exchange())
        return content

    def _tell(self, edits: UserEdits) -> None:
        for note in edits.notes:
            log.info("%s", note)
        for warning in edits.warnings:
            if self._sharing:  # a copy is read again just before it is replaced
                self._warn_once(warning)
            else:
                log.warning("%s", warning)

    def _write(self) -> None:
        if self._dry_run:
            return
        if self._sharing and not self._sharing.is_current():
            self._take_in()
        with _writing(self.workspace.learned):
            self._write_learned()
            if not self.workspace.settings.sync:
                known_projects.write_list(self.workspace, self.db)
        if self._sharing:
            with _writing(self.workspace.logs):
                self._sharing.finish()
        with _writing(path := self.workspace.instincts):
            if not instincts.write(self.db, self.workspace):
                self._warn_once(f"{path} is not ours, so the rules were not written to it. Rename it to get them.")

    def _write_learned(self) -> None:
        for _ in range(_WRITE_ATTEMPTS):
            if not learned_file.is_behind(self.db):
                return
            content = self._take_in()
            if learned_file.write(self.db, self.workspace, content, self._sharing.stamp() if self._sharing else None):
                return
        raise NotWritten(
            f"Another program keeps changing {self.workspace.learned}. "
            "The changes are kept, and the next command will write them."
        )

    def _warn_of_losses(self) -> None:
        if lost := lost_lines.count(self.db):
            self._warn_once(
                f"{self.workspace.learned} lacks the lines of {count(lost, 'fact')}. That looks like an accident, so "
                f"nothing was retired.\n  To restore them: extractor review approve {lost_lines.ITEM}"
                f"\n  If you meant it: extractor review reject {lost_lines.ITEM}"
            )

    @contextmanager
    def _warning_if_not_written(self) -> Iterator[None]:
        try:
            yield
        except NotWritten as error:
            self._warn_once(str(error))

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            log.warning("%s", message)


def _has_withdrawn_turns(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM withdrawn_turns").fetchone() is not None


def _retire_withdrawn(db: sqlite3.Connection) -> str | None:
    """The facts that rest only on turns since taken off the record. Returns what to tell the user.

    They are not erased, since the request may have been misunderstood.
    """
    rows = db.execute(
        """SELECT id FROM facts JOIN evidence ON fact_id = id
           WHERE origin = 'extracted' AND status IN ('active', 'superseded', 'pending')
           GROUP BY id HAVING min(turn_key IN withdrawn_turns) ORDER BY number"""
    )
    ids = [id for (id,) in rows]
    db.execute("DELETE FROM withdrawn_turns")
    if not ids:
        return None
    editor = Editor(db, runs.start(db, changes.WITHDRAW))
    for id in ids:
        editor.revise("retire", id, {"status": "retired"})
    runs.finish(db, editor.run, "complete")
    return (
        f"Retired {count(len(ids), 'fact')} from turns that were taken off the record since: {', '.join(ids)}. "
        f"To erase one for good: extractor forget ID. To take that back: extractor undo {editor.run}"
    )


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NotWritten(
            f"Cannot write {path}: {error.strerror or error}. Check its permissions, its folder's, and the free "
            "disk space. The changes are kept, and the next command will write them."
        ) from error
