"""What follows, without a model, from a fact's having been replaced.

A synthesis holds only while the facts that it was drawn from do. And the first contradiction only marks a line: it
leaves once its successor has been said again, independently.
"""

import sqlite3
from collections.abc import Sequence
from datetime import timedelta

from extractor.core.dream_settings import ARCHIVE, SYNTHESIS, TEMPORAL_UPDATE
from extractor.core.records import Evidence, Fact
from extractor.dream.night import Night
from extractor.dream.report import Operation
from extractor.memory import store

_ANOTHER_OCCASION = timedelta(hours=12)  # in one session, which can run for months
_SUPPORTS = """
    SELECT facts.id, support.fact_id FROM review JOIN review_steps own ON own.item = review.id
    JOIN facts ON facts.id = own.fact_id AND origin = 'synthesis' AND status = 'active'
    JOIN review_steps support ON support.item = review.id AND support.fact_id != facts.id
    WHERE review.kind = ? AND NOT EXISTS (SELECT 1 FROM changes WHERE changes.id = facts.id AND action = 'supersede')"""


def mark_undermined(night: Night) -> None:
    if _undermined(night.db):
        with night.memory.change(night.run) as editor:
            marked = [
                editor.supersede(id, by=support.superseded_by, on=support.superseded_on or night.today)
                for id, support in _undermined(night.db).items()  # now under the lock
            ]
        reason = "a fact that it rests on was replaced"
        night.report.operations += [Operation(TEMPORAL_UPDATE, "applied", [fact], reason) for fact in marked]


def archive_confirmed(night: Night) -> None:
    if _confirmed_as_superseded(night):
        with night.memory.change(night.run) as editor:
            archived = [editor.archive(fact.id) for fact in _confirmed_as_superseded(night)]  # now under the lock
        reason = "its successor was confirmed a second time"
        night.report.operations += [Operation(ARCHIVE, "applied", [fact], reason) for fact in archived]


def _undermined(db: sqlite3.Connection) -> dict[str, Fact]:
    """For each synthesis, a fact under it that was replaced. Never one whose mark the user has taken back."""
    supports = db.execute(_SUPPORTS, (SYNTHESIS,)).fetchall()
    merged = store.merged(db) if supports else {}
    facts = ((id, store.get(db, store.last_heir(support, merged))) for id, support in supports)
    return {id: fact for id, fact in facts if fact and fact.superseded_on}


def _confirmed_as_superseded(night: Night) -> list[Fact]:
    """Never a line of the user's, nor one that was archived before and that the user has put back."""
    db, zone, today = night.db, night.workspace.settings.timezone, night.today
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
