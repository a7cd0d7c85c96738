"""What holds for every agent that keeps its sessions in SQLite."""

import shutil
from importlib import import_module

import pytest

from extractor import agents
from tests.agents.subject import Subject

LINES = ["user: Use port 8443.", "assistant: Done."]


@pytest.fixture(params=["opencode", "hermes", "goose"])
def agent(request, home, workspace, db):
    agent = Subject(request.param, home, workspace, db)
    agent.dump = import_module(f"tests.agents.cases.{request.param}").DUMP
    return agent


@pytest.mark.parametrize("mode", ["WAL", "DELETE"])  # the second is what they fall back to on a network disk
def test_the_agent_can_write_at_every_step_of_a_reading(agent, mode):
    path = agent.case.sample(agent.home)
    with agent.dump.open(agent.home) as running:  # which never waits for a lock
        running.execute(f"PRAGMA journal_mode = {mode}")
        running.execute("CREATE TABLE writes (line)")
        for session in agents.named(agent.program).store(path, deleted_sessions=False).sessions():
            for line, _, _ in session.records(1):
                running.execute("INSERT INTO writes VALUES (?)", (line,))
        assert running.execute("SELECT count(*) FROM writes").fetchone()[0] > 20


def test_rows_that_are_only_in_the_log_are_read_while_a_write_is_under_way(agent):
    agent.write(LINES)
    with agent.dump.open(agent.home) as running:
        assert len(agent.turns()) == 2
        running.execute("SELECT * FROM sqlite_master").fetchall()
        agent.write([*LINES, "user: And TLS."])
        running.execute("BEGIN IMMEDIATE")
        running.execute(f"DELETE FROM {'message' if agent.program == 'opencode' else 'messages'}")
        assert [turn.text for turn in agent.turns()] == ["Use port 8443.", "Done.", "And TLS."]


def test_rows_that_an_undo_deleted_are_gone_from_the_turns(agent):
    agent.write([*LINES, "user: Drop the table.", "assistant: Dropped."])
    assert len(agent.turns()) == 4
    agent.write([*LINES, "user: Keep the table.", "assistant: Kept."])
    assert [turn.text for turn in agent.turns()] == ["Use port 8443.", "Done.", "Keep the table.", "Kept."]


def test_only_the_session_that_changed_is_read_again(agent, db):
    agent.sample()
    with agent.dump.open(agent.home) as running:
        running.execute("CREATE TABLE other (value)")
    agent.turns(agent.case.day)
    assert {reading for (reading,) in db.execute("SELECT reading FROM copies")} == {1}


def test_a_renamed_database_is_known_by_its_tables(agent, tmp_path):
    copy = shutil.copy(agent.case.write(agent.home, LINES), tmp_path / "backup.sqlite")
    agent.folders = lambda: [copy]
    assert [turn.program for turn in agent.turns()] == [agent.program] * 2


def test_other_tables_are_named_as_an_unknown_layout(agent):
    path = agent.case.write(agent.home, LINES)
    with agent.dump.open(agent.home) as running:
        running.execute(f"ALTER TABLE {'part' if agent.program == 'opencode' else 'messages'} RENAME TO events")
    assert agent.turns() == []
    [error] = agent.scan.errors
    assert str(path) in error
    assert "layout is not one that this version knows" in error


def test_a_damaged_row_is_named_and_the_rest_is_read(agent):
    agent.write([*LINES, "user: And TLS."])
    table, column = {
        "opencode": ("message", "data"),
        "hermes": ("messages", "role"),
        "goose": ("messages", "content_json"),
    }[agent.program]
    with agent.dump.open(agent.home) as running:
        running.execute(f"UPDATE {table} SET {column} = x'7bff' WHERE rowid = (SELECT max(rowid) FROM {table})")
    assert [turn.text for turn in agent.turns()] == ["Use port 8443.", "Done."]
    assert "line 3: 1 record of an unknown type" in agent.scan.warnings[0]


def test_a_tools_result_rides_on_the_reply(agent):
    [reply] = [turn for turn in agent.sample() if turn.text == "The staging port is set."]
    [excerpt] = [each.text for each in reply.excerpts if each.kind == "tool"]
    assert excerpt.endswith("echo port=8080\nport=8080")
