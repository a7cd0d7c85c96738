"""A second look at written facts: read alone, as a later reader meets it, is each more than a report of progress?"""

import sqlite3
from collections.abc import Sequence

from extractor.core.database import transaction
from extractor.core.records import Fact
from extractor.core.settings import Settings
from extractor.core.terminal import progress_bar
from extractor.memory import store

SAMPLE = 100  # about half a minute's work, once; it tells a share near the target to within 6 points


def sample(facts: Sequence[Fact], settings: Settings) -> list[Fact]:
    """Ids are hashes, so the lowest are a random sample that stays much the same. A report downloads no model."""
    if not settings.small_models or not facts:
        return []
    from extractor.verify import entailment

    return sorted(facts, key=lambda fact: fact.id)[:SAMPLE] if entailment.converted_path().exists() else []


def flagged(db: sqlite3.Connection, facts: Sequence[Fact]) -> set[str]:
    """The ids of those that the local judge would not write. This covers lines that no judge ever saw, too."""
    known = dict(db.execute("SELECT fact_id, digest FROM rechecks"))
    due = [(fact, digest) for fact in facts if known.get(fact.id) != (digest := store.short_hash(fact.statement))]
    if due:
        from extractor.verify import entailment
        from extractor.verify.local_judge import reads_as_progress

        rows = []
        with progress_bar("Checking facts again", len(due)) as advance:
            for fact, digest in due:
                rows.append((fact.id, digest, reads_as_progress(entailment.load(), fact)))
                advance(1)
        with transaction(db):
            db.executemany("INSERT OR REPLACE INTO rechecks VALUES (?, ?, ?)", rows)
    return {id for (id,) in db.execute("SELECT fact_id FROM rechecks WHERE flagged")} & {fact.id for fact in facts}
