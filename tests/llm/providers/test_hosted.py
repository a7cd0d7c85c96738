"""Each SDK against the scripted server: what is sent, what comes back, and what it does to the ledger."""

import json
from dataclasses import replace

import pytest

from extractor.core.errors import UsageError
from extractor.llm import pacing
from extractor.llm.metering import worst_case
from extractor.llm.protocol import ModelUnavailable, Request, RequestFailed, RequestTooLarge
from tests.support.scripted_server import HANG, KEY, NO_FACTS, Fault, Say, ScriptedServer, in_turn

SCHEMA = {"type": "object", "properties": {"facts": {"type": "array"}}, "required": ["facts"]}
REQUEST = Request("extract", "State the facts.", "We chose SQLite.", 1000, SCHEMA)
CLAUDE, OPENAI, OLLAMA = "claude-sonnet-5-6", "openai/mine", "ollama/llama3"
ROUTED_CLAUDE = f"anthropic/{CLAUDE}"
paid_models = pytest.mark.parametrize("model", [CLAUDE, OPENAI, ROUTED_CLAUDE, "hosted_vllm/mine"])


def test_the_request_to_anthropic(open_client, server):
    open_client(api_base=None).ask(replace(REQUEST, text="Broken \ud83d", examples=(("Hi.", NO_FACTS),)))
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert server.requests[0].body == {
        "model": CLAUDE,
        "max_tokens": 1000,
        "system": "State the facts.",
        "messages": [
            {"role": "user", "content": "Hi."},
            {"role": "assistant", "content": NO_FACTS},
            {"role": "user", "content": "Broken ?"},
        ],
        "output_config": {"effort": "low", "format": {"type": "json_schema", "schema": SCHEMA}},
    }


def test_effort_is_sent_only_to_models_that_take_it(open_client, server):
    open_client("claude-haiku-4-5").ask(replace(REQUEST, max_tokens=30_000))
    assert list(server.requests[0].body["output_config"]) == ["format"]


def test_the_request_to_an_openai_compatible_server(open_client, server):
    open_client(OPENAI, api_base=f"{server.url}/v1").ask(REQUEST)
    assert server.requests[0].path == "/v1/chat/completions"
    assert KEY not in str(server.requests[0].headers)
    assert server.requests[0].body == {
        "model": "mine",
        "max_tokens": 1000,
        "messages": [{"role": "system", "content": REQUEST.system}, {"role": "user", "content": REQUEST.text}],
        "response_format": {"type": "json_schema", "json_schema": {"name": "answer", "schema": SCHEMA, "strict": True}},
    }


def test_a_claude_that_litellm_does_not_know_still_gets_a_real_schema(open_client, server):
    open_client(ROUTED_CLAUDE).ask(REQUEST)
    assert "tools" not in server.requests[0].body
    assert "json_schema" in str(server.requests[0].body)


def test_a_server_that_takes_no_schema_is_asked_without_one(open_client, server):
    server.script = in_turn(Fault(400, "This response_format type is unavailable now"), NO_FACTS)
    assert open_client(OPENAI).ask(REQUEST).text == NO_FACTS
    assert ["response_format" in request.body for request in server.requests] == [True, False]


@pytest.mark.parametrize(
    ("reason", "stop"),
    [
        ("end_turn", "complete"),
        ("max_tokens", "cut-off"),
        ("model_context_window_exceeded", "too-long"),
        ("refusal", "refused"),
        ("schema_enforcement_failed", "unusable"),
        ("pause_turn", "unusable"),
        ("tool_use", "unusable"),
        ("stop_sequence", "unusable"),
        ("a_reason_from_next_year", "unusable"),
    ],
)
def test_every_stop_reason_is_billed_and_told_apart(open_client, server, ledger, reason, stop):
    server.script = lambda text: Say("" if reason == "refusal" else NO_FACTS, stop=reason)
    assert open_client().ask(REQUEST).stop == stop
    assert ledger.spent_by_run("run") == server.bill > 0


@pytest.mark.parametrize("model", [OPENAI, ROUTED_CLAUDE])
@pytest.mark.parametrize(("reason", "stop"), [("refusal", "refused"), ("pause_turn", "unusable")])
def test_litellm_does_not_hide_an_early_end(open_client, server, model, reason, stop):
    server.script = lambda text: Say(stop=reason)
    assert open_client(model).ask(REQUEST).stop == stop


@pytest.mark.parametrize("model", [OPENAI, OLLAMA, ROUTED_CLAUDE])
def test_other_formats_report_a_cut_off_answer(open_client, server, model):
    server.script = lambda text: Say('{"facts": [{"su', stop="max_tokens")
    answer = open_client(model).ask(REQUEST)
    assert (answer.text, answer.stop) == ('{"facts": [{"su', "cut-off")


@pytest.mark.parametrize("model", [CLAUDE, ROUTED_CLAUDE])
def test_cached_tokens_and_regional_inference_are_billed(open_client, server, ledger, model):
    usage = {"cache_creation_input_tokens": 600, "cache_read_input_tokens": 2000, "inference_geo": "us"}
    server.script = lambda text: Say(tokens=(1000, 200), usage=usage)
    open_client(model, prices={}).ask(REQUEST)
    assert ledger.spent_by_run("run") == 6490


@pytest.mark.parametrize("model", [CLAUDE, OPENAI])
@pytest.mark.parametrize("reply", [Say(usage=None), Say(tokens=(0, 0)), Say(tokens=(10**30, 1)), Say(tokens=(-5, 1))])
def test_missing_or_absurd_usage_stays_charged_in_full(open_client, server, ledger, model, reply):
    server.script = lambda text: reply
    client = open_client(model)
    assert client.ask(REQUEST).text == NO_FACTS
    assert ledger.spent_by_run("run") == worst_case(client.model, REQUEST)


@paid_models
@pytest.mark.parametrize(
    "fault", [Fault(500), Fault(504), Say(drop=True), Say(raw=b"<html>"), Say(raw=b"{}"), Say(delay=HANG)]
)
def test_each_unknown_outcome_is_one_request_and_stays_charged(open_client, server, ledger, model, fault):
    server.script = in_turn(fault, Fault(413))
    client = open_client(model, timeout_seconds=0.7 if fault == Say(delay=HANG) else 60)
    with pytest.raises(RequestFailed):
        client.ask(REQUEST)
    assert (len(server.requests), ledger.spent_by_run("run")) == (2, worst_case(client.model, REQUEST))


@paid_models
@pytest.mark.parametrize(
    ("fault", "error", "words", "requests"),
    [
        (Fault(400, "This organization has been disabled"), ModelUnavailable, "disabled.*without your text", 2),
        (Fault(400, "anthropic-workspace-id is required"), ModelUnavailable, "Set `anthropic_workspace_id`", 1),
        (Fault(400, "prompt is too long: 210000 tokens"), RequestTooLarge, "too long", 1),
        (Fault(400, "the request exceeds the available context size"), RequestTooLarge, "context", 1),
        (Fault(413), RequestTooLarge, "HTTP 413", 1),
        (Fault(401, f"invalid key {KEY}"), ModelUnavailable, "Check the API key", 1),
        (Fault(404, "model: gone"), ModelUnavailable, "model's name", 1),
        (Fault(429), ModelUnavailable, "Gave up after 6 attempts", 6),
        (Fault(400, "Your credit balance is too low."), ModelUnavailable, "out of credit", 1),
        (Fault(400, "You have reached your specified API usage limits."), ModelUnavailable, "out of credit", 1),
        (Fault(402), ModelUnavailable, "out of credit", 1),
        (Fault(429, details={"error_code": "enforced_spend_limit_reached"}), ModelUnavailable, "out of credit", 1),
        (Fault(429, details={"error_code": "contract_spend_limit_reached"}), ModelUnavailable, "out of credit", 1),
        (Fault(429, type="insufficient_quota"), ModelUnavailable, "out of credit", 1),
    ],
)
def test_a_4xx_costs_nothing(open_client, server, ledger, capfd, model, fault, error, words, requests):
    server.script = lambda text: fault
    with pytest.raises(error, match=words) as raised:
        open_client(model).ask(REQUEST)
    assert raised.type is error
    assert (len(server.requests), ledger.spent_by_run("run")) == (requests, 0)
    printed = capfd.readouterr()
    assert printed.out == ""
    assert KEY not in str(raised.value) + printed.err


@pytest.mark.parametrize(("model", "released"), [(CLAUDE, True), (ROUTED_CLAUDE, True), (OPENAI, False)])
def test_only_anthropics_529_is_surely_not_billed(open_client, server, ledger, model, released):
    server.script = in_turn(Fault(529, "Overloaded"), NO_FACTS)
    open_client(model).ask(REQUEST)
    assert (ledger.spent_by_run("run") == server.bill) is released


@pytest.mark.parametrize("model", [CLAUDE, OPENAI, ROUTED_CLAUDE, OLLAMA])
def test_no_connection_costs_nothing_and_shows_no_password(open_client, ledger, model):
    with ScriptedServer() as stopped:
        address = stopped.url.replace("//", "//me:hunter2@")
    with pytest.raises(ModelUnavailable, match="Cannot connect") as raised:
        open_client(model, api_base=address).ask(REQUEST)
    assert "hunter2" not in str(raised.value)
    assert ledger.spent_by_run("run") == 0


@pytest.mark.parametrize("model", [CLAUDE, OPENAI, OLLAMA])
def test_a_request_for_this_machine_goes_round_the_proxy(open_client, server, monkeypatch, model):
    with ScriptedServer() as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url)
        open_client(model, timeout_seconds=77).ask(REQUEST)
    assert (len(server.requests), proxy.requests) == (1, [])


def test_an_unknown_provider_is_a_wrong_setting_and_costs_nothing(open_client, ledger):
    with pytest.raises(UsageError, match="no provider `acme`"):
        open_client("acme/mine").ask(REQUEST)
    assert ledger.spent_by_run("run") == 0


@pytest.mark.parametrize("suffix", ["", "/v1"])
def test_ollama_is_given_its_context_size_and_told_not_to_truncate(open_client, server, suffix):
    open_client(OLLAMA, api_base=server.url + suffix).ask(REQUEST)
    seen = server.requests[0]
    assert (seen.path, seen.body["format"], seen.body["truncate"]) == ("/api/chat", SCHEMA, False)
    assert seen.body["options"] == {"num_predict": 1000, "num_ctx": 16_384}


def test_ollama_is_not_sent_more_than_its_model_can_read(open_client, server):
    server.ollama_show = {"model_info": {"llama.context_length": 2048}}
    with pytest.raises(RequestTooLarge, match="2,048 tokens"):
        open_client(OLLAMA).ask(replace(REQUEST, text="word " * 2000))
    assert server.requests == []


def test_a_prompt_that_ollama_cut_is_not_a_complete_answer(open_client, server):
    server.script = lambda text: Say(tokens=(4096, 5))
    assert open_client(OLLAMA, context_tokens=4096).ask(REQUEST).stop == "too-long"


def test_a_cloud_model_under_a_local_name_is_refused(open_client, server):
    server.ollama_show = {"remote_host": "https://ollama.com:443"}
    with pytest.raises(UsageError, match="no price"):
        open_client(OLLAMA).ask(REQUEST)
    assert server.requests == []


@paid_models
def test_a_rejection_is_the_texts_fault_if_the_model_answers_without_it(open_client, server, ledger, db, model):
    server.script = lambda text: Fault(400, "flagged") if "SQLite" in text else NO_FACTS
    client = open_client(model)
    for _ in range(2):
        with pytest.raises(RequestFailed, match="flagged"):
            client.ask(REQUEST)
    assert ["SQLite" in text for text in server.texts] == [True, False, True]
    assert ledger.spent_by_run("run") == server.bill > 0
    assert db.execute("SELECT count(*) FROM answers WHERE applied_at IS NULL").fetchone()[0] == 0


@pytest.mark.parametrize(("model", "sent"), [(CLAUDE, "wrkspc_01"), (ROUTED_CLAUDE, "wrkspc_01"), (OPENAI, None)])
def test_the_workspace_is_named_to_anthropic_alone(open_client, server, model, sent):
    open_client(model, anthropic_workspace_id="wrkspc_01").ask(REQUEST)
    assert server.requests[0].headers.get("anthropic-workspace-id") == sent


@pytest.mark.parametrize(
    ("details", "text", "free"),
    [
        ({"category": "cyber"}, "", True),
        ({"category": None}, "", True),
        ({"category": "bio"}, "", False),
        ({"category": "a new one"}, "", False),
        ({"category": "cyber"}, '{"facts": [', False),
        (None, "", False),
    ],
)
def test_some_refusals_before_any_output_are_free(open_client, server, ledger, details, text, free):
    message = {"content": [{"type": "text", "text": text}], "usage": {"input_tokens": 900, "output_tokens": len(text)}}
    message |= {"stop_reason": "refusal", "stop_details": details and {"type": "refusal", **details}}
    server.script = lambda text: Say(raw=json.dumps(message).encode())
    assert open_client().ask(REQUEST).stop == "refused"
    assert (ledger.spent_by_run("run") == 0) is free


@pytest.mark.parametrize(
    ("model", "effort"), [("openai/gpt-5", "low"), ("openai/gpt-4o", None), ("openai/gpt-5.4-mini", None)]
)
def test_a_model_that_thinks_unasked_is_told_to_think_little(open_client, server, model, effort):
    open_client(model).ask(REQUEST)
    assert server.requests[0].body.get("reasoning_effort") == effort


@pytest.mark.parametrize(
    ("name", "family", "think"), [("qwen3", "qwen3", False), ("gpt-oss:20b", "", "low"), ("mine", "gptoss", "low")]
)
def test_ollama_thinks_as_little_as_its_model_can(open_client, server, name, family, think):
    server.ollama_show = {"details": {"family": family}}
    open_client(f"ollama/{name}").ask(REQUEST)
    assert server.requests[0].body["think"] == think


@pytest.fixture
def gemini(open_client, server, monkeypatch):
    """Every request to it meets the script, whatever its path."""
    monkeypatch.setenv("GEMINI_API_KEY", "dummy")
    monkeypatch.setattr(server, "_post", lambda seen: server.script(""))
    return open_client("gemini/gemini-2.5-flash")


def test_an_overloaded_gemini_costs_nothing(gemini, server, ledger):
    server.script = lambda text: Fault(503, "The model is overloaded.")
    with pytest.raises(ModelUnavailable, match="Gave up after 6 attempts"):
        gemini.ask(REQUEST)
    assert ledger.spent_by_run("run") == 0


def test_the_pause_in_geminis_body_is_obeyed(gemini, server):
    asked = pacing.LONGEST_PAUSE_SECONDS + 7
    info = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{asked}.25s"}
    server.script = lambda text: Fault(429, "You exceeded your current quota.", details=[info])
    with pytest.raises(ModelUnavailable, match=f"a pause of {asked} s"):
        gemini.ask(REQUEST)
