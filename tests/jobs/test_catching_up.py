import json

import pytest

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


def test_concurrency_is_a_setting(nights, port_model):
    def answer_once_three_are_open(text):
        if len(port_model.requests) >= 3:
            port_model.resume()
        return Say(json.dumps(port_facts(text)), delay=0.5)

    for number in range(6):
        nights.talk(f"s{number}", [told(f"{'abcdef'[number]} wiki", 7000 + number)[0], "assistant: " + "So. " * 6000])
    nights.configure("concurrency = 3")
    port_model.script = answer_once_three_are_open
    nights.run("extract", "--date", "2026-04-14")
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
    nights.configure("[dream]", "changed_facts = 3")
    nights.talk("s1", [line for n, name in enumerate(NAMES) for line in told(name, 7000 + n)])
    set_time("2026-04-15T03:03:00Z")
    assert nights.json("extract", "--date", "2026-04-14")["dream"] is None
    assert nights.json("extract")["dream"]["run"] == nights.json("status")["last_dream"]["run"]
    assert len(port_model.requests) > 1


def test_a_source_that_was_away_for_weeks_is_made_up_once(nights, port_model, set_time):
    for day in (11, 20):
        set_time(f"2026-04-{day}T03:03:00Z")
        nights.run("extract")
    talk_daily(nights, [2, 12])
    first, second = nights.run("extract"), nights.run("extract")
    assert "More transcripts have turned up for 2026-04-12." in first.err
    assert "turned up" not in second.err
    assert (nights.ports, len(port_model.requests)) == ([7012], 1)


def test_a_day_with_records_of_an_unknown_type_stays_pending_until_they_are_read(nights, port_model):
    talk_daily(nights, [14])
    nights.talk("odd", [{"type": "utterance", "message": {"role": "person", "content": "Hi"}}, "assistant: Noted."])
    report = nights.json("extract", "--date", "2026-04-14")
    assert (report["errors"], report["pending_days"], nights.ports) == ([], ["2026-04-14"], [7014])
    assert nights.json("status")["pending_days"] == ["2026-04-14"]
    assert "Pending: records of an unknown type on 2026-04-14." in nights.run("status").out

    nights.talk("odd", told("mail relay", 2525))
    nights.run("extract")
    assert (nights.ports, nights.json("status")["pending_days"]) == ([2525, 7014], [])


def test_deferred_turns_survive_a_change_of_time_zone(nights, port_model):
    talk_daily(nights, [14])
    nights.configure("daily_budget_usd = 0")
    assert nights.run("extract", "--date", "2026-04-14").code == 3
    nights.configure('timezone = "Pacific/Honolulu"')
    nights.run("extract")
    assert nights.json("status")["pending_days"] == ["2026-04-13"]
    nights.run("extract")
    assert nights.ports == [7014]


@pytest.mark.parametrize("later_cap", [2, 0])
def test_clean_text_goes_after_seven_nights_even_if_they_end_at_the_cap(nights, port_model, set_time, later_cap):
    talk_daily(nights, [14, 21])
    kept = []
    for day in (15, 19, 21, 22):
        set_time(f"2026-04-{day}T03:03:00Z")
        nights.run("extract")
        nights.configure(f"daily_budget_usd = {later_cap}")
        kept.append((nights.root / "memory/.dreams/extraction-input/2026-04-14.txt").exists())
    assert kept == [True, True, True, False]


def test_urgent_is_complete_while_other_sessions_wait(nights, port_model, set_time):
    set_time("2026-04-14T12:00:00Z")
    talk_daily(nights, [14])
    nights.configure("daily_budget_usd = 0")
    nights.run("extract", "--date", "today")
    nights.configure()
    nights.talk("newer", ["user: Hello.", "assistant: Hi.", *told("mail relay", 2525)])
    assert (nights.json("extract", "--urgent")["outcome"], nights.ports) == ("complete", [2525])


def test_an_open_batch_is_named_and_does_not_fail_a_host_agent(nights, port_model, monkeypatch, tmp_path):
    talk_daily(nights, [14])
    port_model.batches_end = False
    assert nights.json("extract", "--date", "2026-04-14", "--batch")["not_activity_reason"] is None
    assert "A batch is open" in nights.run("extract").out
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    (tmp_path / "facts.json").write_text("[]")
    assert nights.run("extract", "--date", "2026-04-14", "--facts", tmp_path / "facts.json").code == 0


def test_a_hooks_decay_does_not_hide_the_nights_dream_from_status(nights, port_model, set_time):
    nights.configure("[dream]", "changed_facts = 3")
    nights.talk("s1", [line for n, name in enumerate(NAMES) for line in told(name, 7000 + n)])
    set_time("2026-04-15T03:03:00Z")
    dream = nights.json("extract")["dream"]
    nights.run("dream", "--no-model")
    assert nights.json("status")["last_dream"]["run"] == dream["run"]
