"""learned.md as a list of lines that gives back the very bytes it was read from."""

import re
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import accumulate, chain

from extractor.core import files
from extractor.memory.markdown import lists, wrapping
from extractor.memory.markdown.escaping import has_stray_bytes, storable

_LINE_ENDS = ("\n", "\r\n", "\r")
_LINE_END = re.compile(r"(\r\n|\n|\r)")
_PLAIN_WORD = re.compile(r"[ -~]{4}")


class Document:
    """Every line has an end here; `open_ended` says whether the file leaves out the last one.

    Where a formatter has wrapped facts or list items, each still counts as one line: it may hold line breaks, and its
    end may be a space, or nothing. Only UTF-8 that was appended to UTF-16 comes back in other bytes: as UTF-16.
    """

    def __init__(self, data: bytes) -> None:
        """Raises UnicodeDecodeError for broken UTF-32, the one thing that cannot be kept as it is."""
        self._data = data
        self._encoding, self._mark = files.sniff_encoding(data)
        self._errors = "surrogateescape" if self._encoding == "utf-8" else "surrogatepass"
        if self._encoding.startswith("utf-16"):
            data = _in_one_encoding(data, self._encoding)
        whole = len(data) - len(data) % len(" ".encode(self._encoding))
        self._half_character = data[whole:]
        lines, ends = _split(data[len(self._mark) : whole].decode(self._encoding, self._errors))
        self.newline = max(_LINE_ENDS, key=ends.count)
        self.open_ended = lines[-1] != ""
        if self.open_ended:
            ends.append(self.newline)
        else:
            lines.pop()
        self.lines, self.ends = lists.one_item_a_line(*wrapping.one_fact_a_line(lines, ends))

    def to_bytes(self) -> bytes:
        ends = [*self.ends[:-1], ""] if self.open_ended and self.ends else self.ends
        text = "".join(chain.from_iterable(zip(self.lines, ends, strict=True)))
        return self._mark + text.encode(self._encoding, self._errors) + self._half_character

    def spell(self, line: str) -> str:
        """The line as this file's encoding holds it. What Windows-1252 lacks becomes an entity."""
        if line.isascii():
            return line
        if self._encoding != "utf-8":
            return storable(line)
        if not self._is_windows_1252 or has_stray_bytes(line):
            return line
        spelled = line.encode("cp1252", "xmlcharrefreplace")
        if _holds_utf_8(spelled):  # by chance, as with "É”"
            spelled = line.encode("ascii", "xmlcharrefreplace")
        return spelled.decode(self._encoding, self._errors)

    def line_numbers(self) -> list[int]:
        """Of each line, as an editor counts them."""
        breaks = (len(_LINE_END.findall(line + end)) for line, end in zip(self.lines, self.ends, strict=True))
        return list(accumulate(breaks, initial=1))[:-1]

    def missing_line_end(self) -> bytes:
        """What has to come before anything that is appended to the file."""
        return self.newline.encode(self._encoding) if self.open_ended else b""

    def insert(self, index: int, lines: Sequence[str], end: str | None = None) -> None:
        if lines:
            self._end_line_above(index)
        self.lines[index:index] = lines
        self.ends[index:index] = [end if end in _LINE_ENDS else self.newline] * len(lines)

    def delete(self, indexes: Collection[int]) -> None:
        for index in sorted(indexes, reverse=True):
            self._end_line_above(index)
            del self.lines[index], self.ends[index]

    def is_blank(self, index: int) -> bool:
        return 0 <= index < len(self.lines) and not self.lines[index].strip()

    @cached_property
    def _is_windows_1252(self) -> bool:
        return not self._data.isascii() and not _holds_utf_8(self._data)

    def _end_line_above(self, index: int) -> None:
        """So that it does not run on into whatever comes to stand below it."""
        if 0 < index <= len(self.ends) and self.ends[index - 1] not in _LINE_ENDS:
            self.ends[index - 1] = self.newline


def _in_one_encoding(data: bytes, utf_16: str) -> bytes:
    """`echo >>` appends UTF-8 whatever the file holds. That has no NUL, where UTF-16 has one in each line end."""
    start = data.rfind(b"\0") // 2 * 2 + 2
    if not data.endswith(tuple(last.encode(utf_16) for last in "\n\r]"), 0, start):
        return data
    try:
        appended = data[start:].decode()
    except UnicodeDecodeError:
        return data
    is_text = appended.endswith("\n") and (appended.isspace() or _PLAIN_WORD.search(appended))
    return data[:start] + appended.encode(utf_16) if is_text else data


def _holds_utf_8(data: bytes) -> bool:
    """Whether any of it, beyond ASCII, is valid as UTF-8."""
    return not data.decode(errors="ignore").isascii()


def _split(text: str) -> tuple[list[str], list[str]]:
    """The lines, and the one fewer line ends between them."""
    end = "\r\n" if "\r" in text else "\n"
    lines = text.split(end)
    if end == "\n" or text.count("\r") == text.count("\n") == len(lines) - 1:
        return lines, [end] * (len(lines) - 1)
    pieces = _LINE_END.split(text)  # many times slower, so only for mixed line ends
    return pieces[::2], pieces[1::2]
