from tests.real_agents.chat_server import Call, ChatServer
from tests.real_agents.record import stage as play
from tests.real_agents.record.stage import Stage

SETTINGS = {
    "security": {"auth": {"selectedType": "openai"}},
    "general": {"enableAutoUpdate": False},
    "privacy": {"usageStatisticsEnabled": False},
    "ui": {"enableFollowupSuggestions": False},
}
FORM = {"questions": [{"question": play.QUESTION, "header": "Queue", "options": play.OPTIONS}]}
HELPER = {"description": "Audit", "prompt": play.TASK, "subagent_type": "general-purpose"}
SCRIPT = play.REPLIES | {
    play.COMMAND: Call("run_shell_command", {"command": "echo port: 8080", "is_background": False}, play.PORT_IS_SET),
    play.CHOICE: Call("ask_user_question", FORM, play.QUEUE_IS_CHOSEN),
    play.DELEGATION: Call("agent", HELPER, play.HELPER_IS_DONE),
}


def variables(model):
    return {"OPENAI_API_KEY": "dummy", "OPENAI_BASE_URL": f"{model.url}/v1", "OPENAI_MODEL": "scripted"}


def test_record(home):
    qwen = Stage(home, **variables(ChatServer(SCRIPT)))
    qwen.write(".qwen/settings.json", SETTINGS | {"hooks": {"UserPromptSubmit": qwen.hook()}})
    qwen.write(".qwen/commands/tidy.md", play.MACROS_TEXT)
    qwen.start("qwen --yolo", "Type your message")
    qwen.begin_the_conversation()
    qwen.wait_for("The audit has come back")
    qwen.say(play.MACRO, "It is tidy")
    qwen.write("answer.json", {"hookSpecificOutput": {"additionalContext": play.MEMORY}})
    qwen.say(play.MISTAKE, play.REPLIES[play.MISTAKE])
    qwen.press("Escape", "Escape", pause=0.4)
    qwen.wait_for("Rewind Conversation")
    qwen.press("Enter", "Enter", "C-e", "C-u")
    qwen.say(play.CORRECTION, play.REPLIES[play.CORRECTION])
    qwen.say("/compress", "history compressed")
    qwen.say(play.AFTER_COMPACTION, play.REPLIES[play.AFTER_COMPACTION])
    qwen.quit("/quit")
    qwen.run("qwen", "--continue", "--prompt", play.AFTER_RESUMING)
    qwen.keep(f"qwen-code-{qwen.version('qwen')}", ".qwen/projects/**/*.jsonl")
