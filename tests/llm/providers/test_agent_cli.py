"""Stand-ins print what Claude Code 2.1.358 and Codex 0.177.3 print, less the keys that are not read."""

import json
import os
import sys
from pathlib import Path

import pytest

from extractor.llm import pacing
from extractor.llm.provider import provider_of
from tests.support.nights import DAY, fact, told

CLAUDE, CODEX = "claude-cli/claude-sonnet-5-6", "codex-cli/gpt-5"
FACTS = json.dumps({"facts": [fact("billing API", "listens on", "port 8443", "aaaa1111:2")]})
STAND_IN = """#!{python}
import json, os, sys, time
if "status" in sys.argv:
    sys.exit(print({status!r}))
call = dict(arguments=sys.argv[1:], text=sys.stdin.read(), variables=dict(os.environ), folder=os.getcwd())
with open({log!r}, "a") as log:
    print(json.dumps(dict(call, files=os.listdir(), pid=os.getpid())), file=log)
time.sleep({seconds})
print({output!r})
"""


def claude(text, tokens=(1000, 100), **more):
    usage = {"input_tokens": tokens[0], "output_tokens": tokens[1]}
    return [{"type": "result", "subtype": "success", "is_error": False, "result": text, "usage": usage, **more}]


def codex(text):
    return [
        {"type": "error", "message": "Reconnecting... 1/5"},
        {"type": "item.completed", "item": {"type": "agent_message", "text": text}},
        {"type": "turn.completed", "usage": {"input_tokens": 1000, "cached_input_tokens": 0, "output_tokens": 100}},
    ]


@pytest.fixture
def agent(nights, tmp_path, monkeypatch):
    """Installs a stand-in as the only program on PATH, and returns a function that lists its calls."""
    folder, log = tmp_path / "bin", tmp_path / "calls.jsonl"
    folder.mkdir()
    log.touch()
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setattr(pacing, "FIRST_PAUSE_SECONDS", 0)
    nights.talk("aaaa1111", told("billing API", 8443))

    def install(model, events, status="", seconds=0):
        output = events if isinstance(events, str) else "\n".join(map(json.dumps, events))
        program = folder / model.partition("-")[0]
        script = STAND_IN.format(python=sys.executable, status=status, log=str(log), seconds=seconds, output=output)
        program.write_text(script)
        program.chmod(0o755)
        return lambda: [json.loads(line) for line in log.read_text().splitlines()]

    return install


def extract(nights, model):
    return nights.run("extract", "--date", DAY, "--model", model, "--format", "json")


@pytest.mark.parametrize(
    ("model", "events", "flags", "bill"),
    [
        (CLAUDE, claude(FACTS), {"--tools", "--safe-mode", "--strict-mcp-config", "--no-session-persistence"}, 0.003),
        (CODEX, codex(FACTS), {"--ephemeral", "--ignore-user-config", "--config=features.hooks=false"}, 0.00225),
    ],
)
def test_a_call_is_isolated_and_charged_at_list_price(nights, agent, monkeypatch, model, events, flags, bill):
    paying = {"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "CODEX_API_KEY", "CLAUDE_CODE_USE_BEDROCK"}
    for name in paying:
        monkeypatch.setenv(name, "dummy")
    calls = agent(model, events)
    result = extract(nights, model)
    assert (result.code, result.json["spent_usd"], nights.ports) == (0, bill, [8443])
    (call,) = calls()
    assert flags <= set(call["arguments"])
    assert "port 8443" in call["text"] and "billing API" not in str(call["arguments"])
    assert call["variables"]["EXTRACTOR_INSIDE"] == "1" and paying.isdisjoint(call["variables"])
    assert call["files"] == [] and not Path(call["folder"]).exists()


@pytest.mark.parametrize(
    ("model", "events", "words"),
    [
        (CLAUDE, claude("You've hit your 5-hour limit", (0, 0), is_error=True, api_error_status=429), "5-hour"),
        (CLAUDE, claude("Not logged in · Please run /login", (0, 0), is_error=True), "Not logged in"),
        (CLAUDE, claude("Claude AI usage limit reached|1776000000", (0, 0)), "usage limit"),
        (CLAUDE, "error: unknown option '--safe-mode'", "unknown option"),
        (CODEX, [{"type": "turn.failed", "error": {"message": "You’ve hit your usage limit."}}], "usage limit"),
    ],
)
def test_a_notice_ends_the_run_and_leaves_the_day_pending(nights, agent, model, events, words):
    calls = agent(model, events)
    result = extract(nights, model)
    assert (result.code, result.json["spent_usd"], len(calls())) == (1, 0, 1)
    assert words in result.json["errors"][0]
    assert nights.json("status")["pending_days"] == [DAY]


@pytest.mark.parametrize(
    ("model", "status"), [(CLAUDE, '{"apiKeySource": "/login managed key"}'), (CODEX, "API key configured - ***")]
)
def test_a_program_that_is_signed_in_with_a_key_is_not_asked(nights, agent, model, status):
    calls = agent(model, [], status)
    assert "billed by the token" in extract(nights, model).json["errors"][0]
    assert "billed by the token" in nights.run("doctor", "--model", model).out
    assert calls() == []


def test_a_program_that_hangs_is_ended_and_stays_charged(nights, agent):
    nights.configure("timeout_seconds = 2", "daily_budget_usd = 0.25")
    calls = agent(CLAUDE, claude(FACTS), seconds=60)
    assert extract(nights, CLAUDE).json["spent_usd"] > 0.1
    with pytest.raises(ProcessLookupError):
        os.kill(calls()[0]["pid"], 0)


@pytest.mark.parametrize("more", [{"num_turns": 2}, {"is_error": True, "api_error": "max_output_tokens"}])
def test_the_tail_of_a_continued_answer_is_not_taken_for_the_whole(more):
    reply = provider_of("claude-cli/any").read(json.dumps(claude(FACTS, **more)[0]))
    assert (reply.text, reply.stop, reply.usage.output) == ("", "cut-off", 100)


def test_it_is_not_local_even_when_priced_at_nothing(nights, agent):
    calls = agent(CLAUDE, claude(FACTS))
    nights.configure("local_only = true", f'[prices."{CLAUDE}"]', "input = 0", "output = 0")
    assert (extract(nights, CLAUDE).code, calls()) == (2, [])


def test_a_missing_program_is_a_wrong_setting(nights, agent):
    result = extract(nights, CODEX)
    assert result.code == 2
    assert "`codex`, which is not on PATH" in result.err


def test_codex_is_asked_only_if_the_cap_can_pay_for_its_longest_answer(nights, agent):
    calls = agent(CODEX, codex(FACTS))
    prices = [f'model = "{CODEX}"', f'[prices."{CODEX}"]', "input = 1", "output = 20"]
    nights.configure(*prices)
    refused = nights.run("extract", "--date", DAY)
    assert (refused.code, calls()) == (3, [])
    assert "each call reserves 128,000 tokens" in refused.out
    assert "each call reserves 128,000 tokens" in nights.run("doctor").out
    nights.configure("daily_budget_usd = 3", *prices)
    assert (nights.json("extract", "--date", DAY)["spent_usd"], nights.ports) == (0.003, [8443])
