"""Where a line stood, in a form that survives edits around it and holds none of the file's text."""

import json
import sqlite3
import zlib
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from extractor.memory.document import Document
from extractor.memory.outline import Outline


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


def put_back(document: Document, lines: Iterable[tuple[str, Place]]) -> None:
    """Insert each line below the one that it followed or, if that is gone, at its old position."""
    ordered = sorted(lines, key=lambda each: (-each[1].left_at, each[1].position))
    present = set(map(checksum, document.lines)) if ordered else set()
    shift = 0  # how far the last line was from its old position, which is the best guess for the next
    for line, place in ordered:
        index = max(0, min(place.position + shift, len(document.lines)))
        if place.after is None or place.after in present:
            start = 0 if place.after is None else _nearest(document, place.after, index - place.blanks - 1) + 1
            index = _after_blanks(document, start, place, is_heading=line.startswith("#"))
        document.insert(index, [line], place.end)
        present.add(checksum(line))
        shift = index - place.position


def _nearest(document: Document, wanted: int, guess: int) -> int:
    count = len(document.lines)
    guess = max(0, min(guess, count - 1))
    outward = (index for distance in range(count) for index in (guess - distance, guess + distance))
    return next(index for index in outward if 0 <= index < count and checksum(document.lines[index]) == wanted)


def _after_blanks(document: Document, start: int, place: Place, *, is_heading: bool) -> int:
    """The index that has the place's blank lines above it, adding those that are missing."""
    stop = start
    while document.is_blank(stop):
        stop += 1
    if is_heading and start < stop < len(document.lines) and document.lines[stop].startswith("#"):
        stop -= 1  # that one belongs to the next heading
    usable = min(stop - start, place.blanks)
    document.insert(start + usable, [""] * (place.blanks - usable), place.end)
    return start + place.blanks
