"""Every fact with its evidence, for other programs."""

import csv
import io
import sqlite3
from collections.abc import Iterable
from typing import Any, get_args

from extractor.core.records import Fact, Status
from extractor.memory import store
from extractor.memory.standings import standings

COLUMNS = (
    *("id", "subject", "predicate", "object", "kind", "because", "date", "confidence", "source", "scope", "origin"),
    *("status", "freshness", "standing", "until", "superseded_on", "superseded_by", "evidence"),
)
_FORMULA_SIGNS = tuple("=+-@＝＋－＠")  # some locales take the full-width ones too
_LONGEST_CELL = 32_000  # Excel spills a cell of over 32,767 characters into the next row, where it could be a formula


def export(db: sqlite3.Connection) -> list[dict[str, Any]]:
    """In the order in which they were learned, whatever their status."""
    db.execute("BEGIN")  # one state of the store, even while a run writes
    try:
        trust = standings(db)
        return [_record(db, fact, *trust[fact.id]) for fact in store.facts(db, statuses=get_args(Status))]
    finally:
        db.execute("ROLLBACK")


def to_csv(records: Iterable[dict[str, Any]]) -> str:
    """One row for each fact, with its quotes on the lines of one cell."""
    text = io.StringIO()
    rows = csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n")
    rows.writerow(COLUMNS)
    for record in records:
        quotes = "\n".join(f"{each['source']} {each['role']}: {each['quote']}" for each in record["evidence"])
        rows.writerow(_inert(quotes if name == "evidence" else record[name]) for name in COLUMNS)
    return text.getvalue()


def _record(db: sqlite3.Connection, fact: Fact, freshness: str, standing: float) -> dict[str, Any]:
    ends = {"until": fact.until, "superseded_on": fact.superseded_on, "superseded_by": fact.superseded_by}
    evidence = [
        {"source": each.source, "role": each.role, "at": each.at.isoformat(), "quote": each.quote}
        for each in store.evidence(db, fact.id)
    ]
    trust = {"freshness": freshness, "standing": round(standing, 4)}
    return fact.to_json() | trust | store.to_columns(ends) | {"evidence": evidence}


def _inert(value: object) -> object:
    """An apostrophe makes text of what a spreadsheet would run as a formula."""
    if not isinstance(value, str):
        return value
    cut = value if len(value) <= _LONGEST_CELL else f"{value[:_LONGEST_CELL]}…"
    return f"'{cut}" if cut.lstrip().startswith(_FORMULA_SIGNS) or cut.startswith(("\t", "\r", "\n")) else cut
