"""Writes one day's clean text, and records the run."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from datetime import date
from pathlib import Path
from typing import NamedTuple

from extractor.collect import clean_text
from extractor.collect.scan import Scan
from extractor.collect.transcripts import Transcripts
from extractor.core import database, runs
from extractor.core.records import Turn
from extractor.core.workspace import Workspace


class Collected(NamedTuple):
    run: str
    scan: Scan
    path: Path | None
    turns_by_session: Counter[str]
    not_activity_reason: str | None


def collect_day(workspace: Workspace, day: date) -> Collected:
    with closing(database.connect(workspace)) as db:
        run, transcripts, counts = runs.start(db, "collect"), Transcripts(workspace, db), Counter[str]()
        scan = transcripts.scan(day, day)

        def counted() -> Iterator[Turn]:
            for turn in transcripts.stream(day, excerpts=False):
                counts[turn.session] += 1
                yield turn

        path = reason = None
        if scan.days:
            path, outcome = clean_text.write(workspace, db, day, counted()), "complete"
            clean_text.mark_shown(db, day)
        elif scan.errors:
            outcome, reason = "failed", "the transcripts could not be read"
        else:
            clean_text.remove(workspace, db, day)  # an earlier file would hold turns that no longer count
            outcome, reason = "empty", f"no real sessions on {day}"
        transcripts.prune()
        details = {"date": day.isoformat(), "turns": counts.total(), "skipped": scan.skipped}
        runs.finish(
            db,
            run,
            "failed" if scan.errors else outcome,
            not_activity_reason=reason,
            errors=scan.errors,
            details=details,
        )
    return Collected(run, scan, path, counts, reason)
