from tests.real_agents.chat_server import Call, ChatServer
from tests.real_agents.record import stage as play
from tests.real_agents.record.stage import Stage

FIELD = {"type": "string", "title": "Queue", "enum": ["Redis", "Kafka"], "description": "A new cluster, or the old?"}
FORM = {"message": play.QUESTION, "requestedSchema": {"properties": {"queue": FIELD}}}
HELPER = {"name": "audit", "description": "Audit", "prompt": play.TASK, "agent_type": "general-purpose", "mode": "sync"}
SCRIPT = play.REPLIES | {
    play.COMMAND: Call("bash", {"command": "echo port: 8080", "description": "Set the port"}, play.PORT_IS_SET),
    play.CHOICE: Call("ask_user", FORM, play.QUEUE_IS_CHOSEN),
    play.DELEGATION: Call("task", HELPER, play.HELPER_IS_DONE),
}


def variables(model):
    return {"COPILOT_OFFLINE": "true", "COPILOT_PROVIDER_BASE_URL": f"{model.url}/v1", "COPILOT_MODEL": "scripted"}


def test_record(home):
    copilot = Stage(home, **variables(ChatServer(SCRIPT)))
    copilot.write(".copilot/hooks/memory.json", {"hooks": {"UserPromptSubmit": copilot.hook()}})
    copilot.start("copilot --yolo --no-auto-update", "Do you trust")
    copilot.press("Enter")
    copilot.begin_the_conversation()
    copilot.write("answer.json", {"additionalContext": play.MEMORY})
    copilot.say(play.MISTAKE, play.REPLIES[play.MISTAKE])
    copilot.say("/rewind", "Rewind to a previous point")
    copilot.press("Enter", "Enter", "C-e", "C-u")
    copilot.say(play.CORRECTION, play.REPLIES[play.CORRECTION])
    copilot.say("/compact", "Compaction completed")
    copilot.say(play.AFTER_COMPACTION, play.REPLIES[play.AFTER_COMPACTION])
    copilot.quit("/exit")
    copilot.run("copilot", "--continue", "--no-auto-update", "--prompt", play.AFTER_RESUMING)
    copilot.keep(f"copilot-cli-{copilot.version('copilot')}", ".copilot/session-state/*/events.jsonl")
