"""What `status` and `metrics` count in the memory."""

import sqlite3
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date

from extractor.core.database import transaction
from extractor.core.records import Fact
from extractor.memory import store
from extractor.memory.rejections import REPEAT


def by_status(db: sqlite3.Connection) -> dict[str, int]:
    return dict(db.execute("SELECT status, count(*) FROM facts GROUP BY status"))


def ever_in_the_file(db: sqlite3.Connection, until: date) -> list[Fact]:
    rows = db.execute(
        """SELECT * FROM facts WHERE day <= ? AND status != 'pending'
           AND NOT (status = 'retired' AND id IN (SELECT id FROM changes WHERE action = 'reject')) ORDER BY number""",
        (until.isoformat(),),
    )
    return [store.fact_from_row(row) for row in rows]


def made_by_dreams(db: sqlite3.Connection) -> set[str]:
    rows = db.execute(
        """SELECT changes.id FROM runs JOIN changes ON run = runs.id
           WHERE command = 'dream' AND target = 'facts' AND before IS NULL"""
    )
    return {id for (id,) in rows}


def rejections_by_gate(db: sqlite3.Connection, until: date) -> Counter[str]:
    query = "SELECT gate, count(*) FROM rejections WHERE day <= ? AND gate != ? GROUP BY gate"
    return Counter(dict(db.execute(query, (until.isoformat(), REPEAT))))


def due_for_recheck(db: sqlite3.Connection, facts: Sequence[Fact]) -> list[Fact]:
    """Those that were never checked again in their present words."""
    known = dict(db.execute("SELECT fact_id, digest FROM rechecks"))
    return [fact for fact in facts if known.get(fact.id) != store.short_hash(fact.statement)]


def save_rechecks(db: sqlite3.Connection, is_flagged: Mapping[Fact, bool]) -> None:
    rows = [(fact.id, store.short_hash(fact.statement), flagged) for fact, flagged in is_flagged.items()]
    with transaction(db):
        db.executemany("INSERT OR REPLACE INTO rechecks VALUES (?, ?, ?)", rows)


def flagged_by_rechecks(db: sqlite3.Connection) -> set[str]:
    return {id for (id,) in db.execute("SELECT fact_id FROM rechecks WHERE flagged")}
