"""Hermes, in a terminal."""

import json

from tests.real_agents.chat_server import Call, ChatServer
from tests.real_agents.record import stage as play
from tests.real_agents.record.database import keep_database

SCRIPT = play.REPLIES | {
    play.COMMAND: Call("terminal", {"command": "echo port=8080"}, play.PORT_IS_SET),
    play.DELEGATION: Call("delegate_task", {"goal": play.TASK}, play.HELPER_IS_DONE),
    "Full live transcript": "The helper has reported back.",
    "Keep it short.": "It is tidy.",
    "In this fork: releases go out on Fridays.": "Fridays, then.",
}
SETTINGS = """\
model: {provider: custom, default: scripted, base_url: "%s/v1", api_key: dummy, context_length: 200000}
platform_toolsets: {cli: [terminal, delegation, skills]}
mcp_discovery_timeout: 120  # no person takes a while to type here
security: {tirith_enabled: false}
compression: {protect_last_n: 2, protect_first_n: 1}
"""


def prepare(home, model, more=""):
    stage = play.Stage(home)
    stage.write(".hermes/config.yaml", SETTINGS % model.url + more)
    return stage


def test_record(home):
    hook = f"hooks_auto_accept: true\nhooks: {json.dumps({'pre_llm_call': [{'command': f'cat {home}/answer.json'}]})}\n"
    stage = prepare(home, ChatServer(SCRIPT), hook)
    stage.write("answer.json", {"context": play.MEMORY})
    stage.write(".hermes/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies\n---\nTidy the changelog.\n")
    stage.start("hermes chat --cli", "Welcome to Hermes")
    stage.say(play.DECISION, "Billing will use")
    stage.say(play.COMMAND, play.PORT_IS_SET)
    stage.say(play.MENTION.replace("@", "@file:"), "I have read")
    stage.say(play.DELEGATION, "has reported back")
    stage.say("/tidy Keep it short.", "It is tidy")
    stage.say(play.MISTAKE, "The table is dropped")
    stage.say("/undo", "Approve Once")
    stage.press("1")
    stage.wait_for("Undid")
    stage.press("C-u")  # the prompt is offered again
    stage.say(play.CORRECTION, "The table stays")
    stage.say("/compress", "(?i)compressed|No changes")
    stage.say(play.AFTER_COMPACTION, "Thursdays it is")
    stage.say("/retry", "(?s)Thursdays it is.*Thursdays it is")
    stage.say("/branch", "Branched")
    stage.say("In this fork: releases go out on Fridays.", "Fridays, then")
    stage.quit("/exit")
    stage.run("hermes", "chat", "--continue", "--quiet", "--query", play.AFTER_RESUMING)
    tables = "schema_version", "sessions", "messages"
    keep_database(stage, f"hermes-{stage.version('hermes')}", ".hermes/state.db", tables, blank=["system_prompt"])
