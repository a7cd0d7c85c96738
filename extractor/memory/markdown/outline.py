"""The structure of learned.md: what each line stands under, and which lines are only examples or in conflict."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache
from itertools import accumulate

from extractor.collect.conversation.off_record import private_spans
from extractor.memory.markdown import lists
from extractor.memory.markdown.document import Document
from extractor.memory.markdown.lines import read_day, visible_text

_FENCE = re.compile(r"(`{3,}+)[^`]*+$|(~{3,}+)")
_HEADING = re.compile(r"(#{1,6}+)(?:\s|$|(?=learned))", re.IGNORECASE)
_DECORATION = " \t#*_[]():,\\—–−-"
_TITLE_GAP = re.compile(r" [-—–|·] |[—–(]|: ")
_LONGEST_DAY_HEADING = 300
# A heading, or a line in bold or above an underline, that is about a day whether or not we can tell which.
_LIKE_A_DAY_HEADING = re.compile(
    r"#++.*learned.*\d|#++\W*+\d++[-/.]\d++[-/.]\d{2,4}(?![.\d])(?:\W*+$|(?<=\d{4}))"
    r"|[*_]*+learned\s*+[—–:-][^|]{0,20}\d[^|]{0,20}$",
    re.I,
)


@dataclass(frozen=True, slots=True)
class Heading:
    index: int
    day: date | None  # its own, or that of the heading that it stands under
    dated: bool  # whether the day is its own
    titles: tuple[str, ...] = ()  # the headings from below the day's down to this one


class Outline:
    """The headings, and the code fences and comments whose lines are not facts. Stale once lines move."""

    def __init__(self, document: Document) -> None:
        self._lines = document.lines
        special = [  # a line that begins with a bracket can at most end a comment
            (index, line.strip()) for index, line in enumerate(self._lines) if line[:1] != "[" or line[-1] == ">"
        ]
        self.hidden = {*_hidden(special), *_private(special)}
        shown = [each for each in special if each[0] not in self.hidden]
        self.headings = list(_headings(shown))
        self.conflicts = list(_conflicts(shown))
        self.in_conflict = {index for conflict in self.conflicts for index in conflict}
        self._starts = [heading.index for heading in self.headings]

    def leads(self, index: int) -> list[str]:
        """What a list item stands under within its day, outermost first."""
        above = bisect_right(self._starts, index)
        titles = self.headings[above - 1].titles if above else ()
        return [*titles, *(" ".join(self._lines[at] for at in lead) for lead in self._leads.get(index, ()))]

    def has_items(self, index: int) -> bool:
        return index in self._parents

    @cached_property
    def _leads(self) -> dict[int, list[range]]:
        return {item.start: item.leads for item in lists.items(self._lines)}

    @cached_property
    def _parents(self) -> set[int]:
        return {lead.start for leads in self._leads.values() for lead in leads}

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
    """The day that a heading names: a date, perhaps after "Learned", with or without a title."""
    if not (marks := _HEADING.match(line)) or len(line) > _LONGEST_DAY_HEADING:
        return None
    title = visible_text(line).lower().strip(_DECORATION)
    rest = title.removeprefix("learned").strip(_DECORATION).removeprefix("on ")
    parts = _TITLE_GAP.split(rest)
    # Below a day, `### Deadline: 2026-05-01` begins no other.
    last = (parts[-1], rest.rpartition(" ")[2]) if len(marks[1]) <= 2 else ()
    for text in (rest, parts[0], rest.partition(" ")[0], *last):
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


def _private(lines: list[tuple[int, str]]) -> Iterator[int]:
    """Those between a line that opens `<private>` and the one that closes it. Each of the two is read by itself."""
    starts = list(accumulate((len(line) + 1 for _, line in lines), initial=0))
    for span in private_spans("\n".join(line for _, line in lines), closed_only=True):
        first, last = (lines[bisect_right(starts, at) - 1][0] for at in (span[0], span[1] - 1))
        yield from range(first + 1, last)


def _conflicts(lines: list[tuple[int, str]]) -> Iterator[range]:
    """From git's first marker to its last. One that has lost the other stands for itself."""
    start = None
    for index, line in lines:
        if line.startswith(("<", ">")) and lists.CONFLICT_MARKER.match(line):
            if start is not None or line[0] == ">":
                first = index if start is None else start
                yield range(first, (index if line[0] == ">" else first) + 1)
            start = index if line[0] == "<" else None
    if start is not None:
        yield range(start, start + 1)


def _closes(line: str, closer: str) -> bool:
    return closer in line if closer == "-->" else line.startswith(closer) and not line.strip(closer[0])


def _headings(lines: list[tuple[int, str]]) -> Iterator[Heading]:
    day, depth = None, 0
    titles: dict[int, str] = {}  # by depth
    for index, line in lines:
        if match := _HEADING.match(line):
            own = heading_day(line)
            if own or len(match[1]) <= depth:
                day, depth, titles = own, len(match[1]), {}
            elif day:
                titles = {level: title for level, title in titles.items() if level < len(match[1])}
                titles[len(match[1])] = line
            yield Heading(index, day, own is not None, tuple(titles.values()))
