"""What holds for every agent. One that has no file in cases/ fails."""

import json
import os
import random
import re
from contextlib import closing
from pathlib import Path

import pytest

from extractor import agents
from extractor.core import database
from extractor.core.workspace import Workspace
from tests.agents.subject import Subject
from tests.support.nights import DAY, told
from tests.support.transcripts import write_jsonl

PROGRAMS = [agent.program for agent in agents.every() if agent.find]
MEMORY = "<dreaming-memory>\n- The cache listens on port 6379.\n</dreaming-memory>"


@pytest.fixture(params=PROGRAMS)
def agent(request, home, workspace, db, monkeypatch):
    monkeypatch.setenv("PATH", "")
    return Subject(request.param, home, workspace, db)


def test_what_the_person_typed_is_kept_once_with_the_replies(agent):
    turns = agent.sample()
    assert [turn.text for turn in turns if turn.role != "assistant"] == agent.case.typed
    replies = [turn.text for turn in turns if turn.role == "assistant"]
    assert agent.case.replies
    assert [replies.count(reply) for reply in agent.case.replies] == [1] * len(agent.case.replies)
    assert (agent.scan.warnings, agent.scan.errors) == ([], [])


@pytest.mark.parametrize("kind", ["injected", "undone", "subagent"])
def test_text_that_is_not_the_conversation_is_left_out(agent, kind):
    if (phrases := getattr(agent.case, kind)) is None:
        pytest.skip("the agent has none")
    said = "\n".join(turn.text for turn in agent.sample())
    written = b"".join(agent.files().values())
    assert phrases
    assert [phrase for phrase in phrases if phrase.encode() not in written] == []
    assert [phrase for phrase in phrases if phrase in said] == []


@pytest.mark.parametrize("prompt", [f"{MEMORY}\n\nRestart it.", f"Restart it.\n\n{MEMORY}"], ids=["before", "after"])
def test_our_own_memory_is_not_the_persons_word(agent, prompt):
    agent.write([f"user: {prompt}", "assistant: Done."])
    asked, answered = agent.turns()
    assert (asked.text, answered.text) == ("Restart it.", "Done.")
    assert [excerpt.kind for excerpt in answered.excerpts if "port 6379" in excerpt.text] == ["memory"]


def test_turns_belong_to_their_program_and_project(agent):
    assert {(turn.program, turn.scope) for turn in agent.sample()} == {(agent.program, agent.case.scope)}


def test_reading_changes_none_of_the_agents_files(agent):
    agent.case.sample(agent.home)
    before = agent.files()
    assert agent.turns(agent.case.day)
    assert agent.files() == before


def test_a_session_that_grows_or_is_written_again_is_paid_for_once(agent, port_model):
    lines = []
    for service, port in ("API", 8443), ("queue", 5672), ("proxy", 3128):
        lines += told(service, port)
        for _ in range(2):
            agent.write(lines)
            assert agent.run_on_the_day("extract").code == 0
        assert [fact["object"] for fact in agent.run("export").json["facts"]][-1] == f"port {port}"
    assert len(port_model.texts) == 3


def test_a_sample_read_as_it_was_being_written_gives_the_same_turns(agent, tmp_path):
    agent.case.sample(agent.home)
    logs = {
        path: content.splitlines(keepends=True) for path, content in agent.files().items() if path.suffix == ".jsonl"
    }
    for length in range(0, max(map(len, logs.values()), default=0), 3):
        for path, lines in logs.items():
            path.write_bytes(b"".join(lines[: length + 1]))
        agent.turns(agent.case.day)
    for path, lines in logs.items():
        path.write_bytes(b"".join(lines))
    in_steps = agent.turns(agent.case.day)
    other = Workspace.open(tmp_path / "other")
    with closing(database.connect(other)) as db:
        at_once = Subject(agent.program, agent.home, other, db).turns(agent.case.day)
    assert {turn.key: turn.text for turn in in_steps} == {turn.key: turn.text for turn in at_once}


def test_a_citation_outlasts_the_sessions_growth_and_its_deletion(agent, port_model):
    lines = ["user: Hello.", "assistant: Hi.", *told("API", 8443)]
    agent.write(lines)
    agent.run_on_the_day("extract")
    [cited] = agent.run("why", "8443").json["evidence"]
    assert (cited["role"], cited["quote"]) == ("user", "The API listens on port 8443.")

    agent.write([*lines, *told("queue", 5672)])
    session, line = re.fullmatch(r"(.+):(\d+)", cited["source"]).groups()
    assert [turn.text for turn in agent.turns() if turn.session.startswith(session) and turn.line == int(line)] == [
        cited["quote"]
    ]
    for path in agent.files():
        path.unlink()
    agent.run_on_the_day("extract")
    assert agent.run("why", "8443").json["evidence"] == [cited]


def test_an_unknown_version_is_named_and_never_read_as_empty(agent):
    path = agent.case.write_unknown(agent.home)
    for _ in range(2):  # the second time, the file has not changed
        done = agent.run_on_the_day("collect")
        assert done.code == 1
        assert any(str(path) in error for error in done.json["errors"]), done.out


def _damaged(value, chance):
    """With some of its values, at any depth, of another type."""
    if chance.random() < 0.04:
        return chance.choice([None, 7, -1.5, True, "", "?", [], [None], [[7]], {}, {"text": 7}])
    if isinstance(value, dict):
        return {key: _damaged(each, chance) for key, each in value.items()}
    return [_damaged(each, chance) for each in value] if isinstance(value, list) else value


def test_records_of_the_wrong_shape_never_stop_a_reading(agent):
    agent.case.sample(agent.home)
    logs = {path: content.splitlines() for path, content in agent.files().items() if path.suffix == ".jsonl"}
    if not logs:
        pytest.skip("the agent writes no JSON Lines")
    chance, turns = random.Random(1), 0
    for _ in range(10):
        for path, lines in logs.items():
            write_jsonl(path, [_damaged(json.loads(line), chance) for line in lines])
        turns += len(agent.turns(agent.case.day))
    assert turns


def test_init_sets_it_up_once_and_takes_all_of_that_out_again(agent):
    agent.write(told("API", 8443))
    before, [found] = agent.files(), agents.named(agent.program).find()
    init = "init", "--yes", "--agents", agent.program, "--skip", "schedule", "--model", "local", "--timezone", "UTC"
    assert agent.run(*init).code == 0
    set_up = agent.files()
    assert "port 8443" in Path(agent.run("collect", "--date", DAY).json["path"]).read_text()
    for settings, command in (found.mcp, "mcp"), (found.hooks, "hook"):
        if path := getattr(settings, "path", None):
            assert re.search(rf"\b{command}\W+--workspace", path.read_text())
    assert agent.run(*init).code == 0
    assert agent.files() == set_up
    assert agent.run("init", "--yes", "--remove").code == 0
    assert agent.files() == before


def test_no_sample_has_a_path_of_the_machine_that_recorded_it():
    samples = (path for path in (Path(__file__).parent / "samples").rglob("*") if path.is_file())
    assert [os.fspath(path) for path in samples if re.search(rb"/tmp/(?!proj)\w+[-.]|/root/", path.read_bytes())] == []
