"""Reads one source, which is a transcript file or OpenClaw's store."""

import os
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from extractor.collect.formats import detection as formats
from extractor.collect.formats import lines
from extractor.collect.messages import Job, Message, Outcome, Portion
from extractor.collect.reading import session as reading

_SQLITE = b"SQLite format 3\x00"
_CHECKED_BYTES = 2**14  # at each end of what was read; any edit that changes the length moves the second
_EXTENSIONS = re.compile(r"(?i)\.(?:jsonl|ndjson).*|\.\w{1,5}$")


def read_source(job: Job) -> Iterator[Message]:
    """Always ends with an outcome: one bad source never stops the others."""
    path = Path(job.path)
    try:
        with path.open("rb", buffering=lines.BUFFER) as file:
            head = file.read(100)
            is_store = head.startswith(_SQLITE) or path.suffix == ".sqlite"
            if not is_store:
                yield from _read_file(job, file)
        if is_store:  # with the file closed, as closing it would drop SQLite's locks
            from extractor.collect.reading.openclaw_store import read_store

            yield from read_store(job, head)
        else:
            yield Outcome(job.path, ("",))
    except formats.UnknownFormat as found:
        yield Outcome(job.path, unknown=str(found))
    except FileNotFoundError:  # renamed since it was listed
        yield Outcome(job.path, warnings=(f"{path} went away while it was being read. Run again to find it.",))
    except OSError as error:
        yield Outcome(job.path, error=f"Cannot read {path}: {error.strerror or error}. Check its permissions.")
    except lines.Damaged as error:
        yield Outcome(job.path, error=f"Cannot unpack {path}: {error}. Restore it from a backup, or move it away.")


def _read_file(job: Job, file: IO[bytes]) -> Iterator[Portion]:
    size = os.fstat(file.fileno()).st_size
    start = reading.earlier_bookmark(job, "")
    if start and start.offset and start.end < size and start.check == _check(file, start.end):
        reader = next(reader for reader in formats.readers() if reader.format == start.format)
    else:
        start = reading.beginning(job, _EXTENSIONS.sub("", Path(job.path).name))
        reader = formats.detect(lines.read_lines(file)) or next(formats.readers())
    check = _check(file, size)
    yield from reading.read_copy(
        job, "", reader, start, lines.read_lines(file, start.line, start.offset), end=size, check=check
    )


def _check(file: IO[bytes], end: int) -> str:
    checksum = 0
    for start in (0, max(end - _CHECKED_BYTES, 0)):
        file.seek(start)
        checksum = zlib.crc32(file.read(min(_CHECKED_BYTES, end)), checksum)
    return f"{os.fstat(file.fileno()).st_ino} {checksum}"
