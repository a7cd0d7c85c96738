import json

import pytest

from tests.support.nights import DAY, port_facts, told
from tests.support.scripted_server import NO_FACTS, Fault, Say

SERVICES = ["wiki", "mail relay", "print queue", "metrics exporter", "photo gallery", "backup agent"]
SIX = [line for n, name in enumerate(SERVICES) for line in told(name, 7000 + n)]
PROSE = "assistant: " + "That service sits behind the proxy, as the others do. " * 40


@pytest.mark.parametrize("bad", ["I found nothing I could list.", Say("", stop="refusal")])
def test_an_empty_list_is_done_and_a_bad_answer_is_set_aside_after_three_runs(nights, port_model, bad):
    nights.talk("quiet", ["user: Any plans for the weekend?", "assistant: None."])
    nights.talk("awkward", told("wiki", 7001))
    port_model.script = lambda text: bad if "wiki" in text else NO_FACTS
    first = nights.run("extract", "--date", DAY)
    assert first.code == 1
    assert "2 turns of 2026-04-14 could not be extracted" in first.err
    assert nights.json("status")["totals"]["turns"] == {"done": 2, "pending": 2, "set-aside": 0}

    port_model.requests.clear()
    assert [nights.run("extract", "--date", DAY).code for _ in range(2)] == [1, 1]
    assert not any("weekend" in text for text in port_model.texts)

    port_model.requests.clear()
    fourth = nights.run("extract", "--date", DAY)
    assert (fourth.code, port_model.requests) == (0, [])
    assert "Set aside: 2 turns of 2026-04-14" in fourth.out
    assert "extract --retry" in nights.run("status").out

    port_model.script = port_facts
    assert nights.run("extract", "--retry").code == 0
    assert nights.ports == [7001]


def test_a_cut_off_answer_keeps_its_whole_facts_and_the_rest_is_asked_again(nights, port_model):
    def cut_at_the_fifth(text):
        answer = json.dumps(port_facts(text))
        return answer if port_model.requests else Say(answer[: answer.index("port 7004")], stop="max_tokens")

    nights.talk("s1", SIX)
    port_model.script = cut_at_the_fifth
    assert nights.run("extract", "--date", DAY).code == 0
    assert nights.ports == list(range(7000, 7006))
    assert not any("[2] user" in text for text in port_model.texts[1:])


def test_a_request_that_is_too_large_is_split_until_it_goes_through(nights, port_model):
    nights.talk("s1", [line for n, name in enumerate(SERVICES) for line in (told(name, 7000 + n)[0], PROSE)])
    port_model.script = lambda text: (
        Fault(413, "too large", "request_too_large") if len(text) > 5000 else port_facts(text)
    )
    assert nights.run("extract", "--date", DAY).code == 0
    assert nights.ports == list(range(7000, 7006))


def test_a_model_that_only_writes_prose_is_not_asked_without_end(nights, port_model):
    for n in range(60):
        nights.talk(f"s{n}", SIX)
    port_model.script = lambda text: "Let me think about that."
    assert nights.run("extract", "--date", DAY).code == 1
    assert len(port_model.requests) < 30


def test_short_money_buys_the_richest_conversation_and_defers_the_rest(nights, port_model, set_time):
    set_time("2026-04-15T03:03:00Z")
    nights.talk("a-thin", ["user: and?", PROSE] * 8)
    nights.talk("b-rich", SIX)
    nights.configure("daily_budget_usd = 0.04")
    port_model.worst_case = True
    result = nights.run("extract")
    assert (result.code, result.out.splitlines()[0]) == (3, "BUDGET EXCEEDED")
    assert nights.ports == list(range(7000, 7006))
    assert port_model.bill <= 40_000
    assert nights.json("status")["pending_days"] == [DAY]

    (nights.root / "sessions" / "a-thin.jsonl").unlink()
    set_time("2026-04-30T03:03:00Z")
    nights.configure()
    assert nights.run("extract").code == 0
    assert nights.json("status")["turns_covered"] == 1


def test_one_turn_longer_than_the_context_goes_in_parts(nights, port_model):
    sentences = [f"In week {n} the choir rehearses a different hymn in the small hall." for n in range(700)]
    nights.talk("s1", ["user: " + " ".join(sentences), "assistant: Noted."])
    nights.configure("context_tokens = 8192")
    assert nights.run("extract", "--date", DAY).code == 0
    assert len(port_model.requests) > 2
    assert all(any(sentence in text for text in port_model.texts) for sentence in sentences)
    assert nights.json("status")["turns_covered"] == 1


def test_a_batch_shrinks_to_short_money_too(nights, port_model):
    nights.talk("a-thin", ["user: and?", PROSE] * 18)
    nights.talk("b-rich", SIX)
    nights.configure("daily_budget_usd = 0.02")
    port_model.worst_case = True
    result = nights.run("extract", "--date", DAY, "--batch", "--wait")
    assert (result.code, nights.ports) == (3, list(range(7000, 7006)))
    assert "What is left of the cap cannot pay for the remaining turns." in result.out
    assert port_model.bill <= 20_000
