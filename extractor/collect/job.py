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
from extractor.core.shapes import Record
from extractor.core.workspace import Workspace


@dataclass(slots=True)
class Collected(Record):
    JSON_KEYS = (
        *("run", "date", "path", "sessions", "turns"),
        *("looked_in", "skipped", "warnings", "not_activity_reason"),
    )

    run: str
    date: date
    scan: Scan
    path: Path | None = None
    turns_by_session: Counter[str] = field(default_factory=Counter)
    not_activity_reason: str | None = None

    @property
    def sessions(self) -> int:
        return len(self.turns_by_session)

    @property
    def turns(self) -> int:
        return self.turns_by_session.total()

    @property
    def looked_in(self) -> list[Path]:
        return self.scan.looked_in

    @property
    def skipped(self) -> dict[str, int]:
        return dict(self.scan.skipped.most_common())

    @property
    def warnings(self) -> list[str]:
        return self.scan.warnings


def collect_day(workspace: Workspace, day: date, *, only_named: bool = False) -> Collected:
    with closing(database.connect(workspace)) as db:
        transcripts = Transcripts(workspace, db, only_named=only_named)
        collected = Collected(runs.start(db, "collect"), day, transcripts.scan(day, day))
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
        details={"date": day.isoformat(), "turns": collected.turns, "skipped": scan.skipped},
    )
