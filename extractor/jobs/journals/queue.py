"""Which journals a run pays for. Their turns then go the way of any others."""

import sqlite3
from collections.abc import Iterable
from datetime import date

from extractor.collect.journals import layout
from extractor.collect.progress import Progress
from extractor.collect.transcripts import Transcripts
from extractor.core import clock
from extractor.core.records import Turn
from extractor.core.workspace import Workspace
from extractor.jobs import plan as planning
from extractor.jobs.journals.reemergence import reconsider_journals
from extractor.jobs.plan import Plan
from extractor.jobs.report import Report
from extractor.llm import batch

_IN_A_RUN, _WHEN_CATCHING_UP = 200, 40

_UNREAD = """
    SELECT key, turns.day, agent, coalesce(is_scan, 0) AS is_scan, echoes
    FROM copies CROSS JOIN turns ON copy = copies.id LEFT JOIN journals USING (source) LEFT JOIN progress USING (key)
    WHERE program = 'ocas' AND (state = 'pending' OR state IS NULL AND verdict = 'file' AND turns.reading > 0)
"""


class JournalQueue:
    def __init__(self, workspace: Workspace, db: sqlite3.Connection, plan: Plan, report: Report) -> None:
        self._db, self._plan, self._report = db, plan, report
        self._zone = workspace.settings.timezone
        self._places: dict[str, int] = {}  # by session, from 1

    def days_of_their_own(self) -> set[date]:
        """Days that wait only for journals, and whose conversations nobody has asked for."""
        if self._plan.retry:
            return set()
        rows = self._db.execute(
            "SELECT progress.day FROM progress JOIN turns USING (key) JOIN copies ON id = copy WHERE state = 'pending' "
            "GROUP BY progress.day HAVING min(program = 'ocas')"
        )
        return {date.fromisoformat(day) for (day,) in rows}.difference(planning.due_nights(self._db, self._zone))

    def take(self, transcripts: Transcripts) -> list[date]:
        """Choose this run's journals and make their turns pending. Returns their days, the most pressing first."""
        if self._plan.urgent:
            return []
        reconsider_journals(self._db)
        if self._plan.facts is not None:
            return []
        queue = self._waiting(transcripts)
        limit = _WHEN_CATCHING_UP if self._report.missed_days else _IN_A_RUN
        self._places = {turns[0].session: place for place, turns in enumerate(queue[:limit], 1)}
        chosen = [turn for turns in queue[:limit] for turn in turns]
        Progress(self._db).enlist(chosen)
        if left := len(queue[limit:]):
            self._report.notes.append(f"A run takes {limit} journals. The next goes on with {left:,} more.")
        return list(dict.fromkeys(turn.day for turn in chosen))

    def admitted(self, turns: Iterable[Turn]) -> list[Turn]:
        """Conversations, and then the chosen journals in their order."""
        kept = (turn for turn in turns if turn.program != layout.PROGRAM or turn.session in self._places)
        return sorted(kept, key=lambda turn: self._places.get(turn.session, 0))

    def _waiting(self, transcripts: Transcripts) -> list[list[Turn]]:
        """Each waiting journal's turns: substance before scans, then by skill, then oldest first."""
        rows, sent = self._db.execute(_UNREAD).fetchall(), batch.in_flight(self._db)
        today, asked = clock.today(self._zone).toordinal(), {day.toordinal() for day in self._report.dates}
        due = {
            row["key"]: row
            for row in rows
            if row["key"] not in sent
            and (row["day"] in asked or row["echoes"] or (self._plan.nightly and row["day"] <= today))
        }
        journals: dict[str, list[Turn]] = {}
        for day in sorted({row["day"] for row in due.values()}):
            for turn in transcripts.stream(date.fromordinal(day), excerpts=False):
                if turn.key in due:
                    journals.setdefault(turn.session, []).append(turn)

        def rank(turns: list[Turn]) -> tuple[int, int]:
            row = due[turns[0].key]
            return row["is_scan"], layout.priority(row["agent"])

        return sorted(journals.values(), key=rank)
