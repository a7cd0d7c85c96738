"""The whole loop in the agents that speak Chat Completions. run.sh starts it, as it does loop.py."""

import json
import re
from importlib import import_module

import pytest

from tests.real_agents.chat_server import Call, ChatServer
from tests.real_agents.loop import EXTRACTOR, STATEMENT, Machine
from tests.real_agents.model_server import QUESTION
from tests.support.judge import judging
from tests.support.nights import port_facts
from tests.support.scripted_server import ScriptedServer

AGENTS = {  # how to give it one prompt, and what it calls our tool
    "opencode": (["opencode", "run"], "dreaming-extractor_recall"),
    "hermes": (["hermes", "chat", "--quiet", "--query"], "mcp__dreaming_extractor__recall"),
    "cline": (["cline", "--act"], "dreaming-extractor__recall"),
    "goose": (["goose", "run", "--text"], "dreaming-extractor__recall"),
}


@pytest.mark.parametrize("program", AGENTS)
def test_a_fact_goes_round(home, program):
    say, tool = AGENTS[program]
    model = ChatServer({STATEMENT: "Noted.", QUESTION: Call(tool, {"query": "staging API port"}, "Found.")})
    with ScriptedServer(judging(port_facts)) as sonnet:
        machine = Machine(home, model, sonnet)
        machine.env = import_module(f"tests.real_agents.record.{program}").prepare(home, model).env | machine.env
        machine.run(*say, STATEMENT)
        machine.init(program, home / ".local/share/dreaming-extractor/workspace")
        machine.run_crontab()
    model.requests.clear()
    machine.run(*say, QUESTION)
    first, *_, last = (request for request in model.requests if request.get("tools"))
    assert tool in [each["function"]["name"] for each in first["tools"]]
    assert "Facts from earlier conversations" in json.dumps(first)
    assert "skill-dreaming-extractor" in json.dumps(first)
    if program != "goose":  # whose hooks can add nothing
        assert re.search("<dreaming-memory>.*port 8443", json.dumps(first["messages"]))
    assert "port 8443" in json.dumps([message for message in last["messages"] if message["role"] == "tool"])
    assert json.loads(machine.run(EXTRACTOR, "metrics", "--format", "json"))["citations_per_week"] > 0

    machine.run(EXTRACTOR, "init", "--remove", "--yes")
    model.requests.clear()
    machine.run(*say, STATEMENT)
    assert "dreaming" not in json.dumps(model.requests)
