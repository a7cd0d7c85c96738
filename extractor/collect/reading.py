"""Reads one source, which is a transcript, an agent's store or a journal, into portions of turns.

It never opens our own store, so it can run in other processes.
"""

import os
import re
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import msgspec

from extractor import agents
from extractor.agents.shared import lines
from extractor.agents.shared.agent import Agent
from extractor.agents.shared.lines import CannotUnpack, Line
from extractor.agents.shared.names import safe_name
from extractor.agents.shared.store import Store, StoredSession
from extractor.collect import detection
from extractor.collect.conversation.bookmark import Bookmark, State
from extractor.collect.conversation.turns import TurnFinder
from extractor.collect.detection import holds_nothing, is_in_unknown_code_page, mend, why_unreadable
from extractor.collect.journals import layout
from extractor.collect.messages import ONLY_COPY, Ending, Message, Outcome, Portion, Task
from extractor.collect.skips import CODE_PAGE, TOO_LONG, UNKNOWN_RECORD

_HEADER_BYTES = 100
_EXTENSIONS = re.compile(r"(?i)\.(?:jsonl|ndjson).*|\.\w{1,5}$")
# Bytes that are checked at each end of what was read. Any edit that changes the length moves the second end.
# An edit in between matters only if we hold the text that it changed, and only then is it worth looking for.
_QUICK_CHECK, _THOROUGH_CHECK = 2**14, 32 * 2**20

_PORTION_TURNS = 500  # these bound memory, and how long the store is locked
_PORTION_BYTES = 8 * 2**20


def read_source(task: Task) -> Iterator[Message]:
    """Always ends with an outcome: one bad source never stops the others."""
    path = task.path
    try:
        yield from _read_by_kind(task)
    except detection.UnknownFormat as found:
        yield Outcome(task.source, unknown=str(found))
    except FileNotFoundError:  # renamed since it was listed
        yield Outcome(task.source, warnings=(f"{path} went away while it was being read. Run again to find it.",))
    except OSError as error:
        yield Outcome(task.source, error=f"Cannot read {path}: {error.strerror or error}. Check its permissions.")
    except CannotUnpack as error:
        yield Outcome(task.source, error=f"Cannot unpack {path}: {error}")


def _read_by_kind(task: Task) -> Iterator[Message]:
    if skill := layout.skill_of(task.path):
        from extractor.collect.journals.reader import read_as_session  # few people have journals

        yield from read_as_session(task, skill)
        return
    path = Path(task.path)
    with path.open("rb", buffering=lines.BUFFER) as file:
        if not (agent := _agent_with_store(path, file.read(_HEADER_BYTES))):
            yield from _read_transcript(task, file)
    if agent and agent.store:  # with the file closed, as closing it later would drop SQLite's locks
        yield from _read_store(task, agent, agent.store(path, deleted_sessions=task.deleted_sessions))


def _agent_with_store(path: Path, header: bytes) -> Agent | None:
    by_name = agents.best(lambda agent: bool(agent.store and re.fullmatch(agent.store.file_names, path.name, re.I)))
    return by_name or agents.best(lambda agent: bool(agent.store and agent.store.recognises(path, header)))


def _read_store(task: Task, agent: Agent, store: Store) -> Iterator[Message]:
    names = []
    try:
        for session in store.sessions():
            names.append(session.name)
            failure = f"Cannot read {session.kind} {session.id} in {task.path}"
            try:
                yield from _read_stored(task, agent, session)
            except CannotUnpack as error:
                store.warnings.append(f"{failure}: {error}")
            except (OSError, ValueError) as error:  # the second is for a name that no file can have
                store.warnings.append(f"{failure}: {error}. Restore it from a backup.")
    except (sqlite3.Error, ValueError) as error:
        yield Outcome(task.source, error=f"Cannot read {store.title} {task.path}: {error}. {_fix_for(error, store)}")
    else:
        yield Outcome(task.source, tuple(names), tuple(map(safe_name, store.forgotten)), warnings=tuple(store.warnings))


def _read_stored(task: Task, agent: Agent, session: StoredSession) -> Iterator[Portion]:
    start = earlier_bookmark(task, session.name)
    if start is None or start.check != session.check(start.end):
        start = beginning(task, agent, session.id)
        if session.prepare:
            session.prepare(start.state)
    elif start.end == session.end:
        return
    reading = SessionReading(task, session.name, agent, start)
    yield from reading.read(session.records(start.line))
    yield reading.finish(end=session.end, check=session.check(session.end))


def _fix_for(error: Exception, store: Store) -> str:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return "Another program has locked it; run again when that is done."
    if isinstance(error, msgspec.DecodeError) and not isinstance(error, msgspec.ValidationError):
        return f"If its agent was writing it just now, run again. {store.if_damaged}"
    if code == sqlite3.SQLITE_ERROR or isinstance(error, ValueError):
        return "Its layout is not one that this version knows; upgrade Dreaming Extractor."
    return store.if_damaged


def _read_transcript(task: Task, file: IO[bytes]) -> Iterator[Message]:
    size = os.fstat(file.fileno()).st_size
    start = earlier_bookmark(task, ONLY_COPY)
    agent = agents.named(start.state.program) if start and _has_only_grown(file, size, start) else None
    if not (start and agent):
        agent = detection.detect(lines.read_lines(file), task.path)
        start = beginning(task, agent, _EXTENSIONS.sub("", Path(task.path).name))
    reading = SessionReading(task, ONLY_COPY, agent, start)
    if size:
        yield from reading.read(lines.read_lines(file, start.line, start.offset))
    else:
        reading.conversation.skip_unreadable("empty file")
    reach = _THOROUGH_CHECK if reading.conversation.kept.is_any_stored else _QUICK_CHECK
    yield reading.finish(end=size, check=_check(file, size, reach))
    yield Outcome(task.source, (ONLY_COPY,))


def _has_only_grown(file: IO[bytes], size: int, bookmark: Bookmark) -> bool:
    if not bookmark.offset or size <= bookmark.end:
        return False
    return any(bookmark.check == _check(file, bookmark.end, reach) for reach in (_QUICK_CHECK, _THOROUGH_CHECK))


def _check(file: IO[bytes], end: int, reach: int) -> str:
    """The file's inode, and a checksum of `reach` bytes at both ends of its first `end`."""
    checksum = 0
    for start, stop in (0, min(reach, end)), (max(end - reach, reach), end):
        file.seek(start)
        for position in range(start, stop, lines.BUFFER):
            checksum = zlib.crc32(file.read(min(lines.BUFFER, stop - position)), checksum)
    return f"{os.fstat(file.fileno()).st_ino} {checksum}"


def earlier_bookmark(task: Task, name: str) -> Bookmark | None:
    """Where the last reading stopped, if it was made by today's rules and kept the days that are now wanted."""
    earlier = task.earlier.get(name)
    if earlier is None or earlier.bookmark is None:
        return None
    try:
        bookmark = msgspec.msgpack.decode(earlier.bookmark, type=Bookmark)
    except ValueError:  # another version's
        return None
    return bookmark if bookmark.rules == task.place.rules else None


def beginning(task: Task, agent: Agent, session: str) -> Bookmark:
    return Bookmark(State(safe_name(session), agent.program, agent=safe_name(task.place.agent)))


class SessionReading:
    """Send on the portions that `read` yields, and then the one that `finish` gives."""

    def __init__(self, task: Task, name: str, agent: Agent, start: Bookmark) -> None:
        self._task, self._name, self._first_line = task, name, start.line
        earlier = task.earlier.get(name)
        self.conversation = TurnFinder(task, start, earlier.whole_days if earlier else frozenset())
        self._reader = agent.reader(self.conversation)

    def read(self, lines: Iterable[Line]) -> Iterator[Portion]:
        try:
            yield from self._read(lines)
        except CannotUnpack:
            yield self._portion(None)  # the turns before the damage
            raise

    def _read(self, lines: Iterable[Line]) -> Iterator[Portion]:
        conversation, reader, kept = self.conversation, self._reader, self.conversation.kept
        unsent = 0
        for number, offset, line in lines:
            conversation.line, conversation.offset = number, offset
            if line is None:
                conversation.skip_unreadable(TOO_LONG)
                continue
            try:
                reader.read(line)
            except (ValueError, RecursionError):
                self._read_mended(line)
            unsent += len(line)
            if kept.rows and (unsent > _PORTION_BYTES or len(kept.rows) >= _PORTION_TURNS):
                unsent = 0
                yield self._portion(None)
            if conversation.abandoned:
                break

    def finish(self, *, end: int, check: str) -> Portion:
        """`end` and `check` describe the copy as it is now, for the next reading to compare."""
        conversation = self.conversation
        bookmark = msgspec.structs.replace(conversation.bookmark(), rules=self._task.place.rules, end=end, check=check)
        skips, partial_days = conversation.tally.total(), conversation.kept.partial_days
        packed, taken_back = msgspec.msgpack.encode(bookmark), conversation.state.taken_back
        return self._portion(Ending(self._first_line, packed, skips, partial_days, taken_back))

    def _read_mended(self, line: bytes) -> None:
        if holds_nothing(line):
            return
        if is_in_unknown_code_page(line):
            self.conversation.skip_unreadable(CODE_PAGE)
            return
        if (mended := mend(line)) is None:
            self.conversation.skip_unreadable(why_unreadable(line))
            return
        try:
            self._reader.read(mended)
        except (ValueError, RecursionError):
            self.conversation.skip_unreadable(UNKNOWN_RECORD)

    def _portion(self, ending: Ending | None) -> Portion:
        rows, withdrawn = self.conversation.kept.hand_over()
        return Portion(self._task.source, self._name, self.conversation.info(), rows, withdrawn, ending)
