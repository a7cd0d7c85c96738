"""The whole loop in the real agents. run.sh starts it; its name keeps it out of the default run."""

import json
import os
import re
from pathlib import Path

import pytest

from tests.real_agents.model_server import QUESTION, ModelServer
from tests.real_agents.programs import EXTRACTOR, FACT, ClaudeCode, Codex, Machine, OpenClaw, Pi, wait_until
from tests.support.judge import judging
from tests.support.nights import port_facts
from tests.support.scripted_server import KEY, ScriptedServer

STATEMENT = "The staging API listens on port 8443."
CORRECTION = "The staging API listens on port 9443. What I said before was wrong."
# A priced model would leave a day's second small session to the night.
FREE = '[prices."claude-sonnet-5-6"]\ninput = 0\noutput = 0\n'
REPOSITORY = Path(__file__).parents[2]


@pytest.fixture
def machine(home):
    assert os.environ.get("AGENTS_BIN"), "Use `make test-agents`."
    with ModelServer() as model, ScriptedServer(judging(port_facts)) as sonnet:
        yield Machine(home, model, sonnet)
        model.shutdown()


@pytest.fixture
def agent(request, machine):
    agent = request.param(machine)
    print(machine.run(agent.command, "--version"))
    return agent


def in_each(*programs):
    return pytest.mark.parametrize("agent", programs, indirect=True, ids=[each.name for each in programs])


def wait_for(machine, fact):
    wait_until(lambda: machine.learned.exists() and fact in machine.learned.read_text(), fact)


def given(machine):
    """Our blocks in the agent's last request: the briefs, and those that came with a prompt."""
    blocks = re.findall("<dreaming-memory>.*?</dreaming-memory>", machine.model.prompts[-1])
    return [each for each in blocks if "# Memory" in each], [each for each in blocks if "# Memory" not in each]


def crowd_the_brief(machine, scope):
    """With the user's own settings, which it puts first."""
    line = "- [lamp {0}] [is wired to] [switch {0} in the long hall] | confidence: 1.0 | kind: config | scope: {1}\n"
    with machine.learned.open("a") as file:
        file.writelines(line.format(number, scope) for number in range(100))


@in_each(ClaudeCode, Codex, Pi, OpenClaw)
def test_the_next_session_is_given_a_fact_and_then_its_correction(machine, agent):
    agent.init("--skip", "schedule,mcp", settings=FREE)
    with agent.running():
        checks = json.loads(machine.run(EXTRACTOR, "doctor", "--format", "json", check=False))["checks"]
        assert [each["state"] for each in checks if each["check"] == "hooks"] == ["ok"]
        agent.say(STATEMENT)
        agent.end()
        wait_for(machine, FACT)

        assert "port 8443" in agent.say(QUESTION)
        (brief,), with_prompts = given(machine)
        assert ("port 8443" in brief, with_prompts) == (True, [])
        agent.say(CORRECTION, again=True)
        agent.end()
        wait_for(machine, "[port 9443]")

        crowd_the_brief(machine, agent.scope)
        for again in (False, True):  # the second time it has the fact still, and once
            assert "port 9443" in agent.say(QUESTION, again=again)
            (brief,), (with_prompt,) = given(machine)
            assert ("port 9443" in brief, "port 9443" in with_prompt) == (False, True)
            assert "port 8443" not in machine.model.prompts[-1]

    assert not re.search('"(?:tool_use|function_call)"', "".join(machine.model.prompts))
    collected = Path(machine.run(EXTRACTOR, "collect", "--date", "today").splitlines()[-1]).read_text()
    assert f"user: {CORRECTION}\n" in collected
    assert not re.search("dreaming-memory|# Memory|earlier sessions", "".join([collected, *machine.sonnet.texts]))
    machine.run(EXTRACTOR, "init", "--remove", "--yes")
    assert not list(machine.home.glob(".*/**/extensions/dreaming-extractor"))


@in_each(ClaudeCode, Codex)
def test_the_marketplaces_plugin_works_alone_and_steps_aside_for_init(machine, agent):
    machine.run(agent.command, "plugin", "marketplace", "add", REPOSITORY)
    machine.run(agent.command, "plugin", agent.plugin_verb, "dreaming-extractor@dreaming-extractor")
    with agent.running():
        assert "Noted." in agent.say("Hello.")  # with no `extractor` on PATH
    assert given(machine) == ([], [])

    (machine.home / "bin/extractor").symlink_to(EXTRACTOR)
    agent.init("--skip", "schedule,hooks,mcp", settings=FREE)
    agent.say(STATEMENT)
    wait_for(machine, FACT)
    crowd_the_brief(machine, agent.scope)
    for has_inits_hooks in (False, True):
        if has_inits_hooks:
            agent.init("--skip", "schedule,mcp", settings=FREE)
        with agent.running():
            assert "port 8443" in agent.say(QUESTION)
        assert list(map(len, given(machine))) == [1, 1]
    assert "dreaming-extractor" in machine.run(agent.command, "mcp", "list")


def assert_found_and_counted(machine, agent):
    machine.model.search = agent.search
    assert "port 8443" in agent.say(QUESTION)
    assert "port 8443" in machine.model.results[-1], set(re.findall(r"mcp__[\w-]+", machine.model.prompts[-1]))
    assert "Facts from earlier conversations" in machine.model.prompts[-1]
    assert "skill-dreaming-extractor" in machine.model.prompts[-1]
    metrics = json.loads(machine.run(EXTRACTOR, "metrics", "--format", "json"))
    assert metrics["citations_per_week"] > 0
    assert metrics["verdict"] == "keep"


@in_each(ClaudeCode, Codex)
def test_a_fact_of_the_night_is_found_with_the_tool(machine, agent):
    agent.say(STATEMENT)
    agent.init("--skip", "hooks")
    machine.run_crontab()
    # Codex would begin the turn before the server is up, and no person takes a while to type here.
    waiting = ("required=true", "startup_timeout_sec=120")
    agent.options = [f"--config=mcp_servers.dreaming-extractor.{each}" for each in waiting]
    assert_found_and_counted(machine, agent)

    machine.run(EXTRACTOR, "init", "--remove", "--yes")
    assert "dreaming-extractor" not in machine.run(agent.command, "mcp", "list")


@in_each(OpenClaw)
def test_a_fact_of_the_gateways_night_is_found_with_its_own_search(machine, agent):
    def our_jobs():
        jobs = json.loads(machine.run("openclaw", "cron", "list", "--all", "--json"))["jobs"]
        return [job for job in jobs if job["name"].startswith("dreaming-extractor")]

    with agent.running(**machine.tomorrow()):  # its jobs inherit this
        agent.say(STATEMENT)
        agent.end()
        assert "(openclaw)" in agent.init("--skip", "hooks")
        (job,) = our_jobs()
        assert KEY not in json.dumps(job)
        machine.run("openclaw", "cron", "run", job["id"])
        wait_for(machine, FACT)
        assert_found_and_counted(machine, agent)
        assert "learned.md" in machine.model.results[-1]  # and not just OpenClaw's own index of transcripts

        machine.run(EXTRACTOR, "init", "--remove", "--yes")
        assert our_jobs() == []
