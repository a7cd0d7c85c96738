"""Lines that vanished in a way that nobody seems to have meant. Their facts stay until the user says otherwise."""

import json
import sqlite3
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from extractor.core.records import Fact
from extractor.memory import changes, store
from extractor.memory.difference import Difference, Entry
from extractor.memory.markdown.layout import Place

ITEM = "lost-lines"  # the id and kind under which `review` lists them
_FEWEST_FOR_MOST = 3  # two lines out of three is ordinary weeding


class Accident(NamedTuple):
    cause: str
    lost: set[Entry]  # any other line that is gone was deleted


def diagnose(db: sqlite3.Connection, found: Difference, *, is_shared: bool) -> Accident | None:
    """What seems to have happened, if some of the lines that are gone look lost and not deleted."""
    if not (gone := set(found.gone)):
        return None
    if not any(map(str.strip, found.new.document.lines)):
        return Accident("is missing or empty", gone)
    if len(gone) >= _FEWEST_FOR_MOST and len(gone) * 2 > len(found.shown):
        return Accident("has lost most of its facts", gone)
    if found.new.outline.conflicts:
        return Accident("has lost lines in a merge that is not finished", gone)
    if is_shared:  # its stamp has shown that it is no old copy
        return None
    if found.arrived:
        return Accident("seems to be another machine's copy, which lacks some of our lines", gone)
    latest = _latest(db, found)
    if len(latest) == 1 and _was_seen(db, next(iter(latest)), found):
        latest = set()
    if other_side := {entry for entry in gone if found.old.is_in_conflict(entry.line)}:
        return Accident("has lost one side of a merge conflict", other_side | latest)
    return (
        Accident("has lost what the latest runs wrote, as when an editor saves an old copy", latest) if latest else None
    )


def note_write(db: sqlite3.Connection) -> None:
    db.execute("INSERT OR IGNORE INTO writes VALUES (?)", (changes.latest(db),))


def hold(db: sqlite3.Connection, id: str, line: str | None = None) -> None:
    """Note that the file lacks this fact's line, or has only this older form of it."""
    db.execute("INSERT OR REPLACE INTO unwritten VALUES (?, ?, 1)", (id, line and json.dumps(line)))


def keep_prose(db: sqlite3.Connection, prose: Iterable[tuple[str, Place]]) -> None:
    known = {row[0] for row in db.execute("SELECT line FROM lost_prose")}
    rows = [(json.dumps(line), json.dumps(place)) for line, place in prose]
    db.executemany("INSERT INTO lost_prose VALUES (?, ?)", [row for row in rows if row[0] not in known])


def count(db: sqlite3.Connection) -> int:
    number: int = db.execute("SELECT count(*) FROM unwritten WHERE held").fetchone()[0]
    return number


def lost(db: sqlite3.Connection) -> list[tuple[Fact, str | None]]:
    """Each fact, with the older line that the file has for it, if any."""
    rows = db.execute(
        "SELECT facts.*, unwritten.line AS older FROM unwritten JOIN facts ON id = fact_id WHERE held ORDER BY number"
    )
    return [(store.fact_from_row(row), row["older"] and json.loads(row["older"])) for row in rows]


def release(db: sqlite3.Connection) -> int:
    """Let the next write put the lines back. Returns how many facts that is."""
    return db.execute("UPDATE unwritten SET held = 0 WHERE held").rowcount


def prose_to_restore(db: sqlite3.Connection) -> list[tuple[str, Place]]:
    """None while the user has yet to answer."""
    if count(db):
        return []
    return [(json.loads(line), Place(*json.loads(place))) for line, place in db.execute("SELECT * FROM lost_prose")]


def close_if_settled(db: sqlite3.Connection) -> None:
    if not count(db):
        db.execute("DELETE FROM lost_prose")


def _latest(db: sqlite3.Connection, found: Difference) -> set[Entry]:
    """All the lines that the last write added, or the last two, and so on, as far back as all of them are gone."""
    gone = {entry.fact.id: entry for entry in found.gone}
    lost: set[str] = set()
    by_hand: set[str] = set()  # these count only beside lines of ours: people do delete what they have just typed
    for command, added in _additions(db):
        written = {id for id in added if id in found.shown} - lost
        if written <= gone.keys():
            has_its_heading = command == changes.ADOPT and any(_has_heading(gone[id], found) for id in written)
            (by_hand if command == changes.EDIT or has_its_heading else lost).update(written)
        elif command != changes.EDIT:
            break
    return {gone[id] for id in lost | by_hand} if lost else set()


def _additions(db: sqlite3.Connection) -> Iterator[tuple[str | None, list[str]]]:
    """The facts that came into the file together, newest first, with the command that added them.

    Of a file that was adopted, each day stands for a write.
    """
    writes = [cursor for (cursor,) in db.execute("SELECT cursor FROM writes ORDER BY cursor")]
    arrivals = (each for each in changes.in_effect(db) if each.is_arrival)
    for (run, _), added in groupby(arrivals, key=lambda change: (change.run, bisect_left(writes, change.number))):
        command, ids = changes.command_of(db, run), [change.id for change in added]
        if command != changes.ADOPT:
            yield command, ids
            continue
        query = """SELECT day, id FROM facts WHERE origin != 'user' AND id IN (SELECT value FROM json_each(?))
                   ORDER BY day DESC"""
        for _, rows in groupby(db.execute(query, (json.dumps(ids),)).fetchall(), key=lambda row: row["day"]):
            yield command, [row["id"] for row in rows]


def _was_seen(db: sqlite3.Connection, entry: Entry, found: Difference) -> bool:
    """Whether the file still has what came with this line: the mark on what it replaced, or its day's heading.

    A line that is struck out, or put in a comment, was seen too.
    """
    if any(entry.line in line for line in found.new.document.lines):
        return True
    replaced = db.execute("SELECT id FROM facts WHERE superseded_by = ? AND status = 'superseded'", (entry.fact.id,))
    if any(found.shown.get(id) in found.new.where for (id,) in replaced):
        return True
    query = "SELECT 1 FROM facts WHERE day = ? AND id != ? AND status IN (?, ?)"
    has_neighbours = db.execute(query, (entry.fact.day.isoformat(), entry.fact.id, *store.IN_FILE)).fetchone()
    return not has_neighbours and _has_heading(entry, found)


def _has_heading(entry: Entry, found: Difference) -> bool:
    return any(heading.day == entry.fact.day for heading in found.new.outline.headings)
