import json
from dataclasses import replace
from datetime import date

import pytest

from extractor.core import money
from extractor.llm import answers, batch
from extractor.llm.metering import worst_case
from extractor.llm.protocol import ModelUnavailable, Request
from tests.support.scripted_server import NO_FACTS, Fault, Say, in_turn

REQUESTS = [Request("extract", "State the facts.", f"Text {n}", 1000, covers=(f"key{n}",)) for n in range(3)]
KEYS = {"key0", "key1", "key2"}


@pytest.fixture
def collect(workspace, db):
    return lambda wait=False: batch.collect(workspace, db, wait=wait)


def at_step(step, *replies):
    script = in_turn(*replies)
    return lambda reached: script("") if reached == step else None


def answered(db):
    return {answer.covers[0]: answer.text for answer in answers.unapplied(db, "extract") if answer.stop != "failed"}


def test_a_batch_is_reserved_then_settled_at_half_price(open_client, server, db, ledger, collect):
    server.script, server.batches_end = str.upper, False
    client = open_client()
    assert batch.submit(client, REQUESTS) == []
    assert (collect(), batch.in_flight(db), answered(db)) == ([], KEYS, {})
    assert ledger.spent_by_run("run") == 3 * -(-worst_case(client.model, REQUESTS[0]) // 2)
    server.batches_end = True
    assert (collect(), batch.in_flight(db)) == ([], set())
    assert answered(db) == {"key0": "TEXT 0", "key1": "TEXT 1", "key2": "TEXT 2"}
    assert ledger.spent_by_run("run") == server.bill


def test_what_is_in_flight_or_stored_is_not_submitted_again(open_client, server, collect):
    batch.submit(open_client(), REQUESTS)
    batch.submit(open_client(), REQUESTS)
    collect()
    batch.submit(open_client(), REQUESTS)
    assert len(server.batches) == 1


def test_the_cap_leaves_out_what_it_cannot_pay_for(open_client, server):
    cap = money.to_dollars(2 * worst_case(open_client().model, REQUESTS[0], batch=True))
    assert batch.submit(open_client(daily_budget_usd=cap), REQUESTS) == REQUESTS[2:]
    assert server.texts == ["Text 0", "Text 1"]


def test_expired_and_failed_items_are_released(open_client, server, db, ledger, collect):
    server.script = in_turn(NO_FACTS, Fault(type="expired"), Fault(400, "malformed"))
    batch.submit(open_client(), REQUESTS)
    assert collect() == ["Batch msgbatch_1: 1 request errored (malformed). Nothing was billed for that."]
    assert (set(answered(db)), batch.in_flight(db), ledger.spent_by_run("run")) == ({"key0"}, set(), server.bill)


def test_a_batch_is_paid_by_the_day_that_submitted_it(open_client, server, ledger, collect, set_time):
    set_time("2026-04-15T23:00:00Z")
    batch.submit(open_client(), REQUESTS)
    set_time("2026-04-16T05:00:00Z")
    assert ledger.remaining() == 2_000_000
    collect()
    assert (ledger.spent(date(2026, 4, 15)), ledger.remaining()) == (server.bill, 2_000_000)


def test_a_refused_batch_is_released_and_a_busy_server_is_asked_again(open_client, server, db, ledger):
    server.on_batch_step = at_step("create", Fault(402), Fault(529), None)
    with pytest.raises(ModelUnavailable, match="out of credit"):
        batch.submit(open_client(), REQUESTS)
    assert (batch.in_flight(db), ledger.spent_by_run("run")) == (set(), 0)
    batch.submit(open_client(), REQUESTS)
    assert (batch.in_flight(db), len(server.batches)) == (KEYS, 1)


def test_a_lost_create_response_is_matched_among_strangers_batches(open_client, server, db, ledger, collect):
    server.on_batch_step, server.batches_end = at_step("created", Say(drop=True)), False
    with pytest.raises(ModelUnavailable, match="the next run looks for it"):
        batch.submit(open_client(), REQUESTS)
    created, results = server.batches["msgbatch_1"]
    server.batches["msgbatch_stranger"] = (created, [item | {"custom_id": "theirs"} for item in results])
    assert (collect(), batch.in_flight(db)) == ([], KEYS)
    server.batches_end = True
    assert (collect(), set(answered(db)), ledger.spent_by_run("run")) == ([], KEYS, server.bill)


@pytest.mark.parametrize(("later", "released"), [("03:01", False), ("03:11", True)])
def test_a_batch_that_never_arrived_frees_its_turns(
    open_client, server, db, ledger, collect, set_time, later, released
):
    set_time("2026-04-15T03:00:00Z")
    server.on_batch_step = at_step("create", Fault(500))
    with pytest.raises(ModelUnavailable):
        batch.submit(open_client(), REQUESTS)
    set_time(f"2026-04-15T{later}:00Z")
    assert (collect(), batch.in_flight(db)) == ([], set())
    assert (ledger.spent_by_run("run") == 0) is released


def test_a_batch_that_the_provider_has_lost_stays_charged(open_client, server, db, ledger, collect):
    batch.submit(open_client(), REQUESTS)
    reserved = ledger.spent_by_run("run")
    server.batches.clear()
    assert "cannot find batch msgbatch_1" in collect()[0]
    assert (batch.in_flight(db), ledger.spent_by_run("run")) == (set(), reserved)


def test_a_missing_result_stays_charged(open_client, server, db, ledger, collect):
    client = open_client()
    batch.submit(client, REQUESTS)
    server.batches["msgbatch_1"][1].pop()
    assert "no result for 1 request" in collect()[0]
    assert (set(answered(db)), ledger.unsettled()) == (
        {"key1", "key2"},
        worst_case(client.model, REQUESTS[0], batch=True),
    )


@pytest.mark.parametrize("result", [None, {"type": "from next year"}, {"type": "succeeded", "message": {"content": 5}}])
def test_an_unreadable_result_stays_charged_and_holds_up_no_other(open_client, server, db, ledger, collect, result):
    client = open_client()
    batch.submit(client, REQUESTS)
    first, *others = server.batches["msgbatch_1"][1]
    server.on_batch_step = at_step(
        "results", "\n".join(map(json.dumps, [first | {"result": result}, *others])).encode()
    )
    assert "no result for 1 request" in collect()[0]
    assert (set(answered(db)), batch.in_flight(db)) == ({"key0", "key1"}, set())
    assert ledger.unsettled() == worst_case(client.model, REQUESTS[0], batch=True)


def test_results_that_break_off_are_taken_up_again(open_client, server, db, ledger, collect):
    batch.submit(open_client(), REQUESTS)
    first = json.dumps(server.batches["msgbatch_1"][1][0])
    server.on_batch_step = at_step("results", f'{first}\n{{"custom_id": "'.encode(), None)
    assert "it stays open" in collect()[0]
    assert batch.in_flight(db) == {"key0", "key1"}
    assert (collect(), len(answers.unapplied(db, "extract")), ledger.spent_by_run("run")) == ([], 3, server.bill)


def test_without_its_key_a_batch_stays_open(open_client, db, collect, monkeypatch):
    batch.submit(open_client(), REQUESTS)
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert "ANTHROPIC_API_KEY is not set" in collect(wait=True)[0]
    assert batch.in_flight(db) == KEYS


def test_waiting_outlasts_a_failed_poll(open_client, server, db, collect):
    batch.submit(open_client(), REQUESTS)
    server.on_batch_step = at_step("poll", Fault(500), Say(drop=True), None)
    assert (collect(wait=True), set(answered(db))) == ([], KEYS)


def test_an_overbilled_item_is_reported(open_client, server, collect):
    server.script = lambda text: Say(tokens=(100, 70_000))
    batch.submit(open_client(), [replace(REQUESTS[0], max_tokens=10)])
    assert "billed $0.3501" in collect()[0]
