"""Finding facts by their words, in any script. The index itself is in core/migrations/*/search.sql.

A look-up for the judge reads a bounded number of entries, so that its cost does not follow the size of the memory.
"""

import json
import math
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import date
from typing import Literal

from extractor.core.records import MAIN_SCOPE, Fact, Status
from extractor.core.words import terms
from extractor.memory import store
from extractor.memory.selection import Selection, Visible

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


def matching(
    db: sqlite3.Connection, wanted: Collection[str], operator: Literal["AND", "OR"], visible: Visible, limit: int
) -> list[Fact]:
    """The facts of any status that hold all of these terms, or any; best first."""
    if not wanted:
        return []
    within, values = visible.condition()
    rows = db.execute(
        "SELECT facts.* FROM facts JOIN (SELECT rowid AS hit, rank FROM fact_words WHERE text MATCH :words) "
        f"ON number = hit WHERE {within} ORDER BY rank LIMIT :most",
        values | {"words": f" {operator} ".join(map(_quoted, wanted)), "most": limit},
    )
    return [store.fact_from_row(row) for row in rows]


def newest_holding(
    db: sqlite3.Connection, forms: Iterable[str], selection: Selection, today: date, limit: int
) -> dict[int, Status]:
    """The newest selected facts with any of these forms of a word: the status of each, by its number."""
    where, values = selection.condition(today)
    expression, visible = f"text: ({' OR '.join(map(_quoted, forms))})", selection.visible
    if visible.scopes is not None:  # so that other projects' facts are skipped in the index
        expression += f" AND {_in_scopes([*visible.scopes, *([MAIN_SCOPE] if visible.numbers else [])])}"
    rows = db.execute(
        "SELECT hit, status FROM (SELECT rowid AS hit FROM fact_words WHERE fact_words MATCH :words) "
        f"CROSS JOIN facts ON number = hit WHERE {where} ORDER BY hit DESC LIMIT :most",
        values | {"words": expression, "most": limit},
    )
    return dict(rows.fetchall())


def joined_numbers(db: sqlite3.Connection, forms: Iterable[str] = (), start: str | None = None) -> str:
    """The numbers of all facts with any of these forms, or a word that has this start, with commas between."""
    expression = " OR ".join([*map(_quoted, forms), *([f"{_quoted(start)}*"] if start else [])])
    return (
        db.execute("SELECT group_concat(rowid) FROM fact_words WHERE text MATCH ?", (expression,)).fetchone()[0] or ""
    )


def purge(db: sqlite3.Connection) -> None:
    """Drop every trace of deleted facts. Without this, their words stay in the index until its parts are merged."""
    db.execute("INSERT INTO fact_words (fact_words) VALUES ('rebuild')")


def _quoted(term: str) -> str:
    """A term holds no quotation mark, so this makes it plain text, even if it is "NOT" or "near"."""
    return f'"{term}"'


def _in_scopes(scopes: Iterable[str]) -> str:
    return f"scope: ({' OR '.join(_quoted(f'{scope.encode().hex()}0') for scope in scopes)})"


def _holding(db: sqlite3.Connection, wanted: Collection[str], scopes: Collection[str], limit: int) -> list[int]:
    if not wanted or not scopes:
        return []
    words = " AND ".join(map(_quoted, wanted))
    rows = db.execute(
        "SELECT rowid FROM fact_words WHERE fact_words MATCH ? ORDER BY rowid DESC LIMIT ?",
        (f"text: ({words}) AND {_in_scopes(scopes)}", limit),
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
