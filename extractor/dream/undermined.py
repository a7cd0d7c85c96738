"""A synthesis holds only while the facts that it was drawn from do."""

import sqlite3

from extractor.core.dream_settings import SYNTHESIS
from extractor.core.records import Fact
from extractor.memory import store

_SUPPORTS = """
    SELECT facts.id, support.fact_id FROM review JOIN review_steps own ON own.item = review.id
    JOIN facts ON facts.id = own.fact_id AND origin = 'synthesis' AND status = 'active'
    JOIN review_steps support ON support.item = review.id AND support.fact_id != facts.id
    WHERE review.kind = ? AND NOT EXISTS (SELECT 1 FROM changes WHERE changes.id = facts.id AND action = 'supersede')"""


def undermined(db: sqlite3.Connection) -> dict[str, Fact]:
    """By each such synthesis's id, a fact of its that was replaced. Never one whose mark the user has taken back."""
    supports = db.execute(_SUPPORTS, (SYNTHESIS,)).fetchall()
    merged = store.merged(db) if supports else {}
    facts = ((id, store.get(db, store.last_heir(support, merged))) for id, support in supports)
    return {id: fact for id, fact in facts if fact and fact.superseded_on}
