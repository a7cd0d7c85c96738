"""The physical lines of a transcript, however it was compressed or saved, in bounded memory."""

import io
import json
from collections.abc import Iterator
from typing import IO

from extractor.core import files

LINE_LIMIT = 16 * 2**20
BUFFER = 2**18
_ZSTD, _GZIP = b"\x28\xb5\x2f\xfd", b"\x1f\x8b"
_PEEK = 4096

# Its number, its offset (0 where one cannot seek) and its bytes, which are None past the limit.
Line = tuple[int, int, bytes | None]


class Damaged(Exception):
    """Compressed data that does not unpack."""


def read_lines(file: IO[bytes], number: int = 1, offset: int = 0) -> Iterator[Line]:
    """From the start, or from a number and offset that an earlier reading gave."""
    file.seek(0)
    head = file.read(_PEEK)
    file.seek(offset)
    if head.startswith((_ZSTD, _GZIP)):
        return _unpacked(file, head)
    return _decoded(file, head, number, offset)


def _unpacked(file: IO[bytes], head: bytes) -> Iterator[Line]:
    import gzip
    import zlib

    import zstandard

    try:
        if head.startswith(_ZSTD):
            raw = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True, closefd=False)
            stream = io.BufferedReader(raw, BUFFER)
        else:
            stream = io.BufferedReader(gzip.GzipFile(fileobj=file), BUFFER)  # type: ignore[arg-type]
        if not (start := stream.peek(_PEEK)):
            raise Damaged("it unpacks to nothing")
        for number, _, line in _decoded(stream, start, 1, 0):
            yield number, 0, line
    except (zstandard.ZstdError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise Damaged(str(error)) from error


def _decoded(file: IO[bytes], head: bytes, number: int, offset: int) -> Iterator[Line]:
    encoding, mark = files.sniff_encoding(head)
    if not offset:
        offset = len(file.read(len(mark)))
    if encoding != "utf-8" or (b"}\r{" in head and b"\n" not in head):
        return _transcoded(io.TextIOWrapper(file, encoding, errors="replace"))
    return _plain(file, number, offset)


def _plain(file: IO[bytes], number: int, offset: int) -> Iterator[Line]:
    readline = file.readline
    while line := readline(LINE_LIMIT):
        size = len(line)
        if size < LINE_LIMIT or line.endswith(b"\n"):
            yield number, offset, line
        else:
            while (line := readline(BUFFER)) and not line.endswith(b"\n"):
                size += len(line)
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


def mend(line: bytes) -> bytes | None:
    """A record that the strict decoder refused, as clean JSON; None if it is not a JSON object at all.

    Agents cut text in the middle of an emoji, editors save in a Windows code page, and crashes leave zeros.
    """
    try:
        text = line.decode()
    except UnicodeDecodeError:
        text = line.decode(errors="replace")
        if text.replace("\ufffd", "").isascii():
            text = line.decode("cp1252", errors="replace")
    text = text.strip("\ufeff\x00\x1a\x1e, \t\r\n")
    if text.endswith("}"):
        text = text[:-1].rstrip(", ") + "}"  # a hand's trailing comma
    try:
        record = json.loads(text, strict=False, parse_constant=lambda _: None)
        return json.dumps(record, ensure_ascii=False).encode(errors="replace") if isinstance(record, dict) else None
    except (ValueError, RecursionError):
        return None
