"""Spend that a host agent reports after it has read the clean text and extracted the facts itself."""

import sqlite3
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import NamedTuple

from extractor.budget import prices, tokens
from extractor.budget.ledger import Ledger
from extractor.budget.prices import Usage
from extractor.collect import clean_text
from extractor.core.database import transaction
from extractor.core.settings import Settings
from extractor.core.workspace import Workspace
from extractor.llm.provider import price_of

PURPOSE = "host agent"
_TOKENS_PER_FACT = 100  # one fact in JSON, with its source and quote


class Logged(NamedTuple):
    amount: int
    day: date | None  # of the text that it pays for; None if no text was waiting


def log_spend(workspace: Workspace, db: sqlite3.Connection, facts: int, amount: int | None, day: date | None) -> Logged:
    """Charge `amount`, or else an estimate, for the last collected text that is not yet charged (`day`'s first)."""
    with transaction(db):
        text_day, text = _uncharged_text(workspace, db, day)
        if amount is None:
            amount = _estimate(workspace.settings, text, facts) if text else 0
        details = {"facts": facts, "day": text_day and text_day.isoformat(), "bytes": len(text)}
        Ledger(db, workspace.settings).record(amount, PURPOSE, details)
    return Logged(amount, text_day)


def _estimate(settings: Settings, text: bytes, facts: int) -> int:
    named = settings.model or prices.SONNET
    model = prices.SONNET if price_of(named, settings).free else named
    usage = Usage(tokens.billed_tokens(model, text.decode(errors="replace")), facts * _TOKENS_PER_FACT)
    return price_of(model, settings).bill(usage)


def _uncharged_text(workspace: Workspace, db: sqlite3.Connection, wanted: date | None) -> tuple[date | None, bytes]:
    collected = _collected(workspace)
    for day in [wanted] if wanted and wanted in collected else collected:
        charged = db.execute(
            "SELECT coalesce(sum(json_extract(details, '$.bytes')), 0) FROM ledger "
            "WHERE kind = 'log' AND json_extract(details, '$.day') = ?",
            (day.isoformat(),),
        ).fetchone()[0]
        # A day that was collected again pays only for as much as it grew.
        if (text := collected[day].read_bytes()[charged:]) and not _read_by_our_calls(db, day):
            return day, text
    return None, b""


def _collected(workspace: Workspace) -> dict[date, Path]:
    """The clean texts, last written first."""
    collected = {}
    paths = workspace.clean_text_folder.glob("*.txt")
    for path in sorted(paths, key=lambda path: (path.stat().st_mtime_ns, path.name), reverse=True):
        with suppress(ValueError):  # not a file of ours
            collected[date.fromisoformat(path.stem)] = path
    return collected


def _read_by_our_calls(db: sqlite3.Connection, day: date) -> bool:
    keys = set(clean_text.last_written(db, day))
    return bool(keys) and keys <= {row[0] for row in db.execute("SELECT value FROM answers, json_each(covers)")}
