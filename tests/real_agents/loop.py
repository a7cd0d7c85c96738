"""The whole loop in the real agents. run.sh starts it; its name keeps it out of the default run."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.real_agents.model_server import QUESTION, ModelServer
from tests.support.judge import judging
from tests.support.nights import port_facts
from tests.support.scripted_server import KEY, ScriptedServer

STATEMENT = "The staging API listens on port 8443."
FACT = "[staging API] [listens on] [port 8443]"
EXTRACTOR = str(Path(sys.executable).with_name("extractor"))
PATIENCE = 400
TOOLS = ("sh", "bash", "env", "git", "ps", "uname", "cat")
# It keeps the table in a file, so that the machine's own is never touched.
CRONTAB = '#!/bin/sh\nif [ "$1" = -l ]; then cat "$HOME/crontab"; else cat > "$HOME/crontab"; fi\n'
TOMORROW = """\
from datetime import UTC, datetime, timedelta
from extractor.core import clock
clock.now = lambda: datetime.now(UTC) + timedelta(days=1)
"""


class Machine:
    def __init__(self, home, model, sonnet):
        self.home, self.model, self.sonnet = home, model, sonnet
        self.project, tools = home / "shop", home / "bin"
        for folder in (self.project, tools, home / "tmp"):
            folder.mkdir()
        for tool in filter(None, (shutil.which(name, path=os.defpath) for name in TOOLS)):
            (tools / Path(tool).name).symlink_to(tool)
        (tools / "crontab").write_text(CRONTAB)
        (tools / "crontab").chmod(0o755)
        (home / "crontab").touch()
        self.env = {
            "HOME": str(home),
            "TMPDIR": str(home / "tmp"),
            "PATH": f"{tools}:{os.environ['AGENTS_BIN']}",
            "LANG": "C.UTF-8",
            "NO_COLOR": "1",
        }

    def run(self, *words, **env):
        options = {"env": self.env | env, "cwd": self.project, "stdin": subprocess.DEVNULL, "timeout": PATIENCE}
        done = subprocess.run(words, capture_output=True, text=True, **options)
        assert done.returncode == 0, f"{words}\n{done.stdout}\n{done.stderr}"
        return done.stdout

    def init(self, agent, workspace):
        """Only this call is given the key. The job has to find it."""
        self.learned = workspace / "memory" / "learned.md"
        workspace.mkdir(parents=True, exist_ok=True)
        (workspace / "extractor.toml").write_text("small_models = false\n")
        key = {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": self.sonnet.url}
        report = self.run(EXTRACTOR, "init", "--yes", "--agents", agent, "--timezone", "UTC", **key)
        print(report)
        return report

    def tomorrow(self):
        """Variables that move our own clock on by a day, since the job reads yesterday."""
        (self.home / "sitecustomize.py").write_text(TOMORROW)
        return {"PYTHONPATH": str(self.home)}

    def run_crontab(self):
        (line,) = (self.home / "crontab").read_text().splitlines()
        self.run("sh", "-c", line.split(maxsplit=5)[-1], **self.tomorrow())
        assert FACT in self.learned.read_text()

    def assert_found_and_counted(self, answer):
        assert "port 8443" in self.model.results[-1], set(re.findall(r"mcp__[\w-]+", self.model.prompts[-1]))
        assert "port 8443" in answer
        assert "Facts from earlier conversations" in self.model.prompts[-1]
        assert "skill-dreaming-extractor" in self.model.prompts[-1]
        metrics = json.loads(self.run(EXTRACTOR, "metrics", "--format", "json"))
        assert metrics["citations_per_week"] > 0
        assert metrics["verdict"] == "keep"


@pytest.fixture
def machine(home):
    assert os.environ.get("AGENTS_BIN"), "Use `make test-agents`."
    with ModelServer() as model, ScriptedServer(judging(port_facts)) as sonnet:
        yield Machine(home, model, sonnet)
        model.shutdown()


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"waited too long for {what}"
        time.sleep(1)


def test_claude_code(machine):
    print(machine.run("claude", "--version"))
    machine.model.search = {"name": "mcp__dreaming-extractor__recall", "input": {"query": "staging API port"}}
    env = {"ANTHROPIC_BASE_URL": machine.model.url, "ANTHROPIC_API_KEY": "dummy", "MCP_TIMEOUT": "120000"}
    env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"

    def say(text):
        allowed = ["--permission-mode", "default", "--allowedTools", machine.model.search["name"]]
        return machine.run("claude", "-p", text, *allowed, **env)

    say(STATEMENT)
    workspace = machine.home / ".local/share/dreaming-extractor/workspace"
    machine.init("claude-code", workspace)
    machine.run_crontab()
    machine.assert_found_and_counted(say(QUESTION))
    assert "# Memory" in machine.model.prompts[-1]  # the brief, from SessionStart
    assert (workspace / ".extractor/last-turn").read_text().endswith(".jsonl")  # from Stop

    machine.run(EXTRACTOR, "init", "--remove", "--yes")
    assert "dreaming-extractor" not in machine.run("claude", "mcp", "list", **env)


def test_codex(machine):
    print(machine.run("codex", "--version"))
    machine.model.search = {"namespace": "mcp__dreaming_extractor", "name": "recall", "input": {"query": "staging API"}}
    config = machine.home / ".codex/config.toml"
    config.parent.mkdir(exist_ok=True)
    config.write_text(
        'model = "scripted"\nmodel_provider = "loopback"\n\n[model_providers.loopback]\nname = "loopback"\n'
        f'base_url = "{machine.model.url}/v1"\nwire_api = "responses"\n'
    )

    def say(text, *options):
        return machine.run("codex", "exec", "--skip-git-repo-check", *options, text)

    say(STATEMENT)
    machine.init("codex", machine.home / ".local/share/dreaming-extractor/workspace")
    machine.run_crontab()
    # Codex would begin the turn before the server is up, and no person takes a while to type here.
    wait = [f"--config=mcp_servers.dreaming-extractor.{each}" for each in ("required=true", "startup_timeout_sec=120")]
    machine.assert_found_and_counted(say(QUESTION, *wait))

    machine.run(EXTRACTOR, "init", "--remove", "--yes")
    assert "dreaming-extractor" not in machine.run("codex", "mcp", "list")


@contextmanager
def openclaw_gateway(machine):
    state, log = machine.home / ".openclaw", machine.home / "gateway.log"
    models = [{"id": "scripted", "name": "Scripted", "contextWindow": 200_000, "maxTokens": 4096}]
    provider = {"baseUrl": machine.model.url, "apiKey": "dummy", "api": "anthropic-messages", "models": models}
    config = {
        "gateway": {"mode": "local", "bind": "loopback", "auth": {"mode": "token", "token": "dummy"}},
        "update": {"checkOnStart": False},
        "models": {"providers": {"loopback": provider}},
        "agents": {"defaults": {"model": {"primary": "loopback/scripted"}, "skipBootstrap": True}},
        "plugins": {"allow": ["memory-core"]},
    }
    state.mkdir()
    (state / "openclaw.json").write_text(json.dumps(config, indent=2))
    machine.env |= {"OPENCLAW_NO_AUTO_UPDATE": "1", "OPENCLAW_DISABLE_BONJOUR": "1"}
    with log.open("w") as output:
        env = machine.env | machine.tomorrow()  # its jobs inherit this
        gateway = subprocess.Popen(["openclaw", "gateway", "run"], env=env, stdout=output, stderr=output)
    try:
        wait_until(lambda: "[gateway] ready" in log.read_text() or gateway.poll() is not None, "the gateway")
        assert gateway.poll() is None, log.read_text()
        yield
    finally:
        gateway.terminate()
        gateway.wait(PATIENCE)


def test_openclaw(machine):
    print(machine.run("openclaw", "--version"))
    search = {"id": "memory_search", "args": {"query": "staging API port"}}
    machine.model.search = {"name": "tool_call", "input": search}

    def say(text):
        return machine.run("openclaw", "agent", "--agent", "main", "--session-id", str(uuid.uuid4()), "--message", text)

    def our_jobs():
        jobs = json.loads(machine.run("openclaw", "cron", "list", "--all", "--json"))["jobs"]
        return [job for job in jobs if job["name"].startswith("dreaming-extractor")]

    with openclaw_gateway(machine):
        say(STATEMENT)
        assert "(openclaw)" in machine.init("openclaw", machine.home / ".openclaw/workspace")
        (job,) = our_jobs()
        assert KEY not in json.dumps(job)
        machine.run("openclaw", "cron", "run", job["id"])
        wait_until(lambda: machine.learned.exists() and FACT in machine.learned.read_text(), "the job's fact")
        machine.assert_found_and_counted(say(QUESTION))
        assert "learned.md" in machine.model.results[-1]  # and not just OpenClaw's own index of transcripts

        machine.run(EXTRACTOR, "init", "--remove", "--yes")
        assert our_jobs() == []
