"""Carries the store's changes into the text of learned.md, and touches no other line."""

import json
import sqlite3
import zlib
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import accumulate
from typing import NamedTuple

from extractor.memory.markdown.document import Document
from extractor.memory.markdown.lines import visible_text
from extractor.memory.markdown.outline import Outline, day_heading, heading_day

HEADER = (
    "# Learned",
    "",
    "Facts from your agents' conversations, each with the lines that support it. This file is yours:",
    "a line that you edit or add becomes your own fact, and one that you delete is not learned again.",
)
_FILE = "file"
_KEPT_FOR = " kept for "


class Place(NamedTuple):
    """Where a line stood, in a form that survives edits around it and holds none of the file's text."""

    left_at: int  # the change log's cursor when the line left; the last to leave is the first to come back
    position: int
    after: int | None  # the checksum of the nearest line above that is not blank
    blanks: int  # between that line and this one
    end: str
    day: str | None  # of its heading

    @property
    def heading(self) -> date | None:
        return date.fromisoformat(self.day) if self.day else None


@dataclass(frozen=True, slots=True)
class LineEdit:
    """What the file holds for one fact, and what it should hold."""

    id: str
    old: str | None
    new: str | None
    day: date | None  # None if the fact is gone for good
    places: Sequence[Place] = ()  # where it stood before
    shared: bool = False  # another fact has the same line, and keeps its copy


class Layout:
    """Each step is the mirror of another, so that reversing the edits gives back the same bytes.

    `frame` names what we added around the facts, and only that is ever taken away. Its parts are "file", the day of
    a heading, "DAY kept for ID" (an empty heading that waits for a fact's return) and "newline after CHECKSUM".
    """

    def __init__(self, document: Document | None, frame: Collection[str], cursor: int) -> None:
        self.frame = set(frame)
        self.vacated: dict[str, list[Place]] = {}  # by fact id
        self._document = document or Document(b"")
        self._is_new = document is None
        self._cursor = cursor

    def rewrite(
        self, edits: Sequence[LineEdit], prose: Sequence[tuple[str, Place]] = (), *, keep_file: bool = False
    ) -> bytes | None:
        """The file's new content, or None if there should be no file. `prose` is lost text to put back."""
        document = self._document
        open_line = self._note_last_line()
        if self._is_new and not prose:
            document.insert(0, HEADER)
            self.frame.add(_FILE)
        emptied = self._take_out_and_replace(edits)
        self._put_in([edit for edit in edits if edit.new], prose)
        if emptied:
            self._drop_empty_sections(emptied)
        self._end_as_before(open_line)
        if _FILE in self.frame and not keep_file and tuple(document.lines) == HEADER:
            self.frame.clear()
            return None
        return document.to_bytes()

    def _take_out_and_replace(self, edits: Sequence[LineEdit]) -> dict[date, str]:
        """Returns the days that lost a line, each with the id of one that may come back, or else an empty one."""
        shown = [(edit, edit.old) for edit in edits if edit.old]
        if not shown:
            return {}
        document, outline = self._document, Outline(self._document)
        found = outline.find({old for _, old in shown})
        leaving: set[int] = set()
        replaced: dict[int, str] = {}
        emptied: dict[date, str] = {}
        for edit, old in shown:
            copies = found.get(old, [])
            taken = copies[:1] if edit.shared else copies[:]
            del copies[: len(taken)]
            only_moves = edit.new == old and all(outline.day_at(index) != edit.day for index in taken)
            if edit.new and not only_moves:
                replaced.update(dict.fromkeys(taken, edit.new))
                continue
            leaving.update(taken)
            if edit.day and not edit.new:
                self.vacated[edit.id] = [place_of(document, outline, index, self._cursor) for index in taken]
            for day in filter(None, map(outline.day_at, taken)):
                emptied[day] = emptied.get(day) or (edit.id if edit.day else "")
        for index, line in replaced.items():
            document.lines[index] = line
        document.delete(leaving)
        return emptied

    def _put_in(self, edits: Sequence[LineEdit], prose: Sequence[tuple[str, Place]]) -> None:
        present = Outline(self._document).find({edit.new for edit in edits if edit.new})
        absent = [(edit.new, edit) for edit in edits if edit.new and edit.new not in present]
        self.frame -= {_kept_for(edit.day, edit.id) for edit in edits}
        returning = [(line, place) for line, edit in absent for place in _places_in_its_day(edit)]
        strays = self._put_back(returning, prose) if returning or prose else set()
        by_day: dict[date, list[str]] = {}
        for line, edit in absent:
            if edit.day and (line in strays or not _places_in_its_day(edit)):
                by_day.setdefault(edit.day, []).append(line)
        self._append(by_day)

    def _put_back(self, facts: Sequence[tuple[str, Place]], prose: Sequence[tuple[str, Place]]) -> set[str]:
        """Returns the lines whose old place now lies under another heading, or in a fence."""
        document = self._document
        present = set(document.lines)
        prose = [(line, place) for line, place in prose if line not in present]
        days = {place.heading for _, place in facts} - {heading_day(line) for line, _ in prose}
        # Lines outside any day go first, so that a heading made again gets the blank line that it had.
        first = {each for each in facts if not each[1].day and not prose}
        _return_to_places(document, first)
        self._append({day: [] for day in days if day})
        _return_to_places(document, {*facts, *prose} - first)
        return self._take_out_strays(facts)

    def _take_out_strays(self, facts: Sequence[tuple[str, Place]]) -> set[str]:
        document, outline = self._document, Outline(self._document)
        headings = {(line, place.heading) for line, place in facts}
        found = outline.find({line for line, _ in facts})
        wrong = {index for line in found for index in found[line] if (line, outline.day_at(index)) not in headings}
        strays = {line for line, _ in facts if wrong.issuperset(found.get(line, ()))}
        document.delete(wrong)
        return strays

    def _append(self, by_day: Mapping[date, Sequence[str]]) -> None:
        """Add lines at the end of their days' sections, and the headings that are missing, in date order."""
        if not by_day:
            return
        document, outline = self._document, Outline(self._document)
        dated = [heading for heading in outline.headings if heading.dated]
        sections = {heading.day: heading for heading in dated}
        latest_so_far = list(accumulate((heading.day for heading in dated if heading.day), max))
        starts = [*(heading.index for heading in dated), len(document.lines)]
        spots = []
        for day in by_day:
            if day in sections:
                spots.append((outline.end_of(sections[day]), False, day))
            else:  # above the first heading that is later
                spots.append((starts[bisect_right(latest_so_far, day)], True, day))
        for index, needs_heading, day in sorted(spots, reverse=True):  # from the bottom, so that indexes hold
            document.insert(index, self._section(index, day, by_day[day]) if needs_heading else by_day[day])

    def _section(self, index: int, day: date, lines: Sequence[str]) -> list[str]:
        self.frame.add(day.isoformat())
        section = [self._document.spell(day_heading(day)), *lines]
        if not self._document.lines:
            return section
        return [*section, ""] if index == 0 or self._document.is_blank(index - 1) else ["", *section]

    def _drop_empty_sections(self, emptied: Mapping[date, str]) -> None:
        document, outline = self._document, Outline(self._document)
        dated = [(heading, heading.day) for heading in outline.headings if heading.day and heading.dated]
        ours = [(heading, day) for heading, day in dated if day.isoformat() in self.frame]
        empty = [(heading.index, day) for heading, day in ours if day in emptied and outline.is_empty(heading)]
        awaited = {part.partition(_KEPT_FOR)[0] for part in self.frame if _KEPT_FOR in part}
        for index, day in reversed(empty):
            if emptied[day] and not self._would_return_to(index):
                self.frame.add(_kept_for(day, emptied[day]))
                awaited.add(day.isoformat())
            elif day.isoformat() not in awaited:
                blank = [each for each in (index - 1, index + 1) if document.is_blank(each)]
                document.delete([index, *blank[:1]])
                self.frame.discard(day.isoformat())

    def _would_return_to(self, index: int) -> bool:
        """Whether the empty section here would be made again just as it is. If not, it waits for its lines."""
        document, following = self._document, index + 1
        if document.is_blank(following):
            following += 1
            same_blanks = index == 0 or document.is_blank(index - 1)
        else:
            one_above = index > 1 and document.is_blank(index - 1) and not document.is_blank(index - 2)
            same_blanks = one_above or len(document.lines) == 1
        return same_blanks and (following == len(document.lines) or heading_day(document.lines[following]) is not None)

    def _note_last_line(self) -> str | None:
        """The last line, if it has no line end."""
        document = self._document
        if document.open_ended:
            return document.lines[-1]
        if document.lines:
            self.frame.discard(_newline_after(document.lines[-1]))  # this one is the user's
        return None

    def _end_as_before(self, open_line: str | None) -> None:
        """Our lines always end in a newline; the user's last line gets its open end back when it is last again."""
        if open_line is not None:
            self.frame.add(_newline_after(open_line))
        lines = self._document.lines
        self._document.open_ended = bool(lines) and _newline_after(lines[-1]) in self.frame


def has_our_header(document: Document) -> bool:
    """However it has been wrapped or spaced since."""
    ours = " ".join(HEADER).split()
    return " ".join(map(visible_text, document.lines[: len(ours)])).split()[: len(ours)] == ours


def _places_in_its_day(edit: LineEdit) -> list[Place]:
    return [place for place in edit.places if place.heading in (None, edit.day)]


def _kept_for(day: date | None, id: str) -> str:
    return f"{day}{_KEPT_FOR}{id}"


def _newline_after(line: str) -> str:
    return f"newline after {checksum(line)}"


# Places.


def checksum(line: str) -> int:
    return zlib.crc32(line.encode("utf-8", "surrogatepass"))


def place_of(document: Document, outline: Outline, index: int, cursor: int) -> Place:
    above = index - 1
    while document.is_blank(above):
        above -= 1
    after = checksum(document.lines[above]) if above >= 0 else None
    day = outline.day_at(index)
    return Place(cursor, index, after, index - above - 1, document.ends[index], day.isoformat() if day else None)


def save_places(db: sqlite3.Connection, id: str, places: Iterable[Place]) -> None:
    """A fact has several places if the user copied its line."""
    db.execute("INSERT OR REPLACE INTO places VALUES (?, ?)", (id, json.dumps(list(places))))


def load_places(db: sqlite3.Connection, id: str) -> list[Place]:
    row = db.execute("SELECT places FROM places WHERE fact_id = ?", (id,)).fetchone()
    return [Place(*each) for each in json.loads(row[0])] if row else []


def _return_to_places(document: Document, lines: Collection[tuple[str, Place]]) -> None:
    """Insert each line below the one that it followed or, if that is gone, at its old position."""
    if not lines:
        return
    checksums = list(map(checksum, document.lines))
    copies = Counter(checksums)
    shift = 0  # how far the last line was from its old position, which is the best guess for the next
    for line, place in sorted(lines, key=lambda each: (-each[1].left_at, each[1].position)):
        index, missing_blanks = max(0, min(place.position + shift, len(document.lines))), 0
        if place.after is None or place.after in copies:
            start = _below(checksums, copies, place.after, guess=index - place.blanks)
            index = start + _usable_blanks(document, start, place.blanks, is_heading=line.startswith("#"))
            missing_blanks = start + place.blanks - index
        inserted = [*[""] * missing_blanks, line]
        document.insert(index, inserted, place.end)
        checksums[index:index] = map(checksum, inserted)
        copies[checksum(line)] += 1
        shift = index + missing_blanks - place.position


def _below(checksums: list[int], copies: Counter[int], wanted: int | None, guess: int) -> int:
    """The index below the line with this checksum; of several copies, below the one nearest to the guess."""
    if wanted is None:
        return 0
    count = len(checksums)
    above = max(0, min(guess, count) - 1)
    if checksums[above] != wanted and copies[wanted] == 1:
        return checksums.index(wanted) + 1  # many times quicker than the walk
    outward = (index for distance in range(count) for index in (above - distance, above + distance))
    return next(index for index in outward if 0 <= index < count and checksums[index] == wanted) + 1


def _usable_blanks(document: Document, start: int, wanted: int, *, is_heading: bool) -> int:
    """How many of the blank lines from `start` on may stay above a line that comes back."""
    stop = start
    while stop - start <= wanted and document.is_blank(stop):
        stop += 1
    if is_heading and start < stop < len(document.lines) and document.lines[stop].startswith("#"):
        stop -= 1  # that one belongs to the next heading
    return min(stop - start, wanted)
