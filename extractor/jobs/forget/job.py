"""Forgetting, from a person's words to the last byte. It waits for no other job, and can be run again after a crash."""

import logging
import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from extractor.collect.transcripts import Transcripts
from extractor.core import clock, database, forgotten, locks, runs
from extractor.core.errors import UsageError
from extractor.core.shapes import Record
from extractor.core.workspace import Workspace
from extractor.jobs.forget import erasing
from extractor.jobs.forget.reach import Reach, named_fact, named_session, reach_of_fact, reach_of_session
from extractor.jobs.forget.traces import Traces
from extractor.memory import erasure, store
from extractor.memory.memory import Memory
from extractor.memory.shared import exchange

log = logging.getLogger(__name__)

COMMAND = erasure.ACTION
UNTOUCHED = (
    "The agent's own transcript is untouched, and so are your backups, exports, saved metrics pages and git history. "
    "This cannot be undone."
)
Confirm = Callable[[Reach], bool]
FindReach = Callable[[sqlite3.Connection], Reach]


@dataclass(frozen=True, slots=True)
class Forgotten(Record):
    """Its JSON has only ids and numbers: an agent that ran `forget` would put the words into a new transcript."""

    JSON_KEYS = ("forgotten", "session", "turns", "similar", "lines_left", "run", "note")

    run: str
    reach: Reach | None = None  # None if it was forgotten before
    lines_left: list[int] = field(default_factory=list)

    @property
    def forgotten(self) -> list[str]:
        return list(self.reach.facts) if self.reach else []

    @property
    def session(self) -> str | None:
        return self.reach.session if self.reach else None

    @property
    def turns(self) -> list[str]:
        return self.reach.sources if self.reach else []

    @property
    def similar(self) -> list[str]:
        return [fact.id for fact in self.reach.similar] if self.reach else []

    @property
    def note(self) -> str | None:
        return UNTOUCHED if self.reach else None


def forget_fact(workspace: Workspace, id_or_words: str, confirm: Confirm) -> Forgotten | None:
    """Returns None, with nothing erased, unless `confirm` agrees."""
    with closing(database.connect(workspace)) as db:
        memory = Memory(workspace, db)
        memory.sync()
        finished = finish_interrupted(memory)
        if earlier := erasure.forgotten_in(db, id_or_words.strip().lower()):
            return Forgotten(earlier)
        try:
            fact = named_fact(db, id_or_words)
        except UsageError:
            if finished:  # most likely this is the same call again
                log.info("Finished the last `forget` (run %s). What it named is gone.", finished)
            raise
        return _forget(memory, _finding(partial(reach_of_fact, fact=fact)), confirm)


def forget_session(workspace: Workspace, id_or_start: str, confirm: Confirm) -> Forgotten | None:
    """Returns None, with nothing erased, unless `confirm` agrees."""

    def prepare(everything: sqlite3.Connection) -> FindReach:
        return partial(reach_of_session, workspace, session=named_session(everything, id_or_start))

    with closing(database.connect(workspace)) as db:
        memory = Memory(workspace, db)
        memory.sync()
        finish_interrupted(memory)
        return _forget(memory, prepare, confirm)


def finish_interrupted(memory: Memory) -> str | None:
    """Clean up after a `forget` that was killed, or that another job ran beside. Returns its run, if there was one."""
    unfinished = erasure.unfinished_runs(memory.db)
    for run in unfinished:
        _finish(memory, run, Traces([]))
    return unfinished[-1] if unfinished else None


def forget_arrived(memory: Memory) -> None:
    """Erase here, turns and all, what another machine has forgotten."""
    db = memory.db
    for kind, key in exchange.forgotten_elsewhere(db):
        former = (fact for fact in erasure.former_wordings(db) if fact.id == key)
        if kind == "session":
            _forget(memory, _finding(partial(reach_of_session, memory.workspace, session=key)), lambda _: True)
        elif fact := store.get(db, key) or next(former, None):  # else it went with an earlier one
            _forget(memory, _finding(partial(reach_of_fact, fact=fact)), lambda _: True)
        exchange.note_erased(db, kind, key)


def _finding(find_reach: FindReach) -> Callable[[sqlite3.Connection], FindReach]:
    return lambda _: find_reach


def _forget(memory: Memory, prepare: Callable[[sqlite3.Connection], FindReach], confirm: Confirm) -> Forgotten | None:
    workspace, db = memory.workspace, memory.db
    with closing(database.connect_to_copy(workspace)) as everything:
        _read_all_transcripts(workspace, everything)
        find_reach = prepare(everything)
        foreseen = find_reach(everything)
    if not confirm(foreseen):
        return None
    run = runs.start(db, COMMAND)
    with memory.change(run) as editor:
        reach = find_reach(db)  # other jobs have gone on meanwhile
        reach.include(foreseen)
        erasing.erase(editor, reach)
        # A line is known by the id that its words give, which an edit has changed.
        worded = [store.fact_id(fact.scope, *fact.triple, fact.source) for fact in reach.facts.values()]
        forgotten.save(workspace, db, [*reach.facts, *worded])
        erasing.sweep(workspace, db, reach.facts, reach.traces)  # first, since after a crash the words are gone
    _finish(memory, run, reach.traces)
    return Forgotten(run, reach, erasing.lines_left(workspace, reach.faint_traces))


def _finish(memory: Memory, run: str, traces: Traces) -> None:
    """A job that is at work may yet write what it read before. The record then stays open for one more sweep."""
    db, alone = memory.db, not locks.is_held(memory.workspace, locks.RUN)
    ids = erasure.erased_by(db, run)
    with memory.change(run):  # raises while learned.md cannot be written
        erasing.sweep(memory.workspace, db, ids, traces)
    with locks.named_lock(memory.workspace, locks.WRITE):
        exchange.erase_from_old_logs(memory.workspace, db)
    erasing.compact(db, memory.workspace)
    if alone:
        runs.finish(db, run, "complete")


def _read_all_transcripts(workspace: Workspace, db: sqlite3.Connection) -> None:
    """Days that were pruned or never read may say it too, and so may files that only --sessions has named."""
    today = clock.today(workspace.settings.timezone)
    scan = Transcripts(workspace, db).scan(clock.FIRST_DAY, today)
    known = (
        Path(os.fsdecode(path)) for (path,) in db.execute("SELECT path FROM sources WHERE unknown IS NULL").fetchall()
    )
    if others := [path for path in known if not any(map(path.is_relative_to, scan.looked_in)) and path.is_file()]:
        elsewhere = replace(workspace, settings=replace(workspace.settings, sessions=tuple(others)))
        scan.errors += Transcripts(elsewhere, db).scan(clock.FIRST_DAY, today).errors
    for error in scan.errors:
        log.warning("Not every transcript could be searched for the same words: %s", error)
