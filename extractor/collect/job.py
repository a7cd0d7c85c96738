"""What `extractor collect` does: writes one day's clean text, and records the run."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from extractor.collect import clean_text
from extractor.collect.scan import Scan
from extractor.collect.transcripts import Transcripts
from extractor.core import database, runs
from extractor.core.records import Turn
from extractor.core.workspace import Workspace


@dataclass(slots=True)
class Collected:
    run: str
    scan: Scan
    path: Path | None = None
    turns_by_session: Counter[str] = field(default_factory=Counter)
    not_activity_reason: str | None = None


def collect_day(workspace: Workspace, day: date, *, only_named: bool = False) -> Collected:
    with closing(database.connect(workspace)) as db:
        transcripts = Transcripts(workspace, db, only_named=only_named)
        collected = Collected(runs.start(db, "collect"), transcripts.scan(day, day))
        if collected.scan.days:
            turns = _counted(transcripts.stream(day, excerpts=False), collected.turns_by_session)
            collected.path = clean_text.write(workspace, db, day, turns)
            clean_text.mark_shown(db, day)
        elif collected.scan.errors:
            collected.not_activity_reason = "the transcripts could not be read"
        else:
            clean_text.remove(workspace, db, day)  # an earlier file would hold turns that no longer count
            collected.not_activity_reason = f"no real sessions on {day}"
        transcripts.prune()
        _record(db, day, collected)
    return collected


def _counted(turns: Iterable[Turn], by_session: Counter[str]) -> Iterator[Turn]:
    for turn in turns:
        by_session[turn.session] += 1
        yield turn


def _record(db: sqlite3.Connection, day: date, collected: Collected) -> None:
    scan = collected.scan
    outcome = "complete" if scan.days else "empty"
    runs.finish(
        db,
        collected.run,
        "failed" if scan.errors else outcome,
        not_activity_reason=collected.not_activity_reason,
        errors=scan.errors,
        details={"date": day.isoformat(), "turns": collected.turns_by_session.total(), "skipped": scan.skipped},
    )
