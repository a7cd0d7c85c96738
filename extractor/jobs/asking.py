"""The ways in which a run gets facts proposed for its unread turns."""

import logging
import time
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from extractor.collect import clean_text
from extractor.core import money
from extractor.core.terminal import progress_bar
from extractor.jobs.report import HOST_AGENT
from extractor.jobs.run import Run
from extractor.llm import answers, batch
from extractor.llm.ask import Client
from extractor.llm.choice import Model
from extractor.llm.metering import estimate
from extractor.llm.protocol import Request
from extractor.propose.fitting import fitted, out_of_money, within
from extractor.propose.hosted import HostedProposer
from extractor.propose.outcome import interpret
from extractor.propose.proposed import Proposed

log = logging.getLogger(__name__)


def take_host_facts(run: Run, facts: list[object]) -> None:
    days = run.workload.days or run.report.dates
    shown = tuple(key for day in days for key in clean_text.last_shown(run.db, day))
    run.report.model = HOST_AGENT
    run.keeper.keep(days, Proposed(facts, shown))
    run.report.sessions |= {turn.session for day in days for turn in run.workload.turns(day)}
    if run.plan.dry_run:
        run.report.preview = []


def apply_stored_answers(run: Run) -> None:
    """What ended batches and interrupted runs have paid for comes before anything new is bought."""
    if run.payer is not run.workspace:
        return
    if not run.plan.dry_run and (run.plan.facts is None or run.plan.wait):  # a host agent need not have the key
        run.report.errors += batch.collect(run.workspace, run.db, wait=run.plan.wait)
    for answer in answers.unapplied(run.db, run.writer.purpose):
        day, proposed = date.fromisoformat(answer.note["day"]), interpret(answer)
        if proposed.failure and run.plan.batch and not proposed.covers:  # any other run retries them at once
            proposed = replace(proposed, failed=answer.covers)
        run.keeper.keep([day], proposed, shown=answer.covers)
        if day not in run.report.dates:
            run.report.dates.append(day)


def preview(run: Run, model: Model) -> None:
    if model.backend == "embedded":
        texts = [clean_text.render(turns) for day in run.workload.days if (turns := run.workload.unread(day))]
        run.report.preview, run.report.estimate = texts, 0
        return
    requests = list(_requests(run, model))
    run.report.estimate = sum(estimate(model, request, batch=run.plan.batch) for request in requests)
    run.report.preview = [f"Instructions:\n{request.system}\n" for request in requests[:1]]
    run.report.preview += [f"Request {n} of {len(requests)}:\n{each.text}\n" for n, each in enumerate(requests, 1)]


def submit_batch(run: Run, model: Model) -> None:
    _announce_backfill(run, model)
    requests, enough = within(run.ledger.remaining(), run.workload.pieces(), run.writer, model)
    with Client(run.payer, model, run.id) as client:
        left_out = batch.submit(client, requests)
    run.report.submitted = len(requests) - len(left_out)
    if run.plan.wait:
        apply_stored_answers(run)
    if left_out or not enough:
        raise out_of_money(run.payer.settings)


def ask(run: Run, model: Model) -> None:
    total = sum(len(run.workload.progress.pending(day)) for day in run.workload.days)
    if not total:
        return
    _announce_backfill(run, model)
    with Client(run.payer, model, run.id) as client, progress_bar("Reading turns", total) as advance:
        for day, proposed in _embedded(run, client) if model.backend == "embedded" else _hosted(run, client):
            run.keeper.keep([day], proposed)
            advance(len(proposed.covers) + len(proposed.failed))


def _hosted(run: Run, client: Client) -> Iterator[tuple[date, Proposed]]:
    return HostedProposer(client, run.ledger, run.writer, run.payer.settings.concurrency).propose(run.workload.pieces())


def _embedded(run: Run, client: Client) -> Iterator[tuple[date, Proposed]]:
    from extractor.propose.local.recipe import propose_locally

    run.report.notes.append("A larger model finds better facts: set ANTHROPIC_API_KEY, or `model` in extractor.toml.")
    minutes = run.payer.settings.local_minutes
    deadline = time.monotonic() + minutes * 60
    for day in run.workload.days:
        if turns := run.workload.unread(day):
            for proposed in propose_locally(client, turns, run.workload.context(turns), deadline):
                yield day, proposed
            if time.monotonic() >= deadline:
                run.report.notes.append(f"The embedded model's {minutes:g} minutes (`local_minutes`) are used up.")
                return


def _requests(run: Run, model: Model) -> Iterator[Request]:
    return (request for piece in run.workload.pieces() for _, request in fitted(piece, run.writer, model))


def _announce_backfill(run: Run, model: Model) -> None:
    if len(run.workload.days) < 2:
        return
    requests = () if model.free else _requests(run, model)
    run.report.estimate = sum(estimate(model, request, batch=run.plan.batch) for request in requests)
    cost, left = money.show(run.report.estimate), money.show(run.ledger.remaining())
    log.info("Reading %d days. Estimated cost: %s, with %s left today.", len(run.workload.days), cost, left)
