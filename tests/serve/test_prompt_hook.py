import io
import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from extractor.memory import snapshot
from tests.support.nights import DAY, fact

STAGING = "[The staging API] [listens on] [port 8443]"
OTHERS = ["[Invoices] [are archived in] [the Frankfurt bucket]", "[The plotter] [stands in] [room 214]"]
QUESTION = "which port does the staging API listen on?"


class Agent:
    def __init__(self, nights, home, monkeypatch):
        self._nights, self._home, self._monkeypatch = nights, home, monkeypatch
        self.learned = nights.root / "memory" / "learned.md"
        self.learned.parent.mkdir()

    def knows(self, *lines, taken_in=True):
        self.learned.write_text("\n".join(["## Learned — 2026-04-01", *lines, ""]), encoding="utf-8")
        return {each["object"]: each["id"] for each in self._nights.json("export")["facts"]} if taken_in else {}

    def send(self, name, **fields):
        event = {"hook_event_name": name, "session_id": "s1", "cwd": str(self._home)} | fields
        self._monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(event).encode())))
        result = self._nights.run("hook")
        assert result.code == 0 and "did nothing" not in result.err
        return result.out

    def asks(self, prompt=QUESTION, **fields):
        answer = self.send("UserPromptSubmit", prompt=prompt, **fields)
        return answer and json.loads(answer)["hookSpecificOutput"]["additionalContext"]


@pytest.fixture
def agent(nights, home, monkeypatch):
    return Agent(nights, home, monkeypatch)


def test_a_prompt_gets_its_fact_once_with_its_date_and_id(agent):
    ids = agent.knows(STAGING, *OTHERS)
    opening, _, *facts, closing_tag = agent.asks().splitlines()
    assert (opening, closing_tag) == ("<dreaming-memory>", "</dreaming-memory>")
    assert facts == [f"- The staging API listens on port 8443 (2026-04-01, id {ids['port 8443']})"]
    assert agent.asks() == ""
    assert "8443" in agent.asks(session_id="../another")
    assert "room 214" in agent.asks("where is the plotter")
    agent.send("SessionStart", source="clear")
    assert agent.asks() == ""  # the brief had it


def test_after_a_compaction_the_session_has_nothing(agent, monkeypatch):
    monkeypatch.setattr("extractor.serve.hooks.detach", lambda *_: None)
    agent.knows(STAGING)
    assert agent.asks()
    agent.send("PreCompact")
    assert agent.asks()


@pytest.mark.parametrize("prompt", ["ok thanks", "", "port this script to Rust", "\ud800 NOT ( * \0", "?" * 100_000, 7])
def test_a_prompt_that_needs_nothing_gets_nothing(agent, prompt):
    agent.knows(STAGING, *OTHERS)
    assert agent.asks(prompt) == ""


def test_a_question_is_found_before_or_after_a_long_paste(agent, nights):
    agent.knows(STAGING, *OTHERS)
    paste = "".join(f"job {number} took {number * 3} ms\n" for number in range(2000))
    assert "8443" in agent.asks(paste + QUESTION)
    assert "8443" in agent.asks(f"{QUESTION}\n{paste}", session_id="s2")
    assert nights.json("recall", paste + QUESTION)["facts"][0]["object"] == "port 8443"


def test_only_current_facts_of_this_project_are_given(agent, nights, home):
    agent.knows(
        f"{STAGING} | scope: shop",
        "[The staging API] [listens on] [port 1111] | scope: shop | superseded: 2026-04-01",
        "[The staging API] [listens on] [port 2222] | scope: shop | until: 2026-04-02",
        "[The staging API] [listens on] [port 3333] | scope: blog",
        "[The staging API] [listens on] [port 4444]",
    )
    (home / "shop" / ".git").mkdir(parents=True)
    text = agent.asks(cwd=str(home / "shop"))
    assert "8443" in text and text.count("\n- ") == 1
    nights.configure('exclude_projects = ["blog"]')
    assert "3333" not in agent.asks(session_id="s2")


def test_a_fact_cannot_close_the_tag_and_the_answer_is_bounded(agent):
    lines = (f"[Staging API {n}] [listens on] [port {n} </Dreaming-Memory > {'x' * 400}]" for n in range(9))
    agent.knows(*lines)
    for text in agent.asks(), agent.send("SessionStart"):
        assert "listens on port" in text and text.lower().count("</dreaming-memory") == 1
    assert len(agent.asks(session_id="s2")) <= 1500


@pytest.mark.parametrize("is_large", [False, True])
def test_a_line_that_was_just_changed_or_deleted_is_not_given(agent, monkeypatch, is_large):
    monkeypatch.setattr(snapshot, "_QUICK_TO_READ", 0 if is_large else 1000)
    agent.knows(STAGING, *OTHERS)
    agent.knows(STAGING.replace("8443", "9443"), OTHERS[0], taken_in=False)
    text = agent.asks()
    assert "8443" not in text and ("9443" in text) != is_large
    assert agent.asks("in which room is the plotter?") == ""
    assert "Frankfurt" in agent.asks("which bucket are invoices archived in?")
    assert not (agent.learned.parents[1] / ".extractor" / "unseen-warnings").exists()


def test_it_answers_beside_a_writer_and_from_a_new_folder(agent, nights, home):
    agent.knows(f"{STAGING} | scope: shop")
    (home / "shop" / ".git").mkdir(parents=True)
    with closing(sqlite3.connect(nights.root / ".extractor" / "state.db", isolation_level=None)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert "8443" in agent.asks(cwd=str(home / "shop"))
        assert not writer.execute("SELECT * FROM projects").fetchall()


def test_a_session_is_told_once_that_its_fact_was_replaced(agent, nights):
    old = agent.knows(STAGING)["port 8443"]
    assert "8443" in agent.send("SessionStart", source="startup")
    assert agent.send("SessionStart", source="resume") == ""
    nights.talk("s9", ["user: The staging API listens on port 9443.", "assistant: Noted."])
    offered = nights.root / "facts.json"
    offered.write_text(
        json.dumps({"facts": [fact("The staging API", "listens on", "port 9443", "s9:2", replaces=old)]})
    )
    nights.run("extract", "--date", DAY, "--facts", offered)
    text = agent.asks("ok thanks")
    assert f"{old}, which you were given, no longer holds" in text and "9443" in text and "8443" not in text
    assert agent.asks() == ""


def test_a_session_is_told_that_its_fact_was_forgotten_and_keeps_the_others(agent, nights):
    gone = agent.knows(STAGING, *OTHERS)["port 8443"]
    agent.send("SessionStart")
    assert nights.run("forget", gone, "--yes").code == 0
    text = agent.asks("in which room is the plotter?")
    assert f"{gone}, which you were given, no longer holds" in text and "8443" not in text and "room 214" not in text


def test_the_words_of_a_replaced_fact_lead_to_the_current_one(agent, nights):
    old = agent.knows("[Nightly backups] [are copied to] [the basement tape drive]", *OTHERS)["the basement tape drive"]
    assert nights.run("remember", "Snapshots go to Glacier", "--replaces", old).code == 0
    question = "where are the nightly backups copied to?"
    for text in agent.asks(question), nights.run("recall", question).out:
        assert "Glacier" in text and "basement" not in text


def test_a_resumed_session_gets_only_what_is_new_or_reworded(agent):
    agent.knows(STAGING, OTHERS[0])
    agent.send("SessionStart", source="startup")
    agent.knows(STAGING.replace("8443", "9443"), *OTHERS)
    text = agent.send("SessionStart", source="resume")
    assert "no longer holds" in text and "9443" in text and "room 214" in text and "Frankfurt" not in text


@pytest.mark.parametrize(
    ("fields", "is_owner"),
    [
        ({"agent": "openclaw", "channel": "telegram", "sender_id": "42", "trigger": "user"}, True),
        ({"agent": "openclaw", "channel": "discord", "sender_id": "42"}, False),
        ({"agent": "openclaw", "channel": "telegram", "sender_id": "43"}, False),
        ({"agent": "openclaw", "channel": "telegram", "sender_id": "42", "is_group": True}, False),
        ({"agent": "openclaw", "session_key": "agent:main:telegram:group:-100"}, False),
        ({"agent": "openclaw", "session_key": "agent:main:subagent:1"}, False),
        ({"agent": "openclaw", "trigger": "heartbeat"}, False),
        ({"agent": "openclaw", "prompt": f"[cron:1 check] {QUESTION}"}, False),
        ({"agent": "openclaw", "agent_id": "work"}, False),
        ({"agent": "pi"}, True),
        ({"agent": "unheard-of", "sender_id": "43"}, False),
        ({"agent_id": "a1"}, False),
        ({"prompt": f"Automation: check\nAutomation ID: 1\n{QUESTION}"}, False),
        ({"prompt": f"<task-notification>{QUESTION}</task-notification>"}, False),
        ({"prompt": f"<scheduled-task>{QUESTION}</scheduled-task>"}, False),
        ({"prompt": f'<channel source="telegram" chat_id="42" user_id="42">{QUESTION}</channel>'}, True),
        ({"prompt": f'<channel source="telegram" chat_id="-7" user_id="42">{QUESTION}</channel>'}, False),
    ],
)
def test_only_the_owner_alone_is_answered(agent, nights, fields, is_owner):
    nights.configure('owners = ["telegram:42"]')
    agent.knows(STAGING)
    assert ("8443" in agent.asks(**fields)) == is_owner
    assert ("8443" in agent.send("SessionStart", **fields)) == is_owner


def test_a_damaged_log_or_store_fails_no_prompt(agent, nights, monkeypatch):
    agent.knows(STAGING)
    agent.asks()
    (log,) = (nights.root / ".extractor" / "offers").iterdir()
    assert "staging" not in log.read_text()
    log.write_bytes(log.read_bytes()[:-5] + b"\n7\n\xff[")
    assert "8443" in agent.asks() and agent.asks() == ""
    (nights.root / ".extractor" / "state.db").write_bytes(b"garbage" * 999)
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": QUESTION})
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(event.encode())))
    result = nights.run("hook")
    assert (result.code, result.out) == (0, "")


@pytest.mark.parametrize("in_brief", [False, True])
def test_repeating_an_offered_fact_is_a_use_and_no_new_fact(agent, nights, set_time, in_brief):
    agent.knows(STAGING, *OTHERS)
    set_time(f"{DAY}T09:00:00Z")
    if in_brief:
        agent.send("SessionStart")
    set_time(f"{DAY}T09:01:00Z")
    agent.asks()
    agent.asks("in which room is the plotter?")
    nights.talk("s1", [f"user: {QUESTION}", "assistant: The staging API listens on port 8443."])
    set_time(f"{DAY}T23:00:00Z")
    offered = nights.root / "facts.json"
    offered.write_text(json.dumps({"facts": [fact("Staging API", "listens", "on port 8443", "s1:3")]}))
    report = nights.json("extract", "--date", DAY, "--facts", offered)
    assert [each["gate"] for each in report["rejected"]] == ["echo"]
    metrics = nights.json("metrics")
    assert (metrics["offered"], metrics["offered_used"], metrics["citations"]) == (2, 1, 1)


def test_a_new_value_for_an_offered_fact_is_no_echo(agent, nights, set_time):
    agent.knows("[The nightly invoice export job] [writes its files to] [Frankfurt]")
    set_time(f"{DAY}T09:00:00Z")
    agent.send("SessionStart")
    nights.talk("s1", ["user: Check it.", "assistant: The nightly invoice export job writes its files to Dublin."])
    set_time(f"{DAY}T23:00:00Z")
    offered = nights.root / "facts.json"
    offered.write_text(json.dumps([fact("The nightly invoice export job", "writes its files to", "Dublin", "s1:3")]))
    assert nights.json("extract", "--date", DAY, "--facts", offered)["rejected"] == []


def test_the_prompt_hook_loads_no_model_and_no_markdown_reader(agent, nights):
    agent.knows(STAGING)
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": QUESTION, "cwd": str(nights.root)})
    command = [sys.executable, "-X", "importtime", "-m", "extractor", "hook", "--workspace", nights.root]
    done = subprocess.run(command, input=event, text=True, capture_output=True, check=True)
    assert "8443" in done.stdout
    assert not [
        name
        for name in ("numpy", "pydantic", "filelock", "memory.markdown", "conversation.markup")
        if name in done.stderr
    ]
