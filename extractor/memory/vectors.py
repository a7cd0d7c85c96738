"""The facts' stored embeddings. recall/meaning.py makes and reads the bytes."""

import json
import sqlite3
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from extractor.core.database import transaction
from extractor.memory.selection import Selection

_TEXT = "subject || ' ' || predicate || ' ' || object || coalesce(', because ' || because, '')"
_QUOTE = "(SELECT substr(group_concat(quote, ' '), 1, 500) FROM evidence WHERE fact_id = id AND role != 'assistant')"


class Text(NamedTuple):
    """What is embedded of one fact."""

    number: int
    statement: str
    quote: str | None  # what a person said that led to it


def missing(db: sqlite3.Connection) -> list[int]:
    """The numbers of the facts that could be recalled and have no embedding, newest first."""
    rows = db.execute(
        "SELECT number FROM facts WHERE status IN ('active', 'superseded', 'archived') "
        "AND number NOT IN (SELECT number FROM fact_vectors) ORDER BY number DESC"
    )
    return [number for (number,) in rows]


def texts(db: sqlite3.Connection, numbers: Sequence[int]) -> list[Text]:
    query = f"SELECT number, {_TEXT}, {_QUOTE} FROM facts WHERE number IN (SELECT value FROM json_each(?))"
    return [Text(*row) for row in db.execute(query, (json.dumps(numbers),))]


def save(db: sqlite3.Connection, embedded: Sequence[tuple[Text, bytes, bytes]]) -> None:
    """Each text with its signs and its vectors. A fact that was changed or forgotten meanwhile is left out."""
    with transaction(db):
        db.executemany(
            "INSERT OR IGNORE INTO fact_vectors (number, signs, vectors) "
            f"SELECT number, ?, ? FROM facts WHERE number = ? AND {_TEXT} = ? AND {_QUOTE} IS ?",
            [(signs, vectors, *text) for text, signs, vectors in embedded],
        )


def signs_after(db: sqlite3.Connection, serial: int) -> list[sqlite3.Row]:
    """The `serial`, `number` and `signs` of each embedding that was saved after that one."""
    query = "SELECT serial, number, signs FROM fact_vectors INDEXED BY fact_signs WHERE serial > ? ORDER BY serial"
    return db.execute(query, (serial,)).fetchall()


def facts_with_vectors(
    db: sqlite3.Connection, numbers: Sequence[int], selection: Selection, today: date
) -> list[sqlite3.Row]:
    """Rows of `facts` with their `vectors`, which may be NULL. Few are shown, so the caller makes those into facts."""
    where, values = selection.condition(today)
    return db.execute(
        "SELECT facts.*, vectors FROM json_each(:numbers) CROSS JOIN facts ON facts.number = value "
        f"LEFT JOIN fact_vectors ON fact_vectors.number = value WHERE {where}",
        values | {"numbers": json.dumps(numbers)},
    ).fetchall()
