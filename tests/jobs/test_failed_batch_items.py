"""A request that fails in every batch is given up, as one that fails in every direct call is."""

import pytest

from tests.support.judge import judging
from tests.support.nights import port_facts, told
from tests.support.scripted_server import Fault

MALFORMED = Fault(400, "malformed", "invalid_request_error")


@pytest.fixture
def night(nights, set_time):
    nights.configure("batch = true")
    nights.talk("s1", told("wiki", 7001))

    def hourly_calls(day, hours=4):
        set_time(f"2026-04-{day}T03:03:00Z")
        return list(filter(None, (nights.json("hook", "--nightly")["extraction"] for _ in range(hours))))

    return hourly_calls


@pytest.mark.parametrize("has_result", [True, False])
def test_turns_are_sent_once_a_night_and_set_aside_after_three(nights, night, port_model, has_result):
    def lose_results(step):
        for _, results in port_model.batches.values():
            for item in results:
                item["result"] = {"type": "succeeded", "message": {"content": 5}}

    port_model.script = lambda text: MALFORMED
    if not has_result:
        port_model.on_batch_step = lose_results
    for number, day in enumerate((15, 16, 17), 1):
        reports = night(day)
        assert len(port_model.batches) == number
        assert "2 turns of 2026-04-14 could not be extracted: its request failed in a batch." in reports[1]["errors"]
    assert reports[-1]["dream"]
    night(18)
    assert len(port_model.batches) == 3
    assert "Set aside: 2 turns of 2026-04-14" in nights.run("status").out

    port_model.script, port_model.on_batch_step = port_facts, lambda step: None
    assert (nights.run("extract", "--retry", "--wait").code, nights.ports) == (0, [7001])


def test_a_fact_whose_judging_fails_in_three_batches_goes_to_review(nights, night, port_model, model_judge):
    port_model.script = judging(port_facts, lambda text: MALFORMED)
    reports = night(15, hours=9)
    assert len(port_model.batches) == 1 + 3
    assert "The judge gave no verdict on 1 fact: its request failed in a batch." in reports[2]["errors"]
    assert nights.json("status")["waiting_count"] == 1


@pytest.mark.parametrize(
    "fault",
    [Fault(type="expired"), Fault(529, type="overloaded_error"), Fault(400, "Your credit balance is too low")],
)
def test_the_providers_or_the_accounts_trouble_counts_against_no_turn(nights, night, port_model, fault):
    port_model.script = lambda text: fault
    night(15)
    port_model.script = port_facts
    night(15)
    assert nights.ports == [7001]


def test_a_run_without_batches_asks_again_at_once(nights, night, port_model):
    port_model.script = lambda text: MALFORMED
    night(15, hours=1)
    port_model.script = port_facts
    nights.configure()
    nights.run("extract")
    assert nights.ports == [7001]
