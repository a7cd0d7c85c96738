"""A second look at written facts: read alone, as a later reader meets it, is each one concrete and worth keeping?"""

import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC
from importlib.metadata import version

from extractor.core import clock
from extractor.core.database import transaction
from extractor.core.records import Fact, Rejection, Role, Turn
from extractor.core.settings import Settings
from extractor.core.terminal import progress_bar
from extractor.core.workspace import APP_NAME
from extractor.memory import store

_GATES = ("concrete", "scaffolding")
SAMPLE = 2_000  # about four seconds' work, once; it tells a share near the target to within 1.4 points


def sample(facts: Sequence[Fact]) -> list[Fact]:
    """All of a small memory. Ids are hashes, so the lowest are a random sample that stays much the same."""
    return sorted(facts, key=lambda fact: fact.id)[:SAMPLE]


def flagged(db: sqlite3.Connection, facts: Sequence[Fact], settings: Settings) -> set[str]:
    """The ids of those that today's gates would turn away. This covers lines that no gate ever saw, too."""
    by_a_person = {id for (id,) in db.execute("SELECT fact_id FROM evidence WHERE role != 'assistant'")}
    release = version(APP_NAME)
    known = dict(db.execute("SELECT fact_id, digest FROM rechecks"))
    due: list[tuple[Fact, Role, str]] = []
    for fact in facts:
        role: Role = "user" if fact.id in by_a_person else "assistant"
        if known.get(fact.id) != (digest := store.short_hash(fact.statement, fact.because, role, release)):
            due.append((fact, role, digest))
    rows = []
    with progress_bar("Checking facts again", len(due)) as advance:
        for fact, role, digest in due:
            rows.append((fact.id, digest, _fails(fact, role, settings)))
            advance(1)
    if rows:
        with transaction(db):
            db.executemany("INSERT OR REPLACE INTO rechecks VALUES (?, ?, ?)", rows)
    return {id for (id,) in db.execute("SELECT fact_id FROM rechecks WHERE flagged")} & {fact.id for fact in facts}


def _fails(fact: Fact, role: Role, settings: Settings) -> bool:
    """The fact stands in for its own source, so that only the gates that judge its worth have anything to say."""
    from extractor.verify.verifier import Verifier

    said = f"{fact.statement} because {fact.because}." if fact.because else f"{fact.statement}."
    turn = Turn("turn", "session", 1, role, said, clock.start_of(fact.day, UTC), fact.day)
    candidate = dict(zip(("subject", "predicate", "object"), _triple(fact), strict=True))
    verifier = Verifier([turn], replace(settings, small_models=False))
    result = verifier.check(candidate | {"because": fact.because, "confidence": 1, "source": "session:1"})
    return isinstance(result, Rejection) and result.gate in _GATES


def _triple(fact: Fact) -> tuple[str, str, str]:
    """A line without brackets has no parts, so it is cut near its start."""
    if fact.predicate and fact.object:
        return fact.subject, fact.predicate, fact.object
    words = fact.statement.split()
    cut = min(2, len(words) - 2) if len(words) > 2 else 1
    return " ".join(words[:cut]), " ".join(words[cut : cut + 1]), " ".join(words[cut + 1 :])
