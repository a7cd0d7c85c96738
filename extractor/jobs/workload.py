"""The turns that a run has to read."""

import logging
import sqlite3
from collections.abc import Collection, Iterator
from datetime import date, timedelta

from extractor.collect import clean_text
from extractor.collect.progress import Progress
from extractor.collect.scan import Scan
from extractor.collect.transcripts import Transcripts
from extractor.core import clock
from extractor.core.records import Turn
from extractor.core.workspace import Workspace
from extractor.jobs import plan as planning
from extractor.jobs.journal_queue import JournalQueue
from extractor.jobs.plan import Plan
from extractor.jobs.report import Report, describe_days
from extractor.jobs.run_journal import report_journals
from extractor.llm import batch
from extractor.propose.packing import CONTEXT_TURNS, Chunk, pack
from extractor.propose.requests import PURPOSE
from extractor.recall.counting import count_day

log = logging.getLogger(__name__)
_URGENT_REACH = timedelta(days=7)  # older turns of a long session are a backfill, not an emergency


class Workload:
    """Holds one day's turns at a time, so that a year's backfill takes no more memory than a night."""

    def __init__(self, workspace: Workspace, db: sqlite3.Connection, plan: Plan, report: Report) -> None:
        self._workspace, self._db, self._plan, self._report = workspace, db, plan, report
        self._zone = workspace.settings.timezone
        self.transcripts = Transcripts(workspace, db, only_named=plan.only_named)
        self.progress = Progress(db)
        self._journals = JournalQueue(workspace, db, plan, report)
        self.days: list[date] = []  # those that have turns, in the order of work
        self._finished: list[date] = []
        self._not_understood: list[date] = []
        self._only_sessions: Collection[str] | None = None

    def find_unread(self) -> None:
        """Read what is new in the sources, write the clean text, and make unread turns pending."""
        asked, extra, scan = self._scan_newest() if self._plan.urgent else self._scan_days()
        self._report.errors += scan.errors
        self._report.dates = list(asked)
        past = [] if self._plan.urgent else [day for day in asked + extra if day < clock.today(self._zone)]
        self._not_understood = [day for day in past if day in scan.unfinished_days]
        self._finished = [] if scan.errors else [day for day in past if day not in scan.unfinished_days]
        has_turns = {*scan.days, *(backlog.day for backlog in self.progress.backlog("pending"))}
        for day in asked:
            if day in has_turns and self._enlist(day):
                self.days.append(day)
        for day in extra:
            if day in has_turns and self._enlist(day) and self.unread(day):
                self.days.append(day)
                self._report.dates.append(day)
        self.days += [day for day in self._journals.take(self.transcripts) if day not in self.days]
        self._report.dates += [day for day in self.days if day not in self._report.dates]
        self._report.found_turns = bool(self.days)
        self._write_clean_text()
        for warning in scan.warnings:
            log.warning("%s", warning)
        if not self.days:
            log.info("Found no turns of %s. %s", describe_days(asked), scan.describe())

    def turns(self, day: date) -> list[Turn]:
        only = self._only_sessions
        return [turn for turn in self.transcripts.day(day) if only is None or turn.session in only]

    def unread(self, day: date) -> list[Turn]:
        keys = self.progress.pending(day).keys() - batch.in_flight(self._db, PURPOSE)
        return self._journals.admitted(turn for turn in self.turns(day) if turn.key in keys) if keys else []

    def context(self, turns: list[Turn], count: int = CONTEXT_TURNS) -> list[Turn]:
        """What was said in each session just before these turns."""
        firsts = {turn.session: turn for turn in reversed(turns)}
        return [earlier for turn in firsts.values() for earlier in self.transcripts.before(turn, count)]

    def chunks(self, day: date) -> Iterator[Chunk]:
        failures = self.progress.pending(day)
        turns = [turn for turn in self.unread(day) if not (self._plan.goes_on and failures.get(turn.key))]
        return pack(day, turns, failures, self.progress.finished_parts)

    def close(self) -> None:
        """Note which nights are finished and what is left."""
        self.progress.close_nights(self._finished)
        self.progress.hold_nights(self._not_understood)
        self._report.not_understood = self._not_understood
        has_own_sources = self._plan.urgent or self._plan.only_named  # and answers for those alone
        days = set(filter(self._has_pending_turns, self.days) if has_own_sources else self._report.dates)
        if not self._plan.dry_run:
            self._report.deferred = [each for each in self.progress.backlog("pending") if each.day in days]
        self._report.set_aside = self.progress.backlog("set-aside")
        report_journals(self._workspace, self._db, self._report, write=not self._plan.dry_run)

    def _has_pending_turns(self, day: date) -> bool:
        pending = self.progress.pending(day)
        return bool(pending) and any(turn.key in pending for turn in self.turns(day))

    def _scan_days(self) -> tuple[list[date], list[date], Scan]:
        asked, extra = planning.asked_days(self._plan, self._zone), []
        if self._plan.nightly:
            catch_up = planning.catch_up_days(self._db, self._zone, set_aside=self._plan.retry)
            extra = sorted(set(catch_up) - set(asked) - self._journals.days_of_their_own())
            self._report.missed_days = planning.missed_nights(self._db, self._zone)
        if self._report.missed_days:
            log.warning("No run has read %s. Making that up now.", describe_days(self._report.missed_days))
        days = asked + extra
        scan = self.transcripts.scan(min(days), max(days))
        late = planning.late_nights(self._db, self._zone) if self._plan.nightly else []
        if late := [day for day in late if day not in days]:
            log.info("More transcripts have turned up for %s.", describe_days(late))
            return asked, sorted([*extra, *late]), self.transcripts.scan(min(*days, *late), max(days))
        return asked, extra, scan

    def _scan_newest(self) -> tuple[list[date], list[date], Scan]:
        today = clock.today(self._zone)
        scan = self.transcripts.scan(today - (timedelta(days=1) if self._plan.sessions else _URGENT_REACH), today)
        if not scan.days:
            scan = self.transcripts.scan(clock.FIRST_DAY, today)
        # There is no newest if it is excluded, or among no source.
        self._only_sessions = self._plan.sessions or {self.transcripts.newest_session(self._plan.transcript) or ""}
        days = [day for day in scan.days if day >= scan.days[-1] - _URGENT_REACH and self.turns(day)]
        return days or [today], [], scan

    def _enlist(self, day: date) -> bool:
        turns = self.turns(day)
        reopen = ("done", "set-aside") if self._plan.redo else ("set-aside",) if self._plan.retry else ()
        self.progress.enlist(turns, reopen=reopen)
        if not self._plan.urgent:
            self._settle_strays(day, turns)
        count_day(self._db, turns)  # now, because agents delete their transcripts
        return bool(turns)

    def _settle_strays(self, day: date, turns: list[Turn]) -> None:
        """A pending turn that has left its day was moved by a new time zone, or else forgotten or excluded."""
        strays = self.progress.pending(day).keys() - {turn.key for turn in turns}
        still_kept = self.transcripts.turns(strays)
        moved = [turn for turn in still_kept if turn.day != day]
        self.progress.enlist(moved)
        self.progress.drop(strays - {turn.key for turn in (still_kept if self._plan.only_named else moved)})

    def _write_clean_text(self) -> None:
        """Not for days that were only looked at again: each writing keeps a file for another week."""
        if self._plan.facts is None and not self._plan.dry_run and not self._plan.urgent:
            for day in self.days:
                clean_text.write(self._workspace, self._db, day, self.transcripts.stream(day, excerpts=False))
