"""Every fact with its evidence, for other programs."""

import csv
import io
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import get_args

from extractor.core.records import Fact, Role, Status
from extractor.core.shapes import Record
from extractor.memory import store
from extractor.memory.standings import standings

_BYTE_ORDER_MARK = "\ufeff"
_FORMULA_SIGNS = tuple("=+-@＝＋－＠")  # some locales take the full-width ones too
_LONGEST_CELL = 32_000  # Excel spills a cell of over 32,767 characters into the next row, where it could be a formula


@dataclass(frozen=True, slots=True)
class Quote(Record):
    source: str
    role: Role
    at: datetime
    quote: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Exported(Fact):
    JSON_KEYS = (*Fact.JSON_KEYS, "freshness", "standing", "until", "superseded_on", "superseded_by", "evidence")

    freshness: str
    standing: float
    evidence: list[Quote]


def export(db: sqlite3.Connection) -> list[Exported]:
    """In the order in which they were learned, whatever their status."""
    db.execute("BEGIN")  # one state of the store, even while a run writes
    try:
        trust = standings(db)
        return [_exported(db, fact, *trust[fact.id]) for fact in store.facts(db, statuses=get_args(Status))]
    finally:
        db.execute("ROLLBACK")


def to_csv(facts: Iterable[Exported]) -> str:
    """One row for each fact, with its quotes on the lines of one cell."""
    text = io.StringIO()
    rows = csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n")
    rows.writerow(Exported.JSON_KEYS)
    for fact in facts:
        quotes = "\n".join(f"{each.source} {each.role}: {each.quote}" for each in fact.evidence)
        rows.writerow(_inert(quotes if key == "evidence" else getattr(fact, key)) for key in Exported.JSON_KEYS)
    table = text.getvalue().removesuffix("\n")
    return table if table.isascii() else _BYTE_ORDER_MARK + table  # or Excel guesses the encoding


def _exported(db: sqlite3.Connection, fact: Fact, freshness: str, standing: float) -> Exported:
    evidence = [Quote(each.source, each.role, each.at, each.quote) for each in store.evidence(db, fact.id)]
    return Exported(
        fact.id, **store.fields_of(fact), freshness=freshness, standing=round(standing, 4), evidence=evidence
    )


def _inert(value: object) -> object:
    """An apostrophe makes text of what a spreadsheet would run as a formula."""
    if not isinstance(value, str):
        return value
    cut = value if len(value) <= _LONGEST_CELL else f"{value[:_LONGEST_CELL]}…"
    return f"'{cut}" if cut.lstrip().startswith(_FORMULA_SIGNS) or cut.startswith(("\t", "\r", "\n")) else cut
