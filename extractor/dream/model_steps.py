"""Consolidate, synthesize and prune, in that order, through the metered client."""

from functools import partial

from extractor.budget.ledger import Ledger
from extractor.core import locks
from extractor.dream import consolidate, prune, synthesize
from extractor.dream.asking import Asker, TimedClient, TimedOut
from extractor.dream.night import PRUNE_ALONE, Night, finish_step, is_finished
from extractor.dream.report import COMMAND
from extractor.llm import answers
from extractor.llm.choice import choose_judge, choose_model
from extractor.llm.protocol import ModelUnavailable
from extractor.verify.judge import open_judge

_STEPS = {consolidate.STEP: consolidate.consolidate, synthesize.STEP: synthesize.synthesize, prune.STEP: prune.prune}


def run_model_steps(night: Night, *, only_prune: bool = False) -> None:
    """Call it with the run lock held."""
    workspace, db, report = night.workspace, night.db, night.report
    model = choose_model(workspace, db, need_key=not night.plan.dry_run)
    judge_model = choose_judge(workspace.settings, model, need_key=not night.plan.dry_run)
    report.model = model.name
    limit = int(workspace.settings.cap * night.settings.budget_share)
    timed = partial(TimedClient, night, limit=limit)
    try:
        with (
            timed(model) as client,
            open_judge(workspace, judge_model, night.run, purpose=COMMAND, client=timed) as judge,
        ):
            _take_steps(night, Asker(night, client, judge), only_prune=only_prune)
    except ModelUnavailable as halted:
        if not any(str(halted) in error for error in report.errors):
            report.errors.append(str(halted))
    finally:
        report.spent = Ledger(db, workspace.settings).spent_by_run(night.run)
    if not report.errors and not report.why_not:
        if only_prune:  # the few changed facts go on waiting for a whole dream
            finish_step(db, PRUNE_ALONE, night.signals)
        else:
            answers.mark_applied(db, (answer.id for answer in answers.unapplied(db, COMMAND)))  # no step wants these
            report.all_steps_done = True
        if not (report.answers_used or report.operations or report.would_send):
            report.why_not = "no model step had anything to do"


def _take_steps(night: Night, asker: Asker, *, only_prune: bool) -> None:
    plan, report = night.plan, night.report
    for name, step in _STEPS.items():
        if only_prune and name != prune.STEP:
            report.skipped[name] = "too few facts have changed"
            continue
        if not (plan.force or plan.dry_run) and locks.is_held(night.workspace, locks.QUEUE):
            report.why_not = "an extraction is waiting, and comes first"
            return
        if not plan.topic and not asker.stored(name) and is_finished(night.db, name, night.signals, night.settings):
            report.skipped[name] = "the last dream finished it before it stopped"
            continue
        with night.counting_errors(name):
            try:
                skipped = step(night, asker)
            except TimedOut as error:
                report.errors.append(f"{name}: {error}")
                return
            if skipped:
                report.skipped[name] = skipped
