"""Finds what keeps the nightly job from working, and repairs the store and learned.md.

No check calls a model or downloads anything. They work on a copy of the store, so only a repair changes anything.
"""

import os
import shutil
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from extractor import agents
from extractor.agents.shared.agent import Installation
from extractor.budget import prices
from extractor.budget.ledger import Ledger
from extractor.collect.listing import find_sources
from extractor.collect.progress import Progress
from extractor.collect.transcripts import Transcripts
from extractor.core import clock, database, files, keys, locks, model_files, money
from extractor.core.database import transaction
from extractor.core.errors import FAILURES, DownloadError, ExtractorError, UsageError, explain
from extractor.core.shapes import Record
from extractor.core.terminal import count
from extractor.core.workspace import Workspace
from extractor.jobs.report import describe_backlog
from extractor.llm import gguf_files
from extractor.llm.agent_cli import AgentBackend, AgentProgram
from extractor.llm.choice import choose_model, needs_entailment
from extractor.llm.metering import why_never_affordable
from extractor.llm.provider import Model, prefix_of, price_of, provider_of
from extractor.memory import embeddings, learned_file, lost_lines, salvage
from extractor.memory import store as fact_store
from extractor.memory.difference import CONFLICT
from extractor.memory.memory import Memory
from extractor.memory.user_edits import UserEdits
from extractor.reports.status import standing_failure
from extractor.serve import unseen_warnings
from extractor.setup import launcher
from extractor.setup.additions import Hooks, PluginFiles
from extractor.setup.editing import LeftAlone
from extractor.setup.models import key_variables, with_judge
from extractor.setup.offers import hooks_for
from extractor.setup.receipt import Receipt, installed, installed_jobs
from extractor.setup.schedulers import Job
from extractor.sync import machines
from extractor.verify import entailment

ASIDE = "damaged-"
_SIDE_FILES = ("-wal", "-shm")
_CONSEQUENCES = {
    salvage.LEDGER: "Today's cap counts as spent; paid calls resume after midnight.",
    salvage.FACTS: "The facts were read from learned.md, and earlier runs cannot be undone.",
    salvage.PROGRESS: "A day that you extract again is paid for again. Fill any gap with `extract --since DATE`.",
    salvage.FORGOTTEN: "It is read back from its copies outside the store.",
}

_STATUS_SECONDS = 30
_MAGIC = b"GGUF"


@dataclass(frozen=True, slots=True)
class Finding(Record):
    JSON_KEYS = ("check", "state", "message")

    check: str
    state: Literal["ok", "note", "problem"]  # a note is worth knowing, and stops nothing
    message: str  # for a problem, with its fix
    repair: Callable[[Workspace], list[str]] | None = None  # returns what it did


def _check_store(workspace: Workspace, db: sqlite3.Connection) -> Iterator[Finding]:
    path = workspace.store
    fix = "`extractor doctor --fix` rebuilds it from learned.md"
    if salvage.is_lost(workspace):
        message = f"{path} is missing. {fix}, and counts today's cap as spent."
        yield Finding("store", "problem", message, rebuild_store)
    elif sign := salvage.damage(workspace):
        message = f"{path} is damaged ({sign}). {fix} and what can still be read, and keeps the damaged file."
        yield Finding("store", "problem", message, rebuild_store)
    elif unwritable := _unwritable(path):
        yield Finding("store", "problem", unwritable)
    else:
        yield Finding("store", "ok", f"{path} is whole." if path.exists() else "None yet; the first run makes it.")
    for aside in sorted(workspace.private.glob(f"{ASIDE}*.db")):
        yield Finding("store", "note", f"{aside} still holds old text. Delete it when you no longer need it.")


def _check_learned(workspace: Workspace, db: sqlite3.Connection) -> Iterator[Finding]:
    path, edits = workspace.learned, UserEdits(workspace, db)
    content = learned_file.read(path)
    if workspace.settings.sync:  # the file may be another machine's
        Memory(workspace, db, dry_run=True).sync()
    else:
        with transaction(db):
            edits.take(learned_file.last_seen(db), content)
    if lost := lost_lines.count(db):
        message = (
            f"{path} has lost {count(lost, 'fact')}. "
            f"If you meant that, run `extractor review reject {lost_lines.ITEM}`."
            " Otherwise `extractor doctor --fix` restores the lines from the store."
        )
        yield Finding("learned.md", "problem", message, restore_learned)
    elif unwritable := _unwritable(path):
        yield Finding("learned.md", "problem", unwritable)
    elif content is None:
        yield Finding("learned.md", "ok", "None yet; the first fact makes it.")
    else:
        yield Finding("learned.md", "ok", f"{path} has {count(len(fact_store.facts(db)), 'current fact')}.")
    for each in (each for each in edits.warnings if each.startswith(f"{path}, line")):
        yield Finding("learned.md", "problem" if CONFLICT in each else "note", each)


def _unwritable(path: Path) -> str | None:
    """Both files are written through others beside them, so the folder counts too."""
    path = path.resolve()
    folder = next(each for each in path.parents if each.exists())
    for place in (path, folder):
        if place.exists() and not (os.access(place, os.W_OK) and place.stat().st_mode & 0o222):
            return f"{place} is read-only. Give yourself permission to write to it (chmod u+w)."
    return None


def restore_learned(workspace: Workspace) -> list[str]:
    with closing(database.connect(workspace)) as db:
        return [f"Restored {count(Memory(workspace, db).restore(), 'fact')} to {workspace.learned}."]


def rebuild_store(workspace: Workspace) -> list[str]:
    """The new store takes the old one's place only when it is complete, so a crash cannot hand back today's cap."""
    with (
        locks.run_lock(workspace),
        locks.named_lock(workspace, locks.WRITE),
        closing(database.connect_to_blank()) as db,
    ):
        if not (salvage.is_lost(workspace) or salvage.damage(workspace)):
            return []  # another process has done it
        aside = _copy_aside(workspace.store) if salvage.has_store(workspace) else None
        saved = salvage.salvage(workspace.store, db) if aside else []
        if salvage.LEDGER not in saved:
            ledger = Ledger(db, workspace.settings)
            ledger.record(ledger.remaining(), database.LOST_LEDGER, {})
        Memory(workspace, db, dry_run=True).sync()
        _install(db, workspace.store)
    lines = [f"Rebuilt {workspace.store}." + (f" The damaged file is kept as {aside}." if aside else "")]
    lines += [f"  Saved: {'; '.join(saved)}."] if saved else []
    lost = (part for part in salvage.PARTS if part not in saved)
    return lines + [f"  Lost: {part}. {_CONSEQUENCES.get(part, '')}".rstrip() for part in lost]


def _copy_aside(store: Path) -> Path:
    aside = store.with_name(f"{ASIDE}{clock.now():%Y%m%d-%H%M%S}.db")
    for ending in ("", *_SIDE_FILES):
        if Path(f"{store}{ending}").exists():
            shutil.copy(f"{store}{ending}", f"{aside}{ending}")
    return aside


def _install(db: sqlite3.Connection, store: Path) -> None:
    with files.building(store) as draft:
        with closing(sqlite3.connect(draft)) as target:
            db.backup(target)
        for ending in _SIDE_FILES:  # SQLite would replay the old log into the new file
            Path(f"{store}{ending}").unlink(missing_ok=True)


def _check_sources(workspace: Workspace, db: sqlite3.Connection) -> Iterator[Finding]:
    today = clock.today(workspace.settings.timezone)
    scan = Transcripts(workspace, db).scan(today - timedelta(days=1), today)
    yield from (Finding("sources", "problem", error) for error in scan.errors)
    if files := len(find_sources(workspace).stamps):
        recent = "with" if scan.days else "but no"
        yield Finding("sources", "ok", f"{count(files, 'file')}, {recent} turns since yesterday. {scan.describe()}")
    elif not scan.errors:
        fix = "Run `extractor init`, or name their folder with `sessions` in extractor.toml."
        yield Finding("sources", "problem", f"There are no transcripts. {scan.describe()} {fix}")
        return
    yield from (Finding("sources", "note", warning) for warning in scan.warnings)


def _check_model(workspace: Workspace, db: sqlite3.Connection) -> Iterator[Finding]:
    try:
        price_of(workspace.settings.model or prices.SONNET, workspace.settings)
    except UsageError as error:
        yield Finding("price", "problem", str(error))
        return
    chosen = choose_model(workspace, db, need_key=False)
    for each in with_judge(chosen, workspace.settings):
        yield from _readiness(each, workspace, db)
    if needs_entailment(workspace.settings, chosen):
        yield _small_model(entailment.REPO, is_here=entailment.converted_path().exists())


def _check_small_models(workspace: Workspace, db: sqlite3.Connection) -> Iterator[Finding]:
    if workspace.settings.small_models:
        yield _small_model(embeddings.REPO, is_here=bool(model_files.cached(embeddings.REPO, embeddings.FILES)))
    else:
        yield Finding("model files", "ok", "The small models are turned off.")


def _check_job(workspace: Workspace, db: sqlite3.Connection) -> Iterator[Finding]:
    if problem := check_schedule(workspace):
        # Someone who never asked for a job of ours may well have a cron line of their own.
        yield Finding("schedule", "problem" if installed_jobs(Receipt(), workspace) else "note", problem)
    else:
        yield Finding("schedule", "ok", "The nightly job is installed.")


def _check_hooks(workspace: Workspace, db: sqlite3.Connection) -> Iterator[Finding]:
    """What `init` recorded is held against what it would write now."""
    recorded = [each for each in installed(workspace.root) if isinstance(each, Hooks | PluginFiles)]
    found = [each for agent in agents.every() if agent.find for each in agent.find() if each.hooks]
    read = [path.resolve() for path in workspace.settings.sessions]
    for agent in found:
        # Any folder above a recorded file may be the project that it is for.
        wanted = [
            hooks
            for old in recorded
            for project in (None, *old.path.parents)
            if (hooks := hooks_for(agent, workspace.root, old.command, project)) and hooks.place == old.place
        ]
        yield from (_hooks_finding(agent, hooks) for hooks in wanted)
        if not wanted and agent.sessions.resolve() in read:
            fix = "Unless you use the marketplace's plugin, run `extractor init` for facts at each prompt."
            yield Finding("hooks", "note", f"{agent.name} has no hooks from `init`. {fix}")


def _hooks_finding(agent: Installation, hooks: Hooks | PluginFiles) -> Finding:
    if not (program := launcher.program_in(hooks.command)).exists():
        return Finding(
            "hooks", "problem", f"The hooks of {agent.name} start {program}, which is gone. Run `extractor init`."
        )
    try:
        lacking = hooks.lacks()
    except LeftAlone as error:
        return Finding("hooks", "problem", str(error))
    if lacking:
        message = f"Missing or out of date in {hooks.path}: {', '.join(lacking)}. Run `extractor init`."
        return Finding("hooks", "problem", message)
    if cause := agent.why_hooks_are_off():
        return Finding("hooks", "note", cause)
    return Finding("hooks", "ok", f"Those of {agent.name} are in {hooks.path}.")


def _check_past_runs(workspace: Workspace, db: sqlite3.Connection) -> Iterator[Finding]:
    """No key is tried here, so only a run can show that the provider turns it down."""
    if failure := standing_failure(db):
        what = f"The run of {failure.started_at:%Y-%m-%d %H:%M} UTC failed:"
        yield Finding("runs", "problem", "\n".join([what, *failure.errors, "Once that is mended, run `extract`."]))
    if set_aside := Progress(db).backlog("set-aside"):
        yield Finding("runs", "problem", f"Set aside: {describe_backlog(set_aside)}. Run `extract --retry`.")
    if not failure and not set_aside:
        yield Finding("runs", "ok", "No failure stands.")
    yield from (Finding("runs", "note", text) for text in unseen_warnings.waiting(workspace).values())


def _check_sync(workspace: Workspace, db: sqlite3.Connection) -> Iterator[Finding]:
    if problems := machines.problems(workspace, db):
        yield from (Finding("sync", "problem", problem) for problem in problems)
    elif sharing := machines.machines(workspace, db):
        yield Finding("sync", "ok", f"The memory is on {', '.join(map(str, sharing))}.")


def _readiness(chosen: Model, workspace: Workspace, db: sqlite3.Connection) -> Iterator[Finding]:
    yield Finding("model", "ok", f"{chosen.name} ({chosen.why})")
    yield _key(chosen)
    if (unseen := key_variables(chosen).keys() - keys.stored_names()) and installed_jobs(Receipt(), workspace):
        names = ", ".join(sorted(unseen))
        yield Finding("key", "problem", f"The nightly job will not see {names}. Run `extractor init`, which stores it.")
    yield _price(chosen, workspace, Ledger(db, workspace.settings))
    if chosen.is_embedded:
        yield _embedded_file(chosen)


def _small_model(name: str, *, is_here: bool) -> Finding:
    try:
        model_files.require_runtime()
    except DownloadError as error:
        if name == entailment.REPO:
            return Finding("model files", "problem", f"{error} {entailment.DOING_WITHOUT}")
        return Finding("model files", "note", f"{error} Until then, facts are compared by their words alone.")
    if is_here:
        return Finding("model files", "ok", f"{name} is on this machine.")
    return Finding("model files", "note", f"{name} will be downloaded when it is first needed.")


def _key(chosen: Model) -> Finding:
    try:
        chosen.provider.require_access(chosen)
        if isinstance(chosen.provider, AgentProgram):
            AgentBackend(chosen.provider, chosen, _STATUS_SECONDS).require_login()
            return Finding("key", "ok", "None is needed: the agent's program is signed in.")
    except ExtractorError as error:
        return Finding("key", "problem", str(error))
    if chosen.provider.key():
        return Finding("key", "ok", "It is set here. It was not tried.")
    if chosen.local:
        return Finding("key", "ok", "None is needed.")
    return Finding("key", "note", "None was found. If this provider needs one, the first call will say so.")


def _price(chosen: Model, workspace: Workspace, ledger: Ledger) -> Finding:
    if chosen.free:
        return Finding("price", "ok", "Free.")
    if cause := why_never_affordable(chosen.name, workspace.settings):
        return Finding("price", "problem", cause)
    cap, rates = workspace.settings.cap, chosen.price.tiers[0]
    listed = f"${float(rates.input):g} in and ${float(rates.output):g} out per million tokens"
    return Finding("price", "ok", f"{listed}; {money.show(ledger.remaining())} of {money.show(cap)} is left today.")


def _embedded_file(chosen: Model) -> Finding:
    if find_spec("xllamacpp") is None:
        fix = "Run `pip install xllamacpp` if it has a wheel for this platform, or name another model."
        return Finding("model files", "problem", f"The embedded model's runtime is not installed. {fix}")
    try:
        path = gguf_files.find(chosen.name)
    except UsageError as error:
        return Finding("model files", "problem", str(error))
    if path is None:
        return Finding("model files", "note", "The embedded model is not here yet. The first `extract` downloads it.")
    with path.open("rb") as file:
        if file.read(len(_MAGIC)) != _MAGIC:
            return Finding("model files", "problem", f"{path} is not a GGUF file. Delete it and download it again.")
    return Finding("model files", "ok", f"{path} is on this machine.")


Check = Callable[[Workspace, sqlite3.Connection], Iterable[Finding]]


# The store comes first, because the others need it.
_REPAIRABLE: dict[str, Check] = {"store": _check_store, "learned.md": _check_learned}


_OTHERS: dict[str, Check] = {
    "sources": _check_sources,
    "model": _check_model,
    "model files": _check_small_models,
    "schedule": _check_job,
    "hooks": _check_hooks,
    "runs": _check_past_runs,
    "sync": _check_sync,
}


def examine(workspace: Workspace, may_repair: Callable[[Finding], bool]) -> tuple[list[Finding], list[str]]:
    """The findings as they stand after the repairs that were allowed, and what those did."""
    findings: list[Finding] = []
    repairs: list[str] = []
    for name, check in _REPAIRABLE.items():
        found = _run(workspace, {name: check})
        if repair := next((each.repair for each in found if each.repair and may_repair(each)), None):
            try:
                repairs += repair(workspace)
            except FAILURES as error:
                findings.append(Finding(name, "problem", f"The repair failed. {explain(error, workspace)}"))
            found = _run(workspace, {name: check})
        findings += found
    return findings + _run(workspace, _OTHERS), repairs


def _run(workspace: Workspace, checks: dict[str, Check]) -> list[Finding]:
    with closing(_copy_or_blank(workspace)) as db:
        return [each for name, check in checks.items() for each in _guarded(name, check, workspace, db)]


def _guarded(name: str, check: Check, workspace: Workspace, db: sqlite3.Connection) -> Iterator[Finding]:
    try:
        yield from check(workspace, db)
    except FAILURES as error:
        yield Finding(name, "problem", explain(error, workspace))


def _copy_or_blank(workspace: Workspace) -> sqlite3.Connection:
    """What is wrong with the store is for its own check to say, once."""
    with suppress(*FAILURES):
        if not salvage.damage(workspace):
            return database.connect_to_copy(workspace)
    return database.connect_to_blank()


def check_schedule(workspace: Workspace) -> str | None:
    """What keeps the nightly job from running, and the fix. None if all is well."""
    try:
        jobs = installed_jobs(Receipt(), workspace)
        problem = _job_problem(jobs[-1], workspace) if jobs else "No nightly job was set up for this workspace."
    except ExtractorError as error:
        problem = f"The nightly job cannot be checked: {error}"
    return problem and f"{problem} Run `extractor init` for {workspace.root}."


def _job_problem(job: Job, workspace: Workspace) -> str | None:
    if not (program := launcher.program_in(job.command)).exists():
        return f"The nightly job starts {program}, which is gone."
    model = workspace.settings.model or ""
    if agent := prefix_of(model) and provider_of(model).program:
        path = launcher.search_path(job.command)
        if not shutil.which(agent, path=path):
            return f"{workspace.settings.model} needs `{agent}`, which is not on the nightly job's PATH ({path})."
    if job.zone != str(workspace.settings.timezone):
        return f"The nightly job keeps the time of {job.zone}, but `timezone` is now {workspace.settings.timezone}."
    return None if job.is_active() else f"The scheduler no longer runs {job.place}, {job.label}."
