"""OpenCode, through the server that its own terminal interface talks to."""

import json
from urllib.request import Request, urlopen

from tests.real_agents.chat_server import Call, ChatServer
from tests.real_agents.record import stage as play
from tests.real_agents.record.database import keep_database

SCRIPT = play.REPLIES | {
    play.COMMAND: Call("bash", {"command": "echo port=8080", "description": "Sets the port"}, play.PORT_IS_SET),
    play.DELEGATION: Call(
        "task", {"description": "Audit", "prompt": play.TASK, "subagent_type": "general"}, play.HELPER_IS_DONE
    ),
    "Tidy the changelog.": "It is tidy.",
    "In this fork: releases go out on Fridays.": "Fridays, then.",
    "Rename the shop.": "It is renamed.",
}
MODEL = {"providerID": "loopback", "modelID": "scripted"}
PORT = 4096
PLUGIN = """export const Memory = async () => ({
  "chat.message": async (_, { message, parts }) => {
    const id = parts.at(-1).id + "m", text = %s;
    if (parts[0].text?.includes("billing"))
      parts.push({ id, sessionID: message.sessionID, messageID: message.id, type: "text", synthetic: true, text });
  },
});"""


def prepare(home, model):
    stage = play.Stage(home, OPENCODE_DISABLE_MODELS_FETCH="1", npm_config_offline="true")
    options = {"baseURL": f"{model.url}/v1", "apiKey": "dummy"}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"scripted": {}}}
    stage.write(".config/opencode/opencode.json", {"model": "loopback/scripted", "provider": {"loopback": provider}})
    return stage


def post(path, **body):
    request = Request(f"http://127.0.0.1:{PORT}{path}", json.dumps(body).encode(), {"content-type": "application/json"})
    with urlopen(request, timeout=play.PATIENCE) as response:
        return json.load(response)


def say(session, text, *more):
    """Returns the prompt's id."""
    return post(f"{session}/message", parts=[{"type": "text", "text": text}, *more])["info"]["parentID"]


def test_record(home):
    stage = prepare(home, ChatServer(SCRIPT))
    stage.write(".config/opencode/plugins/memory.js", PLUGIN % json.dumps(play.MEMORY))
    stage.write(".config/opencode/commands/tidy.md", "Tidy the changelog.")
    stage.start(f"opencode serve --port {PORT}", "listening")
    session = f"/session/{post('/session')['id']}"
    say(session, play.DECISION)
    say(session, play.COMMAND)
    notes = (stage.project / "notes.md").as_uri()
    say(session, play.MENTION, {"type": "file", "mime": "text/plain", "filename": "notes.md", "url": notes})
    say(session, play.DELEGATION)
    post(f"{session}/revert", messageID=say(session, play.MISTAKE))
    say(session, play.CORRECTION)
    post(f"{session}/shell", agent="build", command="echo typed in a shell")
    post(f"{session}/command", command="tidy", arguments="")
    post(f"{session}/summarize", **MODEL)
    say(session, play.AFTER_COMPACTION)
    fork = f"/session/{post(f'{session}/fork')['id']}"
    say(fork, "In this fork: releases go out on Fridays.")
    post(f"{fork}/revert", messageID=say(fork, "Rename the shop."))  # its rows stay until the next prompt
    stage.tmux("kill-server")
    stage.run("opencode", "run", "--session", session.rpartition("/")[2], play.AFTER_RESUMING)
    tables = "session", "message", "part", "session_message"
    keep_database(stage, f"opencode-{stage.version('opencode')}", ".local/share/opencode/opencode.db", tables)
