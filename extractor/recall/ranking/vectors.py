"""The facts' stored embeddings: making those that are missing, and finding the nearest."""

import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing

import numpy as np

from extractor.core import database
from extractor.core.terminal import progress_bar
from extractor.core.workspace import Workspace
from extractor.memory.embeddings import DIMENSIONS, Embedder, load_embedder
from extractor.memory.memory import Memory
from extractor.recall.ranking import meaning

_TEXT = "subject || ' ' || predicate || ' ' || object || coalesce(', because ' || because, '')"
_QUOTE = "(SELECT substr(group_concat(quote, ' '), 1, 500) FROM evidence WHERE fact_id = id AND role != 'assistant')"
_SAVED_AT_ONCE = 256
_LANES = DIMENSIONS // 64  # the 64-bit words that hold one embedding's signs


def missing(db: sqlite3.Connection) -> list[int]:
    """The numbers of the facts that could be recalled and have no embedding, newest first."""
    rows = db.execute(
        "SELECT number FROM facts WHERE status IN ('active', 'superseded', 'archived') "
        "AND number NOT IN (SELECT number FROM fact_vectors) ORDER BY number DESC"
    )
    return [number for (number,) in rows]


def embed(db: sqlite3.Connection, embedder: Embedder, numbers: Sequence[int]) -> None:
    """No transaction is open while the model works, so a fact that is changed or forgotten meanwhile is left out."""
    with progress_bar("Indexing facts", len(numbers)) as advance:
        for start in range(0, len(numbers), _SAVED_AT_ONCE):
            rows = db.execute(
                f"SELECT number, {_TEXT}, {_QUOTE} FROM facts WHERE number IN (SELECT value FROM json_each(?))",
                (json.dumps(numbers[start : start + _SAVED_AT_ONCE]),),
            ).fetchall()
            meanings = meaning.embed(embedder, [text for _, text, _ in rows], [quote for _, _, quote in rows])
            with database.transaction(db):
                db.executemany(
                    "INSERT OR IGNORE INTO fact_vectors (number, signs, vectors) "
                    f"SELECT number, ?, ? FROM facts WHERE number = ? AND {_TEXT} = ? AND {_QUOTE} IS ?",
                    [(each.signs, each.pack(), *row) for each, row in zip(meanings, rows, strict=True)],
                )
            advance(len(rows))


def index_all(workspace: Workspace) -> int | None:
    """Embed every fact that needs it, and return how many those were. None if there is no model."""
    with closing(database.connect(workspace)) as db:
        Memory(workspace, db).sync()
        if not (numbers := missing(db)):
            return 0
        if not (embedder := load_embedder(workspace.settings)):
            return None
        embed(db, embedder, numbers)
        return len(numbers)


class Signs:
    """Every fact's embedding at one bit a dimension, by the fact's number: 5 MB for 100,000 facts."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._serial = 0
        self._lanes = np.zeros((_LANES, 0), dtype=np.uint64)
        self._known = np.zeros(0, dtype=bool)

    def cosines(self, query: meaning.Meaning, size: int) -> meaning.Floats:
        """Rough cosines with the query for the numbers below `size`; 0 for a fact that has no embedding."""
        self._load_new(size)
        differing = np.zeros(size, dtype=np.uint16)
        for lane, bits in zip(self._lanes, np.frombuffer(query.signs, dtype=np.uint64), strict=True):
            differing += np.bitwise_count(lane[:size] ^ bits)
        cosines: meaning.Floats = np.cos(differing * np.float32(np.pi / DIMENSIONS)) * self._known[:size]
        return cosines

    def _load_new(self, size: int) -> None:
        query = "SELECT serial, number, signs FROM fact_vectors INDEXED BY fact_signs WHERE serial > ? ORDER BY serial"
        rows = self._db.execute(query, (self._serial,)).fetchall()
        numbers = [row[1] for row in rows]
        if (more := max(size, max(numbers, default=0) + 1) - len(self._known)) > 0:
            self._lanes, self._known = np.pad(self._lanes, ((0, 0), (0, more))), np.pad(self._known, (0, more))
        if rows:
            self._lanes[:, numbers] = np.frombuffer(b"".join(row[2] for row in rows), np.uint64).reshape(-1, _LANES).T
            self._known[numbers] = True
            self._serial = rows[-1][0]
