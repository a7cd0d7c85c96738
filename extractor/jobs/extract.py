"""The nightly job: collect, check the budget, propose, verify, write, report, and then dream."""

from extractor.core.errors import UsageError
from extractor.core.workspace import Workspace
from extractor.dream.job import dream_after_extraction
from extractor.jobs import asking
from extractor.jobs.plan import Plan
from extractor.jobs.report import Report
from extractor.jobs.run import Run, open_run
from extractor.llm import answers
from extractor.llm.choice import Model, choose_model


def run_extraction(workspace: Workspace, plan: Plan, *, payer: Workspace | None = None) -> Report:
    """`payer` lets a scratch workspace spend under a real one's cap."""
    with open_run(workspace, plan, payer) as run:
        model = _choose_model(run) if plan.facts is None else None
        run.memory.sync()
        run.workload.survey()
        asking.apply_stored_answers(run)
        if not plan.dry_run:  # before the model is asked, so that nights that end at the cap delete old text too
            run.workload.transcripts.prune()
            answers.prune(run.db)

        if model is None:
            asking.take_host_facts(run, plan.facts or [])
        elif plan.dry_run:
            asking.preview(run, model)
        elif plan.batch:
            asking.submit_batch(run, model)
        else:
            asking.ask(run, model)

    if plan.nightly and not plan.dry_run and run.report.outcome in ("complete", "nothing-new", "no-sessions"):
        run.report.add_dream(dream_after_extraction(workspace))
        if run.report.facts:
            from extractor.recall.ranking.vectors import index_all  # numpy

            index_all(workspace)  # at night, rather than in the morning's first query
    return run.report


def _choose_model(run: Run) -> Model:
    model = choose_model(run.payer, run.paid_db, need_key=not run.plan.dry_run)
    if run.plan.batch and model.backend != "anthropic":
        raise UsageError(f"--batch uses Anthropic's Message Batches, so it needs a claude-* model, not {model.name}.")
    run.report.model = model.name
    run.report.notes.append(f"Model: {model.name} ({model.why})")
    return model
