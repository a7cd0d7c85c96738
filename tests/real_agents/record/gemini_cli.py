from tests.real_agents.chat_server import Call, ChatServer
from tests.real_agents.record import stage as play
from tests.real_agents.record.stage import Stage

SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
    "general": {"enableAutoUpdate": False},
    "privacy": {"usageStatisticsEnabled": False},
    "model": {"name": "gemini-2.5-flash"},
}
FORM = {"questions": [{"question": play.QUESTION, "header": "Queue", "type": "choice", "options": play.OPTIONS}]}
SCRIPT = play.REPLIES | {
    play.COMMAND: Call("run_shell_command", {"command": "echo port: 8080"}, play.PORT_IS_SET),
    play.CHOICE: Call("ask_user", FORM, play.QUEUE_IS_CHOSEN),
    play.DELEGATION: Call("invoke_agent", {"agent_name": "generalist", "prompt": play.TASK}, play.HELPER_IS_DONE),
    play.TASK: Call("complete_task", {"result": play.REPLIES[play.TASK]}, ""),
}


def variables(model):
    return {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": model.url, "GEMINI_CLI_NO_RELAUNCH": "true"}


def test_record(home):
    gemini = Stage(home, **variables(ChatServer(SCRIPT)))
    gemini.write(".gemini/settings.json", SETTINGS | {"hooks": {"BeforeAgent": gemini.hook()}})
    gemini.write(".gemini/commands/tidy.toml", f'prompt = "{play.MACROS_TEXT}"')
    gemini.start("gemini --yolo", "Type your message")
    gemini.begin_the_conversation()
    gemini.say(play.MACRO, "It is tidy")
    gemini.write("answer.json", {"hookSpecificOutput": {"additionalContext": play.MEMORY}})
    gemini.say(play.MISTAKE, play.REPLIES[play.MISTAKE])
    gemini.say("/rewind", "Stay at current position")
    gemini.press("Up", "Enter", "Enter", "C-e", "C-u")
    gemini.say(play.CORRECTION, play.REPLIES[play.CORRECTION])
    gemini.say("/compress", "history compressed")
    gemini.say(play.AFTER_COMPACTION, play.REPLIES[play.AFTER_COMPACTION])
    gemini.press("!")
    gemini.say("expr 6 + 36", r"\b42\b")
    gemini.press("Escape")
    gemini.quit("/quit")
    gemini.run("gemini", "--resume", "latest", "--prompt", play.AFTER_RESUMING)
    gemini.keep(
        f"gemini-cli-{gemini.version('gemini')}", ".gemini/tmp/*/chats/**/*.jsonl", ".gemini/tmp/*/.project_root"
    )
