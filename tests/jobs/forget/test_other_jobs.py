"""Crashes, and work that is under way."""

import json
import subprocess
import sys
import time
from contextlib import closing

import pytest

import extractor
from extractor.core import database
from extractor.core.locks import run_lock
from extractor.core.workspace import Workspace
from extractor.jobs.checking import Checking
from extractor.jobs.forget.job import finish_interrupted
from extractor.jobs.judging import Judging
from extractor.llm import answers
from extractor.llm.protocol import Reply, Request
from extractor.memory.memory import Memory
from tests.jobs.forget.conftest import ADDRESS
from tests.support.cli import spawn
from tests.support.judge import judging
from tests.support.nights import DAY, port_facts
from tests.support.scripted_server import HANG, Say

KILLED_AT = """
import importlib, os, sys
from extractor.cli import dispatch
module, name = sys.argv[1].rsplit(".", 1)
setattr(importlib.import_module(f"extractor.{module}"), name, lambda *_, **__: os._exit(9))
dispatch.run(sys.argv[2:])
"""


def both_facts(house):
    return lambda text: {"facts": [house.address] * (ADDRESS in text) + port_facts(text)["facts"]}


@pytest.mark.parametrize(
    "step",
    [
        "jobs.forget.erasing._keep_out",
        "jobs.forget.erasing._sweep_report",
        "memory.learned_file.swap",
        "memory.learned_file.remember",
        "jobs.forget.erasing.compact",
    ],
)
def test_after_a_kill_at_any_step_the_same_call_finishes_the_job(house, step):
    words = ["forget", house.learn(), "--yes", "--workspace", str(house.root)]
    house.nights.run("dream", "--no-model", "--force")
    assert subprocess.run([sys.executable, "-c", KILLED_AT, step, *words], check=False).returncode == 9
    assert house.nights.run(*words[:3]).code == 0
    assert (house.holding(), list(house.facts), house.nights.ports) == ([], ["wiki"], [7001])


def test_a_read_only_file_is_an_error_until_it_can_be_written(house):
    id, learned = house.learn(), house.root / "memory" / "learned.md"
    learned.chmod(0o444)
    assert [house.nights.run("forget", id, "--yes").code for _ in range(2)] == [1, 1]
    learned.chmod(0o644)
    house.forget(id)
    assert house.holding() == []


def test_it_does_not_wait_for_an_extraction_whose_answer_then_brings_nothing_back(house, port_model):
    id = house.give(house.address)["facts"][0]["id"]
    port_model.script = lambda text: Say(json.dumps(both_facts(house)(text)), delay=HANG)
    running = spawn("extract", "--date", DAY, "--redo", "--workspace", house.root)
    while not port_model.requests and running.poll() is None:
        time.sleep(0.02)
    house.forget(id)
    assert (running.poll(), house.holding()) == (None, [])
    port_model.resume()
    assert (running.communicate()[1], running.returncode) == ("", 0)
    assert (house.holding(), list(house.facts)) == ([], ["wiki"])
    assert ADDRESS not in "".join(port_model.texts[1:])


def test_facts_that_were_checked_just_before_are_not_written(house, monkeypatch):
    id, write = house.learn(), Judging._record

    def forget_first(*arguments):
        assert spawn("forget", id, "--yes", "--workspace", house.root).wait() == 0
        write(*arguments)

    monkeypatch.setattr(Judging, "_record", forget_first)
    assert house.give(house.address)["facts"] == []
    assert (house.holding(), list(house.facts)) == ([], ["wiki"])


def test_a_map_that_a_running_dream_writes_late_is_swept_when_it_ends(house):
    id, workspace = house.learn(), Workspace.open(house.root)
    with run_lock(workspace):
        house.forget(id)
        (workspace.private / "gap-map.md").write_text(f"# Gap map\n- {id}: {ADDRESS}\n  {ADDRESS} is old\n- other\n")
    with closing(database.connect(workspace)) as db:
        assert finish_interrupted(Memory(workspace, db)) is not None
        assert finish_interrupted(Memory(workspace, db)) is None
    assert (workspace.private / "gap-map.md").read_text() == "# Gap map\n- other\n"


def test_an_open_batchs_answer_is_emptied_as_it_arrives(house, port_model):
    id = house.give(house.address)["facts"][0]["id"]
    port_model.script, port_model.batches_end = both_facts(house), False
    house.nights.run("extract", "--date", DAY, "--redo", "--batch")
    house.forget(id)
    port_model.batches_end = True
    assert house.nights.run("extract", "--date", DAY).code == 0
    assert (house.holding(), list(house.facts)) == ([], ["wiki"])


def test_a_stored_answer_keeps_its_other_facts_and_is_not_bought_again(house, port_model, monkeypatch):
    id = house.give(house.address)["facts"][0]["id"]
    port_model.script = both_facts(house)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Checking, "take", lambda *_, **__: 1 / 0)
        house.nights.run("extract", "--date", DAY, "--redo")
    house.forget(id)
    assert house.holding() == []
    house.nights.run("extract", "--date", DAY)
    assert (list(house.facts), len(port_model.requests)) == (["wiki"], 1)


def test_a_dreams_answer_about_the_fact_is_emptied_as_it_arrives(house):
    id = house.learn()
    house.forget(id)
    label = answers.Label.of("model", Request("dream", "", "", 1, note={"step": "prune", "shown": {id: "hash"}}))
    with closing(database.connect(Workspace.open(house.root))) as db:
        assert answers.store(db, label, Reply(f"Dana is at {ADDRESS}", "complete", None)).stop == "unusable"
        assert house.holding() == []


def test_the_python_api_finishes_a_forget_that_ran_beside_it(house):
    id, workspace = house.learn(), Workspace.open(house.root)
    with run_lock(workspace):
        house.forget(id)
        (workspace.private / "gap-map.md").write_text(f"- {id}: {ADDRESS}\n")
    extractor.extract(DAY, workspace=house.root, facts=[])
    assert house.holding() == []


@pytest.mark.usefixtures("model_judge")
def test_a_stored_answer_of_the_judge_keeps_its_other_verdicts_and_is_not_bought_again(house, port_model, monkeypatch):
    port_model.script = judging(both_facts(house))
    id = house.give(house.address)["facts"][0]["id"]
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Judging, "_record", lambda *_, **__: 1 / 0)
        house.nights.run("extract", "--date", DAY, "--redo")
    with closing(database.connect(Workspace.open(house.root))) as db:
        assert len(answers.unapplied(db, "judge")) == 1
        db.execute('UPDATE answers SET text = replace(text, \'"reason": "\', ?)', ('"reason": "Quillfeather: ',))
        assert "Quillfeather" in answers.unapplied(db, "judge")[0].text
    bill = port_model.bill
    house.forget(id)
    assert house.holding() == []
    house.nights.run("extract", "--date", DAY)
    assert (list(house.facts), port_model.bill, house.holding()) == (["wiki"], bill, [])
