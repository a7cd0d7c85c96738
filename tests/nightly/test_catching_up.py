import json

from tests.support.nights import port_facts, told
from tests.support.scripted_server import Say

NAMES = ["wiki", "mail relay", "print queue", "metrics exporter", "photo gallery", "backup agent"]


def talk_daily(nights, days):
    for name, day in zip(NAMES, days, strict=False):
        nights.talk(f"s{day}", told(name, 7000 + day), f"2026-04-{day:02}")


def test_a_plain_run_makes_up_missed_nights_but_not_those_before_the_first_run(nights, port_model, set_time):
    talk_daily(nights, [2, 10, 11, 12, 24])
    set_time("2026-04-11T03:03:00Z")
    nights.run("extract")
    assert (nights.ports, nights.json("status")["streak"]) == ([7010], 1)

    set_time("2026-04-25T03:03:00Z")
    assert len(nights.json("status")["missed_days"]) == 13
    result = nights.run("extract", "--format", "json")
    assert result.json["dates"] == ["2026-04-24", "2026-04-11", "2026-04-12"]
    assert "No run has read 13 days from 2026-04-11 to 2026-04-23" in result.err
    assert nights.ports == [7010, 7011, 7012, 7024]
    status = nights.json("status")
    assert (status["missed_days"], status["streak"], status["nights_on_time"]) == ([], 1, 2 / 15)


def test_a_transcript_that_arrives_late_is_read_the_next_night(nights, port_model, set_time):
    set_time("2026-04-11T03:03:00Z")
    nights.run("extract")
    talk_daily(nights, [10])
    set_time("2026-04-12T03:03:00Z")
    nights.run("extract")
    assert nights.ports == [7010]


def test_a_backfill_gives_an_estimate_stops_at_the_cap_and_resumes(nights, port_model, set_time):
    talk_daily(nights, range(1, 7))
    nights.configure("daily_budget_usd = 0.1")
    port_model.worst_case = True
    set_time("2026-05-01T12:00:00Z")
    result = nights.run("extract", "--since", "2026-04-01", "--until", "2026-04-30")
    assert result.code == 3
    assert "Reading 6 days. Estimated cost: $0.0" in result.err
    assert 0 < len(nights.ports) < 6
    assert port_model.bill <= 100_000

    nights.configure()
    assert nights.run("extract").code == 0
    assert (nights.ports, len(port_model.requests)) == (list(range(7001, 7007)), 6)


def test_concurrency_is_a_setting_and_spans_days(nights, port_model):
    def answer_once_three_are_open(text):
        if len(port_model.requests) >= 3:
            port_model.resume()
        return Say(json.dumps(port_facts(text)), delay=0.5)

    talk_daily(nights, range(1, 7))
    nights.configure("concurrency = 3")
    port_model.script = answer_once_three_are_open
    nights.run("extract", "--since", "2026-04-01", "--until", "2026-04-06")
    assert (port_model.most_at_once, len(nights.ports)) == (3, 6)


def test_urgent_reads_only_the_newest_transcript_today_included(nights, port_model, set_time):
    talk_daily(nights, [13, 14])
    set_time("2026-04-14T12:00:00Z")
    assert nights.json("extract", "--urgent")["dates"] == ["2026-04-14"]
    assert nights.ports == [7014]


def test_a_batch_is_collected_by_a_later_run_at_half_price(nights, port_model):
    talk_daily(nights, [14])
    port_model.batches_end = False
    assert nights.json("extract", "--date", "2026-04-14", "--batch")["outcome"] == "deferred"
    assert nights.run("extract", "--date", "2026-04-14").code == 0
    assert nights.json("status")["turns_in_batches"] == 2

    port_model.batches_end = True
    assert nights.run("extract").code == 0
    assert (nights.ports, len(port_model.requests)) == ([7014], 1)
    assert nights.json("budget")["spent_usd"] == port_model.bill / 1e6


def test_only_the_plain_form_goes_on_to_a_dream(nights, port_model, set_time):
    nights.talk("s1", [line for n, name in enumerate(NAMES) for line in told(name, 7000 + n)])
    set_time("2026-04-15T03:03:00Z")
    assert nights.json("extract", "--date", "2026-04-14")["dream"] is None
    assert nights.json("extract")["dream"]["run"] == nights.json("status")["last_dream"]["run"]
    assert len(port_model.requests) > 1
