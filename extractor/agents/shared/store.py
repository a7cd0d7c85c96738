"""Transcripts that are not JSON Lines: a database of many sessions, or a document that is rewritten whole."""

import sqlite3
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import ClassVar, NamedTuple

from extractor.agents.shared.lines import LINE_LIMIT, Line
from extractor.agents.shared.reader import Session
from extractor.core.files import sqlite_address

SQLITE_HEADER = b"SQLite format 3\x00"
_BUSY_SECONDS = 5
_WAL_BYTE = 18  # of the file's header; it is 2 in write-ahead mode


class StoredSession(NamedTuple):
    """One session, as numbered records for the agent's reader. Citations use those numbers as lines."""

    name: str  # unique in its store
    id: str
    end: int  # grows with the session
    # Given an earlier `end`: a value that stays the same unless the records up to there were rewritten.
    check: Callable[[int], str]
    records: Callable[[int], Iterable[Line]]  # from this line on
    prepare: Callable[[Session], None] | None = None  # sets what the store knows of it, and its records do not say
    kind: str = "session"  # for messages


class Store(ABC):
    """One file. It is asked for its sessions whenever it has changed, and only what is new in them is read."""

    title: ClassVar[str]
    file_names: ClassVar[str]  # a pattern for a whole name
    if_damaged: ClassVar[str] = "Check its permissions, or restore it from a backup."

    def __init__(self, path: Path, *, deleted_sessions: bool) -> None:
        self.path = path
        self.deleted_sessions = deleted_sessions  # whether the settings want them
        self.forgotten: set[str] = set()  # the ids of sessions that the agent was told to forget
        self.warnings: list[str] = []

    @classmethod
    def recognises(cls, path: Path, header: bytes) -> bool:
        """Whether a file that the user has renamed is such a store."""
        return False

    @staticmethod
    def companion(path: Path) -> Path:
        """A file beside it whose change counts as its own. A database's newest rows are in its log."""
        return Path(f"{path.resolve()}-wal")

    @abstractmethod
    def sessions(self) -> Iterator[StoredSession]:
        """Each is read before the next is asked for. May raise sqlite3.Error, or ValueError for another layout."""


@contextmanager
def snapshot(path: Path) -> Iterator[sqlite3.Connection]:
    """Changes nothing, and locks nobody out. In write-ahead mode it is one view, however the agent writes meanwhile."""
    path = path.resolve()
    with path.open("rb") as file:  # closed before SQLite opens it, as closing it later would drop SQLite's locks
        has_log_mode = file.read(_WAL_BYTE + 1)[_WAL_BYTE:] == b"\x02"
    # With no log, nobody has the store open and the file is all of it. An ordinary reader would create a log.
    at_rest = has_log_mode and not Path(f"{path}-wal").exists()
    uri = f"{sqlite_address(path)}?mode=ro{'&immutable=1' if at_rest else ''}"
    with closing(sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS, isolation_level=None)) as db:
        db.row_factory = sqlite3.Row
        db.text_factory = lambda text: text.decode(errors="replace")
        if has_log_mode:  # in any other, a transaction would keep the agent from writing until it ends
            db.execute("BEGIN")
        yield db


def whole_session(id: str, records: list[bytes]) -> StoredSession:
    """The only session of a document. It is read on from where it was, as long as it has only grown."""

    def check(end: int) -> str:
        return str(zlib.crc32(b"\n".join(records[:end])))

    def from_line(first: int) -> Iterator[Line]:
        for number, record in enumerate(records[first - 1 :], first):
            yield number, 0, record if len(record) < LINE_LIMIT else None

    return StoredSession("", id, len(records), check, from_line)
