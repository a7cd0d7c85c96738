"""The physical lines of a transcript, however it was compressed or saved, in bounded memory."""

import io
from collections.abc import Iterator
from typing import IO

from extractor.collect.formats import compression
from extractor.core import files

LINE_LIMIT = 16 * 2**20
BUFFER = 2**18
_HEAD = 4096

# Its number, its offset (0 where one cannot seek) and its bytes, which are None past the limit.
Line = tuple[int, int, bytes | None]


def read_lines(file: IO[bytes], number: int = 1, offset: int = 0) -> Iterator[Line]:
    """From the start, or from a number and offset that an earlier reading gave."""
    file.seek(0)
    head = file.read(_HEAD)
    if compression.is_compressed(head):
        return _compressed(file)
    if b"\n" not in head:
        head += file.read(BUFFER)  # far enough to see how the first line ends
    file.seek(offset)
    return _decoded(file, head, number, offset)


def _compressed(file: IO[bytes]) -> Iterator[Line]:
    stream = io.BufferedReader(compression.Unpacking(file), BUFFER)
    for number, _, line in _decoded(stream, stream.peek(), 1, 0):
        yield number, 0, line


def _decoded(file: IO[bytes], head: bytes, number: int, offset: int) -> Iterator[Line]:
    encoding, mark = files.sniff_encoding(head)
    if not offset:
        offset = len(file.read(len(mark)))
    ends_lines_with_cr = b"}\r" in head.partition(b"\n")[0].rstrip()
    if encoding != "utf-8" or ends_lines_with_cr:
        return _transcoded(io.TextIOWrapper(file, encoding, errors="replace"))
    return _plain(file, number, offset)


def _plain(file: IO[bytes], number: int, offset: int) -> Iterator[Line]:
    readline = file.readline
    while line := readline(LINE_LIMIT):
        size = len(line)
        if size < LINE_LIMIT or line.endswith(b"\n"):
            yield number, offset, line
        else:
            while line and not line.endswith(b"\n"):
                line = readline(BUFFER)
                size += len(line)
            yield number, offset, None
        number += 1
        offset += size


def _transcoded(text: io.TextIOWrapper) -> Iterator[Line]:
    try:
        for number, line in enumerate(iter(lambda: text.readline(LINE_LIMIT), ""), 1):
            fits = len(line) < LINE_LIMIT
            while not fits and line and not line.endswith("\n"):
                line = text.readline(BUFFER)
            yield number, 0, line.encode() if fits else None
    finally:
        if not text.closed:
            text.detach()  # the file is the caller's to close
