"""The loop in the agents that keep their sessions in a database or a document. run.sh starts it."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.real_agents.chat_server import Call, ChatServer
from tests.real_agents.loop import QUESTION, STATEMENT
from tests.real_agents.programs import EXTRACTOR, PATIENCE, Machine, wait_until
from tests.real_agents.record import cline, goose, hermes, opencode
from tests.real_agents.telegram_server import GROUP, TelegramServer
from tests.support.judge import judging
from tests.support.nights import port_facts
from tests.support.scripted_server import ScriptedServer

SEARCH = "Look it up in your memory."
# Each one's settings, command, name for our tool, and plugin.
AGENTS = {
    "opencode": (
        opencode,
        ["opencode", "run"],
        "dreaming-extractor_recall",
        ".config/opencode/plugins/dreaming-extractor.js",
    ),
    "hermes": (
        hermes,
        ["hermes", "chat", "--quiet", "--query"],
        "mcp__dreaming_extractor__recall",
        ".hermes/plugins/dreaming-extractor/__init__.py",
    ),
    "cline": (cline, ["cline", "--act"], "dreaming-extractor__recall", ".cline/plugins/dreaming-extractor.js"),
    "goose": (goose, ["goose", "run", "--text"], "dreaming-extractor__recall", None),
}


def with_a_fact(home, program):
    """A machine on which the agent was told the STATEMENT, and a night has passed."""
    agent, command, tool, _ = AGENTS[program]
    search = Call(tool, {"query": "staging API port"}, STATEMENT)
    model = ChatServer({STATEMENT: "Noted.", QUESTION: "Let me see.", SEARCH: search})
    with ScriptedServer(judging(port_facts)) as sonnet:
        machine = Machine(home, model, sonnet)
        machine.env = agent.prepare(home, model).env | machine.env
        machine.run(*command, STATEMENT)
        machine.init(program, home / ".local/share/dreaming-extractor/workspace")
        machine.run_crontab()
    return machine


def last_request(machine):
    return next(each for each in reversed(machine.model.requests) if each.get("tools"))


def prompts(machine):
    """Today's, each with who said it."""
    collected = json.loads(machine.run(EXTRACTOR, "collect", "--date", "today", "--format", "json"))
    assert collected["warnings"] == []
    return set(re.findall(r"\] (user|guest)\b[^:]*: (.*)", Path(collected["path"]).read_text())) - {("user", STATEMENT)}


@pytest.mark.parametrize("program", AGENTS)
def test_the_loop(home, program):
    machine, (_, command, tool, plugin) = with_a_fact(home, program), AGENTS[program]

    def say(text):
        machine.run(*command, text)
        return last_request(machine)

    request = say(SEARCH)
    assert tool in [each["function"]["name"] for each in request["tools"]]
    assert "port 8443" in json.dumps([message for message in request["messages"] if message["role"] == "tool"])
    assert "Facts from earlier conversations" in json.dumps(request)
    assert "skill-dreaming-extractor" in json.dumps(request)
    assert json.loads(machine.run(EXTRACTOR, "metrics", "--format", "json"))["citations_per_week"] > 0

    if plugin:
        assert "# Memory\\n" in json.dumps(request)
        # With no brief, only the hook at the prompt can bring the fact.
        (home / plugin).write_text((home / plugin).read_text().replace('"SessionStart"', '"Nothing"'))
        asked = json.dumps(say(QUESTION))
        assert "# Memory\\n" not in asked
        assert "port 8443" in asked.rpartition(QUESTION)[2]
    assert prompts(machine) - {("user", QUESTION)} == {("user", SEARCH)}

    machine.run(EXTRACTOR, "init", "--remove", "--yes")
    assert "dreaming" not in json.dumps(say(STATEMENT))


def test_a_chat_has_one_owner(home):
    machine, telegram = with_a_fact(home, "hermes"), TelegramServer()
    machine.run(
        EXTRACTOR, "remember", "The staging API listens on port 9443.", "--scope", "main"
    )  # a chat is not given a project's facts
    allowed = "TELEGRAM_ALLOWED_USERS=42\nTELEGRAM_ALLOW_ALL_USERS=true\nHERMES_TELEGRAM_DISABLE_FALLBACK_IPS=1\n"
    (home / ".hermes/.env").write_text(f"TELEGRAM_BOT_TOKEN=1:dummy\n{allowed}")
    with (home / ".hermes/config.yaml").open("a") as settings:
        settings.write(f"platforms: {{telegram: {{enabled: true, extra: {{base_url: '{telegram.url}/bot'}}}}}}\n")

    def is_given_facts(sender, words, chat=None):
        answers = sum("Let me see" in each for each in telegram.sent)
        telegram.deliver(sender, f"{words} {QUESTION}", chat)
        wait_until(lambda: sum("Let me see" in each for each in telegram.sent) > answers, "an answer")
        return "<dreaming-memory>" in json.dumps(last_request(machine)["messages"][1:])

    gateway = subprocess.Popen(["hermes", "gateway", "run"], env=machine.env, cwd=machine.project)
    try:
        wait_until(lambda: telegram.is_polled, "the gateway")
        assert is_given_facts(42, "Alone.")
        assert not is_given_facts(77, "A stranger.")
        assert not is_given_facts(42, "In a group.", GROUP)
    finally:
        gateway.terminate()
        gateway.wait(PATIENCE)
    assert prompts(machine) == {
        ("user", f"Alone. {QUESTION}"),
        ("guest", f"A stranger. {QUESTION}"),
        ("user", f"In a group. {QUESTION}"),
    }
