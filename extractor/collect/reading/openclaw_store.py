"""OpenClaw's SQLite store: live sessions, cold storage and archives. Its other tables hold keys, and are never read."""

import io
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import IO, Annotated

import msgspec
import zstandard

from extractor.collect.conversation.bookmark import Bookmark
from extractor.collect.formats import lines
from extractor.collect.formats.compression import CannotUnpack
from extractor.collect.formats.lines import Line
from extractor.collect.formats.openclaw import OpenClawReader
from extractor.collect.messages import Message, Outcome, Portion, Task
from extractor.collect.names import safe_name
from extractor.collect.reading.session import SessionReading, beginning, earlier_bookmark
from extractor.core.terminal import count

_BUSY_SECONDS = 5
_WAL_BYTE = 18  # of the file's header; it is 2 in write-ahead mode
_UNATTENDED_KEYS = (":subagent:", ":cron:", ":hook:", ":dreaming-")
_UNREADABLE_ROW = b"?\n"  # counted as a broken line
_LAST_SEQ = 10**12 - 2  # a citation's line, which is `seq + 1`, has 12 digits at most
_IS_CITABLE = f"typeof(session_id) = 'text' AND typeof(seq) = 'integer' AND seq BETWEEN 0 AND {_LAST_SEQ}"
_COLD, _ARCHIVES = "session_transcript_cold_archives", "session_transcript_archives"
_WANTED_COLUMNS = (
    "session_id", "session_key", "chat_type", "spawned_by", "hook_external_content_source", "generation", "reason",
    "archive_name",
)  # fmt: skip

_Row = dict[str, str]


class _ColdRow(msgspec.Struct):
    seq: Annotated[int, msgspec.Meta(ge=0, le=_LAST_SEQ)] = 0
    event_json: str = ""


class _ColdRecord(msgspec.Struct):
    kind: str
    row: _ColdRow | None = None


def read_store(task: Task, header: bytes) -> Iterator[Message]:
    try:
        with closing(_open(Path(task.path), header)) as db:
            db.execute("BEGIN")  # one view of the store, however the gateway writes meanwhile
            yield from _Store(task, db).read()
    except sqlite3.Error as error:
        yield Outcome(task.source, error=f"Cannot read OpenClaw's store {task.path}: {error}. {_fix_for(error)}")


def _open(path: Path, header: bytes) -> sqlite3.Connection:
    # With no log, nobody has the store open and the file is all of it. An ordinary reader would create a log.
    path = path.resolve()
    at_rest = header[_WAL_BYTE : _WAL_BYTE + 1] == b"\x02" and not Path(f"{path}-wal").exists()
    uri = f"{path.as_uri()}?mode=ro{'&immutable=1' if at_rest else ''}"
    db = sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS, isolation_level=None)
    db.row_factory = sqlite3.Row
    db.text_factory = lambda text: text.decode(errors="replace")
    return db


def _fix_for(error: sqlite3.Error) -> str:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return "Another program has locked it; run again when that is done."
    if code == sqlite3.SQLITE_ERROR:
        return "Its layout is not one that this version knows; upgrade Dreaming Extractor."
    return "Check its permissions, and run `openclaw doctor`."


class _Store:
    def __init__(self, task: Task, db: sqlite3.Connection) -> None:
        self._task, self._db = task, db
        self._names: list[str] = []
        self._warnings: list[str] = []
        self._unpacker = zstandard.ZstdDecompressor()
        self._windows = {row["session_id"]: row for row in self._rows("session_windows")}
        watermarks = self._rows("transcript_rewrite_watermarks")
        self._generations = {row["session_id"]: row["generation"] for row in watermarks}
        self._forgotten = {row["session_id"] for row in self._rows("memory_session_tombstones")}
        packed = "event_zstd" if "event_zstd" in self._columns("transcript_events") else "NULL"
        self._events = (
            f"SELECT seq, CAST(event_json AS BLOB), CAST({packed} AS BLOB) FROM transcript_events WHERE {_IS_CITABLE}"
        )

    def read(self) -> Iterator[Message]:
        self._db.execute(f"{self._events} LIMIT 0")  # fails on another layout, even if it is empty
        for session, last in self._live_sessions():
            if session not in self._forgotten:
                yield from self._read_live(session, last)
        for table in (_COLD, _ARCHIVES):
            for row in self._rows(table):
                is_deleted = table == _ARCHIVES and row["reason"] != "reset"
                if row["session_id"] not in self._forgotten and (self._task.deleted_sessions or not is_deleted):
                    yield from self._read_archive(table, row)
        forgotten = tuple(map(safe_name, self._forgotten))
        yield Outcome(self._task.source, tuple(self._names), forgotten, warnings=tuple(self._warnings))

    def _columns(self, table: str) -> set[str]:
        return {row["name"] for row in self._db.execute(f"PRAGMA table_info({table})")}

    def _rows(self, table: str) -> list[_Row]:
        """The wanted columns as text. Older stores lack some tables and columns, which are then empty."""
        columns = self._columns(table)
        if not columns:
            return []
        present = {"session_id", *columns}  # without that one it is another layout, and the query should fail
        selected = (f"coalesce(CAST({name if name in present else 'NULL'} AS TEXT), '')" for name in _WANTED_COLUMNS)
        rows = self._db.execute(f"SELECT {', '.join(selected)} FROM {table}")
        return [dict(zip(_WANTED_COLUMNS, row, strict=True)) for row in rows]

    def _live_sessions(self) -> list[tuple[str, int]]:
        """Each with the `seq` of its last row."""
        query = f"SELECT session_id, max(seq), count(*) FROM transcript_events WHERE {_IS_CITABLE} GROUP BY session_id"
        sessions = self._db.execute(query).fetchall()
        every_row = self._db.execute("SELECT count(*) FROM transcript_events").fetchone()[0]
        if damaged := every_row - sum(rows for _, _, rows in sessions):
            self._warnings.append(
                f"{self._task.path}: skipped {count(damaged, 'row')} with no session or no valid position. "
                "Run `openclaw doctor`."
            )
        return [(session, last) for session, last, _ in sessions]

    def _beginning(self, session: str, window: _Row | None) -> Bookmark:
        """What the store knows of a session, and its records do not say."""
        start = beginning(self._task, session)
        if window:
            state, key, chat_type = start.state, window["session_key"], window["chat_type"]
            state.is_direct = chat_type == "direct" if chat_type else key.endswith(":main")
            was_spawned = bool(window["spawned_by"] or window["hook_external_content_source"])
            state.is_unattended = was_spawned or any(mark in key for mark in _UNATTENDED_KEYS)
            if key.startswith("agent:") and state.agent == "main":  # the store was copied out of its agent's folder
                state.agent = safe_name(key.split(":")[1])
        return start

    def _read_live(self, session: str, last: int) -> Iterator[Portion]:
        self._names.append(session)
        start = earlier_bookmark(self._task, session)
        if start is None or start.check != self._check(session, start.end):
            start = self._beginning(session, self._windows.get(session))
        elif start.end == last:
            return
        query = f"{self._events} AND session_id = ? AND seq >= ? ORDER BY seq"
        rows = self._db.execute(query, (session, start.line - 1))
        reading = SessionReading(self._task, session, OpenClawReader, start)
        yield from reading.read((seq + 1, 0, self._as_line(text, packed)) for seq, text, packed in rows)
        yield reading.finish(end=last, check=self._check(session, last))

    def _check(self, session: str, last: int) -> str:
        """OpenClaw changes the generation when it rewrites rows; the rest notices a store that was swapped."""
        query = "SELECT count(*) FROM transcript_events WHERE session_id = ? AND seq <= ?"
        rows = self._db.execute(query, (session, last)).fetchone()[0]
        row = self._db.execute(f"{self._events} AND session_id = ? AND seq = ?", (session, last)).fetchone()
        _, text, packed = row or (None, None, None)
        return f"{self._generations.get(session)} {rows} {zlib.crc32(text or packed or b'')}"

    def _as_line(self, text: bytes | None, packed: bytes | None) -> bytes | None:
        if text is None:
            try:
                text = self._unpacker.stream_reader(packed or b"").read(lines.LINE_LIMIT) or _UNREADABLE_ROW
            except zstandard.ZstdError:
                return _UNREADABLE_ROW
        return text + b"\n" if len(text) < lines.LINE_LIMIT else None

    def _read_archive(self, table: str, row: _Row) -> Iterator[Portion]:
        """An archive never changes, so it is read once for each day that is asked for."""
        session, name = row["session_id"], f"archive {row['archive_name']}"
        self._names.append(name)
        if earlier_bookmark(self._task, name):
            return
        start = self._beginning(session, self._windows.get(session, row))
        reading = SessionReading(self._task, name, OpenClawReader, start)
        failure = f"Cannot read the archive of session {session} in {self._task.path}"
        try:
            with self._open_archive(table, row["archive_name"]) as file:
                yield from reading.read(_without_cold_wrapping(lines.read_lines(file)))
            yield reading.finish(end=0, check="")
        except CannotUnpack as error:
            self._warnings.append(f"{failure}: {error}")
        except (OSError, ValueError) as error:  # the second is for a name that no file can have
            self._warnings.append(f"{failure}: {error}. Restore it from a backup.")

    def _open_archive(self, table: str, name: str) -> IO[bytes]:
        query = f"SELECT CAST(archive_blob AS BLOB) FROM {table} WHERE archive_name = ? AND archive_blob IS NOT NULL"
        if row := self._db.execute(query, (name,)).fetchone():
            return io.BytesIO(row[0])
        return (Path(self._task.path).parent.parent / "sessions" / "cold" / Path(name).name).open("rb")


def _without_cold_wrapping(archived: Iterable[Line]) -> Iterator[Line]:
    """Cold storage holds the store's rows, among others, where an archive holds the events themselves."""
    for number, offset, line in archived:
        try:
            record = msgspec.json.decode(line or b"", type=_ColdRecord)
        except (ValueError, RecursionError):
            yield number, offset, line
            continue
        if record.kind == "event" and record.row:
            yield record.row.seq + 1, 0, record.row.event_json.encode() + b"\n"
