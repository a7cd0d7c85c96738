"""Goose, one run for each prompt. It has no undo in a terminal, where one edits the conversation instead."""

import sys

from tests.real_agents.chat_server import Call, ChatServer
from tests.real_agents.record import stage as play
from tests.real_agents.record.database import keep_database

SCRIPT = play.REPLIES | {
    play.COMMAND: Call("shell", {"command": "echo port=8080"}, play.PORT_IS_SET),
    play.DELEGATION: Call("delegate", {"instructions": play.TASK}, play.HELPER_IS_DONE),
    "In this fork: releases go out on Fridays.": "Fridays, then.",
    "Tidy the changelog.": "It is tidy.",
}
EDITOR = f"""#!{sys.executable}
import pathlib, sys
path = pathlib.Path(sys.argv[1])
text = path.read_text()
path.write_text(text[: text.rindex("\\n- id:", 0, text.index({play.MISTAKE!r})) + 1])
"""


def prepare(home, model):
    stage = play.Stage(home, OPENAI_API_KEY="dummy", OPENAI_HOST=model.url, GOOSE_DISABLE_KEYRING="1")
    settings = "GOOSE_PROVIDER: openai\nGOOSE_MODEL: scripted\nGOOSE_TELEMETRY_ENABLED: false\n"
    stage.write(".config/goose/config.yaml", settings)
    return stage


def test_record(home):
    stage = prepare(home, ChatServer(SCRIPT))
    stage.write("editor", EDITOR)
    (home / "editor").chmod(0o755)
    stage.write("tidy.yaml", "title: Tidy\ndescription: Tidies\nprompt: Tidy the changelog.\n")

    def say(text):
        stage.run("goose", "run", "--name", "billing", "--resume", "--text", text)

    stage.run("goose", "run", "--name", "billing", "--text", play.DECISION)
    for text in play.COMMAND, play.DELEGATION, play.MISTAKE:
        say(text)
    stage.start(f"EDITOR={home}/editor goose session --name billing --resume --edit", "goose is ready")
    stage.say(play.CORRECTION, "The table stays")
    stage.quit("/exit")
    for text in "/compact", play.AFTER_COMPACTION, play.AFTER_RESUMING:
        say(text)
    stage.start("goose session --name billing --resume --fork", "goose is ready")
    stage.say("In this fork: releases go out on Fridays.", "Fridays, then")
    stage.quit("/exit")
    stage.run("goose", "run", "--recipe", home / "tidy.yaml")
    tables = "schema_version", "sessions", "messages"
    keep_database(
        stage,
        f"goose-{stage.version('goose')}",
        ".local/share/goose/sessions/sessions.db",
        tables,
        blank=["extension_data"],
    )
