"""The structure of learned.md: which day each line stands under, and which lines are only examples."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from extractor.memory.markdown.document import Document
from extractor.memory.markdown.lines import read_day, visible_text

_FENCE = re.compile(r"(`{3,}+)[^`]*+$|(~{3,}+)")
_HEADING = re.compile(r"(#{1,6}+)(?:\s|$|(?=learned))", re.IGNORECASE)
_DECORATION = " \t#*_[]():,\\—–−-"
_LONGEST_DAY_HEADING = 300
# A heading, or a line in bold or above an underline, that is about a day whether or not we can tell which.
_LIKE_A_DAY_HEADING = re.compile(
    r"#++.*learned.*\d|#++\W*+\d++[-/.]\d++[-/.]\d{2,4}\W*+$|[*_]*+learned\s*+[—–:-][^|]{0,20}\d[^|]{0,20}$", re.I
)


@dataclass(frozen=True, slots=True)
class Heading:
    index: int
    day: date | None  # its own, or that of the heading that it stands under
    dated: bool  # whether the day is its own


class Outline:
    """The headings, and the code fences and comments whose lines are not facts. Stale once lines move."""

    def __init__(self, document: Document) -> None:
        self._lines = document.lines
        special = [  # a line that begins with a bracket can at most end a comment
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


def is_unclear_day_heading(line: str) -> bool:
    return len(line) <= _LONGEST_DAY_HEADING and bool(_LIKE_A_DAY_HEADING.match(line)) and not heading_day(line)


@lru_cache(maxsize=8192)
def heading_day(line: str) -> date | None:
    """The day that a heading names: a date alone, or "Learned" and a date, which a remark may follow."""
    if not _HEADING.match(line) or len(line) > _LONGEST_DAY_HEADING:
        return None
    title = visible_text(line).lower().strip(_DECORATION)
    rest = title.removeprefix("learned").strip(_DECORATION).removeprefix("on ")
    without_remark = () if rest == title else (rest.partition("(")[0], rest.partition(" ")[0])
    for text in (rest, *without_remark):
        try:
            return read_day(text.strip(_DECORATION).upper())
        except ValueError:
            continue
    return None


def _hidden(lines: list[tuple[int, str]]) -> Iterator[int]:
    """A fence or comment that is never closed hides nothing, or a stray one would swallow all later facts."""
    start, closer = 0, ""
    for index, line in lines:
        if not closer:
            if fence := _FENCE.match(line):
                start, closer = index, fence[1] or fence[2]
            elif line.startswith("<!--") and "-->" not in line:
                start, closer = index, "-->"
        elif _closes(line, closer):
            yield from range(start, index + 1)
            closer = ""


def _closes(line: str, closer: str) -> bool:
    return closer in line if closer == "-->" else line.startswith(closer) and not line.strip(closer[0])


def _headings(lines: list[tuple[int, str]]) -> Iterator[Heading]:
    day, depth = None, 0
    for index, line in lines:
        if match := _HEADING.match(line):
            own = heading_day(line)
            if own or len(match[1]) <= depth:
                day, depth = own, len(match[1])
            yield Heading(index, day, own is not None)
