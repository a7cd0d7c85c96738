"""The journal that a run leaves beside those that it read, as every OCAS skill does."""

import json
import logging
import os
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from extractor.collect import instants
from extractor.collect.cleaning import clean
from extractor.collect.journals import layout
from extractor.collect.journals.reader import read_journal
from extractor.core import clock, files, runs
from extractor.core.terminal import count
from extractor.core.workspace import Workspace
from extractor.jobs.plan import COMMAND
from extractor.jobs.report import Report
from extractor.memory import store

log = logging.getLogger(__name__)

_SPEC_VERSION = "1.3"


def report_journals(workspace: Workspace, db: sqlite3.Connection, report: Report, *, write: bool) -> None:
    """Tell of the verdicts that are new, those of a run that was killed too."""
    for folder, rows in _news_by_folder(db).items():
        if not any(folder.is_relative_to(root) or root.is_relative_to(folder) for root in workspace.settings.sessions):
            continue
        if rows:
            report.notes.append(_summary(rows))
        if broken := [os.fsdecode(row["path"]) for row in rows if row["verdict"] == "unreadable"]:
            log.warning("Skipped %s beyond repair or over 1 MiB, such as %s.", count(len(broken), "journal"), broken[0])
        if write and any(map(folder.is_relative_to, workspace.settings.sessions)):  # never outside what was named
            day = clock.today(workspace.settings.timezone)
            _write(folder / layout.OWN_SKILL / str(day) / f"{report.run}.json", _document(db, report, rows))
        query = "UPDATE journals SET reported = 1 WHERE source IN (SELECT value FROM json_each(?))"
        db.execute(query, (json.dumps([row["source"] for row in rows]),))


def _news_by_folder(db: sqlite3.Connection) -> dict[Path, list[sqlite3.Row]]:
    """Every folder of skills that is known, with or without news."""
    paths = db.execute("SELECT path FROM journals JOIN sources ON id = source")
    skills = map(layout.skill_folder, {os.fsdecode(path).rpartition(os.sep)[0] for (path,) in paths})
    news: dict[Path, list[sqlite3.Row]] = {skill.parent: [] for skill in skills if skill}
    for row in db.execute("SELECT * FROM journals JOIN sources ON id = source WHERE NOT reported"):
        if skill := layout.skill_of(os.fsdecode(row["path"])):
            news.setdefault(skill.parent, []).append(row)
    return news


def _write(path: Path, document: dict[str, Any]) -> None:
    try:
        files.replace_file(path, json.dumps(document, indent=2).encode())
    except OSError as error:
        log.warning("Cannot write this run's journal to %s: %s. Check its permissions.", path.parent, error.strerror)


def _summary(rows: list[sqlite3.Row]) -> str:
    verdicts = Counter(row["verdict"] for row in rows)
    return (
        f"Journals: {len(rows):,} scored, {verdicts['file']:,} worth reading, {verdicts['recirculate']:,} to look at "
        f"again, {verdicts['skip']:,} skipped, {verdicts['unreadable']:,} unreadable"
    )


def _document(db: sqlite3.Connection, report: Report, rows: list[sqlite3.Row]) -> dict[str, Any]:
    verdicts = Counter(row["verdict"] for row in rows)
    return {
        "journal_spec_version": _SPEC_VERSION,
        "run_id": report.run,
        "skill_name": layout.OWN_SKILL,
        "journal_type": "Action",
        "timestamp_start": clock.stamp(runs.history(db, COMMAND, 1)[0].started_at),
        "timestamp_end": clock.stamp(clock.now()),
        "decision": {"decision_type": "journal_curation", "reasoning_summary": _summary(rows)},
        "metrics": {
            "scan_count": len(rows),
            **{f"{verdict}_count": verdicts[verdict] for verdict in ("file", "recirculate", "skip", "unreadable")},
            "facts_written": len(report.facts),
        },
        "re_emergence_events": [
            {"journal": row["session"], "later_journals": row["echoes"]} for row in rows if row["echoes"]
        ],
        "signals": list({signal["signal_id"]: signal for signal in _signals(db, report, rows)}.values()),
        "outcome": report.outcome,
        "not_activity_reason": report.not_activity_reason,
    }


def _signals(db: sqlite3.Connection, report: Report, rows: list[sqlite3.Row]) -> Iterator[dict[str, Any]]:
    """The store keeps no names, so these journals are read once more."""
    forgotten = {session for (session,) in db.execute("SELECT session FROM sessions_with_gaps")}
    for row in rows:
        if row["entities"] == "[]" or row["session"] in forgotten:
            continue
        with suppress(OSError):  # it was deleted since
            journal = read_journal(Path(os.fsdecode(row["path"])))
            for entity in journal.entities if journal else ():
                yield {
                    "signal_id": f"sig_{store.short_hash(report.run, entity.name.casefold())}",
                    "timestamp": clock.stamp(instants.from_micros(row["at"])),
                    "source_skill": layout.OWN_SKILL,
                    "source_journal_type": "Action",
                    "payload": {
                        "type": clean(entity.type),
                        "data": {"name": clean(entity.name), "journal": row["session"]},
                    },
                    "confidence": "med",
                    "status": "active",
                }
