"""What was made of a journal, and how that is stored."""

import sqlite3
from typing import Literal, NamedTuple

Verdict = Literal["file", "recirculate", "skip", "unreadable"]

# Read again with the same score, a journal stays taken or dropped.
_STORE = """
    INSERT INTO journals (source, session, at, is_scan, score, verdict, words, entities, looked_at)
    VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?3)
    ON CONFLICT (source) DO UPDATE SET at = ?3, score = ?5, words = ?7, entities = ?8,
        verdict = iif(score = ?5 AND words = ?7 AND ?6 = 'recirculate', verdict, ?6),
        reported = reported AND score = ?5 AND words = ?7
"""


class Assessment(NamedTuple):
    """A row of the table `journals`."""

    path: str
    session: str
    at: int
    is_scan: bool
    score: int
    verdict: Verdict
    words: str
    entities: str

    def store(self, db: sqlite3.Connection, source: int) -> None:
        db.execute(_STORE, (source, *self[1:]))
