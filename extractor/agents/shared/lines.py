"""The physical lines of a transcript, however it was compressed or saved, in bounded memory."""

import codecs
import io
import json
import zlib
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer


LINE_LIMIT = 16 * 2**20
BUFFER = 2**18
_HEAD = 4096

# Its number, its offset (0 where one cannot seek) and its bytes, which are None past the limit.
Line = tuple[int, int, bytes | None]

# A file may unpack to this many bytes and lines, and for each of its own bytes to some more.
FREE_BYTES, BYTES_PER_PACKED_BYTE = 256 * 2**20, 1_000
FREE_LINES, LINES_PER_PACKED_BYTE = 100_000, 1

_ZSTD, _GZIP = b"\x28\xb5\x2f\xfd", b"\x1f\x8b"
_ZSTD_STEP = 512  # packed bytes at a time, which cannot unpack to much over 16 MiB
_IF_DAMAGED = "Restore it from a backup, or move it away."


def read_lines(file: IO[bytes], number: int = 1, offset: int = 0) -> Iterator[Line]:
    """From the start, or from a number and offset that an earlier reading gave."""
    file.seek(0)
    head = file.read(_HEAD)
    if head.startswith((_ZSTD, _GZIP)):
        return _compressed(file)
    if b"\n" not in head:
        head += file.read(BUFFER)  # far enough to see how the first line ends
    file.seek(offset)
    return _decoded(file, head, number, offset)


def encoding_of(head: bytes) -> str:
    """The zeros that a crash leaves are no sign of UTF-32."""
    return "utf-8" if head.startswith(bytes(4)) else json.detect_encoding(head)


def _compressed(file: IO[bytes]) -> Iterator[Line]:
    stream = io.BufferedReader(Unpacking(file), BUFFER)
    for number, _, line in _decoded(stream, stream.peek(), 1, 0):
        yield number, 0, line


def _decoded(file: IO[bytes], head: bytes, number: int, offset: int) -> Iterator[Line]:
    encoding = encoding_of(head)
    ends_lines_with_cr = b"}\r" in head.partition(b"\n")[0].rstrip()
    if not encoding.startswith("utf-8") or ends_lines_with_cr:
        return _transcoded(io.TextIOWrapper(file, encoding, errors="replace"))
    if encoding == "utf-8-sig" and not offset:
        offset = len(file.read(len(codecs.BOM_UTF8)))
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


class CannotUnpack(Exception):
    """The message gives the cause and the fix."""


class Unpacking(io.RawIOBase):
    """The content of a compressed file, from its start. Reading raises CannotUnpack."""

    def __init__(self, file: IO[bytes]) -> None:
        import gzip

        import zstandard

        packed = file.seek(0, io.SEEK_END)
        self._most_bytes = FREE_BYTES + BYTES_PER_PACKED_BYTE * packed
        self._most_lines = FREE_LINES + LINES_PER_PACKED_BYTE * packed
        self._bytes = self._lines = 0
        self._damage = zstandard.ZstdError, gzip.BadGzipFile, zlib.error, EOFError
        file.seek(0)
        is_zstd = file.read(len(_ZSTD)) == _ZSTD
        file.seek(0)
        self._pieces = _unzstd(file) if is_zstd else iter(gzip.GzipFile(fileobj=file).read1, b"")
        self._unread = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        self._unread = self._unread or memoryview(self._next_piece())
        size = min(len(view), len(self._unread))
        view[:size], self._unread = self._unread[:size], self._unread[size:]
        return size

    def _next_piece(self) -> bytes:
        try:
            data = next(self._pieces, b"")
        except self._damage as error:
            raise CannotUnpack(f"{error}. {_IF_DAMAGED}") from error
        self._bytes += len(data)
        self._lines += max(data.count(b"\n"), data.count(b"\r"))
        if not self._bytes:
            raise CannotUnpack(f"it unpacks to nothing. {_IF_DAMAGED}")
        if self._bytes > self._most_bytes or self._lines > self._most_lines:
            raise CannotUnpack(
                f"it expands past the limit for its size, {self._most_bytes // 2**20:,} MiB or "
                f"{self._most_lines:,} lines. If it is a transcript, unpack it first."
            )
        return data


def _unzstd(file: IO[bytes]) -> Iterator[bytes]:
    """The library's own reader would take a file that is cut short for a whole one."""
    import zstandard

    decompressor = zstandard.ZstdDecompressor()
    frame, packed = decompressor.decompressobj(), b""
    while packed := packed or file.read(_ZSTD_STEP):
        if frame.eof:
            frame = decompressor.decompressobj()
        if data := frame.decompress(packed):
            yield data
        packed = frame.unused_data
    if not frame.eof:
        raise EOFError("it is cut short")
