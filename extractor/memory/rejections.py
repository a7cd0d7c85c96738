"""The candidates that the gates turned away, kept for the reports."""

import sqlite3
from collections.abc import Iterable
from datetime import date

from extractor.collect.cleaning.redact import holds_secret, redact
from extractor.core.database import transaction
from extractor.core.records import REDACTED, Rejection
from extractor.memory.markdown.escaping import storable

_LONGEST_TEXT = 1000  # a malformed candidate can be of any size


def record(db: sqlite3.Connection, run: str, day: date, rejections: Iterable[Rejection]) -> None:
    """Store them redacted: only the first failing gate is named, so one from any gate may hold a secret."""
    with transaction(db):
        for each in rejections:
            texts = (each.subject, each.predicate, each.object, each.source, each.gate, each.reason)
            db.execute(
                "INSERT INTO rejections (run, day, subject, predicate, object, source, gate, reason) "
                "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    run,
                    day.isoformat(),
                    *(redact(storable(text))[:_LONGEST_TEXT] for text in _without_split_secret(texts)),
                ),
            )


def _without_split_secret(texts: tuple[str, ...]) -> tuple[str, ...]:
    """In `[database password] [is] [...]`, the object is a secret only in the light of the subject."""
    subject, predicate, object, source, gate, reason = texts
    together = (f"{subject} {predicate} {object}", f"{subject}: {object}", f"{predicate}: {object}")
    if gate == "secret":
        return REDACTED, REDACTED, REDACTED, source, gate, reason
    if any(map(holds_secret, together)):
        return REDACTED, REDACTED, REDACTED, source, gate, REDACTED  # a reason may quote the value
    return texts
