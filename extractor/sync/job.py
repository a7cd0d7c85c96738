"""One round with the other machines, from `extractor sync` and before and after the nightly job."""

import logging
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field

from extractor.core import database, locks, runs
from extractor.core.errors import FAILURES, UsageError, explain
from extractor.core.settings_file import SETTINGS_NAME
from extractor.core.shapes import Record
from extractor.core.workspace import Workspace
from extractor.jobs.plan import Plan
from extractor.memory import changes, erasure, vectors
from extractor.memory.memory import Memory
from extractor.sync import machines
from extractor.sync.git import GitFailed, Repository
from extractor.sync.machines import Machine

log = logging.getLogger(__name__)

_LOCK = "git"
_PUSHES = 3  # another machine may push between our pull and our push


@dataclass(slots=True)
class Synced(Record):
    changed: int = 0  # facts that other machines added, changed or forgot
    remote: str | None = None
    pushed: bool = False
    machines: list[Machine] = field(default_factory=list)
    waiting: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def run_sync(workspace: Workspace) -> Synced:
    if not workspace.settings.sync:
        raise UsageError(f"This memory is not shared. Put `sync = true` into {workspace.root / SETTINGS_NAME}.")
    move_private_files(workspace)
    with closing(database.connect(workspace)) as db, locks.named_lock(workspace, _LOCK):
        memory, synced, cursor = Memory(workspace, db), Synced(), changes.latest(db)
        forgotten = set(erasure.forgotten_ids(db))
        take_in(memory)
        try:
            if repository := Repository.around(workspace):
                synced.remote = repository.remote
                synced.pushed = _pull_and_push(memory, repository)
        except GitFailed as error:
            synced.errors.append(f"{error} Nothing is lost: the next `extractor sync` passes the changes on.")
        synced.changed = changes.count_changed_by(db, changes.SYNC, cursor)
        synced.changed += len(set(erasure.forgotten_ids(db)) - forgotten)  # their changes are erased with them
        synced.machines, synced.waiting = machines.machines(workspace, db), machines.waiting(workspace, db)
        _record(db, synced)
        needs_indexing = workspace.settings.small_models and vectors.missing(db)
    if needs_indexing:
        from extractor.recall.meaning import index_all  # numpy

        index_all(workspace)
    return synced


def take_in(memory: Memory) -> None:
    """All but git."""
    from extractor.jobs.forget.job import forget_arrived  # a night without syncing is spared this import

    memory.share(machines.own_spend(memory.workspace, memory.db))
    forget_arrived(memory)


@contextmanager
def around_extraction(workspace: Workspace, plan: Plan) -> Iterator[None]:
    """A night learns with the others' facts in view, and passes its own on. It does not fail for want of a remote."""
    if plan.dry_run or not workspace.settings.sync:
        yield
        return
    move_private_files(workspace)
    warnings = _try_sync(workspace) if plan.nightly else []
    yield
    warnings += _try_sync(workspace) if plan.nightly else []
    for warning in dict.fromkeys(warnings):
        log.warning("%s", warning)


def carrier(workspace: Workspace) -> str:
    """What would take the logs to other machines, in words for the user."""
    with suppress(GitFailed):
        if repository := Repository.around(workspace):
            return str(repository)
    return "a folder that you sync or a git remote that you add"


def _try_sync(workspace: Workspace) -> list[str]:
    try:
        synced = run_sync(workspace)
    except FAILURES as error:
        return [explain(error, workspace)]
    return [*synced.errors, *synced.waiting]


def _record(db: sqlite3.Connection, synced: Synced) -> None:
    if synced.errors != machines.last_failure(db):
        runs.finish(db, runs.start(db, machines.GIT), "failed" if synced.errors else "complete", errors=synced.errors)


def _pull_and_push(memory: Memory, repository: Repository) -> bool:
    if obstacle := repository.obstacle():
        raise GitFailed(obstacle)
    with locks.named_lock(memory.workspace, locks.WRITE):
        repository.commit()
    theirs = repository.fetch()
    for attempts_left in reversed(range(_PUSHES)):
        if theirs:
            with locks.named_lock(memory.workspace, locks.WRITE):
                repository.commit(theirs)
                repository.merge(theirs)
        take_in(memory)
        with locks.named_lock(memory.workspace, locks.WRITE):
            repository.commit()
        try:
            return repository.push(theirs)
        except GitFailed:
            earlier, theirs = theirs, repository.fetch()
            if theirs == earlier or not attempts_left:
                raise
    return False


def move_private_files(workspace: Workspace) -> None:
    """A sync tool reads no .gitignore, so the store and the clean text have to leave the workspace."""
    inside, outside = workspace.private, workspace.private_outside
    if inside == outside or not workspace.settings.sync:
        return
    if inside != workspace.private_inside:  # the workspace was moved, and its old path may come into use again
        with suppress(OSError):  # Windows refuses while a file in it is open; it is found where it is
            inside.rename(outside)
        return
    with locks.run_lock(workspace), locks.named_lock(workspace, locks.WRITE):
        if outside.exists():
            return  # another process has done it
        draft, clean_text = outside.with_suffix(".part"), workspace.clean_text_folder
        shutil.rmtree(draft, ignore_errors=True)
        shutil.copytree(inside, draft, ignore=shutil.ignore_patterns("*.lock", f"{workspace.store.name}*"))
        if clean_text.is_dir():
            shutil.copytree(clean_text, draft / clean_text.name)
        with closing(database.connect(workspace)) as db, closing(sqlite3.connect(draft / workspace.store.name)) as copy:
            db.backup(copy)
        draft.replace(outside)
    for folder in (inside, clean_text):
        shutil.rmtree(folder, ignore_errors=True)  # `doctor` names what is left
    log.info("Moved the store and the clean text to %s, where they are not shared.", outside)
