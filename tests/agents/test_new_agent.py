"""An agent is one file: with nothing else changed, `collect` reads it and `init` sets it up."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from extractor import agents

TOY = '''
"""Toy keeps a log of each chat, and its older chats as one JSON document each."""

import json
import zlib
from pathlib import Path

from extractor.agents.shared.agent import Agent, Installation, McpSettings, Vocabulary
from extractor.agents.shared.hooks import Hook, HookSettings
from extractor.agents.shared.reader import Reader, Said
from extractor.agents.shared.store import Store, StoredSession


class ToyReader(Reader):
    @staticmethod
    def recognises(record, path):
        return "toy" in record

    def read(self, line):
        record = json.loads(line)
        self.conversation.set_time(record["at"])
        if record["toy"] == "asked":
            self.conversation.person_said(record["id"], Said(record["words"]))
        else:
            self.conversation.assistant_said(record["id"], record["words"], final=True)


class ToyDocument(Store):
    title, file_names = "Toy's chat", r".*\\.toy\\.json"

    def sessions(self):
        chat = json.loads(self.path.read_bytes())
        lines = [(number, 0, json.dumps(record).encode()) for number, record in enumerate(chat["records"], 1)]
        check = lambda end: str(zlib.crc32(repr(lines[:end]).encode()))
        yield StoredSession("", chat["id"], len(lines), check, lambda first: lines[first - 1 :])


def find():
    if (folder := Path.home() / ".toy").is_dir():
        mcp = McpSettings(folder / "toy.toml", "toml", ("tools",))
        hooks = HookSettings(folder / "hooks.json", ".toy/hooks.json", (Hook("Begin", 5000, ("SessionStart",)),))
        yield Installation("toy", "Toy", folder / "chats", folder, folder / "TOY.md", mcp, hooks)


AGENT = Agent(
    "toy", "Toy", ToyReader, find, ToyDocument,
    vocabulary=Vocabulary(scheduled=("Toy alarm:",)), mistaken_for=("claude-code",),
)
'''
# A folder that is added to the package stands for a file that is put into it.
_WITH_TOY = """
import runpy, sys, extractor.agents
extractor.agents.__path__.append(sys.argv.pop(1))
runpy.run_module("extractor", run_name="__main__")
"""


def records(*words):
    """With the keys that Claude Code is known by."""
    shared = {"type": "chat", "sessionId": "s", "at": "2026-04-14T09:00:00Z"}
    kinds = ["asked", "answered"] * len(words)
    return [shared | {"toy": kinds[number], "id": number + 1, "words": each} for number, each in enumerate(words)]


@pytest.fixture
def chats(home):
    (home / ".toy/chats").mkdir(parents=True)
    return home / ".toy/chats"


@pytest.fixture
def run(tmp_path_factory, home):
    folder = tmp_path_factory.mktemp("agents")
    (folder / "toy.py").write_text(TOY)

    def run(*words, code=0):
        command = [sys.executable, "-c", _WITH_TOY, folder, *words, "--workspace", home / "memory", "--format", "json"]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PATH": ""})
        assert done.returncode == code, done.stdout + done.stderr
        return json.loads(done.stdout)

    return run


def test_collect_reads_its_logs_and_its_rewritten_documents(run, chats):
    log = records("Use port 8443.", "Done.", "Toy alarm: tidy up", "Tidied.")
    (chats / "new.jsonl").write_text("".join(json.dumps(record) + "\n" for record in log))
    collect = "collect", "--date", "2026-04-14", "--sessions", chats
    for words in (["Use Redis."], ["Use Valkey.", "Noted."]):
        (chats / "a.toy.json").write_text(json.dumps({"id": "old", "records": records(*words)}, indent=1))
        text = Path(run(*collect)["path"]).read_text()
    assert sorted(text.strip().split("\n\n")) == [
        "# session new (toy, main)\n[1] user: Use port 8443.\n[2] assistant: Done.",
        "# session old (toy, main)\n[1] user: Use Valkey.\n[2] assistant: Noted.",
    ]
    (chats / "a.toy.json").write_text("{")
    assert run(*collect, code=1)["errors"][0].startswith("Cannot read Toy's chat")


def test_init_sets_it_up_and_takes_that_back(run, chats, home):
    run("init", "--yes", "--agents", "toy", "--skip", "schedule", "--model", "local", "--timezone", "UTC")
    toy = chats.parent
    assert tomllib.loads((home / "memory/extractor.toml").read_text())["sessions"] == [str(chats)]
    assert "mcp" in tomllib.loads((toy / "toy.toml").read_text())["tools"]["dreaming-extractor"]["args"]
    ((event, (group,)),) = json.loads((toy / "hooks.json").read_text())["hooks"].items()
    assert (event, group["hooks"][0]["timeout"]) == ("Begin", 5000)
    assert " SessionStart || true" in group["hooks"][0]["command"]
    assert "learned.md" in (toy / "TOY.md").read_text()
    assert (toy / "skills/skill-dreaming-extractor/SKILL.md").exists()
    run("init", "--yes", "--remove")
    assert list(toy.iterdir()) == [chats]


def test_each_agent_is_named_as_its_file_is():
    assert all(agents.named(agent.program) is agent for agent in agents.every())
    assert agents.named("ocas") is None
