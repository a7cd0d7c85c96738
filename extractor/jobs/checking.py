"""Takes proposed facts through the exact checks, and queues those that pass for the judge."""

import sqlite3
from collections.abc import Mapping, Sequence
from datetime import date
from functools import partial
from typing import TYPE_CHECKING

from extractor.core.database import transaction
from extractor.core.records import Candidate, Rejection, Turn
from extractor.core.terminal import count
from extractor.jobs.report import Report
from extractor.jobs.workload import Workload
from extractor.llm import answers
from extractor.memory import offers, rejections, store, unjudged
from extractor.propose.requests import Proposed

if TYPE_CHECKING:
    from extractor.verify.exact import ExactChecks

_CITABLE_CONTEXT = 12  # turns before a day's first: as many as one citation may hold
_SESSIONS_AGAINST_DOUBT = 3


class Checking:
    def __init__(self, db: sqlite3.Connection, paid_db: sqlite3.Connection, workload: Workload, report: Report) -> None:
        self._db, self._paid_db, self._workload, self._report = db, paid_db, workload, report
        self._failed: dict[tuple[date, str], set[str]] = {}
        self._loaded: tuple[object, ExactChecks, dict[str, Turn]] | None = None

    def take(
        self, days: Sequence[date], proposed: Proposed, *, shown: Sequence[str] = (), offered: bool = False
    ) -> None:
        """The queue, progress and the answer's use are one transaction, so a crash repeats all of it or none."""
        read = self._workload.transcripts.turns([*proposed.covers, *(key for key, _, _ in proposed.parts)])
        results = self._check(days, proposed.facts, shown)
        with transaction(self._db):
            for result, turn in results:
                if isinstance(result, Rejection):
                    rejections.record(self._db, self._report.run or "", days[-1], result)
                elif turn:
                    unjudged.add(self._db, result, turn, offered=offered)
            self._record_progress(days[-1], proposed)
        self._report.rejected += [result for result, _ in results if isinstance(result, Rejection)]
        self._report.sessions |= {turn.session for turn in read}

    def close(self) -> None:
        """Report what was given up on."""
        for (day, reason), keys in self._failed.items():
            self._report.errors.append(f"{count(len(keys), 'turn')} of {day} could not be extracted: {reason}.")

    def _check(
        self, days: Sequence[date], facts: list[object], shown: Sequence[str]
    ) -> list[tuple[Candidate | Rejection, Turn | None]]:
        """Each candidate comes with its last cited turn."""
        if not facts:
            return []
        from extractor.verify.exact import ExactChecks  # pydantic: an idle night does without it

        # A fleet's day gets hundreds of answers, so it is loaded once, unless something was forgotten meanwhile.
        basis = list(days), list(shown), self._db.execute("SELECT count(*) FROM forgotten").fetchone()[0]
        if self._loaded is None or self._loaded[0] != basis:
            transcripts = self._workload.transcripts
            turns = [turn for day in days for turn in transcripts.day(day)] + transcripts.turns(shown)
            citable = {turn.key: turn for turn in [*self._workload.context(turns, _CITABLE_CONTEXT), *turns]}
            self._loaded = basis, ExactChecks(citable.values(), partial(offers.made_to, self._db)), citable
        _, checks, citable = self._loaded
        results = (self._with_second_chance(checks, fact) for fact in facts)
        return [(each, citable[each.cited[-1]] if isinstance(each, Candidate) else None) for each in results]

    def _with_second_chance(self, checks: "ExactChecks", raw: object) -> Candidate | Rejection:
        """A candidate that fails on confidence alone passes in the third session that states it."""
        from extractor.verify.exact import MIN_CONFIDENCE

        result = checks.check(raw)
        if not (isinstance(result, Rejection) and result.gate == "confidence" and isinstance(raw, Mapping)):
            return result
        trusted = checks.check({**raw, "confidence": MIN_CONFIDENCE})
        if isinstance(trusted, Rejection):
            return result
        claim, session = store.claim(trusted.fact.scope, *trusted.fact.triple), trusted.fact.source.rpartition(":")[0]
        self._db.execute("INSERT OR IGNORE INTO doubted_claims VALUES (?, ?)", (claim, session))
        sessions = self._db.execute("SELECT count(*) FROM doubted_claims WHERE claim = ?", (claim,)).fetchone()[0]
        return trusted if sessions >= _SESSIONS_AGAINST_DOUBT else result

    def _record_progress(self, day: date, proposed: Proposed) -> None:
        progress = self._workload.progress
        progress.finish(proposed.covers)
        for part in proposed.parts:
            progress.finish_part(*part)
        if proposed.failed:
            counted = set().union(*self._failed.values())  # a long turn's parts fail one by one
            progress.fail(set(proposed.failed) - counted, proposed.failure)
            self._failed.setdefault((day, proposed.failure), set()).update(proposed.failed)
        answers.mark_applied(self._paid_db, proposed.answers)
