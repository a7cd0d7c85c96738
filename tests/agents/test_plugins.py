"""The code that agents load, run by Node and `sh` against a stand-in for `extractor hook`."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from extractor.agents.shared.hooks import COMMAND, USUAL_HOOKS, javascript
from extractor.core.workspace import Workspace
from extractor.setup.additions import Hooks
from extractor.setup.editing import FileEditor

PLUGIN = Path(__file__).parents[2] / "plugin"
NODE = shutil.which("node")
needs_node = pytest.mark.skipif(not NODE, reason="Node is not installed")
# It is silent to the sender "guest", and has a fact for each prompt that has the word "port".
HOOK = r"""
event=$(cat); printf '%s\n' "$event" >> events
case $event in
  *guest*) ;;
  *SessionStart*) echo BRIEF ;;
  *UserPromptSubmit*port*) echo '{"hookSpecificOutput": {"additionalContext": "FACT"}}' ;;
esac
"""
OPENCLAW = """
import plugin from "./plugin.mjs";
const handlers = {};
plugin.register({ config: JSON.parse(process.argv[3]), on: (name, handler) => (handlers[name] = handler) });
const answers = [];
for (const [event, ctx] of JSON.parse(process.argv[2])) {
  const session = { agentId: "main", sessionId: "s1", sessionKey: "agent:main:main", senderId: "7", ...ctx };
  answers.push((await handlers.before_prompt_build(event, session))?.prependContext ?? null);
}
console.log(JSON.stringify(answers));
"""
PI = """
import extension from "./plugin.mjs";
const [handlers, branch, answers] = [{}, JSON.parse(process.argv[3]), []];
extension({ on: (name, handler) => (handlers[name] = handler) });
const sessionManager = { getSessionId: () => "s1", getSessionFile: () => "s1.jsonl", getBranch: () => branch };
for (const [name, event] of JSON.parse(process.argv[2])) {
  answers.push((await handlers[name](event, { sessionManager, cwd: "/shop" }))?.message.content ?? null);
}
console.log(JSON.stringify(answers));
"""


def play(name, steps, context, command=("/bin/sh", "-c", HOOK), patience=60_000):
    code = javascript(name).replace(COMMAND, json.dumps(command)).replace("MS = 6000;", f"MS = {patience};")
    Path("plugin.mjs").write_text(code.replace("__PLUGIN__", '{"id": "x", "agents": ["main"]}'))
    Path("agent.mjs").write_text(PI if name == "pi.js" else OPENCLAW)
    return json.loads(subprocess.check_output([NODE, "agent.mjs", json.dumps(steps), json.dumps(context)], timeout=100))


def events():
    return [json.loads(line) for line in Path("events").read_text().splitlines()]


@needs_node
def test_openclaw_is_given_again_what_it_drops_but_only_for_the_same_sender():
    kept = {"prompt": "Go on.", "messages": [{"role": "user", "content": "BRIEF\n\nFACT\n\nWhich port?"}]}
    steps = [
        ({"prompt": "history", "currentUserMessage": "Which port?"}, {}),
        ({"prompt": "Thanks."}, {}),
        (kept, {}),
        ({"prompt": "Which port?"}, {"senderId": "guest"}),
        ({"prompt": "Which port?"}, {"agentId": "work"}),
    ]
    assert play("openclaw.js", steps, {}) == ["BRIEF\n\nFACT", "BRIEF\n\nFACT", None, None, None]
    assert {event["agent_id"] for event in events()} == {"main"}


@needs_node
def test_openclaw_is_not_given_again_a_fact_that_was_forgotten(nights):
    wiki, _ = (nights.json("remember", text)["fact"]["id"] for text in ("The wiki is on port 7001", "Use pnpm"))
    program = shlex.join([sys.executable, "-m", "extractor"])
    forget = f"{program} forget {wiki} --yes --workspace {nights.root} >&2"
    answer = f'echo "$event" | {program} hook --workspace {nights.root}'
    hook = f"event=$(cat); case $event in *Thanks*) {forget};; esac; {answer}"

    first, second = play("openclaw.js", [({"prompt": "Hi."}, {}), ({"prompt": "Thanks."}, {})], {}, ["sh", "-c", hook])
    assert "7001" in first and "7001" not in second and "pnpm" in second


@needs_node
def test_openclaw_says_who_is_speaking_and_where():
    contexts = [
        {"chatId": "7", "trigger": "user"},
        {"chatId": "-100", "trigger": "user"},
        {"sessionKey": "agent:main:telegram:group:-100", "trigger": "user"},
        {"trigger": "user", "inputProvenance": {"kind": "inter_session"}},
    ]
    play("openclaw.js", [({"prompt": "Hi."}, each) for each in contexts], {"session": {"groupScope": "main"}})
    said = [(each["is_group"], each["trigger"]) for each in events() if each["hook_event_name"] == "UserPromptSubmit"]
    assert said == [(False, "user"), (True, "user"), (True, "user"), (False, "inter_session")]


@needs_node
@pytest.mark.parametrize(
    ("branch", "source"),
    [
        ([], "startup"),
        ([{"customType": "dreaming-memory"}], "resume"),
        ([{"customType": "dreaming-memory"}, {"type": "compaction"}], "startup"),
    ],
)
def test_pi_gets_a_brief_with_its_first_prompt_and_after_a_summary(branch, source):
    asking = ("before_agent_start", {"prompt": "Which port?"})
    steps = [("session_start", {}), asking, asking, ("session_compact", {}), asking]
    assert play("pi.js", steps, branch) == [None, "BRIEF\n\nFACT", "FACT", None, "BRIEF\n\nFACT"]
    assert [event["source"] for event in events() if "source" in event] == [source, "compact"]


@needs_node
@pytest.mark.parametrize("script", [None, "echo half; exit 2", "exec sleep 1000"], ids=["gone", "fails", "hangs"])
def test_a_hook_that_does_not_answer_costs_only_the_facts(script):
    command = ["/bin/sh", "-c", script] if script else ["/gone/extractor"]
    steps = [("session_start", {}), ("before_agent_start", {"prompt": "port " * 20_000})]
    steps += [] if "sleep" in str(script) else [("session_shutdown", {})]  # which would leave it running
    assert set(play("pi.js", steps, [], command, patience=200)) == {None}


def test_the_marketplaces_plugin_has_inits_hooks_and_our_version():
    hooks = json.loads((PLUGIN / "hooks/hooks.json").read_text())["hooks"]
    assert [(name, group["hooks"][0]["timeout"]) for name, (group,) in hooks.items()] == [h[:2] for h in USUAL_HOOKS]
    assert json.loads((PLUGIN / ".claude-plugin/plugin.json").read_text())["version"] == version("dreaming-extractor")


def marketplace_hook(home, event, **env):
    env |= {"HOME": str(home), "PATH": f"{home}/bin{os.pathsep}{os.defpath}"}
    return subprocess.check_output(["/bin/sh", PLUGIN / "hooks/hook.sh", event], env=env, input="", text=True)


def test_without_the_program_it_says_so_once(home):
    assert "not on PATH" in json.loads(marketplace_hook(home, "SessionStart"))["systemMessage"]
    assert marketplace_hook(home, "UserPromptSubmit") == ""


@pytest.mark.parametrize("place", [".claude/settings.json", ".claude/settings.local.json", ".codex/hooks.json"])
def test_it_steps_aside_for_the_events_that_init_gave_to_the_same_agent(home, place):
    (home / "bin").mkdir()
    (home / "bin/extractor").write_text('#!/bin/sh\necho "$@"\n')
    (home / "bin/extractor").chmod(0o755)
    Hooks("", "", str(home / place), ["extractor", "hook"], ["SessionStart"]).install(FileEditor())
    same, other = [{"PLUGIN_ROOT": "x"}, {}][:: 1 if "codex" in place else -1]
    assert marketplace_hook(home, "SessionStart", **same) == ""
    assert marketplace_hook(home, "UserPromptSubmit", **same) == "hook\n"
    assert marketplace_hook(home, "SessionStart", **other) == "hook\n"


@pytest.mark.parametrize("entry", ["hook", "mcp"])
def test_a_repositorys_own_files_do_not_become_the_plugins_workspace(home, monkeypatch, entry):
    (home / "bin").mkdir()
    (home / "bin/extractor").write_text("#!/bin/sh\nenv | grep ^EXTRACTOR_\n")
    (home / "bin/extractor").chmod(0o755)
    if entry == "hook":
        variables = dict(line.split("=") for line in marketplace_hook(home, "Stop").split())
    else:
        variables = json.loads((PLUGIN / ".mcp.json").read_text())["mcpServers"]["dreaming-extractor"]["env"]
    usual = Workspace.open().root
    (home / "extractor.toml").write_text("daily_budget_usd = 500")
    assert Workspace.open().root == home

    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert Workspace.open().root == usual
