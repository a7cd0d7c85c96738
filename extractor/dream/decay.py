"""Rates every fact's freshness, and moves its standing towards that rating once a day. It uses no model."""

import sqlite3
from datetime import date, datetime, tzinfo
from typing import NamedTuple

from extractor.core.dream_settings import DreamSettings
from extractor.core.settings import Settings
from extractor.dream.standing import Freshness
from extractor.memory import store, usage
from extractor.memory.store import IN_FILE

BASES: dict[Freshness, float] = {
    "FRESH": 1.0,
    "AGING": 0.7,
    "STALE": 0.3,
    "NEEDS_REVERIFICATION": 0.2,
    "EXPIRED": 0.0,
    "SUPERSEDED": 0.0,
}

_CACHE_KIB = 65_536  # each fact is looked up by its hash in three tables, which the default cache would thrash
_FACTS = """
    SELECT id, subject, predicate, object, scope, origin, status, rule, until, facts.day, confidence, superseded_on,
        freshness, standing, confirmations.day AS confirmed,
        (SELECT max(at) FROM evidence WHERE evidence.fact_id = id) AS cited,
        id IN (SELECT fact_id FROM changed_turns JOIN evidence USING (fact_id, turn_key) WHERE NOT accepted) AS changed,
        number < (SELECT max(first_number) FROM fact_schemas)
            AND schema IS NOT (SELECT max(version) FROM fact_schemas) AS outdated
    FROM facts LEFT JOIN standings ON standings.fact_id = id LEFT JOIN confirmations ON confirmations.fact_id = id
    WHERE status IN ('active', 'superseded', 'archived') ORDER BY number"""


class Rated(NamedTuple):
    """A fact in learned.md, as decay leaves it."""

    id: str
    subject: str
    statement: str
    scope: str
    freshness: Freshness
    standing: float
    seen: date  # its last evidence or use
    outdated: bool  # made under an older fact schema


def decay(db: sqlite3.Connection, settings: Settings, today: date) -> tuple[list[Rated], int]:
    """Call it in a transaction. Returns the facts that have a line, and how many standings took today's step."""
    db.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
    is_new_day = db.execute("INSERT OR IGNORE INTO decay_days VALUES (?, 0, 0, 0)", (today.isoformat(),)).rowcount
    used, rate = days_used(db, settings.timezone), settings.dream.decay_rate
    rated, updates, moved = [], [], 0
    for row in db.execute(_FACTS):
        seen = _last_seen(row, used.get(row["id"]), settings.timezone)
        freshness = _freshness(row, today, seen, settings.dream)
        standing = row["confidence"] if row["standing"] is None else row["standing"]
        if is_new_day or row["standing"] is None:
            standing = round((1 - rate) * standing + rate * BASES[freshness], 6)
            moved += row["status"] in IN_FILE
        if (freshness, standing) != (row["freshness"], row["standing"]):
            updates.append((row["id"], freshness, standing))
        if row["status"] in IN_FILE:
            statement = f"{row['subject']} {row['predicate']} {row['object']}".strip()
            rated.append(
                Rated(row["id"], row["subject"], statement, row["scope"], freshness, standing, seen, row["outdated"])
            )
    db.executemany("INSERT OR REPLACE INTO standings VALUES (?, ?, ?)", sorted(updates))
    return rated, moved


def days_used(db: sqlite3.Connection, zone: tzinfo) -> dict[str, date]:
    """When each fact was last used. A merged fact has the uses of those that went into it."""
    used = {id: at.astimezone(zone).date() for id, at in usage.last_used(db).items()}
    for id, heir in store.merged(db).items():
        if id in used:
            used[heir] = max(used[id], used.get(heir, date.min))
    return used


def _last_seen(row: sqlite3.Row, used: date | None, zone: tzinfo) -> date:
    cited = row["cited"] and datetime.fromisoformat(row["cited"]).astimezone(zone).date()
    confirmed = row["confirmed"] and date.fromisoformat(row["confirmed"])
    return max(day for day in (date.fromisoformat(row["day"]), cited, confirmed, used) if day)


def _freshness(row: sqlite3.Row, today: date, seen: date, settings: DreamSettings) -> Freshness:
    if row["superseded_on"]:
        return "SUPERSEDED"
    if row["until"] and date.fromisoformat(row["until"]) < today:
        return "EXPIRED"
    if row["changed"] and row["origin"] != "user":  # a line that the user has reworded rests on their word
        return "NEEDS_REVERIFICATION"
    age = (today - seen).days
    if row["rule"] or age < settings.fresh_days:
        return "FRESH"
    return "AGING" if age < settings.aging_days else "STALE"
