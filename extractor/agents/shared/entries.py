"""For stores whose messages can be told apart only with the whole session in view.

The store says what each message is, as an `Entry`. A session that has changed in any way is read again from its
start, and its turns' keys see to it that none is paid for twice.
"""

import json
import sqlite3
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import msgspec

from extractor.agents.shared import chat
from extractor.agents.shared.lines import LINE_LIMIT, Line
from extractor.agents.shared.reader import Reader, Result, Said, one_result
from extractor.agents.shared.store import SQLITE_HEADER, Store, StoredSession, snapshot

UNDONE, INJECTED, SUMMARY, COMMAND = "message that was undone", "injected text", "summary", "slash command"
_LONGEST_RESULT = 2**18  # more than is ever kept of one

_Shape = TypeVar("_Shape")


class Entry(msgspec.Struct, omit_defaults=True):
    """One message. Its place in the session, from 1, is the line that is cited."""

    at: Any = None
    id: str = ""  # the same in every copy. With one under 8 characters, the time and the words must be the same too
    cwd: str = ""
    said: list[Said] = []
    # In a chat channel, where the words are a guest's unless the setting `owners` lists one of these ids.
    sender: list[str] | None = None
    channel: str = ""
    machine: str = ""  # the kind of a prompt that no person wrote
    context: str = ""  # what a hook or a plugin added
    reply: str = ""
    calls: list[tuple[str, str, Any]] = []  # the id, the tool and its arguments
    results: list[Result] = []
    form: list[Said] = []  # the questions that a tool put to the person, and the answers
    skipped: str = ""  # why it is no turn
    is_unknown: bool = False


_decode = msgspec.json.Decoder(Entry).decode


class EntryReader(Reader):
    @staticmethod
    def recognises(record: dict[str, Any], path: str) -> bool:
        return False  # entries are never in a file

    def read(self, line: bytes) -> None:
        conversation, entry = self.conversation, _decode(line)
        conversation.set_time(entry.at)
        conversation.set_cwd(entry.cwd)
        if conversation.abandoned:
            return
        if entry.skipped:
            conversation.skip(entry.skipped)
        if entry.is_unknown:
            conversation.skip_unknown()
        if reply := entry.reply.strip():
            conversation.assistant_said(entry.id, reply, final=not entry.calls)
        for call_id, name, arguments in entry.calls:
            conversation.tool_called(call_id, name, msgspec.json.encode(arguments))
        for call_id, text in entry.results:
            conversation.tool_returned(one_result(call_id, text))
        if entry.form:
            conversation.person_answered(entry.id, *self._by_speaker(entry, entry.form))
        if entry.machine in (chat.SUBAGENT_RESULT, chat.COMMAND_RESULT):  # what it says of these is for the person
            conversation.delegated_work_returned()
            conversation.skip(entry.machine)
        elif entry.machine:
            conversation.machine_prompted(entry.machine)
        if entry.said:
            conversation.person_said(entry.id, *self._by_speaker(entry, entry.said))
        if entry.context:
            conversation.context_given(entry.context)

    def _by_speaker(self, entry: Entry, parts: list[Said]) -> list[Said]:
        if entry.sender is None or chat.is_listed(self.conversation.owners, entry.sender, entry.channel):
            return parts
        return [part._replace(role="guest") if part.role == "user" else part for part in parts]


def session_of(id: str, stamp: object, entries: Callable[[], Iterable[Entry]]) -> StoredSession:
    """`stamp` changes whenever the session does. Only then are its entries asked for."""

    def records(first_line: int) -> Iterator[Line]:
        for number, entry in enumerate(entries(), 1):
            entry.results = [(call_id, text and _both_ends(text)) for call_id, text in entry.results]
            line = msgspec.json.encode(entry)
            yield number, 0, line + b"\n" if len(line) < LINE_LIMIT else None

    return StoredSession(id, id, 0, lambda end: str(stamp), records)


def _both_ends(result: str) -> str:
    half = _LONGEST_RESULT // 2
    return result if len(result) <= _LONGEST_RESULT else f"{result[:half]}\n{result[-half:]}"


def decoded(written: object, shape: type[_Shape]) -> _Shape | None:
    """A column of JSON. None if it has another shape."""
    if not isinstance(written, str | bytes):
        return None
    try:
        return msgspec.json.decode(written, type=shape)
    except (ValueError, RecursionError):
        # JavaScript cuts text in the middle of an emoji, which only the lenient decoder takes.
        with suppress(ValueError, RecursionError):
            mended = json.dumps(json.loads(written), ensure_ascii=False).encode(errors="replace")
            return msgspec.json.decode(mended, type=shape)
        return None


class Database(Store):
    """An agent's SQLite file. Only its tables of sessions and messages are read: others may hold keys."""

    layout: ClassVar[str]  # a query for the columns that every known version has

    @classmethod
    def recognises(cls, path: Path, header: bytes) -> bool:
        if header.startswith(SQLITE_HEADER):
            with suppress(sqlite3.Error), snapshot(path) as db:
                db.execute(f"{cls.layout} LIMIT 0")
                return True
        return False

    def sessions(self) -> Iterator[StoredSession]:
        with snapshot(self.path) as self._db:
            self.rows(f"{self.layout} LIMIT 0")  # fails on another layout, even if it is empty
            yield from self.list_sessions()

    @abstractmethod
    def list_sessions(self) -> Iterator[StoredSession]: ...

    def rows(self, query: str, *values: object) -> list[dict[str, Any]]:
        """All at once, so that no lock is held while they are worked on."""
        return [dict(row) for row in self._db.execute(query, values).fetchall()]

    def columns(self, table: str, *wanted: str) -> str:
        """For a SELECT, with NULL for those that older versions lack."""
        present = {row["name"] for row in self.rows(f"PRAGMA table_info({table})")}
        return ", ".join(name if name in present else f"NULL AS {name}" for name in wanted)

    def refuse_if_moved(self, known_version: int) -> None:
        """A later version that has sessions and no messages keeps them where we do not look."""
        if self.rows("SELECT 1 FROM sessions LIMIT 1") and not self.rows("SELECT 1 FROM messages LIMIT 1"):
            version = self.rows("SELECT max(version) AS version FROM schema_version")[0]["version"]
            if isinstance(version, int) and version > known_version:
                raise ValueError(f"it has version {version}, and no messages where version {known_version} has them")
