"""What differs between learned.md as last seen and as it is now. Only lines that differ are parsed."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from extractor.memory import changes, pairing, store
from extractor.memory.markdown import lines, places
from extractor.memory.markdown.document import Document
from extractor.memory.markdown.escaping import has_stray_bytes, storable
from extractor.memory.markdown.outline import Outline, is_unclear_day_heading
from extractor.memory.markdown.places import Place
from extractor.memory.pairing import Entry

LONGEST_LINE = 50_000  # characters; a fact has a few hundred


class Problem(NamedTuple):
    line_index: int
    text: str


class Version:
    """One state of the file."""

    def __init__(self, document: Document, cursor: int) -> None:
        self.document = document
        self.outline = Outline(document)
        self.where = self.outline.find()
        self._cursor = cursor

    def days(self, line: str) -> list[date | None]:
        return [self.outline.day_at(index) for index in self.where.get(line, ())]

    def place(self, index: int) -> Place:
        return places.place_of(self.document, self.outline, index, self._cursor)

    def places(self, line: str) -> list[Place]:
        return [self.place(index) for index in self.where.get(line, ())]

    def above(self, line: str) -> int | None:
        return self.place(self.where[line][0]).after if line in self.where else None


@dataclass(frozen=True, slots=True)
class Difference:
    old: Version
    new: Version
    shown: dict[str, str]  # the line that the old file held for each fact id
    edited: list[tuple[Entry, Entry]]  # before and after
    added: list[Entry]
    moved: list[tuple[str, date]]  # a fact's id and its new heading
    gone: list[Entry]
    problems: list[Problem]


def compare(db: sqlite3.Connection, before: Document, after: Document, today: date) -> Difference:
    cursor = changes.latest(db)
    old, new = Version(before, cursor), Version(after, cursor)
    awaited = _settle_written(db, new)
    shown = _shown(db)
    fresh, problems = _read_fresh(old, new, set(shown.values()), today)
    gone = _entries(db, {id: line for id, line in shown.items() if line not in new.where}, old)
    # A line that we wrote just before a crash, or that was lost, may also turn up edited.
    pairs = pairing.pair(gone + _entries(db, awaited, old), fresh) if fresh else {}
    paired = set(pairs.values())
    return Difference(
        old,
        new,
        shown,
        edited=[(was, entry) for entry, was in pairs.items()],
        added=[entry for entry in fresh if entry not in pairs],
        moved=list(_moves(old, new, shown)),
        gone=[entry for entry in gone if entry not in paired],
        problems=problems,
    )


def _settle_written(db: sqlite3.Connection, new: Version) -> dict[str, str]:
    """Drop the intents that the file fulfils already. Returns the lines, by fact id, that it has in no form."""
    awaited = {}
    rows = db.execute(
        "SELECT fact_id, unwritten.line, facts.line, status, day FROM unwritten LEFT JOIN facts ON id = fact_id"
    )
    for id, old_line, new_line, status, day in rows.fetchall():
        had = json.loads(old_line) if old_line else None
        wanted = json.loads(new_line) if status in store.IN_FILE else None
        if had == wanted and had in new.where:  # a move
            is_done = date.fromisoformat(day) in new.days(had)
        else:
            is_done = had not in new.where and (wanted is None or wanted in new.where)
        if is_done:
            db.execute("DELETE FROM unwritten WHERE fact_id = ?", (id,))
        elif wanted and not had:
            awaited[id] = wanted
    return awaited


def _shown(db: sqlite3.Connection) -> dict[str, str]:
    rows = db.execute(
        """SELECT id, line FROM facts WHERE status IN (?, ?) AND id NOT IN (SELECT fact_id FROM unwritten)
           UNION ALL SELECT fact_id, line FROM unwritten WHERE line IS NOT NULL""",
        store.IN_FILE,
    )
    return {id: json.loads(line) for id, line in rows}


def _read_fresh(old: Version, new: Version, known: set[str], today: date) -> tuple[list[Entry], list[Problem]]:
    """The facts on lines that the store does not know, and what could not be read."""
    entries, problems = [], []
    for line, (index, *_) in new.where.items():
        if line in known or not line.strip():
            continue
        reading = lines.read(line, new.outline.day_at(index), today) if len(line) <= LONGEST_LINE else None
        if reading:
            entries.append(Entry(reading.fact, line, new.above(line)))
            problems += [Problem(index, problem) for problem in reading.problems.values()]
        elif line not in old.where and (problem := _why_unread(line)):
            problems.append(Problem(index, problem))
    if stray := next((entry for entry in entries if has_stray_bytes(entry.line)), None):
        advice = "the text is not UTF-8, and was read as Windows-1252. If it is something else, save the file as UTF-8"
        problems.insert(0, Problem(new.where[stray.line][0], advice))
    return entries, problems


def _why_unread(line: str) -> str | None:
    if len(line) > LONGEST_LINE:
        return f"it has over {LONGEST_LINE:,} characters, so it is kept but not read. Split or shorten it"
    if is_unclear_day_heading(line):
        return f"the date in `{storable(line)}` is unclear. Write the line as `## Learned — YYYY-MM-DD`"
    return None


def _entries(db: sqlite3.Connection, by_id: dict[str, str], old: Version) -> list[Entry]:
    return [Entry(fact, line, old.above(line)) for id, line in by_id.items() if (fact := store.get(db, id))]


def _moves(old: Version, new: Version, shown: dict[str, str]) -> Iterator[tuple[str, date]]:
    for id, line in shown.items():
        if line in old.where and line in new.where:
            was, now = old.days(line), new.days(line)
            if now[0] and set(was).isdisjoint(now):
                yield id, now[0]
