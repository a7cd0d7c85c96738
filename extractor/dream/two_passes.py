"""The first contradiction only marks a line. It leaves once its successor has been said again, independently."""

import sqlite3
from collections.abc import Sequence
from datetime import date, timedelta, tzinfo

from extractor.core.records import Evidence, Fact
from extractor.memory import store

_ANOTHER_OCCASION = timedelta(hours=12)  # in one session, which can run for months


def confirmed_as_superseded(db: sqlite3.Connection, zone: tzinfo, today: date) -> list[Fact]:
    """Never a line of the user's, nor one that was archived before and that the user has put back."""
    rows = db.execute(
        """SELECT * FROM facts WHERE superseded_by IS NOT NULL AND status = 'superseded' AND origin != 'user'
           AND NOT EXISTS (SELECT 1 FROM changes WHERE changes.id = facts.id AND action = 'archive')"""
    ).fetchall()
    merged, due = store.merged(db), []
    for fact in map(store.fact_from_row, rows):
        own = {each.turn_key for each in store.evidence(db, fact.id)}
        since = [
            each
            for each in store.evidence(db, store.last_heir(fact.superseded_by or "", merged))
            if each.turn_key not in own and (fact.superseded_on or fact.day) <= each.at.astimezone(zone).date() <= today
        ]
        if _is_said_twice(since):
            due.append(fact)
    return due


def _is_said_twice(oldest_first: Sequence[Evidence]) -> bool:
    sessions = {each.source.rpartition(":")[0] for each in oldest_first}
    return len(sessions) > 1 or (bool(sessions) and oldest_first[-1].at - oldest_first[0].at >= _ANOTHER_OCCASION)
