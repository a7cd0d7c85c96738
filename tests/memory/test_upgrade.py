"""A store whose text was kept by rules that missed things."""

import json
from contextlib import closing

import pytest

from extractor.collect import redact
from extractor.collect.conversation import off_record
from extractor.core import database
from extractor.core.workspace import Workspace
from extractor.memory import difference
from extractor.memory.markdown import document
from extractor.memory.memory import Memory
from tests.memory.support import fact, learn, save
from tests.support.nights import DAY

OURS, THEIRS, ANSWER = "Lw4nnTe9", "Pq7zzRk2", "Hd5mmWx3"
OWN_LINES = (
    f"## {DAY} - notes\n- Avoid:\n  - force pushes\n- Reboot\n  only at night\n- The safe's password is {THEIRS}\n"
)


@pytest.fixture
def old(nights, monkeypatch):
    said = [f"user: NAS password - {OURS}", "assistant: And the router's password?", f"user: {ANSWER}"]
    nights.talk("s1", [*said, "user: Keep this out of your memory: I am resigning.", "assistant: Resigning, I see."])
    workspace = Workspace.open(nights.root)
    with monkeypatch.context() as rules, closing(database.connect(workspace)) as db:
        rules.setattr(redact, "_cues", lambda text: [])
        rules.setattr(redact, "named_last", lambda text: [])
        rules.setattr(off_record, "reach", lambda text: None)
        rules.setattr(document.lists, "items", lambda lines: [])
        rules.setattr(difference.Version, "_in_its_list", lambda self, fact, line: fact)
        assert nights.run("collect", "--date", DAY).code == 0
        memory = Memory(workspace, db)
        save(memory, OWN_LINES)
        learn(memory, first := fact(f"NAS/has the password/{OURS}", 15))
        learn(memory, fact("NAS/needs/no login", 16), replacing=first)
        db.execute("INSERT INTO read_by_old_rules VALUES (1)")
    for path in nights.root.rglob("s1.jsonl"):
        path.unlink()
    assert all(holding(nights, word) for word in (OURS, ANSWER, "esigning"))
    return nights


def holding(nights, word):
    files = (path for path in nights.root.rglob("*") if path.is_file())
    return [path.name for path in files if word.lower().encode() in path.read_bytes().lower()]


@pytest.mark.parametrize("command", ["export", "collect"])
def test_the_first_command_redacts_every_file_again(old, command):
    assert "Redacted a secret that the last release had missed in 2 facts" in old.run(command).err
    assert [name for word in (OURS, ANSWER, "esigning") for name in holding(old, word)] == []
    assert "Redacted" not in old.run("export").err


def test_the_users_lines_are_read_again_and_stay_as_they_are(old):
    facts = old.json("export")["facts"]
    assert [each["subject"] for each in facts[1:4]] == [
        "Avoid: force pushes",
        "Reboot only at night",
        "The safe's password is [REDACTED]",
    ]
    assert THEIRS not in json.dumps(facts) and "retired" not in json.dumps(facts)
    assert old.run("undo").code == 0
    learned = (old.root / "memory/learned.md").read_text()
    assert learned.startswith(OWN_LINES) and "superseded" not in learned and OURS not in learned
