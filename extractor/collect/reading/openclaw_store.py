"""OpenClaw's SQLite store: live sessions, cold storage and archives. Its other tables hold keys, and are never read."""

import io
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import IO, Any

import msgspec
import zstandard

from extractor.collect.conversation.rules import Bookmark
from extractor.collect.formats import lines
from extractor.collect.formats.lines import Line
from extractor.collect.formats.openclaw import OpenClawReader
from extractor.collect.messages import Job, Message, Outcome, Portion
from extractor.collect.reading import session as reading

_BUSY_SECONDS = 5
_WAL_BYTE = 18
_UNATTENDED_KEYS = (":subagent:", ":cron:", ":hook:", ":dreaming-")
_UNREADABLE_ROW = b"?\n"  # counted as a broken line


class _ColdRow(msgspec.Struct):
    seq: int = 0
    event_json: str = ""


class _ColdRecord(msgspec.Struct):
    kind: str
    row: _ColdRow | None = None


def read_store(job: Job, head: bytes) -> Iterator[Message]:
    try:
        with closing(_open(Path(job.path), head)) as db:
            db.execute("BEGIN")  # one view of the store, however the gateway writes meanwhile
            yield from _Store(job, db).read()
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            fix = "Another program has locked it; run again when that is done."
        elif code == sqlite3.SQLITE_ERROR:
            fix = "Its layout is not one that this version knows; upgrade Dreaming Extractor."
        else:
            fix = "Check its permissions, and run `openclaw doctor`."
        yield Outcome(job.path, error=f"Cannot read OpenClaw's store {job.path}: {error}. {fix}")


def _open(path: Path, head: bytes) -> sqlite3.Connection:
    # With no log, nobody has the store open and the file is all of it. An ordinary reader would create a log.
    path = path.resolve()
    at_rest = head[_WAL_BYTE : _WAL_BYTE + 1] == b"\x02" and not Path(f"{path}-wal").exists()
    uri = f"{path.as_uri()}?mode=ro{'&immutable=1' if at_rest else ''}"
    db = sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS, isolation_level=None)
    db.row_factory = sqlite3.Row
    return db


class _Store:
    def __init__(self, job: Job, db: sqlite3.Connection) -> None:
        self._job, self._db = job, db
        self._names: list[str] = []
        self._warnings: list[str] = []
        self._unpacker = zstandard.ZstdDecompressor()
        self._tables = {row[0] for row in db.execute("SELECT name FROM sqlite_master")}
        self._windows = {row["session_id"]: row for row in self._rows("session_windows")}
        self._forgotten = {row["session_id"] for row in self._rows("memory_session_tombstones")}
        columns = {row["name"] for row in db.execute("PRAGMA table_info(transcript_events)")}
        self._event = f"seq, CAST(event_json AS BLOB), {'event_zstd' if 'event_zstd' in columns else 'NULL'}"

    def read(self) -> Iterator[Message]:
        generations = {row["session_id"]: row["generation"] for row in self._rows("transcript_rewrite_watermarks")}
        self._db.execute(
            f"SELECT {self._event} FROM transcript_events LIMIT 0"
        )  # fails on another layout, even if empty
        for session, last in self._db.execute("SELECT session_id, max(seq) FROM transcript_events GROUP BY session_id"):
            if session not in self._forgotten:
                yield from self._live(session, last, generations.get(session))
        for row in self._rows("session_transcript_cold_archives"):
            yield from self._archive("session_transcript_cold_archives", row)
        for row in self._rows("session_transcript_archives"):
            if row.get("reason") == "reset" or self._job.deleted_sessions:
                yield from self._archive("session_transcript_archives", row)
        yield Outcome(self._job.path, tuple(self._names), tuple(self._forgotten), warnings=tuple(self._warnings))

    def _rows(self, table: str) -> list[dict[str, Any]]:
        """A table that older stores lack, without its blobs."""
        if table not in self._tables:
            return []
        wanted = (
            "session_id",
            "session_key",
            "chat_type",
            "spawned_by",
            "hook_external_content_source",
            "generation",
            "reason",
            "archive_name",
        )
        columns = [row["name"] for row in self._db.execute(f"PRAGMA table_info({table})") if row["name"] in wanted[1:]]
        rows = self._db.execute(f"SELECT {', '.join(['session_id', *columns])} FROM {table}")
        return [dict.fromkeys(wanted) | dict(row) for row in rows]

    def _beginning(self, session: str, window: dict[str, Any]) -> Bookmark:
        start, key = reading.beginning(self._job, session), window.get("session_key") or ""
        start.state.direct = window.get("chat_type") == "direct" or (
            not window.get("chat_type") and key.endswith(":main")
        )
        start.state.unattended = bool(
            window.get("spawned_by")
            or window.get("hook_external_content_source")
            or any(mark in key for mark in _UNATTENDED_KEYS)
        )
        if key.startswith("agent:") and start.state.agent == "main":  # the store was copied out of its agent's folder
            start.state.agent = key.split(":")[1]
        return start

    def _live(self, session: str, last: int, generation: str | None) -> Iterator[Portion]:
        self._names.append(session)
        start = reading.earlier_bookmark(self._job, session)
        if start is None or start.check != self._check(session, start.end, generation):
            start = self._beginning(session, self._windows.get(session, {}))
        elif start.end == last:
            return
        rows = self._db.execute(
            f"SELECT {self._event} FROM transcript_events WHERE session_id = ? AND seq >= ? ORDER BY seq",
            (session, start.line - 1),
        )
        events = ((seq + 1, 0, self._unpacked(text, packed)) for seq, text, packed in rows)
        yield from reading.read_copy(
            self._job, session, OpenClawReader, start, events, end=last, check=self._check(session, last, generation)
        )

    def _check(self, session: str, last: int, generation: str | None) -> str:
        """OpenClaw changes the generation when it rewrites rows; the rest notices a store that was swapped."""
        where = "FROM transcript_events WHERE session_id = ? AND seq"
        count = self._db.execute(f"SELECT count(*) {where} <= ?", (session, last)).fetchone()[0]
        row = self._db.execute(f"SELECT {self._event} {where} = ?", (session, last)).fetchone()
        return f"{generation} {count} {row and zlib.crc32(row[1] or row[2] or b'')}"

    def _unpacked(self, text: bytes | None, packed: bytes | None) -> bytes | None:
        if text is None:
            try:
                text = self._unpacker.stream_reader(packed or b"").read(lines.LINE_LIMIT) or _UNREADABLE_ROW
            except zstandard.ZstdError:
                return _UNREADABLE_ROW
        return text + b"\n" if len(text) < lines.LINE_LIMIT else None

    def _archive(self, table: str, row: dict[str, Any]) -> Iterator[Portion]:
        """An archive never changes, so it is read once for each day that is asked for."""
        session, name = row["session_id"], f"archive {row['archive_name']}"
        if session in self._forgotten:
            return
        self._names.append(name)
        if reading.earlier_bookmark(self._job, name):
            return
        start = self._beginning(session, self._windows.get(session, row))
        try:
            with self._open_archive(table, row["archive_name"]) as file:
                events = _without_cold_wrapping(lines.read_lines(file))
                yield from reading.read_copy(self._job, name, OpenClawReader, start, events, end=0, check="")
        except (OSError, lines.Damaged) as error:
            self._warnings.append(
                f"Cannot read the archive of session {session} in {self._job.path}: {error}. Restore it from a backup."
            )

    def _open_archive(self, table: str, name: str) -> IO[bytes]:
        blob = self._db.execute(f"SELECT archive_blob FROM {table} WHERE archive_name = ?", (name,)).fetchone()[0]
        if blob is not None:
            return io.BytesIO(blob)
        return (Path(self._job.path).parent.parent / "sessions" / "cold" / Path(name).name).open("rb")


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
