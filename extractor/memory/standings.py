"""What the dream notes of each fact: its freshness and standing, its findings, and when a model last looked at it.

None of this is a change to the memory, so undo leaves it.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Set
from datetime import date, datetime
from typing import Literal

from extractor.core import clock
from extractor.core.database import transaction
from extractor.core.records import Fact
from extractor.memory import store

Freshness = Literal["FRESH", "AGING", "STALE", "NEEDS_REVERIFICATION", "EXPIRED", "SUPERSEDED"]

_CONFIRMED = 1.0  # the standing of a fact that a person has confirmed
_CACHE_KIB = 65_536  # each fact is looked up by its hash in three tables, which the default cache would thrash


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


def to_rate(db: sqlite3.Connection) -> Iterable[sqlite3.Row]:
    """Each fact that has a line or had one, with its last rating and all that the next depends on. Oldest first."""
    db.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
    return db.execute(
        """SELECT id, subject, predicate, object, scope, origin, status, rule, until, facts.day, confidence,
               superseded_on, freshness, standing, confirmations.day AS confirmed,
               (SELECT max(at) FROM evidence WHERE evidence.fact_id = id) AS cited,
               id IN (SELECT fact_id FROM changed_turns JOIN evidence USING (fact_id, turn_key) WHERE NOT accepted)
                   AS changed,
               number < (SELECT max(first_number) FROM fact_schemas)
                   AND schema IS NOT (SELECT max(version) FROM fact_schemas) AS outdated
           FROM facts LEFT JOIN standings ON standings.fact_id = id
           LEFT JOIN confirmations ON confirmations.fact_id = id
           WHERE status IN ('active', 'superseded', 'archived') ORDER BY number"""
    )


def save(db: sqlite3.Connection, ratings: Iterable[tuple[str, Freshness, float]]) -> None:
    db.executemany("INSERT OR REPLACE INTO standings VALUES (?, ?, ?)", sorted(ratings))


def note_changed_turns(db: sqlite3.Connection, digests: Mapping[tuple[str, str], str | None]) -> None:
    """By fact id and turn key, a digest of what the turn says now, or None if it is as quoted.

    A change that a person has accepted stays accepted until the turn changes again.
    """
    rows = [(*pair, digest) for pair, digest in digests.items()]
    db.executemany("DELETE FROM changed_turns WHERE fact_id = ? AND turn_key = ? AND digest IS NOT ?", rows)
    changed = [row for row in rows if row[2]]
    db.executemany("INSERT OR IGNORE INTO changed_turns (fact_id, turn_key, digest) VALUES (?, ?, ?)", changed)


def replace_findings(db: sqlite3.Connection, now: Set[tuple[str, str]]) -> tuple[int, int]:
    """Each is a fact's id and a kind. Returns how many are new, and how many of the earlier ones were acted on."""
    before = {(id, kind) for id, kind in db.execute("SELECT fact_id, kind FROM findings")}
    # A finding may also pass by itself, as when its fact is used again.
    answered = """SELECT NOT EXISTS (SELECT 1 FROM facts WHERE id = ?1 AND status = 'active')
                  OR EXISTS (SELECT 1 FROM confirmations WHERE fact_id = ?1)"""
    acted_on = sum(db.execute(answered, (id,)).fetchone()[0] for id, _ in before - now)
    db.executemany("DELETE FROM findings WHERE fact_id = ? AND kind = ?", before - now)
    db.executemany("INSERT INTO findings VALUES (?, ?)", sorted(now - before))
    return len(now - before), acted_on


def replaced(db: sqlite3.Connection) -> list[Fact]:
    """The superseded lines that decay may archive: none of the user's, nor one that they have put back."""
    rows = db.execute(
        """SELECT * FROM facts WHERE superseded_by IS NOT NULL AND status = 'superseded' AND origin != 'user'
           AND NOT EXISTS (SELECT 1 FROM changes WHERE changes.id = facts.id AND action = 'archive')"""
    )
    return list(map(store.fact_from_row, rows))


def weakest(db: sqlite3.Connection, below: float, *, not_kept_after: date) -> Iterator[tuple[Fact, Freshness]]:
    """The lines that prune may look at, lowest standing first. None is the user's."""
    rows = db.execute(
        """SELECT facts.*, freshness FROM facts JOIN standings ON standings.fact_id = id
           LEFT JOIN prune_verdicts kept ON kept.fact_id = id
           WHERE standing < ? AND status IN ('active', 'superseded') AND origin != 'user'
           AND coalesce(kept.day, '') <= ? ORDER BY standing, facts.day, number""",
        (below, str(not_kept_after)),
    )
    return ((store.fact_from_row(row), row["freshness"]) for row in rows.fetchall())


def note_kept(db: sqlite3.Connection, id: str, today: date) -> None:
    db.execute("INSERT OR REPLACE INTO prune_verdicts VALUES (?, ?)", (id, str(today)))


def least_replayed(db: sqlite3.Connection, limit: int, *, across_subjects: bool) -> list[Fact]:
    """The current facts that synthesis has seen least. `across_subjects` takes one of each subject first."""
    order = "in_subject, replayed, id" if across_subjects else "replayed, number"  # ids are as good as a shuffle
    rows = db.execute(
        f"""SELECT facts.*, coalesce(consolidation_count, 0) AS replayed,
                row_number() OVER (PARTITION BY scope, lower(subject) ORDER BY consolidation_count, number)
                    AS in_subject
            FROM facts LEFT JOIN replays ON fact_id = id WHERE status = 'active' AND origin != 'synthesis'
            ORDER BY {order} LIMIT ?""",
        (limit,),
    )
    return list(map(store.fact_from_row, rows))


def count_never_replayed(db: sqlite3.Connection) -> int:
    query = "SELECT count(*) FROM facts WHERE status = 'active' AND id NOT IN (SELECT fact_id FROM replays)"
    number: int = db.execute(query).fetchone()[0]
    return number


def note_replayed(db: sqlite3.Connection, ids: Iterable[str], at: datetime) -> None:
    db.executemany(
        """INSERT INTO replays VALUES (?, 1, ?) ON CONFLICT DO UPDATE
           SET consolidation_count = consolidation_count + 1, last_consolidated_at = excluded.last_consolidated_at""",
        [(id, clock.stamp(at)) for id in ids],
    )
