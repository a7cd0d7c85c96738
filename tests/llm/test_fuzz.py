"""Good replies with one part of the wrong type or of an absurd size."""

import copy
import json
from contextlib import suppress
from functools import reduce
from itertools import count
from operator import getitem

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from extractor.core.errors import ExtractorError
from extractor.llm import batch, metering
from extractor.llm.protocol import Reply, Request, RequestFailed
from extractor.llm.provider import provider_of
from tests.support.scripted_server import NO_FACTS, Fault, Say, in_turn

JUNK = [None, True, -5, 1.5, 10**30, float("nan"), "", "many", "\ud83d", [], [1], {}, {"a": 1}]
MESSAGE = {
    "content": [{"type": "text", "text": NO_FACTS}],
    "stop_reason": "end_turn",
    "usage": {"input_tokens": 100, "output_tokens": 10, "cache_read_input_tokens": 0},
}
COMPLETION = {
    "choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": NO_FACTS}}],
    "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
}
EVENTS = {
    "claude-cli": [{"type": "result", "result": NO_FACTS, "num_turns": 1, "usage": MESSAGE["usage"]}],
    "codex-cli": [
        {"type": "item.completed", "item": {"type": "agent_message", "text": NO_FACTS}},
        {"type": "turn.completed", "usage": MESSAGE["usage"]},
    ],
}
NUMBERS = count()
one_workspace = settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])


def places(value, path=()):
    inner = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [place for key, part in inner for place in [(*path, key), *places(part, (*path, key))]]


@st.composite
def spoiled(draw, good):
    *path, last = draw(st.sampled_from(places(good)))
    value = copy.deepcopy(good)
    reduce(getitem, path, value)[last] = draw(st.sampled_from(JUNK))
    return value


def new_request():
    number = str(next(NUMBERS))
    return Request("extract", "State the facts.", number, 100, covers=(number,))


@pytest.mark.filterwarnings("ignore:Pydantic serializer")
@pytest.mark.parametrize(("model", "body"), [("claude-sonnet-5-6", MESSAGE), ("openai/mine", COMPLETION)])
@one_workspace
@given(data=st.data())
def test_a_call_is_answered_or_fails_and_is_never_free(open_client, server, ledger, model, body, data):
    server.script = in_turn(Say(raw=json.dumps(data.draw(spoiled(body))).encode()), Fault(413))
    client, request, before = open_client(model), new_request(), ledger.spent_today()
    with suppress(RequestFailed):
        client.ask(request)
    assert 0 < ledger.spent_today() - before <= metering.worst_case(client.model, request)


@one_workspace
@given(spoiled({"custom_id": "ID", "result": {"type": "succeeded", "message": MESSAGE}}))
def test_a_batch_is_closed_and_is_never_free(open_client, server, workspace, db, ledger, result):
    server.on_batch_step, before = lambda step: None, ledger.spent_today()
    batch.submit(open_client(), [new_request()])
    (custom_id,) = db.execute("SELECT custom_id FROM batch_items").fetchone()
    line = json.dumps(result).replace("ID", custom_id).encode()
    server.on_batch_step = lambda step: line if step == "results" else None
    batch.collect(workspace, db, wait=False)
    assert batch.in_flight(db) == set()
    assert ledger.spent_today() > before


@one_workspace
@given(spoiled({"model_info": {"llama.context_length": 4096}}))
def test_ollama_is_asked_whatever_it_says_of_its_model(open_client, server, shown):
    server.ollama_show = shown
    assert open_client("ollama/llama3").ask(new_request()).text == NO_FACTS


@pytest.mark.parametrize("route", EVENTS)
@given(data=st.data())
def test_an_agents_answer_survives_whatever_its_usage_is(route, data):
    events = data.draw(spoiled(EVENTS[route]))
    outcome = provider_of(f"{route}/any").read("\n".join(["[" * 10_000, *map(json.dumps, events)]))
    if isinstance(events[-1], dict) and events[-1].get("usage", MESSAGE["usage"]) != MESSAGE["usage"]:
        assert (outcome.text, outcome.stop) == (NO_FACTS, "complete")
    assert not isinstance(outcome, Reply) or outcome.usage is None or isinstance(sum(outcome.usage), int)


@pytest.mark.parametrize("words", ["half a pair: \ud83d", "\x1b[2J", "long " * 200_000], ids=range(3))
def test_a_servers_complaint_can_be_stored_and_printed(open_client, server, words):
    server.script = lambda text: Fault(400, words)
    with pytest.raises(ExtractorError) as raised:
        open_client().ask(new_request())
    assert str(raised.value).isprintable() and len(str(raised.value)) < 500
