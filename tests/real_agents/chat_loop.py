"""The loop in the agents that talk to the ChatServer. run.sh starts it."""

import json
from pathlib import Path

import pytest

from tests.real_agents.chat_server import Call, ChatServer
from tests.real_agents.loop import EXTRACTOR, QUESTION, STATEMENT
from tests.real_agents.programs import Machine
from tests.real_agents.record import copilot_cli, gemini_cli, qwen_code
from tests.support.judge import judging
from tests.support.nights import port_facts
from tests.support.scripted_server import ScriptedServer

SEARCH = "Look it up in your memory."
QUERY = {"query": "staging API port"}
# Each one's variables, settings, command, and call of our tool.
AGENTS = {
    "gemini-cli": (gemini_cli, ".gemini/settings.json", ["gemini"], ("mcp_dreaming-extractor_recall", QUERY)),
    "qwen-code": (
        qwen_code,
        ".qwen/settings.json",
        ["qwen"],
        ("tool_call", {"name": "mcp__dreaming-extractor__recall", "arguments": QUERY}),
    ),
    "copilot-cli": (copilot_cli, None, ["copilot", "--no-auto-update"], ("dreaming-extractor-recall", QUERY)),
}


@pytest.mark.parametrize("program", AGENTS)
def test_the_loop(home, program):
    agent, settings, command, search = AGENTS[program]
    model = ChatServer({STATEMENT: "Noted.", QUESTION: "Let me see.", SEARCH: Call(*search, "I found it.")})
    if settings:
        (home / settings).parent.mkdir()
        (home / settings).write_text(json.dumps(agent.SETTINGS))
    with ScriptedServer(judging(port_facts)) as sonnet:
        machine = Machine(home, model, sonnet)

        def say(text):
            """Returns the request that the last answer was given to."""
            machine.run(*command, "--yolo", "--prompt", text, **agent.variables(model))
            return next(
                each for each in map(json.dumps, reversed(model.requests)) if text in each and '"tools"' in each
            )

        def servers():
            return machine.run("sh", "-c", f"{command[0]} mcp list 2>&1", **agent.variables(model))

        say(STATEMENT)
        machine.init(program, home / ".local/share/dreaming-extractor/workspace")
        machine.run_crontab()
        assert "dreaming-extractor" in servers()

        briefed = say(SEARCH)
        assert "# Memory" in briefed
        assert "Facts from earlier conversations" in briefed
        assert "skill-dreaming-extractor" in briefed
        assert "port 8443" in briefed.rpartition(SEARCH)[2].rpartition("staging API port")[2]  # from the tool
        assert json.loads(machine.run(EXTRACTOR, "metrics", "--format", "json"))["surfaced"] > 0

        # With no brief, only the hook at the prompt can bring the fact.
        hooks = home / (settings or ".copilot/hooks/dreaming-extractor.json")
        written = hooks.read_text()
        listed = json.loads(written)
        del listed["hooks"]["SessionStart"]
        hooks.write_text(json.dumps(listed))
        asked = say(QUESTION)
        assert "# Memory\\n" not in asked
        assert "port 8443" in asked.rpartition(QUESTION)[2]
        hooks.write_text(written)

        # What was handed to the agent is not taken for the person's words.
        collected = json.loads(machine.run(EXTRACTOR, "collect", "--date", "today", "--format", "json"))
        assert collected["warnings"] == []
        said = [line.partition("] user: ")[2] for line in Path(collected["path"]).read_text().splitlines()]
        assert set(said) - {"", STATEMENT} == {SEARCH, QUESTION}

        machine.run(EXTRACTOR, "init", "--remove", "--yes")
        assert "dreaming-extractor" not in servers()
