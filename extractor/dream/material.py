"""What synthesis looks at: the mode's own facts and the queries' results, picked for variety."""

import math
import sqlite3
from collections.abc import Iterable, Sequence, Set
from itertools import chain, islice, zip_longest

from extractor.collect.transcripts import Transcripts
from extractor.core import clock
from extractor.core.records import Fact
from extractor.core.words import terms
from extractor.dream.night import Night
from extractor.dream.plan import EARLY_REM, LATE_REM, LUCID
from extractor.memory import store, word_index

# In maximal marginal relevance, the weight of relevance against variety.
_RELEVANCE, _RELEVANCE_FAR_APART = 0.7, 0.3
_POOL_PER_PICK = 3
_MOST_JOURNALS = 20

_LEAST_REPLAYED = """
    SELECT facts.*, coalesce(consolidation_count, 0) AS replayed,
        row_number() OVER (PARTITION BY scope, lower(subject) ORDER BY consolidation_count, number) AS in_subject
    FROM facts LEFT JOIN replays ON fact_id = id WHERE status = 'active' AND origin != 'synthesis'"""


def seeds(night: Night) -> list[Fact]:
    """The facts that the mode itself points to, the most fitting first."""
    mode, limit = night.report.mode, night.settings.synthesis_facts
    if mode == LUCID:
        return _found(night, [night.plan.topic or ""])
    if mode == EARLY_REM and (near := _found(night, journal_texts(night))):
        return near
    order = "in_subject, replayed, id" if mode == LATE_REM else "replayed, number"  # ids are as good as a shuffle
    rows = night.db.execute(f"{_LEAST_REPLAYED} ORDER BY {order} LIMIT ?", (limit + len(night.hidden),)).fetchall()
    return list(islice((store.fact_from_row(row) for row in rows if row["id"] not in night.hidden), limit))


def journal_texts(night: Night) -> list[str]:
    return [
        turn.text for turn in Transcripts(night.workspace, night.db).turns(night.signals.journals[-_MOST_JOURNALS:])
    ]


def seldom_replayed(db: sqlite3.Connection) -> int:
    query = "SELECT count(*) FROM facts WHERE status = 'active' AND id NOT IN (SELECT fact_id FROM replays)"
    number: int = db.execute(query).fetchone()[0]
    return number


def pick(night: Night, own: Sequence[Fact], queries: Sequence[str]) -> list[Fact]:
    limit = night.settings.synthesis_facts
    pool = _in_turn([own, _found(night, queries)])[: limit * _POOL_PER_PICK]
    return diverse(pool, limit, _RELEVANCE_FAR_APART if night.report.mode == LATE_REM else _RELEVANCE)


def diverse(best_first: Sequence[Fact], limit: int, relevance: float) -> list[Fact]:
    """Maximal marginal relevance: each pick is the best of the rest, less its likeness to what was picked."""
    terms = [set(terms(fact.statement)) for fact in best_first]
    closest = dict.fromkeys(range(len(best_first)), 0.0)
    picked: list[Fact] = []
    while closest and len(picked) < limit:
        best = max(closest, key=lambda rank: relevance * (1 - rank / len(terms)) - (1 - relevance) * closest[rank])
        picked.append(best_first[best])
        closest = {rank: max(was, likeness(terms[rank], terms[best])) for rank, was in closest.items() if rank != best}
    return picked


def likeness(one: Set[str], other: Set[str]) -> float:
    return len(one & other) / math.sqrt(len(one) * len(other) or 1)


def note_replayed(night: Night, ids: Iterable[str]) -> None:
    night.db.executemany(
        """INSERT INTO replays VALUES (?, 1, ?) ON CONFLICT DO UPDATE
           SET consolidation_count = consolidation_count + 1, last_consolidated_at = excluded.last_consolidated_at""",
        [(id, clock.stamp(night.signals.now)) for id in ids],
    )


def _found(night: Night, texts: Sequence[str]) -> list[Fact]:
    limit = night.settings.synthesis_facts
    scopes = [scope for (scope,) in night.db.execute("SELECT DISTINCT scope FROM facts")]
    results = _in_turn([word_index.nearest(night.db, text, scopes, limit) for text in texts])
    return [fact for fact in results if fact.origin != "synthesis" and fact.id not in night.hidden]


def _in_turn(rankings: Sequence[Sequence[Fact]]) -> list[Fact]:
    """The first of each ranking, then the second of each, and so on, with no fact twice."""
    return list(dict.fromkeys(filter(None, chain(*zip_longest(*rankings)))))
