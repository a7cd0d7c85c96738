"""Cline, in a terminal."""

import json

from tests.real_agents.chat_server import Call, ChatServer
from tests.real_agents.record import stage as play

SCRIPT = play.REPLIES | {
    play.COMMAND: Call("run_commands", {"commands": ["echo port=8080"]}, play.PORT_IS_SET),
    play.DELEGATION: Call("spawn_agent", {"systemPrompt": "You audit.", "task": play.TASK}, play.HELPER_IS_DONE),
}
PLUGIN = """export default {
  name: "memory",
  manifest: { capabilities: ["hooks"] },
  hooks: { beforeRun: () => ({ appendContext: %s }) },
};"""


def prepare(home, model):
    stage = play.Stage(
        home, CLINE_NO_AUTO_UPDATE="1", CLINE_DISABLE_CLINE_PASS_NOTICE="1", CLINE_SESSION_BACKEND_MODE="local"
    )
    stage.run("cline", "auth", "-p", "openai-compatible", "-k", "dummy", "-m", "scripted", "-b", f"{model.url}/v1")
    return stage


def test_record(home):
    stage = prepare(home, ChatServer(SCRIPT))
    stage.write(".cline/plugins/memory.js", PLUGIN % json.dumps(play.MEMORY))
    stage.run("git", "init")  # an undo needs its checkpoints
    stage.run("git", "add", ".")
    stage.run("git", "-c", "user.name=user", "-c", "user.email=user@example.com", "commit", "-m", "Begin")
    stage.start("cline --tui", "(?i)what can I do")
    stage.say(play.DECISION, "Billing will use")
    stage.say(play.COMMAND, play.PORT_IS_SET)
    stage.say(play.MENTION.replace("@", "@./"), "I have read")
    stage.say(play.DELEGATION, play.HELPER_IS_DONE)
    stage.say(play.MISTAKE, "The table is dropped")
    stage.say("/undo", "(?i)checkpoint")
    stage.press("Enter", "Enter")
    stage.wait_for(f"❯ {play.MISTAKE}\\s+───")  # the prompt is offered again
    stage.press("C-u")
    stage.say(play.CORRECTION, "The table stays")
    stage.say("/compact", "(?i)compact(ed|ion)")
    stage.say(play.AFTER_COMPACTION, "Thursdays it is")
    stage.say("/fork", "to confirm")
    stage.press("Enter")
    stage.wait_for("Forked into")
    stage.quit("/quit")
    newest = max((home / ".cline/data/sessions").iterdir())
    stage.start(f"cline --id {newest.name}", "Thursdays it is")
    stage.say(play.AFTER_RESUMING, "I will ask Dana")
    stage.quit("/quit")
    for path in home.glob(".cline/data/sessions/*/*.json"):
        document = json.loads(path.read_text())
        document.pop("system_prompt", None)
        path.write_text(json.dumps(document) + "\n")
    stage.keep(f"cline-{stage.version('cline')}", ".cline/data/sessions/*/*.json")
