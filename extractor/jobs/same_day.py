"""Reads sessions that have ended or gone quiet before the night, as often as the day's text pays for.

Each reading sends the instructions again. The day's first is always made. A further one waits until all those extra
instructions stay within a fixed share of what the night would have sent anyway.
"""

import sqlite3
from collections.abc import Collection
from contextlib import closing
from datetime import timedelta
from itertools import takewhile

from extractor.collect.journals import layout
from extractor.collect.progress import Progress
from extractor.collect.transcripts import Transcripts
from extractor.core import clock, database, files, locks, runs
from extractor.core.workspace import Workspace
from extractor.jobs.extract import run_extraction
from extractor.jobs.plan import Plan
from extractor.jobs.report import Report
from extractor.llm import gguf_files
from extractor.llm.choice import choose_judge, choose_model, needs_entailment
from extractor.verify import entailment

COMMAND = "same-day"
_EXTRA_SHARE = 0.3
_PER_READING = 6_000  # characters: the instructions of extraction and of the judge, known facts, and earlier turns
_PER_CHARACTER = 1.1  # of prompt, for each one of the clean text


def read_finished_sessions(workspace: Workspace, idle_seconds: float, ended: Collection[str] = ()) -> Report | None:
    """`ended` names a session by its id or its transcript. Returns None if there was nothing to pay for yet."""
    if not workspace.settings.same_day:
        return None
    with locks.named_lock(workspace, COMMAND), closing(database.connect(workspace)) as db:
        today, transcripts = clock.today(workspace.settings.timezone), Transcripts(workspace, db)
        transcripts.scan(today - timedelta(days=1), today)
        turns = [turn for turn in transcripts.stream(today, excerpts=False) if turn.program != layout.PROGRAM]
        over = {*ended, *(transcripts.newest_session(files.user_path(name)) for name in ended)}
        quiet_since = clock.now() - timedelta(seconds=idle_seconds)
        busy = {turn.session for turn in turns if turn.at > quiet_since} - over
        unread = Progress(db).never_tried(turn.key for turn in turns if turn.session not in busy)
        if not (sessions := frozenset(turn.session for turn in turns if turn.key in unread)):
            return None
        reason = _why_wait(workspace, db, sum(len(turn.text) for turn in turns))
        run = runs.start(db, COMMAND)
        if reason:
            runs.finish(db, run, "deferred", not_activity_reason=reason)
            return None
        runs.finish(db, run, "complete")  # first, so that a reading which is killed counts too
        return run_extraction(workspace, Plan(urgent=True, sessions=sessions))


def _why_wait(workspace: Workspace, db: sqlite3.Connection, characters: int) -> str | None:
    settings, model = workspace.settings, choose_model(workspace, db)
    if model.is_embedded and not gguf_files.find(model.name):
        return "The embedded model is not downloaded yet, and a hook starts no download"
    judge = choose_judge(settings, model)
    if needs_entailment(settings, model) and not entailment.converted_path().exists():
        return "The local judge is not downloaded yet, and a hook starts no download"
    if model.free and (judge is None or judge.free):
        return None
    midnight = clock.start_of(clock.today(settings.timezone), settings.timezone)
    today = takewhile(lambda run: run.started_at >= midnight, runs.history(db, COMMAND))
    made = sum(run.outcome == "complete" for run in today)
    if made and (made + 1) * _PER_READING > _EXTRA_SHARE * (_PER_READING + characters * _PER_CHARACTER):
        return "Too little has been said to pay for another reading. It goes with a later one, or with the night's"
    return None
