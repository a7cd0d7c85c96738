"""learned.md as a list of lines that gives back the very bytes it was read from, and the outline of those lines."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from itertools import chain

from extractor.core import clock, files
from extractor.memory.escaping import storable

_LINE_END = re.compile(r"(\r\n|\n|\r)")
_FENCE = re.compile(r"(`{3,}+)[^`]*+$|(~{3,}+)")
_HEADING = re.compile(r"(#{1,6}+)(?:\s|$|(?=learned))", re.IGNORECASE)
_DECORATION = " \t\u00a0#*_[]():—–−-"


class Document:
    """Every line has a line end here; `open_ended` says whether the file leaves out the last one."""

    def __init__(self, data: bytes) -> None:
        """Raises UnicodeDecodeError for broken UTF-32, the one thing that cannot be kept as it is."""
        self._encoding, self._mark = files.sniff_encoding(data)
        self._errors = "surrogateescape" if self._encoding == "utf-8" else "surrogatepass"
        whole = len(data) - len(data) % len(" ".encode(self._encoding))
        self._tail = data[whole:]  # part of a character
        text = data[len(self._mark) : whole].decode(self._encoding, self._errors)
        self.lines, self.ends = _split(text)
        self.newline = max(("\n", "\r\n", "\r"), key=self.ends.count)
        self.open_ended = self.lines[-1] != ""
        if self.open_ended:
            self.ends.append(self.newline)
        else:
            self.lines.pop()

    def to_bytes(self) -> bytes:
        ends = [*self.ends[:-1], ""] if self.open_ended and self.ends else self.ends
        text = "".join(chain.from_iterable(zip(self.lines, ends, strict=True)))
        return self._mark + text.encode(self._encoding, self._errors) + self._tail

    def insert(self, index: int, lines: Sequence[str], end: str | None = None) -> None:
        self.lines[index:index] = lines
        self.ends[index:index] = [end or self.newline] * len(lines)

    def delete(self, indexes: Collection[int]) -> None:
        for index in sorted(indexes, reverse=True):
            del self.lines[index], self.ends[index]

    def is_blank(self, index: int) -> bool:
        return 0 <= index < len(self.lines) and not self.lines[index].strip()


@dataclass(frozen=True, slots=True)
class Heading:
    index: int
    day: date | None  # its own, or that of the heading that it stands under
    dated: bool  # whether the day is its own


class Outline:
    """The headings, and the code fences and comments whose lines are not facts. Stale once lines move."""

    def __init__(self, document: Document) -> None:
        self._lines = document.lines
        special = [
            (index, line.strip()) for index, line in enumerate(self._lines) if line[:1] != "[" or line[-1] == ">"
        ]
        self.hidden = set(_hidden(special))
        self.headings = list(_headings([each for each in special if each[0] not in self.hidden]))
        self._starts = [heading.index for heading in self.headings]

    def day_at(self, index: int) -> date | None:
        above = bisect_right(self._starts, index)
        return self.headings[above - 1].day if above else None

    def end_of(self, heading: Heading) -> int:
        """The index after the last line under this heading that is not blank."""
        following = self._after(heading)
        end = following.index if following else len(self._lines)
        while not self._lines[end - 1].strip():
            end -= 1
        return end

    def is_empty(self, heading: Heading) -> bool:
        following = self._after(heading)
        has_subsection = following is not None and not following.dated and following.day == heading.day
        return self.end_of(heading) == heading.index + 1 and not has_subsection

    def _after(self, heading: Heading) -> Heading | None:
        following = bisect_right(self._starts, heading.index)
        return self.headings[following] if following < len(self.headings) else None

    def find(self, wanted: Collection[str] | None = None) -> dict[str, list[int]]:
        """Where these lines (by default all) stand, outside fences and comments."""
        found: dict[str, list[int]] = {}
        for index, line in enumerate(self._lines):
            if (wanted is None or line in wanted) and index not in self.hidden:
                found.setdefault(line, []).append(index)
        return found


def day_heading(day: date) -> str:
    return f"## Learned — {day}"


@lru_cache(maxsize=8192)
def heading_day(line: str) -> date | None:
    """The day that a heading names: a date alone, or "Learned" and a date, which a remark may follow."""
    if not _HEADING.match(line):
        return None
    title = storable(line).lower().strip(_DECORATION)
    rest = title.removeprefix("learned").strip(_DECORATION).removeprefix("on ")
    for text in (rest, rest.partition(" ")[0]) if rest != title else (title,):
        try:
            return clock.read_date(text.upper())
        except ValueError:
            continue
    return None


def _split(text: str) -> tuple[list[str], list[str]]:
    """The lines, and the one fewer line ends between them."""
    end = "\r\n" if "\r" in text else "\n"
    lines = text.split(end)
    if end == "\n" or text.count("\r") == text.count("\n") == len(lines) - 1:
        return lines, [end] * (len(lines) - 1)
    pieces = _LINE_END.split(text)  # many times slower, so only for mixed line ends
    return pieces[::2], pieces[1::2]


def _hidden(lines: list[tuple[int, str]]) -> Iterator[int]:
    """A fence or comment that is never closed hides nothing, or a stray one would swallow all later facts."""
    start, closer = 0, ""
    for index, line in lines:
        if not closer:
            if fence := _FENCE.match(line):
                start, closer = index, fence[1] or fence[2]
            elif line.startswith("<!--") and "-->" not in line:
                start, closer = index, "-->"
        elif "-->" in line if closer == "-->" else line.startswith(closer) and not line.strip(closer[0]):
            yield from range(start, index + 1)
            closer = ""


def _headings(lines: list[tuple[int, str]]) -> Iterator[Heading]:
    day, depth = None, 0
    for index, line in lines:
        if match := _HEADING.match(line):
            own = heading_day(line)
            if own or len(match[1]) <= depth:
                day, depth = own, len(match[1])
            yield Heading(index, day, own is not None)
