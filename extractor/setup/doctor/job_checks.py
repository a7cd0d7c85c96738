"""Checks of what the nightly job needs. None of them calls a model or downloads anything."""

import sqlite3
from collections.abc import Iterator
from datetime import timedelta
from importlib.util import find_spec

from extractor.budget import prices
from extractor.budget.ledger import Ledger
from extractor.collect.progress import Progress
from extractor.collect.sources.listing import find_sources
from extractor.collect.transcripts import Transcripts
from extractor.core import clock, keys, model_files, money
from extractor.core.errors import ExtractorError, UsageError
from extractor.core.terminal import count
from extractor.core.workspace import Workspace
from extractor.jobs.report import describe_backlog
from extractor.llm import gguf_files
from extractor.llm.agent_cli import AgentBackend, AgentProgram
from extractor.llm.choice import choose_judge, choose_model
from extractor.llm.metering import why_never_affordable
from extractor.llm.provider import Model, price_of
from extractor.memory import embeddings
from extractor.reports.status import standing_failure
from extractor.serve import unseen_warnings
from extractor.setup.doctor.finding import Finding
from extractor.setup.models import key_variables, with_judge
from extractor.setup.receipt import Receipt
from extractor.setup.schedule import check_schedule, installed_jobs
from extractor.verify import entailment

_STATUS_SECONDS = 30
_MAGIC = b"GGUF"


def sources(workspace: Workspace, db: sqlite3.Connection) -> Iterator[Finding]:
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


def model(workspace: Workspace, db: sqlite3.Connection) -> Iterator[Finding]:
    try:
        price_of(workspace.settings.model or prices.SONNET, workspace.settings)
    except UsageError as error:
        yield Finding("price", "problem", str(error))
        return
    chosen = choose_model(workspace, db, need_key=False)
    for each in with_judge(chosen, workspace.settings):
        yield from _readiness(each, workspace, db)
    if workspace.settings.small_models and choose_judge(workspace.settings, chosen, need_key=False) is None:
        yield _small_model(entailment.REPO, is_here=entailment.converted_path().exists())


def small_models(workspace: Workspace, db: sqlite3.Connection) -> Iterator[Finding]:
    if workspace.settings.small_models:
        yield _small_model(embeddings.REPO, is_here=bool(model_files.cached(embeddings.REPO, embeddings.FILES)))
    else:
        yield Finding("model files", "ok", "The small models are turned off.")


def schedule(workspace: Workspace, db: sqlite3.Connection) -> Iterator[Finding]:
    if problem := check_schedule(workspace):
        # Someone who never asked for a job of ours may well have a cron line of their own.
        yield Finding("schedule", "problem" if installed_jobs(Receipt(), workspace) else "note", problem)
    else:
        yield Finding("schedule", "ok", "The nightly job is installed.")


def past_runs(workspace: Workspace, db: sqlite3.Connection) -> Iterator[Finding]:
    """No key is tried here, so only a run can show that the provider turns it down."""
    if failure := standing_failure(db):
        what = f"The run of {failure.started_at:%Y-%m-%d %H:%M} UTC failed:"
        yield Finding("runs", "problem", "\n".join([what, *failure.errors, "Once that is mended, run `extract`."]))
    if set_aside := Progress(db).backlog("set-aside"):
        yield Finding("runs", "problem", f"Set aside: {describe_backlog(set_aside)}. Run `extract --retry`.")
    if not failure and not set_aside:
        yield Finding("runs", "ok", "No failure stands.")
    yield from (Finding("runs", "note", text) for text in unseen_warnings.waiting(workspace).values())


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
