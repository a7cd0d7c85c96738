"""What `init` writes so that agents call the hook, and what `doctor` says of it."""

import json

import pytest

from tests.support.cli import run

EVENTS = ["SessionStart", "UserPromptSubmit", "PreCompact", "Stop", "SessionEnd"]
NAME = "dreaming-extractor"


@pytest.fixture
def four_agents(machine):
    for name in (".claude/settings.json", ".codex/hooks.json", ".openclaw/openclaw.json", ".pi/agent/settings.json"):
        machine.write(name, "{}")
    return machine


def read(machine, name):
    return json.loads((machine.home / name).read_text())


def findings(state):
    checks = run("doctor", "--format", "json").json["checks"]
    return [each["message"] for each in checks if (each["check"], each["state"]) == ("hooks", state)]


def test_each_agent_gets_its_hooks_and_the_user_is_told_what_is_left(four_agents):
    first = four_agents.init().out
    for name in (".claude/settings.json", ".codex/hooks.json"):
        assert list(read(four_agents, name)["hooks"]) == EVENTS
    entry = {"enabled": True, "hooks": {"allowConversationAccess": True}}
    assert read(four_agents, ".openclaw/openclaw.json")["plugins"] == {"entries": {NAME: entry}}
    steps = ("`/hooks`", "`openclaw gateway restart`", "`/reload`")
    assert [first.count(step) for step in steps] == [1, 1, 1]
    assert [four_agents.init().out.count(step) for step in steps] == [1, 0, 0]
    assert (len(findings("ok")), findings("problem")) == (3, [])


def test_codex_is_not_mentioned_again_once_the_hook_is_trusted(four_agents):
    four_agents.init()
    assert "`/hooks`" in findings("note")[0]
    with (four_agents.home / ".codex/config.toml").open("a") as config:
        config.write(
            f'[hooks.state."{four_agents.home}/.codex/hooks.json:user_prompt_submit:0:0"]\ntrusted_hash = "x"\n'
        )
    assert findings("note") == []
    assert "`/hooks`" not in four_agents.init().out


def test_the_first_releases_installation_is_noticed_upgraded_and_removed(machine):
    settings = machine.write(".claude/settings.json", "{}")
    machine.init()
    hooks = read(machine, ".claude/settings.json")["hooks"]
    settings.write_text(
        json.dumps({"hooks": {event: hooks[event] for event in ("SessionStart", "PreCompact", "Stop")}})
    )
    name = f".config/{NAME}/installed.json"
    receipt = read(machine, name)
    (piece,) = (each for each in receipt["pieces"] if each["kind"] == "Hooks")
    del piece["events"], piece["timeouts"], piece["arguments"]
    machine.write(name, json.dumps(receipt))

    assert findings("problem") == [
        f"Missing or out of date in {settings}: UserPromptSubmit, SessionEnd. Run `extractor init`."
    ]
    machine.init()
    assert (read(machine, ".claude/settings.json")["hooks"], findings("problem")) == (hooks, [])
    machine.init("--remove")
    assert read(machine, ".claude/settings.json") == {}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".codex/hooks.json", "{}"),
        (f".pi/agent/extensions/{NAME}/index.js", "// of an earlier version"),
        (f".openclaw/extensions/{NAME}/package.json", ""),
        (".openclaw/openclaw.json", '{plugins: {entries: {"dreaming-extractor": {enabled: true}}}}'),
        (".openclaw/openclaw.json", '{plugins: {allow: ["another"]}}'),
    ],
)
def test_doctor_notices_what_is_missing_or_stale_and_init_mends_it(four_agents, name, text):
    four_agents.init()
    four_agents.write(name, text)
    (problem,) = findings("problem")
    assert str(four_agents.home / name.partition("/")[0]) in problem
    four_agents.init()
    assert findings("problem") == []


def test_doctor_notices_a_program_that_is_gone(machine, monkeypatch):
    machine.write(".claude/settings.json", "{}")
    monkeypatch.setattr("extractor.setup.launcher.program", lambda **options: ["/old/venv/bin/extractor"])
    machine.init()
    assert "start /old/venv/bin/extractor, which is gone" in findings("problem")[0]


def test_hooks_that_were_skipped_or_are_for_a_project_are_no_problem(machine):
    machine.write(".claude/settings.json", "{}")
    machine.init("--skip", "hooks")
    assert "Claude Code has no hooks" in findings("note")[0]
    machine.init("--project", ".")
    assert (len(findings("ok")), findings("note")) == (1, [])


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (".claude/settings.json", '{"disableAllHooks": true}', "`disableAllHooks`"),
        (".codex/config.toml", "[features]\nhooks = false\n", "`hooks = false`"),
        (".openclaw/openclaw.json", "{plugins: {enabled: false}}", "`plugins.enabled`"),
    ],
)
def test_a_setting_that_turns_hooks_off_is_named(machine, name, text, cause):
    machine.write(name, text)
    assert cause in machine.init().out
    assert cause in findings("note")[0]


def test_each_openclaw_workspace_has_a_plugin_for_its_own_agents(machine):
    agents = [{"id": "main"}, {"id": "work", "workspace": "~/work"}, {"id": "aide", "workspace": "~/work"}]
    machine.write(".openclaw/openclaw.json", json.dumps({"agents": {"list": agents}, "plugins": {"allow": ["x"]}}))
    machine.init()
    extensions = machine.home / ".openclaw/extensions"
    code = (extensions / f"{NAME}-work/index.js").read_text()
    assert '"agents": ["work", "aide"]' in code
    assert f'"--workspace", "{machine.home}/work"]' in code
    machine.init("--remove", "--workspace", "work")
    assert [path.name for path in extensions.iterdir()] == [NAME]
    plugins = read(machine, ".openclaw/openclaw.json")["plugins"]
    assert (plugins["allow"], list(plugins["entries"])) == (["x", NAME], [NAME])
