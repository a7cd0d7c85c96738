from contextlib import closing

import pytest

from extractor.core import database
from extractor.core.workspace import Workspace
from tests.support.judge import judging
from tests.support.nights import DAY, port_facts, told


@pytest.fixture(autouse=True)
def model(port_model, model_judge, set_time):
    set_time("2026-04-15T03:03:00Z")
    port_model.script = judging(port_facts)
    return port_model


def test_with_the_setting_the_night_goes_by_batches_until_none_is_open(nights):
    nights.configure("batch = true")
    nights.talk("s1", told("wiki", 7001))

    hours = [nights.json("hook", "--nightly")["extraction"] for _ in range(4)]

    assert [hour and hour["outcome"] for hour in hours] == ["deferred", "deferred", "complete", None]
    assert nights.ports == [7001]


def test_a_batchs_bad_answer_is_not_bought_again_until_the_next_night(nights, model, set_time):
    nights.configure("batch = true")
    nights.talk("s1", told("wiki", 7001))
    model.script = lambda text: "I found nothing to say."

    hours = [nights.json("hook", "--nightly")["extraction"] for _ in range(3)]
    assert (len(model.batches), hours[-1]) == (1, None)

    set_time("2026-04-16T03:03:00Z")
    model.script = judging(port_facts)
    for _ in range(3):
        nights.run("hook", "--nightly")
    assert nights.ports == [7001]


def test_a_named_day_is_read_at_once_whatever_the_setting(nights):
    nights.configure("batch = true")
    nights.talk("s1", told("wiki", 7001))
    assert nights.json("extract", "--date", DAY)["outcome"] == "complete"


@pytest.mark.parametrize(("sessions", "is_cached"), [(1, False), (2, True)])
def test_the_instructions_are_cached_only_where_enough_requests_follow(nights, model, sessions, is_cached):
    nights.configure("concurrency = 1")
    for number in range(sessions):
        nights.talk(f"s{number}", [f"user: Part {number}.{part}. " + "Some words. " * 150 for part in range(16)])
    nights.run("extract")
    assert {"cache_control" in str(request.body["system"]) for request in model.requests} == {is_cached}


def test_budget_and_metrics_show_the_cost_by_stage_and_for_each_used_fact(nights):
    nights.talk("s1", [*told("wiki", 7001), *told("mailer", 7002)])
    spent = nights.json("extract")["spent_usd"]
    with closing(database.connect(Workspace.open(nights.root))) as db:
        for key in ("a", "b"):
            row = nights.json("export")["facts"][0]["id"], key, "2026-04-15T01:00:00+00:00"
            db.execute("INSERT INTO recalls (fact_id, kind, turn_key, at) VALUES (?, 'cited', ?, ?)", row)

    for command in ("budget", "metrics"):
        shown = nights.json(command)
        assert shown["stages_usd"].keys() == {"extract", "judge"}
        assert sum(shown["stages_usd"].values()) == pytest.approx(spent) == shown["cost_per_used_fact_usd"]
        assert "judge $" in nights.run(command).out
