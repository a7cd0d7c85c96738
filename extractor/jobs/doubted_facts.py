"""A fact that a model doubts is taken after all when several sessions state it."""

import sqlite3
from collections.abc import Callable, Mapping

from extractor.core.records import Rejection, Verified
from extractor.memory import store

_SESSIONS_NEEDED = 3


def check_with_second_chance(
    db: sqlite3.Connection, check: Callable[[object], Verified | Rejection], raw: object
) -> Verified | Rejection:
    """As `check`, but a candidate that fails on confidence alone passes in the third session that states it."""
    from extractor.verify.gates.confidence import MIN_CONFIDENCE

    result = check(raw)
    if not (isinstance(result, Rejection) and result.gate == "confidence" and isinstance(raw, Mapping)):
        return result
    trusted = check({**raw, "confidence": MIN_CONFIDENCE})
    if isinstance(trusted, Rejection):
        return result
    stated = trusted.candidate
    claim = store.claim(trusted.scope, stated.subject, stated.predicate, stated.object)
    db.execute("INSERT OR IGNORE INTO doubted_claims VALUES (?, ?)", (claim, stated.source.session))
    sessions = db.execute("SELECT count(*) FROM doubted_claims WHERE claim = ?", (claim,)).fetchone()[0]
    return trusted if sessions >= _SESSIONS_NEEDED else result
