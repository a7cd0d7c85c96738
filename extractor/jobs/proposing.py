"""The ways in which a run gets facts proposed for its unread turns."""

import logging
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date

from extractor.collect import clean_text
from extractor.core import money
from extractor.core.terminal import progress_bar
from extractor.jobs.judging import Judging
from extractor.jobs.report import HOST_AGENT
from extractor.jobs.run import Run
from extractor.llm import answers, batch
from extractor.llm.ask import Client
from extractor.llm.metering import estimate
from extractor.llm.protocol import Request
from extractor.llm.provider import Model
from extractor.llm.shrinking import Asking, fitted, within
from extractor.propose.requests import Proposed, interpret

log = logging.getLogger(__name__)
_JUDGED_SHARE = 0.6  # the judge's likely bill, against that of the proposals


def take_host_facts(run: Run, facts: list[object]) -> None:
    days = run.workload.days or run.report.dates
    shown = tuple(key for day in days for key in clean_text.last_shown(run.db, day))
    run.report.model = HOST_AGENT
    run.checking.take(days, Proposed(facts, shown), offered=True)
    run.report.sessions |= {turn.session for day in days for turn in run.workload.turns(day)}
    if run.plan.dry_run:
        run.report.preview = []


def take_stored_answers(run: Run) -> None:
    """What ended batches and interrupted runs have paid for comes before anything new is bought."""
    if run.payer is not run.workspace:
        return
    if not run.plan.dry_run and (run.plan.facts is None or run.plan.wait):  # a host agent need not have the key
        run.report.errors += batch.collect(run.workspace, run.db, wait=run.plan.wait)
    for answer in answers.unapplied(run.db, run.writer.purpose):
        day, proposed = date.fromisoformat(answer.note["day"]), interpret(answer)
        if proposed.failure and run.plan.batch and not proposed.covers:  # any other run retries them at once
            proposed = replace(proposed, failed=answer.covers)
        run.checking.take([day], proposed, shown=answer.covers)
        if day not in run.report.dates:
            run.report.dates.append(day)


def preview(run: Run, model: Model, judge: Model | None) -> None:
    if model.is_embedded:
        texts = [clean_text.render(turns) for day in run.workload.days if (turns := run.workload.unread(day))]
        run.report.preview, run.report.estimate = texts, 0
        return
    requests = list(_requests(run, model))
    run.report.estimate = _estimate(run, requests, model, judge)
    run.report.preview = [f"Instructions:\n{request.system}\n" for request in requests[:1]]
    run.report.preview += [f"Request {n} of {len(requests)}:\n{each.text}\n" for n, each in enumerate(requests, 1)]


def submit_batch(run: Run, model: Model, judging: Judging) -> bool:
    """Returns whether the money was enough for every turn."""
    _announce_backfill(run, model, judging.model)
    money_left = run.ledger.remaining() - judging.money_needed()
    chunks = (chunk for day in run.workload.days for chunk in run.workload.chunks(day))
    requests, enough = within(max(money_left, 0), run.writer, chunks, model)
    with Client(run.payer, model, run.id) as client:
        left_out = batch.submit(client, requests)
    run.report.submitted += len(requests) - len(left_out)
    return enough and not left_out


def ask(run: Run, model: Model, judging: Judging) -> None:
    """Each day is judged before the next is read, and a large one also along the way."""
    if not (days := [day for day in run.workload.days if run.workload.progress.pending(day)]):
        return
    _announce_backfill(run, model, judging.model)
    minutes = run.payer.settings.local_minutes
    deadline = time.monotonic() + minutes * 60
    if embedded := model.is_embedded:
        run.report.notes.append(
            "A larger model finds better facts: set ANTHROPIC_API_KEY, or `model` in extractor.toml."
        )
    with Client(run.payer, model, run.id) as client:
        for day in days:
            client.held_back = judging.money_needed()
            with progress_bar(f"Reading {day}", len(run.workload.progress.pending(day))) as advance:
                for proposed in _embedded(run, client, day, deadline) if embedded else _hosted(run, client, day):
                    run.checking.take([day], proposed)
                    advance(len(proposed.covers) + len(proposed.failed))
                    if judging.has_a_round:
                        judging.judge_waiting()
                    client.held_back = judging.money_needed()
            judging.judge_waiting()
            if embedded and time.monotonic() >= deadline:
                run.report.notes.append(f"The embedded model's {minutes:g} minutes (`local_minutes`) are used up.")
                return


def _hosted(run: Run, client: Client, day: date) -> Iterator[Proposed]:
    for proposed, given_up in Asking(client, run.writer).about(run.workload.chunks(day)):
        yield replace(proposed, failed=given_up.keys) if given_up else proposed


def _embedded(run: Run, client: Client, day: date, deadline: float) -> Iterator[Proposed]:
    from extractor.propose.local.recipe import CONTEXT_TURNS, propose_locally

    turns = run.workload.unread(day)
    return propose_locally(client, turns, run.workload.context(turns, CONTEXT_TURNS), deadline)


def _requests(run: Run, model: Model) -> Iterator[Request]:
    chunks = (chunk for day in run.workload.days for chunk in run.workload.chunks(day))
    return (request for chunk in chunks for _, request in fitted(run.writer, chunk, model))


def _estimate(run: Run, requests: Iterable[Request], model: Model, judge: Model | None) -> int:
    shares = [(model, 1.0), *([(judge, _JUDGED_SHARE)] if judge else [])]
    bills = (share * estimate(each, request, batch=run.plan.batch) for request in requests for each, share in shares)
    return round(sum(bills))


def _announce_backfill(run: Run, model: Model, judge: Model | None) -> None:
    if len(run.workload.days) < 2:
        return
    requests = () if model.is_embedded else _requests(run, model)
    run.report.estimate = _estimate(run, requests, model, judge)
    cost, left = money.show(run.report.estimate), money.show(run.ledger.remaining())
    log.info("Reading %d days. Estimated cost: %s, with %s left today.", len(run.workload.days), cost, left)
