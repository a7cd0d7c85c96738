import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from extractor.budget import callers
from extractor.budget.ledger import Payer
from extractor.core import money
from extractor.core.errors import BudgetExceeded
from extractor.llm import answers
from extractor.llm.metering import estimate, worst_case
from extractor.llm.protocol import ModelUnavailable, Request, RequestFailed
from tests.support.scripted_server import HANG, NO_FACTS, Fault, Say, in_turn

REQUEST = Request("extract", "State the facts.", "We chose SQLite.", 1000, covers=("s1/1",), note={"day": "2026-04-14"})


def numbered(number):
    return replace(REQUEST, text=f"Request {number:03}.")


def test_a_call_is_settled_at_its_bill_and_its_answer_is_stored(open_client, server, db, ledger):
    answer = open_client().ask(REQUEST)
    assert (answer.text, answer.stop, answer.covers, answer.note) == (NO_FACTS, "complete", ("s1/1",), REQUEST.note)
    assert answers.unapplied(db, "extract") == [answer]
    assert ledger.spent_by_run("run") == server.bill > 0


def test_a_stored_answer_is_not_bought_again_until_it_is_applied(open_client, server, db):
    first = open_client().ask(REQUEST)
    assert open_client(daily_budget_usd=0).ask(REQUEST) == first
    assert open_client().ask(replace(REQUEST, covers=("s2/1",))).covers == ("s2/1",)
    answers.mark_applied(db, [first.id])
    assert open_client().ask(REQUEST).id != first.id
    assert len(server.requests) == 3


def test_only_applied_answers_are_pruned_after_a_week(open_client, db, set_time):
    set_time("2026-04-15T03:00:00Z")
    applied, waiting = (open_client().ask(numbered(n)) for n in range(2))
    answers.mark_applied(db, [applied.id])
    for now, kept in (("2026-04-22T02:00:00Z", [applied.id, waiting.id]), ("2026-04-22T04:00:00Z", [waiting.id])):
        set_time(now)
        answers.prune(db)
        assert [row[0] for row in db.execute("SELECT id FROM answers")] == kept


@pytest.mark.parametrize("text", ["plain " * 5000, "日本語" * 5000, "ﷺ" * 5000, '"\n\x01' * 5000], ids=range(4))
def test_the_reservation_covers_the_worst_bill(open_client, server, text):
    server.worst_case = True
    client, request = open_client(), replace(REQUEST, text=text)
    client.ask(request)
    assert estimate(client.model, request) < server.bill <= worst_case(client.model, request)


def test_nothing_is_sent_that_the_cap_or_the_limit_cannot_pay_for(open_client, server):
    for client in (open_client(daily_budget_usd=0.01), open_client(limit=10_000)):
        with pytest.raises(BudgetExceeded):
            client.ask(REQUEST)
    assert server.requests == []


def test_a_free_model_runs_past_the_cap_and_leaves_the_ledger_alone(open_client, ledger, db):
    ledger.record(3_000_000, "host agent", {})
    assert open_client(prices={"claude-sonnet-5-6": {"input": 0, "output": 0}}).ask(REQUEST).text == NO_FACTS
    assert db.execute("SELECT count(*) FROM ledger").fetchone()[0] == 1


def test_nothing_is_sent_if_the_ledger_cannot_be_written(open_client, server, db):
    db.execute("CREATE TRIGGER full BEFORE INSERT ON ledger BEGIN SELECT RAISE(ABORT, 'disk is full'); END")
    with pytest.raises(sqlite3.Error):
        open_client().ask(REQUEST)
    assert server.requests == []


def test_a_bill_and_its_answer_are_stored_together_or_not_at_all(open_client, server, db, ledger):
    db.execute("CREATE TRIGGER full BEFORE INSERT ON answers BEGIN SELECT RAISE(ABORT, 'disk is full'); END")
    client = open_client()
    with pytest.raises(sqlite3.Error):
        client.ask(REQUEST)
    with pytest.raises(ModelUnavailable, match="disk is full"):
        client.ask(REQUEST)
    assert (len(server.requests), ledger.unsettled()) == (1, worst_case(client.model, REQUEST))


def test_when_money_is_short_calls_wait_for_each_other(open_client, server):
    server.script = lambda text: Say(delay=0.05)
    cap = money.to_dollars(worst_case(open_client().model, numbered(0)) * 3 // 2)
    clients = [open_client(daily_budget_usd=cap) for _ in range(2)]
    with ThreadPoolExecutor(4) as pool:
        assert len(list(pool.map(lambda n: clients[n % 2].ask(numbered(n)), range(4)))) == 4
    assert server.most_at_once == 1


def test_a_dead_processs_call_is_not_waited_for(open_client, ledger, workspace):
    with callers.hold(workspace) as holder:
        ledger.reserve(Payer("old", "extract", "claude-sonnet-5-6", holder), 2_000_000)
    (workspace.private / f"{holder}.lock").touch()
    with pytest.raises(BudgetExceeded):
        open_client(timeout_seconds=3600).ask(REQUEST)
    assert not (workspace.private / f"{holder}.lock").exists()


def test_a_frozen_processs_call_is_not_waited_for_for_ever(open_client, ledger, workspace):
    with callers.hold(workspace) as holder, pytest.raises(BudgetExceeded):
        ledger.reserve(Payer("old", "extract", "claude-sonnet-5-6", holder), 2_000_000)
        open_client(timeout_seconds=0.05).ask(REQUEST)


def test_many_threads_never_pass_the_cap(open_client, server, ledger):
    server.worst_case = True
    client = open_client(daily_budget_usd=0.2)
    with ThreadPoolExecutor(16) as pool:
        errors = [call.exception() for call in [pool.submit(client.ask, numbered(n)) for n in range(32)]]
    assert {type(error) for error in errors} == {type(None), type(errors[-1])}
    assert isinstance(errors[-1], BudgetExceeded)
    assert 200_000 - worst_case(client.model, numbered(0)) < server.bill == ledger.spent_by_run("run") <= 200_000


def test_a_time_out_stays_charged_and_its_retry_is_a_new_reservation(open_client, server, ledger):
    server.script = in_turn(Say(delay=HANG), NO_FACTS)
    client = open_client(timeout_seconds=1)
    assert client.ask(REQUEST).text == NO_FACTS
    assert ledger.spent_by_run("run") == worst_case(client.model, REQUEST) + server.bill // 2


def test_unknown_outcomes_in_a_row_end_the_run(open_client, server, ledger):
    server.script = lambda text: Fault(500)
    client = open_client()
    with pytest.raises(RequestFailed, match="HTTP 500"):
        client.ask(numbered(0))
    for number in (1, 2):
        with pytest.raises(ModelUnavailable, match="4 calls in a row"):
            client.ask(numbered(number))
    assert (len(server.requests), ledger.spent_by_run("run")) == (4, 4 * worst_case(client.model, numbered(0)))


def test_an_answer_between_unknown_outcomes_keeps_the_run_going(open_client, server):
    server.script = in_turn(*[Fault(500), Fault(500), NO_FACTS] * 3)
    client = open_client()
    assert [client.ask(numbered(n)).text for n in range(3)] == [NO_FACTS] * 3


def test_answers_without_usage_are_kept_but_end_the_run(open_client, server):
    server.script = lambda text: Say(usage=None)
    client = open_client()
    assert [client.ask(numbered(n)).text for n in range(4)] == [NO_FACTS] * 4
    with pytest.raises(ModelUnavailable, match="did not report its usage"):
        client.ask(REQUEST)


def test_a_bill_above_its_reservation_ends_the_run_and_later_runs_allow_for_it(open_client, server, ledger, db):
    server.script = lambda text: Say(tokens=(100, 70_000))
    client = open_client()
    client.ask(numbered(0))
    with pytest.raises(ModelUnavailable, match=r"billed \$0.7002"):
        client.ask(REQUEST)
    open_client().ask(numbered(1))
    with pytest.raises(BudgetExceeded):
        open_client().ask(REQUEST)
    assert ledger.spent_by_run("run") == server.bill == 1_400_400
    assert len(answers.unapplied(db, "extract")) == 2


def test_an_overrun_on_the_last_call_is_still_a_failure(open_client, server):
    server.script = lambda text: Say(tokens=(100, 70_000))
    with pytest.raises(ModelUnavailable, match="billed"), open_client() as client:
        client.ask(REQUEST)


def test_retry_after_holds_back_every_thread(open_client, server):
    arrivals, script = [], in_turn(Fault(429, headers={"retry-after": "0.5"}), NO_FACTS)
    server.script = lambda text: arrivals.append(time.monotonic()) or script(text)
    client = open_client()
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(client.ask, numbered(0))
        while client.pacer.ready() and not first.done():
            time.sleep(0.005)
        client.ask(numbered(1))
    assert len(arrivals) == 3
    assert min(arrivals[1:]) - arrivals[0] >= 0.5


@pytest.mark.parametrize("pause", ["86400", "inf", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_long_retry_after_ends_the_run_rather_than_being_cut_short(open_client, server, pause):
    server.script = lambda text: Fault(429, headers={"retry-after": pause})
    with pytest.raises(ModelUnavailable, match="asks for a pause"):
        open_client().ask(REQUEST)
    assert len(server.requests) == 1
