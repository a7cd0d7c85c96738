"""What differs between learned.md as last seen and as it is now. Only lines that differ are parsed."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from extractor.memory import changes, lines, pairing, places, store
from extractor.memory.document import Document, Outline
from extractor.memory.escaping import storable
from extractor.memory.pairing import Entry
from extractor.memory.places import Place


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
    problems: list[str]


def compare(db: sqlite3.Connection, before: Document, after: Document, today: date) -> Difference:
    cursor = changes.latest(db)
    old, new = Version(before, cursor), Version(after, cursor)
    awaited = _settle_written(db, new)
    shown = _shown(db)
    known = set(shown.values())
    problems: list[str] = []
    fresh = list(_fresh_entries(old, new, known, today, problems))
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
    for id, had, wanted, status, day in rows.fetchall():
        had, wanted = had and json.loads(had), json.loads(wanted) if status in store.IN_FILE else None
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


def _fresh_entries(old: Version, new: Version, known: set[str], today: date, problems: list[str]) -> Iterator[Entry]:
    for line, (index, *_) in new.where.items():
        if line in known or not line.strip():
            continue
        heading = new.outline.day_at(index)
        if reading := lines.read(line, heading, today):
            problems.extend(f"line {index + 1}: ignored {problem}" for problem in reading.problems)
            yield Entry(reading.fact, line, new.above(line))
        elif line not in old.where and heading is None and _names_a_day(line):
            problems.append(f"line {index + 1}: the date in `{storable(line)}` is unclear. Write it as YYYY-MM-DD")


def _names_a_day(line: str) -> bool:
    return line.startswith("#") and "learned" in line.lower() and any(map(str.isdigit, line))


def _entries(db: sqlite3.Connection, by_id: dict[str, str], old: Version) -> list[Entry]:
    return [Entry(fact, line, old.above(line)) for id, line in by_id.items() if (fact := store.get(db, id))]


def _moves(old: Version, new: Version, shown: dict[str, str]) -> Iterator[tuple[str, date]]:
    for id, line in shown.items():
        if line in old.where and line in new.where:
            was, now = old.days(line), new.days(line)
            if now[0] and set(was).isdisjoint(now):
                yield id, now[0]
