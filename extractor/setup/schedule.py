"""Choosing a scheduler for a workspace, and checking on its job."""

import hashlib
import os
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path

from extractor import agents
from extractor.core.errors import ExtractorError
from extractor.core.workspace import APP_NAME, Workspace
from extractor.llm.provider import prefix_of, provider_of
from extractor.serve.nightly_clock import START
from extractor.setup import launcher
from extractor.setup.receipt import Receipt
from extractor.setup.schedulers import SCHEDULERS, Job


def possible_jobs(workspace: Workspace, programs: Collection[str], *, only: str | None) -> Iterator[Job]:
    """The workspace's job for each scheduler that this machine has, the best first.

    An agent's own scheduler is only for a workspace that serves it: one of `programs`.
    """
    root, zone = workspace.root, str(workspace.settings.timezone)
    for name, kind in SCHEDULERS.items():
        if name == only if only else (name in programs or not agents.named(name)) and kind.is_available():
            words = [*launcher.command("hook", root), "--nightly"] if kind.hourly else launcher.command("extract", root)
            label = f"a job at {START:%H:%M} {zone} ({name})"
            yield kind(label, str(root), _job_name(root), launcher.with_search_path(words), zone)


def installed_jobs(receipt: Receipt, workspace: Workspace) -> list[Job]:
    return [piece for piece in receipt.pieces if isinstance(piece, Job) and piece.place == _job_name(workspace.root)]


def check_schedule(workspace: Workspace) -> str | None:
    """What keeps the nightly job from running, and the fix. None if all is well."""
    try:
        jobs = installed_jobs(Receipt(), workspace)
        problem = _problem(jobs[-1], workspace) if jobs else "No nightly job was set up for this workspace."
    except ExtractorError as error:
        problem = f"The nightly job cannot be checked: {error}"
    return problem and f"{problem} Run `extractor init` for {workspace.root}."


def _problem(job: Job, workspace: Workspace) -> str | None:
    program = next(word for word in job.command[1:] if Path(word).is_absolute())
    if not Path(program).exists():
        return f"The nightly job starts {program}, which is gone."
    model = workspace.settings.model or ""
    if agent := prefix_of(model) and provider_of(model).program:
        path = launcher.search_path(job.command)
        if not shutil.which(agent, path=path):
            return f"{workspace.settings.model} needs `{agent}`, which is not on the nightly job's PATH ({path})."
    if job.zone != str(workspace.settings.timezone):
        return f"The nightly job keeps the time of {job.zone}, but `timezone` is now {workspace.settings.timezone}."
    return None if job.is_active() else f"The scheduler no longer runs {job.place}, {job.label}."


def _job_name(root: Path) -> str:
    return f"{APP_NAME}-{hashlib.sha256(os.fsencode(root.resolve())).hexdigest()[:8]}"
