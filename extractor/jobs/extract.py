"""The main job: collect, propose, check, judge, write, report, and then dream."""

from dataclasses import replace

from extractor.core.errors import BudgetExceeded, UsageError
from extractor.core.workspace import Workspace
from extractor.dream.job import dream_after_extraction
from extractor.jobs import proposing
from extractor.jobs.judging import Judging, open_judging
from extractor.jobs.plan import Plan
from extractor.jobs.report import Report
from extractor.jobs.run import Run, open_run
from extractor.llm import answers
from extractor.llm.choice import choose_judge, choose_model
from extractor.llm.provider import Model
from extractor.llm.shrinking import out_of_money
from extractor.memory import offers


def run_extraction(workspace: Workspace, plan: Plan, *, payer: Workspace | None = None) -> Report:
    """`payer` lets a scratch workspace spend under a real one's cap."""
    with open_run(workspace, plan, payer) as run:
        model = _choose_model(run) if plan.facts is None else None
        judge = choose_judge(run.payer.settings, model, need_key=not plan.dry_run)
        if model and model.takes_batches and plan.nightly and workspace.settings.batch:
            run = replace(run, plan=replace(plan, batch=True))
        run.memory.sync()
        offers.take_in(workspace, run.db)
        run.workload.find_unread()
        run.memory.sync()  # collecting may have shown that a talk was off the record
        proposing.take_stored_answers(run)
        if not plan.dry_run:  # before a model is asked, so that nights that end at the cap delete old text too
            run.workload.transcripts.prune()
            answers.prune(run.db)

        with open_judging(run, judge) as judging:
            if model is None:
                proposing.take_host_facts(run, plan.facts or [])
                judging.judge_waiting()
            elif plan.dry_run:
                proposing.preview(run, model, judge)
            elif run.plan.batch:
                _in_batches(run, model, judging)
            else:
                _day_by_day(run, model, judging)

    if plan.nightly and not plan.dry_run and run.report.outcome in ("complete", "nothing-new", "no-sessions"):
        run.report.add_dream(dream_after_extraction(workspace))
        if run.report.facts:
            from extractor.recall.meaning import index_all  # numpy

            index_all(workspace)  # at night, rather than in the morning's first query
    return run.report


def _day_by_day(run: Run, model: Model, judging: Judging) -> None:
    """What is proposed is judged before more is bought, so each day has the facts of the last in view."""
    judging.judge_waiting()
    try:
        proposing.ask(run, model, judging)
    except BudgetExceeded:
        judging.judge_waiting()  # with the money that was held back for it
        raise


def _in_batches(run: Run, model: Model, judging: Judging) -> None:
    """Two rounds: the proposals, and then their judging. Without --wait, a later run takes the second."""
    judging.submit_waiting()
    enough = proposing.submit_batch(run, model, judging)
    if run.plan.wait:
        proposing.take_stored_answers(run)
        judging.submit_waiting()
    if not enough:
        raise out_of_money(run.payer.settings)


def _choose_model(run: Run) -> Model:
    model = choose_model(run.payer, run.paid_db, need_key=not run.plan.dry_run)
    if run.plan.batch and not model.takes_batches:
        raise UsageError(f"--batch uses Anthropic's Message Batches, so it needs a claude-* model, not {model.name}.")
    run.report.model = model.name
    run.report.notes.append(f"Model: {model.name} ({model.why})")
    return model
