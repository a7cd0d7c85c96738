"""Unpacks zstd and gzip as a stream, and gives up on data that expands as no transcript does."""

import io
import zlib
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

# A file may unpack to this many bytes and lines, and for each of its own bytes to some more.
FREE_BYTES, BYTES_PER_PACKED_BYTE = 256 * 2**20, 1_000
FREE_LINES, LINES_PER_PACKED_BYTE = 100_000, 1

_ZSTD, _GZIP = b"\x28\xb5\x2f\xfd", b"\x1f\x8b"
_ZSTD_STEP = 512  # packed bytes at a time, which cannot unpack to much over 16 MiB
_IF_DAMAGED = "Restore it from a backup, or move it away."


class CannotUnpack(Exception):
    """The message gives the cause and the fix."""


def is_compressed(head: bytes) -> bool:
    return head.startswith((_ZSTD, _GZIP))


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
