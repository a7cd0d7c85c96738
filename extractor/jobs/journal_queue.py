"""Which OCAS journals a run pays for. One that scored too low is taken after all if its topic keeps coming back."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable
from datetime import date, timedelta
from typing import NamedTuple

from extractor.collect import instants
from extractor.collect.journals import layout
from extractor.collect.journals.reader import word_sums
from extractor.collect.progress import Progress
from extractor.collect.transcripts import Transcripts
from extractor.core import clock
from extractor.core.database import transaction
from extractor.core.records import Turn
from extractor.core.workspace import Workspace
from extractor.jobs import plan as planning
from extractor.jobs.plan import Plan
from extractor.jobs.report import Report
from extractor.llm import batch

_IN_A_RUN, _WHEN_CATCHING_UP = 200, 40

_UNREAD = """
    SELECT key, turns.day, agent, coalesce(is_scan, 0) AS is_scan, echoes
    FROM copies CROSS JOIN turns ON copy = copies.id LEFT JOIN journals USING (source) LEFT JOIN progress USING (key)
    WHERE program = 'ocas' AND (state = 'pending' OR state IS NULL AND verdict = 'file' AND turns.reading > 0)
"""

_RETURNS = 3  # later journals
_LOOKS, _BETWEEN_LOOKS = 3, timedelta(days=7)
_SHARED_WORDS, _SHARED_PART = 3, 1 / 3  # of the shorter journal's telling words
# A word in more journals than both of these is a skill's boilerplate, not a topic.
_COMMON_COUNT, _COMMON_SHARE = 12, 0.05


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


class _Told(NamedTuple):
    at: int
    words: frozenset[int]


def reconsider_journals(db: sqlite3.Connection) -> None:
    """Take the recirculating journals whose topic has come back, and drop those that have had their looks."""
    waiting = db.execute("SELECT * FROM journals WHERE verdict = 'recirculate'").fetchall()
    if not waiting:
        return
    rows = db.execute("SELECT at, words FROM journals WHERE words != '[]' GROUP BY session")
    everything = [_Told(at, frozenset(json.loads(words))) for at, words in rows]
    common = _common_words(everything)
    telling = [told._replace(words=told.words - common) for told in everything]
    echoes = [(_echoes(row, telling, common), row["source"]) for row in waiting]
    now = clock.now()
    with transaction(db):
        db.executemany(
            "UPDATE journals SET verdict = 'file', reported = 0, echoes = ? WHERE source = ?",
            [each for each in echoes if each[0] >= _RETURNS],
        )
        db.execute(
            "UPDATE journals SET looks = looks + 1, looked_at = ? WHERE verdict = 'recirculate' AND looked_at <= ?",
            (instants.to_micros(now), instants.to_micros(now - _BETWEEN_LOOKS)),
        )
        db.execute(
            "UPDATE journals SET verdict = 'skip', reported = 0 WHERE verdict = 'recirculate' AND looks >= ?", (_LOOKS,)
        )


def _common_words(journals: list[_Told]) -> frozenset[int]:
    from extractor.core.language import ENGLISH, language

    counts = Counter(word for told in journals for word in told.words)
    most = max(_COMMON_COUNT, _COMMON_SHARE * len(journals))
    function_words = word_sums(" ".join(language(ENGLISH).function_words))
    return frozenset(function_words).union(word for word, times in counts.items() if times > most)


def _echoes(row: sqlite3.Row, journals: list[_Told], common: frozenset[int]) -> int:
    """How many later journals share its topic: one of the entities that it observed, or else its own words."""
    at = row["at"]
    later = [told.words for told in journals if told.at > at]
    if names := [name for sums in json.loads(row["entities"]) if (name := set(sums) - common)]:
        return max(sum(name <= words for words in later) for name in names)
    own = set(json.loads(row["words"])) - common
    return sum(len(own & words) >= max(_SHARED_WORDS, _SHARED_PART * min(len(own), len(words))) for words in later)
