"""Our side of `make bench`, and its rules. The peers themselves are not installed for the tests."""

import json
from dataclasses import replace

import pytest

from benchmarks.peers import measuring, table
from benchmarks.peers.conversation import locomo, one_exchange, shipped
from benchmarks.peers.offers import invented_offers, true_offers, words_of
from benchmarks.peers.processes import BenchmarkError, Sandbox
from benchmarks.peers.server import prompt_characters
from benchmarks.peers.tools import Extractor
from tests.support.scripted_server import Seen


@pytest.mark.slow
def test_our_side_is_measured_through_the_real_command_line(local_judge):
    cells = table.cost_cells(Extractor(judge="local"), one_exchange())

    assert cells["Chat calls"] == cells["True facts kept, of 1"] == "1"
    assert cells["Embedding calls"] == cells["True facts whose evidence was never sent"] == "0"
    assert cells["Rerun: calls of both kinds"] == cells["Rerun: prompt characters"] == "0"
    assert float(cells["Prompt characters per transcript character"]) > 1
    assert int(cells["Peak memory, MB"]) > 10


def test_an_invention_counts_only_if_it_is_kept(local_judge):
    conversation = one_exchange()
    inventions = invented_offers(conversation)
    (true,) = true_offers(conversation)
    undetectable = replace(true, fact=replace(true.fact, subject="The staging API"))
    offers = [*inventions["unrelated"], *inventions["changed number"], undetectable]

    run = measuring.run_with_inventions(Extractor(judge="local"), conversation, offers)

    assert (run.kept, run.never_offered) == ({"the staging api listens on port 8080"}, 0)


def test_every_invention_differs_from_the_truth_in_both_its_statement_and_its_quote():
    conversation = shipped()
    truths = {words_of(fact.statement) for fact in conversation.facts}
    inventions = invented_offers(conversation)

    assert list(inventions) == ["unrelated", "changed number", "changed name", "changed word", "added detail"]
    assert inventions == invented_offers(conversation)
    for offers in inventions.values():
        for offer in offers:
            assert words_of(offer.fact.statement) not in truths
            assert offer.quote != offer.evidence
            assert offer.evidence in offer.message.text


def test_a_locomo_file_gives_named_messages_and_cited_facts(tmp_path):
    document = {
        "speaker_a": "Ada",
        "speaker_b": "Bo",
        "session_1_date_time": "9:05 am on 2 March, 2024",
        "session_1": [
            {"speaker": "Ada", "dia_id": "D1:1", "text": "Any news?"},
            {"speaker": "Bo", "dia_id": "D1:2", "text": "Yes! I keep bees now."},
        ],
        "session_1_observation": {"Bo": [["Bo keeps bees now.", "D1:2"]]},
    }
    (tmp_path / "talk.json").write_text(json.dumps(document))

    conversation = locomo(tmp_path / "talk.json")

    assert [message.text for message in conversation.messages] == ["Ada: Any news?", "Bo: Yes! I keep bees now."]
    assert [(offer.fact.statement, offer.message.line, offer.quote) for offer in true_offers(conversation)] == [
        ("Bo keeps bees now.", 2, "I keep bees now.")
    ]


def test_a_prompt_weighs_the_same_in_both_wire_formats():
    schema = {"type": "object"}
    asked = {"role": "user", "content": "12345"}
    anthropic = {"system": [{"type": "text", "text": "123"}], "messages": [asked], "output_config": schema}
    openai = {"messages": [{"role": "system", "content": "123"}, asked], "response_format": schema}

    assert [prompt_characters(Seen("", {}, body)) for body in (anthropic, openai)] == [8 + len(json.dumps(schema))] * 2


def test_a_tool_gets_none_of_the_callers_keys(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", "the user's own")

    variables = Sandbox(tmp_path, "http://127.0.0.1:1").run(["env"]).output

    assert f"HOME={tmp_path}\n" in variables
    assert "the user's own" not in variables


def test_a_tool_that_fails_stops_the_benchmark(tmp_path):
    with pytest.raises(BenchmarkError, match="exited with 3:\nit broke"):
        Sandbox(tmp_path, "http://127.0.0.1:1").run(["sh", "-c", "echo it broke >&2; exit 3"])
