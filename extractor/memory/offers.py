"""What the hooks gave to each session.

A prompt must not wait for the store's write lock, so the hooks append to a file for each session, and the jobs take
those files into the store. Neither holds a fact's words.
"""

import json
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal, NamedTuple

from extractor.core import clock, files
from extractor.core.database import transaction
from extractor.core.records import Fact
from extractor.core.workspace import Workspace
from extractor.memory import store

# "start" is for a session that has nothing any more, as after a compaction.
Occasion = Literal["start", "brief", "prompt"]

_KEPT = timedelta(days=90)  # after a session's last entry
_SLACK = timedelta(days=1)  # a file that is this much older than the newest offer in the store has been taken in


class Entry(NamedTuple):
    at: str
    occasion: Occasion
    given: dict[str, int]  # the `version` of each fact, by its id
    withdrawn: list[str]


class Offer(NamedTuple):
    fact: Fact
    at: datetime
    in_brief: bool


def version(fact: Fact) -> int:
    """Tells whether the user has reworded a fact, and is too short to give its words away."""
    return zlib.crc32(fact.statement.encode(errors="replace")) & 0xFFFF


class SessionLog:
    """A session without a name has none."""

    def __init__(self, workspace: Workspace, session: str) -> None:
        self._private = workspace.private
        self._path = folder(workspace) / f"{store.short_hash(session)}.jsonl" if session else None

    def exists(self) -> bool:
        return self._path is not None and self._path.exists()

    def held(self) -> dict[str, int]:
        """The facts that the session has now, each with the version that it got."""
        held: dict[str, int] = {}
        for entry in _entries(self._path) if self._path else ():
            kept = {} if entry.occasion == "start" else held
            held = {id: each for id, each in kept.items() if id not in entry.withdrawn} | entry.given
        return held

    def add(self, occasion: Occasion, given: Iterable[Fact] = (), withdrawn: Sequence[str] = ()) -> None:
        if self._path is None:
            return
        entry = Entry(clock.stamp(clock.now()), occasion, {fact.id: version(fact) for fact in given}, list(withdrawn))
        with suppress(OSError):  # in a sandbox or on a full disk, a fact may come twice, which beats never
            files.make_private_folder(self._private)
            self._path.parent.mkdir(exist_ok=True)
            with self._path.open("a", encoding="utf-8") as log:
                log.write(f"\n{json.dumps(entry)}")  # the break comes first, to end a line that a kill has cut off


def prune(workspace: Workspace) -> None:
    for path in folder(workspace).glob("*.jsonl"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _KEPT.total_seconds():
                path.unlink()


def take_in(workspace: Workspace, db: sqlite3.Connection) -> None:
    """Doing it again changes nothing."""
    query = "SELECT max(at) FROM offers WHERE at <= ?"  # a later time comes from a wrong clock
    newest = db.execute(query, (clock.stamp(clock.now()),)).fetchone()[0]
    since = (datetime.fromisoformat(newest) - _SLACK).timestamp() if newest else 0
    rows = [
        (path.stem, entry.at, id, entry.occasion == "brief")
        for path in folder(workspace).glob("*.jsonl")
        for entry in _entries(path, since)
        for id in entry.given
    ]
    if rows:
        with transaction(db):
            db.executemany("INSERT OR IGNORE INTO offers VALUES (?, ?, ?, ?, NULL)", rows)


def made_to(db: sqlite3.Connection, session: str) -> list[Offer]:
    """Oldest first."""
    rows = db.execute(
        "SELECT facts.*, at, in_brief FROM offers JOIN facts ON id = fact_id WHERE session = ? ORDER BY at",
        (store.short_hash(session),),
    )
    return [Offer(store.fact_from_row(row), datetime.fromisoformat(row["at"]), bool(row["in_brief"])) for row in rows]


def mark_used(db: sqlite3.Connection, session: str, offer: Offer, at: datetime) -> None:
    db.execute(
        "UPDATE offers SET used_at = coalesce(used_at, ?) WHERE session = ? AND at = ? AND fact_id = ?",
        (clock.stamp(at), store.short_hash(session), clock.stamp(offer.at), offer.fact.id),
    )


def count_at_prompts(db: sqlite3.Connection, before: datetime) -> tuple[int, int]:
    """How often a prompt called for a fact, and how often the reply then used it."""
    query = "SELECT count(*), coalesce(sum(used_at < ?1), 0) FROM offers WHERE NOT in_brief AND at < ?1"
    offered, used = db.execute(query, (clock.stamp(before),)).fetchone()
    return offered, used


def folder(workspace: Workspace) -> Path:
    return workspace.private / "offers"


def _entries(path: Path, changed_since: float = 0) -> Iterator[Entry]:
    """A line that is cut off or damaged is passed over. At worst, its facts are offered again."""
    lines = []
    with suppress(FileNotFoundError):
        lines = path.read_bytes().splitlines() if path.stat().st_mtime >= changed_since else []
    for line in lines:
        with suppress(ValueError, TypeError):
            at, occasion, given, withdrawn = json.loads(line)
            yield Entry(clock.stamp(datetime.fromisoformat(at)), occasion, dict(given), list(withdrawn))
