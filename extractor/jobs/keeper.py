"""Takes proposed facts through the gates and into the memory."""

import sqlite3
from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING

from extractor.core.database import transaction
from extractor.core.records import Rejection, Turn, Verified
from extractor.core.terminal import count
from extractor.core.workspace import Workspace
from extractor.jobs.doubted_facts import check_with_second_chance
from extractor.jobs.report import Report
from extractor.jobs.workload import Workload
from extractor.llm import answers
from extractor.memory import rejections, store
from extractor.memory.memory import Memory, NotWritten
from extractor.propose.proposed import Proposed

if TYPE_CHECKING:
    from extractor.verify.verifier import Verifier

_CITABLE_CONTEXT = 12  # turns before a day's first: as many as one citation may hold


class Keeper:
    def __init__(
        self,
        workspace: Workspace,
        db: sqlite3.Connection,
        paid_db: sqlite3.Connection,
        memory: Memory,
        workload: Workload,
        report: Report,
    ) -> None:
        self._settings, self._db, self._paid_db = workspace.settings, db, paid_db
        self._memory, self._workload, self._report = memory, workload, report
        self._failed: dict[tuple[date, str], set[str]] = {}
        self._last_verifier: tuple[object, Verifier] | None = None

    def keep(self, days: Sequence[date], proposed: Proposed, *, shown: Sequence[str] = ()) -> None:
        """Facts, progress and the answer's use are one transaction, so a crash repeats all of it or none."""
        read = self._workload.transcripts.turns([*proposed.covers, *(key for key, _, _ in proposed.parts)])
        results = self._check(days, proposed.facts, shown)
        verified = [result for result in results if isinstance(result, Verified)]
        rejected = [result for result in results if isinstance(result, Rejection)]
        if verified:
            self._write(days[-1], proposed, verified, rejected)
        else:
            with transaction(self._db):
                self._record(days[-1], proposed, rejected)
        self._report.rejected += rejected
        self._report.sessions |= {turn.session for turn in read} | {each.candidate.source.session for each in verified}

    def close(self) -> None:
        """Report what was given up on, and each fact as it stands after the whole run."""
        for (day, reason), keys in self._failed.items():
            self._report.errors.append(f"{count(len(keys), 'turn')} of {day} could not be extracted: {reason}.")
        for facts in (self._report.facts, self._report.waiting, self._report.superseded):
            facts[:] = [store.get(self._db, fact.id) or fact for fact in facts]

    def _check(self, days: Sequence[date], facts: list[object], shown: Sequence[str]) -> list[Verified | Rejection]:
        if not facts:
            return []
        # A fleet's day gets hundreds of answers, so it is loaded once, unless something was forgotten meanwhile.
        basis = list(days), list(shown), self._db.execute("SELECT count(*) FROM forgotten").fetchone()[0]
        if self._last_verifier is None or self._last_verifier[0] != basis:
            self._last_verifier = basis, self._verifier(days, shown)
        return [check_with_second_chance(self._db, self._last_verifier[1].check, fact) for fact in facts]

    def _verifier(self, days: Sequence[date], shown: Sequence[str]) -> "Verifier":
        from extractor.verify.verifier import Verifier  # pydantic: an idle night does without it

        transcripts = self._workload.transcripts
        turns: list[Turn] = [turn for day in days for turn in transcripts.day(day)] + transcripts.turns(shown)
        citable = {turn.key: turn for turn in [*self._workload.context(turns, _CITABLE_CONTEXT), *turns]}
        return Verifier(citable.values(), self._settings)

    def _write(self, day: date, proposed: Proposed, verified: list[Verified], rejected: list[Rejection]) -> None:
        from extractor.verify.admit import admit

        try:
            with self._memory.change(self._report.run or "") as editor:
                admitted = admit(editor, verified, self._settings)
                self._record(day, proposed, rejected)
        except NotWritten as error:  # the facts are in the store, so they count, and the run can go on
            if str(error) not in self._report.errors:
                self._report.errors.append(str(error))
        self._report.facts += admitted.written
        self._report.waiting += admitted.waiting
        self._report.superseded += admitted.superseded
        self._report.repeats += admitted.repeats
        self._report.blocked += admitted.blocked

    def _record(self, day: date, proposed: Proposed, rejected: list[Rejection]) -> None:
        progress = self._workload.progress
        rejections.record(self._db, self._report.run or "", day, rejected)
        progress.finish(proposed.covers)
        for part in proposed.parts:
            progress.finish_part(*part)
        if proposed.failed:
            counted = set().union(*self._failed.values())  # a long turn's parts fail one by one
            progress.fail(set(proposed.failed) - counted, proposed.failure)
            self._failed.setdefault((day, proposed.failure), set()).update(proposed.failed)
        answers.mark_applied(self._paid_db, proposed.answers)
