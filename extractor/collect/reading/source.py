"""Reads one source, which is a transcript file, an agent's store or a journal."""

import os
import re
import sqlite3
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from extractor import agents
from extractor.agents.shared import lines
from extractor.agents.shared.agent import Agent
from extractor.agents.shared.lines import CannotUnpack
from extractor.agents.shared.names import safe_name
from extractor.agents.shared.store import Store, StoredSession
from extractor.collect.conversation.bookmark import Bookmark
from extractor.collect.formats import detection
from extractor.collect.journals import layout
from extractor.collect.messages import ONLY_COPY, Message, Outcome, Portion, Task
from extractor.collect.reading.session import SessionReading, beginning, earlier_bookmark

_HEADER_BYTES = 100
_EXTENSIONS = re.compile(r"(?i)\.(?:jsonl|ndjson).*|\.\w{1,5}$")
# Bytes that are checked at each end of what was read. Any edit that changes the length moves the second end.
# An edit in between matters only if we hold the text that it changed, and only then is it worth looking for.
_QUICK_CHECK, _THOROUGH_CHECK = 2**14, 32 * 2**20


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
        from extractor.collect.journals.reader import read_as_session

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
