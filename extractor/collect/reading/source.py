"""Reads one source, which is a transcript file, OpenClaw's store or a journal."""

import os
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from extractor.collect.conversation.bookmark import Bookmark
from extractor.collect.formats import detection, lines
from extractor.collect.formats.compression import CannotUnpack
from extractor.collect.journals import layout
from extractor.collect.messages import ONLY_COPY, Message, Outcome, Task
from extractor.collect.reading.session import SessionReading, beginning, earlier_bookmark

_SQLITE = b"SQLite format 3\x00"
_SQLITE_HEADER_BYTES = 100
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
    """The rarer kinds' modules are imported only when one turns up."""
    if skill := layout.skill_of(task.path):
        from extractor.collect.journals.reader import read_as_session

        yield from read_as_session(task, skill)
        return
    path = Path(task.path)
    with path.open("rb", buffering=lines.BUFFER) as file:
        header = file.read(_SQLITE_HEADER_BYTES)
        if not header.startswith(_SQLITE) and path.suffix != ".sqlite":
            yield from _read_transcript(task, file)
            return
    from extractor.collect.reading.openclaw_store import read_store

    yield from read_store(task, header)  # with the file closed, as closing it later would drop SQLite's locks


def _read_transcript(task: Task, file: IO[bytes]) -> Iterator[Message]:
    size = os.fstat(file.fileno()).st_size
    start = earlier_bookmark(task, ONLY_COPY)
    if start and _has_only_grown(file, size, start):
        reader = detection.reader_named(start.format)
    else:
        start = beginning(task, _EXTENSIONS.sub("", Path(task.path).name))
        reader = detection.detect(lines.read_lines(file))
    reading = SessionReading(task, ONLY_COPY, reader, start)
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
