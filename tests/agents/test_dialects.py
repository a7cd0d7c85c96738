"""Each agent's own hook events get their answer in its own form."""

import io
import json
import sys

import json5
import pytest

from tests.support.cli import run

QUESTION = "Which port does the staging API listen on?"
SESSION = {"session_id": "s1"}
CURSOR = {"conversation_id": "s1", "workspace_roots": []}


@pytest.fixture
def send(nights, monkeypatch):
    (nights.root / "memory").mkdir()
    lines = (
        "## Learned — 2026-04-01\n[The staging API] [listens on] [port 8443]\n[The plotter] [stands in] [room 214]\n"
    )
    (nights.root / "memory/learned.md").write_text(lines, encoding="utf-8")
    nights.run("export")

    def send(program, name, fields):
        event = json.dumps({"hook_event_name": name} | fields).encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(event)))
        done = nights.run("hook", "--agent", program)
        assert done.code == 0
        return done

    return send


def nested(name):
    return lambda text: {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}


class _HasTheFact:
    def __eq__(self, text):
        return text.startswith("<dreaming-memory>") and "port 8443" in text


@pytest.mark.parametrize(
    ("program", "name", "fields", "form"),
    [
        ("gemini-cli", "BeforeAgent", SESSION | {"prompt": QUESTION}, nested("BeforeAgent")),
        ("gemini-cli", "SessionStart", SESSION | {"source": "resume"}, nested("SessionStart")),
        ("qwen-code", "UserPromptSubmit", SESSION | {"submitted_prompt": QUESTION}, nested("UserPromptSubmit")),
        ("qwen-code", "SessionStart", SESSION, nested("SessionStart")),
        ("copilot-cli", "UserPromptSubmit", SESSION | {"prompt": QUESTION}, lambda text: {"additionalContext": text}),
        ("cursor", "sessionStart", CURSOR, lambda text: {"additional_context": text}),
        (
            "cursor",
            "beforeSubmitPrompt",
            CURSOR | {"prompt": QUESTION},
            lambda text: {"additional_context": text, "continue": True},
        ),
    ],
)
def test_an_event_is_answered_in_the_agents_form(send, program, name, fields, form):
    assert json.loads(send(program, name, fields).out) == form(_HasTheFact())


def test_cursors_conversation_is_the_session(send):
    event = "cursor", "beforeSubmitPrompt", CURSOR | {"prompt": QUESTION}
    assert [bool(send(*event).out) for _ in range(2)] == [True, False]


@pytest.mark.parametrize(
    ("program", "name", "fields"),
    [
        ("gemini-cli", "BeforeAgent", {"prompt": f"See @a.md\n--- Content from referenced files ---\n{QUESTION}"}),
        ("qwen-code", "UserPromptSubmit", {"prompt": QUESTION}),
        ("copilot-cli", "UserPromptSubmit", {"prompt": QUESTION, "agent_id": "helper"}),
    ],
)
def test_words_that_the_owner_did_not_type_get_nothing(send, program, name, fields):
    done = send(program, name, SESSION | fields)
    assert (done.out, done.err) == ("", "")


def test_a_misspelt_agent_is_named_and_blocks_no_prompt(send):
    done = send("gemini", "BeforeAgent", {"prompt": QUESTION})
    assert done.out == ""
    assert "gemini-cli" in done.err


@pytest.mark.parametrize(
    ("program", "name", "theirs", "event"),
    [
        ("gemini-cli", ".gemini/settings.json", '{\n  // mine\n  "ui": {"theme": "ANSI"}\n}\n', "BeforeAgent"),
        ("qwen-code", ".qwen/settings.json", '{\n  // mine\n  "$version": 4\n}\n', "UserPromptSubmit"),
        ("cursor", ".cursor/hooks.json", '{"version": 1, "hooks": {"stop": [{"command": "say done"}]}}', "stop"),
    ],
)
def test_hooks_name_their_agent_and_leave_the_users_settings_as_they_were(
    home, monkeypatch, program, name, theirs, event
):
    monkeypatch.setenv("PATH", "")
    (home / name).parent.mkdir()
    (home / name).write_text(theirs)
    assert run("init", "--yes", "--skip", "schedule", "--model", "local", "--timezone", "UTC").code == 0
    last = json5.loads((home / name).read_text())["hooks"][event][-1]
    [ours] = [last] if program == "cursor" else last["hooks"]
    assert f" --agent {program} " in ours["command"]
    assert run("init", "--yes", "--remove").code == 0
    assert (home / name).read_text() == theirs
