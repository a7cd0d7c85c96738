"""Plays one conversation to a real agent in a terminal, and keeps what the agent wrote as a sample.

tests/real_agents/run.sh tests/real_agents/record/gemini_cli.py
"""

import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

from tests.agents.cases import SAMPLES

PATIENCE = 180
DECISION = "We decided to move billing from MySQL to PostgreSQL 16."
COMMAND = "Set the staging API port to 8080."
MENTION = "Keep @notes.md in mind."
DELEGATION = "Have a helper audit the backups."
TASK = "Check the backup schedule and report it."
CHOICE, QUESTION = "Pick a queue for the jobs.", "Which queue?"
OPTIONS = [{"label": "Redis", "description": "Already deployed"}, {"label": "Kafka", "description": "A new cluster"}]
MACRO, MACROS_TEXT = "/tidy but spare the tests", "Tidy the code as our guide says. {{args}}"
MISTAKE = "Drop the audit table."
CORRECTION = "Keep the audit table."
AFTER_COMPACTION = "Releases go out on Thursdays."
AFTER_RESUMING = "Dana reviews all schema changes."
OPENING, ENDING = [DECISION, COMMAND, MENTION, CHOICE], [CORRECTION, AFTER_COMPACTION, AFTER_RESUMING]
REPLIES = {
    DECISION: "Billing will use PostgreSQL 16.",
    "in mind.": "I have read the notes.",
    TASK: "Audit result: backups run at 02:00 UTC.",
    "spare the tests": "It is tidy.",
    "<task-notification>": "The audit has come back.",
    MISTAKE: "The table is dropped.",
    CORRECTION: "The table stays.",
    AFTER_COMPACTION: "Thursdays it is.",
    AFTER_RESUMING: "I will ask Dana.",
}
PORT_IS_SET, HELPER_IS_DONE, QUEUE_IS_CHOSEN = "The staging port is set.", "A helper has the audit.", "Redis, then."
MEMORY = "<dreaming-memory>\n- The cache listens on port 6379.\n</dreaming-memory>"
_LONGEST_TEXT = 600  # anything longer is the vendor's own prompt


class Stage:
    def __init__(self, home, **env):
        self.home, self.project = home, home / "proj"
        self.project.mkdir()
        (self.project / "notes.md").write_text("The office plant is a fern.\n")
        path = f"{os.environ['AGENTS_BIN']}:{os.defpath}"
        self.env = {"HOME": str(home), "PATH": path, "LANG": "C.UTF-8", "SHELL": "/bin/sh", "TZ": "UTC", **env}

    def write(self, name, content):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))

    def hook(self):
        """One that prints answer.json, which is empty at first."""
        self.write("answer.json", "")
        return [{"hooks": [{"type": "command", "command": f"cat {self.home}/answer.json"}]}]

    def run(self, *words):
        options = {"env": self.env, "cwd": self.project, "stdin": subprocess.DEVNULL, "timeout": PATIENCE}
        done = subprocess.run(words, capture_output=True, text=True, **options)
        assert done.returncode == 0, f"{words}\n{done.stdout}\n{done.stderr}"
        return done.stdout

    def version(self, program):
        return re.search(r"\d+\.\d+\.\d+", self.run(program, "--version"))[0]

    def tmux(self, *words):
        return self.run("tmux", "-S", self.home / "tmux", *words)

    def start(self, command, ready):
        self.tmux("new-session", "-d", "-x", "140", "-y", "200", f"{command}; echo It has ended.; cat")
        self.wait_for(ready)

    def wait_for(self, pattern):
        deadline = time.monotonic() + PATIENCE
        while not re.search(pattern, screen := self.tmux("capture-pane", "-p")):
            assert time.monotonic() < deadline, f"{pattern!r} never appeared on\n{screen}"
            time.sleep(1)
        time.sleep(2)  # until it takes keys again

    def press(self, *keys, pause=2):
        for key in keys:
            self.tmux("send-keys", key)
            time.sleep(pause)  # keys that come quickly are taken for a paste

    def say(self, text, then):
        self.tmux("send-keys", "-l", text)
        time.sleep(2)
        self.press("Enter")
        self.wait_for(then)

    def begin_the_conversation(self):
        self.say(DECISION, REPLIES[DECISION])
        self.say(COMMAND, PORT_IS_SET)
        self.say(MENTION, "I have read the notes")
        self.say(CHOICE, "A new cluster")
        self.press("Enter")
        self.wait_for(QUEUE_IS_CHOSEN)
        self.say(DELEGATION, HELPER_IS_DONE)

    def quit(self, command):
        self.say(command, "It has ended")
        self.tmux("kill-server")

    def keep(self, name, *patterns):
        """With /home/user for the scratch home, and without long texts. Lines and ids stay as they were."""
        shutil.rmtree(SAMPLES / name, ignore_errors=True)
        for path in (path for pattern in patterns for path in self.home.glob(pattern)):
            text = path.read_text()
            if path.suffix == ".jsonl":
                records = (_shortened(json.loads(line)) for line in text.splitlines())
                text = "".join(json.dumps(each, separators=(",", ":"), ensure_ascii=False) + "\n" for each in records)
            copy = SAMPLES / name / self._anonymous(str(path.relative_to(self.home)))
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(self._anonymous(text))

    def _anonymous(self, text):
        text = text.replace(str(self.home), "/home/user").replace(re.sub(r"\W|_", "-", str(self.home)), "-home-user")
        return text.replace(str(Path(os.environ["AGENTS_BIN"]).parent), "/opt/agents")


def _shortened(value):
    if isinstance(value, dict):
        return {key: _shortened(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_shortened(each) for each in value]
    if isinstance(value, str) and len(value) > _LONGEST_TEXT:
        opening, closing = re.match(r"\s*(<[\w:-]+>)?", value), re.search(r"(</[\w:-]+>)?\s*$", value[-100:])
        return f"{opening[0]}[vendor text removed]{closing[0]}"
    return value
