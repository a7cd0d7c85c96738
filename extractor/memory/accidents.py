"""Lines that vanished in a way that nobody seems to have meant. Their facts stay until the user says otherwise."""

import json
import sqlite3
from collections.abc import Collection, Iterable
from itertools import groupby

from extractor.core.records import Fact
from extractor.memory import changes, store
from extractor.memory.markdown.places import Place

ITEM = "lost-lines"  # the id and kind under which `review` lists them
_FEWEST_FOR_MOST = 3  # two lines out of three is ordinary weeding
_SEVERAL = 2


def diagnose(db: sqlite3.Connection, gone: Collection[str], shown: Collection[str], *, is_empty: bool) -> str | None:
    """What seems to have happened, if losing the facts `gone` out of those `shown` looks like an accident."""
    if gone and is_empty:
        return "is missing or empty"
    if len(gone) >= _FEWEST_FOR_MOST and len(gone) * 2 > len(shown):
        return "has lost most of its facts"
    if len(gone) >= _SEVERAL and _are_the_latest(db, set(gone), shown):
        return "has lost exactly what the latest runs wrote, as when an editor saves an old copy"
    return None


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


def _are_the_latest(db: sqlite3.Connection, gone: set[str], shown: Collection[str]) -> bool:
    """Whether these are all the lines that the last run added, or the last two, and so on, and no others."""
    arrivals = (each for each in changes.in_effect(db) if each.is_arrival)
    explained: set[str] = set()
    for run, added in groupby(arrivals, key=lambda change: change.run):
        if changes.command_of(db, run) in changes.BY_HAND:
            continue
        written = {change.id for change in added if change.id in shown} - explained
        if not written <= gone:
            return False
        explained |= written
        if len(explained) == len(gone):
            return True
    return False
