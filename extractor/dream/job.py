"""A dream: decay on every call, and the model steps when the gates allow."""

import math
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext

from extractor.collect.progress import Progress
from extractor.core import clock, database, locks, runs
from extractor.core.errors import FAILURES, explain, noting_failure
from extractor.core.terminal import count
from extractor.core.workspace import Workspace
from extractor.dream.decay import archive_confirmed, decay, mark_undermined, prune_candidates
from extractor.dream.night import (
    Night,
    Plan,
    asleep_since,
    finish_dream,
    is_recent,
    is_time_to_prune_alone,
    read_signals,
)
from extractor.dream.report import ALREADY_RUNNING, COMMAND, Report, write_log
from extractor.memory import changes, proposals
from extractor.memory.memory import Memory

_SHARE_BEFORE_A_PAUSE = 0.25  # of `changed_facts`; fewer would be mostly instructions
_DREAM_LOCK = "dream"  # held beside the run lock, to tell a dream from an extraction


def dream_after_extraction(workspace: Workspace) -> Report:
    """What the nightly job goes on to. Nothing that fails here is raised, for the extraction's report is still due."""
    try:
        return run_dream(workspace, Plan(after_extraction=True))
    except FAILURES as error:
        return Report(workspace.private, errors=[explain(error, workspace)])


def run_dream(workspace: Workspace, plan: Plan) -> Report:
    """Failures end up in the report. Only a wrong call or wrong settings are raised."""
    deadline = time.monotonic() + (plan.timeout or workspace.settings.dream.timeout_seconds)
    today = plan.as_of or clock.today(workspace.settings.timezone)
    with closing((database.connect_to_copy if plan.dry_run else database.connect)(workspace)) as db:
        memory = Memory(workspace, db, dry_run=plan.dry_run)
        memory.sync()
        run = runs.start(db, COMMAND)
        signals = read_signals(db, workspace.settings.timezone, today)
        mode = signals.mode(plan, workspace.settings.dream)
        report = Report(workspace.private, None if plan.dry_run else run, today, mode, dry_run=plan.dry_run)
        night = Night(run, plan, workspace, db, memory, today, deadline, signals, report)
        try:
            with noting_failure(report.errors, "dream", workspace):
                _dream(night)
        finally:
            _finish(night)
        if report.all_steps_done:
            finish_dream(db, signals)  # last: until then, a rerun knows which steps not to buy again
    return report


def _dream(night: Night) -> None:
    plan, report = night.plan, night.report
    if not plan.force and (since := asleep_since(night.workspace, night.db, night.today)):
        report.stopped = "hibernating"
        report.why_not = f"Hibernating: no new transcript or journal since {since}. To dream anyway, add --force."
        return
    with night.counting_errors("decay"):
        mark_undermined(night)
        archive_confirmed(night)
    with night.counting_errors("decay"):
        decay(night)
    if report.decay and not report.decay.facts:
        report.why_not = "the memory is empty"
    elif not plan.no_model:
        _pass_gates(night)
    elif report.decay and not report.decay.moved:
        report.why_not = f"every standing has had its step for {night.today}"


def _pass_gates(night: Night) -> None:
    with _holding(night, _DREAM_LOCK) as is_only_dream:
        if not is_only_dream:
            return
        only_prune = not night.plan.force and _is_still_with_weak_facts(night)
        night.report.why_not = None if night.plan.force else _first_shut_gate(night, only_prune=only_prune)
        if night.report.why_not:
            return
        with _holding(night, locks.RUN) as is_only_job:
            if is_only_job:
                from extractor.dream.model_steps import run_model_steps  # a hook's call does without its imports

                run_model_steps(night, only_prune=only_prune)


def _is_still_with_weak_facts(night: Night) -> bool:
    """Facts go stale while nothing changes, so prune cannot wait for the activity gate."""
    is_due = is_time_to_prune_alone(night.db, night.signals, night.settings)
    return is_due and bool(_activity_gate(night)) and any(prune_candidates(night))


def _first_shut_gate(night: Night, *, only_prune: bool) -> str | None:
    """Each gate returns why the model steps may not run, if they may not."""
    return _time_gate(night) or (None if only_prune else _activity_gate(night)) or _queue_gate(night)


def _time_gate(night: Night) -> str | None:
    signals, settings = night.signals, night.settings
    if signals.last_success and is_recent(signals.last_success, signals, settings):
        return f"time gate: the model steps last succeeded less than {settings.hours_between:g} hours ago"
    return None


def _activity_gate(night: Night) -> str | None:
    settings, changed = night.settings, len(night.signals.changed)
    before_a_pause = math.ceil(settings.changed_facts * _SHARE_BEFORE_A_PAUSE)
    has_paused = changed >= before_a_pause and night.signals.quiet_days >= settings.quiet_days
    if settings.every_night or changed >= settings.changed_facts or has_paused:
        return None
    return (
        f"activity gate: {count(changed, 'new or changed fact')}; it takes {settings.changed_facts}, "
        f"or {before_a_pause} and then a pause of {count(settings.quiet_days, 'day')}"
    )


def _queue_gate(night: Night) -> str | None:
    if night.plan.after_extraction and Progress(night.db).backlog("pending"):
        return "queue gate: turns wait to be extracted, and the budget goes to them first"
    if not night.plan.dry_run and any(locks.is_held(night.workspace, lock) for lock in (locks.RUN, locks.QUEUE)):
        return "queue gate: an extraction is running or waiting"
    return None


@contextmanager
def _holding(night: Night, lock: str) -> Iterator[bool]:
    """Yields whether the lock was free, and reports the dream as skipped if not. A dry run takes none."""
    with nullcontext(True) if night.plan.dry_run else locks.if_free(night.workspace, lock) as is_free:
        if not is_free:
            night.report.stopped, night.report.why_not = "skipped", ALREADY_RUNNING
        yield is_free


def _finish(night: Night) -> None:
    db, report = night.db, night.report
    if proposals.is_held(db, night.run):
        for operation in report.operations:
            if operation.state == "applied" and operation.kind not in (
                proposals.CROSS_REFERENCE,
                proposals.SUGGEST_MERGE,
            ):
                operation.state = "held"
    reason = report.not_activity_reason
    runs.finish(
        db, night.run, report.outcome, not_activity_reason=reason, errors=report.errors, details=report.details()
    )
    if report.decay and not night.plan.dry_run:
        changes.drop_idle_runs(
            db, idle_days=night.settings.idle_record_days, error_days=night.settings.error_record_days
        )
        write_log(night.workspace, db)
