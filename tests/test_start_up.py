"""A command that needs no model imports no model's SDK, each of which takes a second or more."""

import json
import subprocess
import sys

import pytest

from tests.support.nights import DAY, fact, told

pytestmark = pytest.mark.slow

SDKS = {"anthropic", "litellm", "openai", "xllamacpp"}
UNREAD_DAY = "2026-04-15"
COMMANDS = [
    "--help",
    "extract --help",
    f"collect --date {DAY}",
    "budget",
    "budget --check",
    "budget --log --facts-count 1",
    "status",
    "recall wiki",
    "why wiki",
    "brief",
    "export",
    "metrics",
    "review",
    "undo",
    "forget wiki --yes",
    "dream --no-model",
    f"extract --date {UNREAD_DAY} --facts facts.json",
    f"extract --date {UNREAD_DAY} --dry-run",
    f"extract --date {DAY}",
    "extract --date 2026-01-01",
    "doctor",
    "hook SessionStart",
]


@pytest.fixture
def imports_of(nights, port_model):
    """Runs a command in a workspace with one day extracted and one unread, and gives the packages that it imported."""
    nights.talk("s1", told("wiki", 7001))
    nights.talk("s2", told("mailer", 7002), UNREAD_DAY)
    nights.run("extract", "--date", DAY)
    assert nights.ports == [7001]
    (nights.root / "facts.json").write_text(json.dumps([fact("mailer", "listens on", "port 7002", "s2:2")]))

    def run(command):
        words = [sys.executable, "-X", "importtime", "-m", "extractor", *command.split()]
        result = subprocess.run(words, cwd=nights.root, input="", capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr[-2000:]
        lines = (line for line in result.stderr.splitlines() if line.startswith("import time:"))
        return {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}

    return run


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_that_needs_no_model_imports_no_sdk(imports_of, command):
    assert not imports_of(command) & SDKS


@pytest.mark.parametrize("model", ["openai/gpt-4o-mini", "local"])
def test_nor_does_it_with_the_other_backends(imports_of, monkeypatch, model):
    monkeypatch.setenv("EXTRACTOR_MODEL", model)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-scripted")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    commands = ["doctor", "status", "budget", f"extract --date {DAY}", f"extract --date {UNREAD_DAY} --dry-run"]

    assert [command for command in commands if imports_of(command) & SDKS] == []


def test_a_command_that_needs_a_model_imports_only_its_sdk(imports_of):
    assert imports_of(f"extract --date {UNREAD_DAY}") & SDKS == {"anthropic"}
