"""What `init` does for OpenCode, Hermes, Goose and Cline."""

import json
import tomllib

import json5
import pytest
import yaml

from tests.agents.cases import cline, goose, hermes, opencode
from tests.support.cli import run

NAME = "dreaming-extractor"
LINES = ["user: Use port 8443."]
SETTINGS = {
    ".config/opencode/opencode.jsonc": '{\n  // Mine\n  "model": "a/b"\n}\n',
    ".hermes/config.yaml": "# Mine\nmodel: a  # cheap\nplugins:\n  enabled:\n  - other\n",
    ".config/goose/config.yaml": "extensions:\n  developer:\n    enabled: true  # Mine\nGOOSE_MODEL: a\n",
    ".cline/data/settings/cline_mcp_settings.json": '{"mcpServers": {}}',
}


@pytest.fixture
def used(machine):
    machine.transcripts = [case.write(machine.home, LINES) for case in (cline, goose, hermes, opencode)]
    for name, text in SETTINGS.items():
        machine.write(name, text)
    return machine


def problems():
    checks = run("doctor", "--format", "json").json["checks"]
    return [each["message"] for each in checks if (each["check"], each["state"]) == ("hooks", "problem")]


def test_each_is_read_and_gets_the_server_in_its_own_shape_and_all_comes_out_again(used):
    before = used.files()
    done = used.init("--skip", "schedule")
    assert "Cline, Goose, Hermes, OpenCode\n" in done.out
    sessions = tomllib.loads((used.workspace / "extractor.toml").read_text())["sessions"]
    assert sessions == [str(used.home / ".cline/data/sessions"), *map(str, used.transcripts[1:])]

    for_opencode, for_hermes, for_goose, for_cline = ((used.home / name).read_text() for name in SETTINGS)
    program, *arguments = json5.loads(for_opencode)["mcp"][NAME]["command"]
    assert arguments[-3:] == ["mcp", "--workspace", str(used.workspace)]
    assert yaml.safe_load(for_hermes)["mcp_servers"] == {NAME: {"command": program, "args": arguments}}
    assert yaml.safe_load(for_hermes)["plugins"]["enabled"] == ["other", NAME]
    extension = {"enabled": True, "type": "stdio", "name": NAME, "cmd": program, "args": arguments}
    assert yaml.safe_load(for_goose)["extensions"][NAME] == extension
    assert json.loads(for_cline)["mcpServers"][NAME]["args"] == arguments
    assert problems() == []

    once = used.files()
    used.init("--skip", "schedule")
    assert {name: used.files()[name] for name in SETTINGS} == {name: once[name] for name in SETTINGS}
    used.init("--remove")
    assert {name: data for name, data in used.files().items() if f"share/{NAME}" not in name} == before


def test_doctor_notices_that_hermes_no_longer_lists_the_plugin(used):
    used.init("--agents", "hermes")
    used.write(".hermes/config.yaml", "model: a\n")
    [problem] = problems()
    assert "config.yaml" in problem
    used.init("--agents", "hermes")
    assert problems() == []


def test_opencode_keeps_reading_the_instructions_that_it_borrows(used):
    borrowed = used.write(".claude/CLAUDE.md", "Mine.\n")
    used.init("--agents", "opencode")
    assert "learned.md" in borrowed.read_text()
    assert not (used.home / ".config/opencode/AGENTS.md").exists()
