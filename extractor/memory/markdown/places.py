"""Where a line stood, in a form that survives edits around it and holds none of the file's text."""

import json
import sqlite3
import zlib
from collections import Counter
from collections.abc import Collection, Iterable
from datetime import date
from typing import NamedTuple

from extractor.memory.markdown.document import Document
from extractor.memory.markdown.outline import Outline


class Place(NamedTuple):
    left_at: int  # the change log's cursor when the line left; the last to leave is the first to come back
    position: int
    after: int | None  # the checksum of the nearest line above that is not blank
    blanks: int  # between that line and this one
    end: str
    day: str | None  # of its heading

    @property
    def heading(self) -> date | None:
        return date.fromisoformat(self.day) if self.day else None


def checksum(line: str) -> int:
    return zlib.crc32(line.encode("utf-8", "surrogatepass"))


def place_of(document: Document, outline: Outline, index: int, cursor: int) -> Place:
    above = index - 1
    while document.is_blank(above):
        above -= 1
    after = checksum(document.lines[above]) if above >= 0 else None
    day = outline.day_at(index)
    return Place(cursor, index, after, index - above - 1, document.ends[index], day.isoformat() if day else None)


def save(db: sqlite3.Connection, id: str, places: Iterable[Place]) -> None:
    """A fact has several places if the user copied its line."""
    db.execute("INSERT OR REPLACE INTO places VALUES (?, ?)", (id, json.dumps(list(places))))


def load(db: sqlite3.Connection, id: str) -> list[Place]:
    row = db.execute("SELECT places FROM places WHERE fact_id = ?", (id,)).fetchone()
    return [Place(*each) for each in json.loads(row[0])] if row else []


def put_back(document: Document, lines: Collection[tuple[str, Place]]) -> None:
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
