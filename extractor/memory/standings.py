"""How far each fact can be trusted now. None of this is a change to the memory, so undo leaves it."""

import sqlite3
from datetime import date
from typing import Literal

from extractor.core.database import transaction

Freshness = Literal["FRESH", "AGING", "STALE", "NEEDS_REVERIFICATION", "EXPIRED", "SUPERSEDED"]

_CONFIRMED = 1.0  # the standing of a fact that a person vouches for


def standings(db: sqlite3.Connection) -> dict[str, tuple[str, float]]:
    """Each fact's freshness and standing as of the last dream. One that no dream has seen stands at its confidence."""
    rows = db.execute(
        """SELECT id, coalesce(freshness, CASE WHEN superseded_on IS NULL THEN 'FRESH' ELSE 'SUPERSEDED' END),
                  coalesce(standing, confidence)
           FROM facts LEFT JOIN standings ON fact_id = id"""
    )
    return {id: (freshness, standing) for id, freshness, standing in rows}


def confirm(db: sqlite3.Connection, id: str, today: date) -> None:
    """Take a person's word that a fact still holds. It counts as evidence, and covers cited lines that changed."""
    with transaction(db):
        # The finding may come from a dream that stood in for a later day.
        latest = db.execute("SELECT max(?, coalesce(max(day), '')) FROM decay_days", (today.isoformat(),)).fetchone()[0]
        db.execute("INSERT OR REPLACE INTO confirmations SELECT ?, ?, max(version) FROM fact_schemas", (id, latest))
        db.execute("INSERT OR REPLACE INTO standings VALUES (?, 'FRESH', ?)", (id, _CONFIRMED))
        db.execute("UPDATE changed_turns SET accepted = 1 WHERE fact_id = ?", (id,))
