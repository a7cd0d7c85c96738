"""Finding facts by their words, in any script. The index itself is in core/migrations/*/search.sql.

Each look-up reads a bounded number of entries, so that its cost does not follow the size of the memory.
"""

import json
import math
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable

from extractor.core.records import Fact, Status
from extractor.core.words import terms
from extractor.memory import store

_COMMON = 100  # a word in more of a scope's facts than this says little, and only its newest facts are read
_CURRENT: tuple[Status, ...] = ("active",)


def nearest(
    db: sqlite3.Connection, text: str, scopes: Collection[str], limit: int, statuses: Collection[Status] = _CURRENT
) -> list[Fact]:
    """The facts that share the most and the rarest words with a text of any length, best first."""
    scores: defaultdict[int, float] = defaultdict(float)
    for term in terms(text):
        numbers = _holding(db, [term], scopes, _COMMON)
        for number in numbers:
            scores[number] += math.log(2 * _COMMON / len(numbers)) ** 2
    return _facts(db, sorted(scores, key=lambda number: (-scores[number], -number)), statuses, limit)


def holding_all(
    db: sqlite3.Connection, text: str, scopes: Collection[str], limit: int, statuses: Collection[Status] = _CURRENT
) -> list[Fact]:
    """The newest facts that hold every word of a short text, however common each word is."""
    return _facts(db, _holding(db, terms(text), scopes, max(limit, _COMMON)), statuses, limit)


def purge(db: sqlite3.Connection) -> None:
    """Drop every trace of deleted facts. Without this, their words stay in the index until its parts are merged."""
    db.execute("INSERT INTO fact_words (fact_words) VALUES ('rebuild')")


def _holding(db: sqlite3.Connection, wanted: Collection[str], scopes: Collection[str], limit: int) -> list[int]:
    if not wanted or not scopes:
        return []
    # A term holds no quotation mark, so quoting makes it plain text, even if it is "NOT" or "near".
    words = " AND ".join(f'"{term}"' for term in wanted)
    places = " OR ".join(f'"{scope.encode().hex()}0"' for scope in scopes)
    rows = db.execute(
        "SELECT rowid FROM fact_words WHERE fact_words MATCH ? ORDER BY rowid DESC LIMIT ?",
        (f"text: ({words}) AND scope: ({places})", limit),
    )
    return [number for (number,) in rows]


def _facts(db: sqlite3.Connection, numbers: Iterable[int], statuses: Collection[Status], limit: int) -> list[Fact]:
    # CROSS JOIN keeps the list as the outer loop, and so its order.
    rows = db.execute(
        "SELECT facts.* FROM json_each(?) AS wanted CROSS JOIN facts ON facts.number = wanted.value "
        "WHERE facts.status IN (SELECT value FROM json_each(?)) LIMIT ?",
        (json.dumps(list(numbers)), json.dumps(list(statuses)), limit),
    )
    return [store.fact_from_row(row) for row in rows]
