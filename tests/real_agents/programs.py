"""A scratch machine, and how a person uses each real agent on it."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support.scripted_server import KEY

FACT = "[staging API] [listens on] [port 8443]"
EXTRACTOR = str(Path(sys.executable).with_name("extractor"))
PATIENCE = int(os.environ.get("PATIENCE", "400"))
TOOLS = ("sh", "bash", "env", "git", "ps", "uname", "cat", "grep")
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

    def run(self, *words, check=True, **env):
        options = {"env": self.env | env, "cwd": self.project, "stdin": subprocess.DEVNULL, "timeout": PATIENCE}
        done = subprocess.run(words, capture_output=True, text=True, **options)
        assert done.returncode == 0 or not check, f"{words}\n{done.stdout}\n{done.stderr}"
        return done.stdout

    def init(self, agent, workspace, *flags, settings=""):
        """Only this call is given the key. The job and the hooks have to find it."""
        self.learned = workspace / "memory" / "learned.md"
        workspace.mkdir(parents=True, exist_ok=True)
        if not (path := workspace / "extractor.toml").exists():
            path.write_text(f"small_models = false\n{settings}")
        key = {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": self.sonnet.url}
        report = self.run(EXTRACTOR, "init", "--yes", "--agents", agent, "--timezone", "UTC", *flags, **key)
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


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"waited too long for {what}"
        time.sleep(1)


class Program:
    """`say` starts a session, or with `again` goes on with the last. `end` ends it, if leaving the program does not."""

    workspace = ".local/share/dreaming-extractor/workspace"
    scope = "shop"

    def __init__(self, machine):
        self.machine, self.run = machine, machine.run

    def init(self, *flags, settings=""):
        return self.machine.init(self.name, self.machine.home / self.workspace, *flags, settings=settings)

    @contextmanager
    def running(self, **env):
        """Entered after `init`, it does what that told the user to do."""
        yield

    def end(self):
        pass


class ClaudeCode(Program):
    name, command = "claude-code", "claude"
    plugin_verb = "install"
    search = {"name": "mcp__dreaming-extractor__recall", "input": {"query": "staging API port"}}  # noqa: RUF012

    def __init__(self, machine):
        super().__init__(machine)
        self.env = {"ANTHROPIC_BASE_URL": machine.model.url, "ANTHROPIC_API_KEY": "dummy", "MCP_TIMEOUT": "120000"}
        self.env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
        # It would begin the turn before the server is up, and no person takes a while to type here.
        self.env |= {"MCP_CONNECTION_NONBLOCKING": "0", "MCP_CONNECT_TIMEOUT_MS": "120000"}

    def say(self, text, *, again=False):
        options = ["--permission-mode", "default", "--allowedTools", self.search["name"], *["--continue"] * again]
        return self.run("claude", "-p", text, *options, **self.env)


class Codex(Program):
    name = command = "codex"
    plugin_verb = "add"
    search = {"namespace": "mcp__dreaming_extractor", "name": "recall", "input": {"query": "staging API"}}  # noqa: RUF012

    def __init__(self, machine):
        super().__init__(machine)
        self.options, self.config = [], machine.home / ".codex/config.toml"
        self.config.parent.mkdir()
        self.config.write_text(
            'model = "scripted"\nmodel_provider = "loopback"\n\n[model_providers.loopback]\nname = "loopback"\n'
            f'base_url = "{machine.model.url}/v1"\nwire_api = "responses"\n'
        )

    def say(self, text, *, again=False):
        return self.run("codex", "exec", "--skip-git-repo-check", *self.options, *["resume", "--last"] * again, text)

    @contextmanager
    def running(self, **env):
        """Trusts the hooks with the two calls that `/hooks` makes."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        with subprocess.Popen(
            ["codex", "app-server"], env=self.machine.env, cwd=self.machine.project, **pipes
        ) as server:

            def call(method, **params):
                print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True)
                return next(each for each in map(json.loads, server.stdout) if each.get("id") == method)["result"]

            call("initialize", clientInfo={"name": "test", "version": "1"})
            (listed,) = call("hooks/list")["data"]
            assert (listed["warnings"], listed["errors"]) == ([], [])
            states = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in listed["hooks"]}
            call("config/batchWrite", edits=[{"keyPath": "hooks.state", "value": states, "mergeStrategy": "upsert"}])
        yield


class Pi(Program):
    name = command = "pi"

    def __init__(self, machine):
        super().__init__(machine)
        (machine.home / ".pi/agent").mkdir(parents=True)
        (machine.home / ".pi/agent/models.json").write_text(json.dumps({"providers": _providers(machine)}))

    def say(self, text, *, again=False):
        options = ["--provider", "loopback", "--model", "scripted", *["--continue"] * again]
        return self.run("pi", *options, "-p", text, PI_OFFLINE="1", PI_TELEMETRY="0")


class OpenClaw(Program):
    name = command = "openclaw"
    workspace, scope = ".openclaw/workspace", "main"
    search = {"name": "tool_call", "input": {"id": "memory_search", "args": {"query": "staging API port"}}}  # noqa: RUF012

    def __init__(self, machine):
        super().__init__(machine)
        config = {
            "gateway": {"mode": "local", "bind": "loopback", "auth": {"mode": "token", "token": "dummy"}},
            "update": {"checkOnStart": False},
            "models": {"providers": _providers(machine)},
            "agents": {"defaults": {"model": {"primary": "loopback/scripted"}, "skipBootstrap": True}},
            "plugins": {"allow": ["memory-core"]},
        }
        (machine.home / ".openclaw").mkdir()
        (machine.home / ".openclaw/openclaw.json").write_text(json.dumps(config, indent=2))
        machine.env |= {"OPENCLAW_NO_AUTO_UPDATE": "1", "OPENCLAW_DISABLE_BONJOUR": "1"}

    def say(self, text, *, again=False):
        return self.run("openclaw", "agent", "--agent", "main", "--message", text)

    def end(self):
        """As `/new` does."""
        self.run(
            "openclaw",
            "gateway",
            "call",
            "sessions.reset",
            "--params",
            '{"key": "agent:main:main"}',
            "--timeout",
            "120000",
        )

    @contextmanager
    def running(self, **env):
        log = self.machine.home / "gateway.log"
        with log.open("w") as output:
            words = ["openclaw", "gateway", "run"]
            gateway = subprocess.Popen(words, env=self.machine.env | env, stdout=output, stderr=output)
        try:
            wait_until(lambda: "[gateway] ready" in log.read_text() or gateway.poll() is not None, "the gateway")
            assert gateway.poll() is None, log.read_text()
            yield
        finally:
            gateway.terminate()
            gateway.wait(PATIENCE)


def _providers(machine):
    models = [{"id": "scripted", "name": "Scripted", "contextWindow": 200_000, "maxTokens": 4096}]
    return {
        "loopback": {"baseUrl": machine.model.url, "apiKey": "dummy", "api": "anthropic-messages", "models": models}
    }
