"""Real `extract` processes against a server that bills the worst case, killed with SIGKILL at the worst moments."""

import json
import os
import signal
import threading
from contextlib import closing

import pytest

from extractor.budget.ledger import Ledger
from extractor.core import database
from tests.support.cli import run, spawn
from tests.support.scripted_server import HANG, NO_FACTS, Say, in_turn

DAY = "2026-04-14"
FACT = {
    "subject": "service0 API",
    "predicate": "listens on",
    "object": "port 8440",
    "date": DAY,
    "confidence": 0.95,
    "source": "s0:1",
}
LINE = "[service0 API] [listens on] [port 8440]"


def write_sessions(folder, count, filler=0):
    folder.mkdir()
    for n in range(count):
        notes = " ".join(f"Note {k} on service{n} is filed." for k in range(filler))
        turns = (("user", f"The service{n} API listens on port 844{n}. {notes}"), ("assistant", "Understood."))
        records = (
            {"role": role, "content": text, "timestamp": f"{DAY}T09:0{n}:0{k}Z"} for k, (role, text) in enumerate(turns)
        )
        (folder / f"s{n}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return folder


def extract_words(workspace, sessions):
    return ("extract", "--date", DAY, "--sessions", sessions, "--workspace", workspace.root)


def spent(workspace):
    with closing(database.connect(workspace)) as db:
        ledger = Ledger(db, workspace.settings)
        return ledger.spent(ledger.today())


def kill(process):
    process.kill()
    process.communicate()
    assert process.returncode == -signal.SIGKILL


def test_the_cap_holds_with_parallel_runs_and_one_killed_mid_call(workspace, server, tmp_path):
    server.worst_case, server.script = True, in_turn(Say(delay=HANG), NO_FACTS)
    words = extract_words(workspace, write_sessions(tmp_path / "sessions", 8, filler=30))
    assert run("budget", "--log", "--facts-count", 1, "--usd", 1.95, "--workspace", workspace.root).code == 0
    doomed = spawn(*words)
    server.wait_for(1)
    others = [spawn(*words) for _ in range(2)]
    with_the_open_call = spent(workspace)
    kill(doomed)

    for process in others:
        out, err = process.communicate(timeout=120)
        assert (process.returncode, "BUDGET EXCEEDED" in out) == (3, True), err
    assert 1_950_000 < with_the_open_call <= spent(workspace)
    assert 1_950_000 + server.bill <= spent(workspace) <= 2_000_000


def test_a_killed_call_stays_charged_and_its_turns_are_read_by_the_next_run(workspace, server, tmp_path):
    server.worst_case, server.script = True, in_turn(Say(delay=HANG), {"facts": [FACT]})
    words = extract_words(workspace, write_sessions(tmp_path / "sessions", 1))
    doomed = spawn(*words)
    server.wait_for(1)
    kill(doomed)
    reserved, first_bill = spent(workspace), server.bill

    assert run(*words).code == 0
    assert LINE in workspace.learned.read_text()
    assert reserved >= first_bill
    assert spent(workspace) == reserved + server.bill - first_bill


@pytest.mark.parametrize("step", ["create", "created", "poll", "results"])
@pytest.mark.slow
def test_a_batch_is_bought_once_wherever_its_process_is_killed(workspace, server, tmp_path, step):
    server.worst_case, server.script = True, lambda text: {"facts": [FACT]}
    words = (*extract_words(workspace, write_sessions(tmp_path / "sessions", 1)), "--batch", "--wait")
    killed = threading.Event()

    def kill_at_step(reached):
        if reached == step and not killed.is_set():
            killed.set()
            os.kill(doomed.pid, signal.SIGKILL)
            return Say(drop=True)
        return None

    server.on_batch_step = kill_at_step
    doomed = spawn(*words)
    doomed.communicate(timeout=120)
    assert doomed.returncode == -signal.SIGKILL
    assert spent(workspace) >= server.bill

    result = run(*words)
    assert result.code == 0, result.err
    assert workspace.learned.read_text().count(LINE) == 1
    assert len(server.requests) == 1
    # Just after a crash, a batch that is not listed may yet arrive, so its reservation stays.
    assert spent(workspace) > server.bill if step == "create" else spent(workspace) == server.bill


def test_text_that_extract_paid_for_is_not_charged_again_by_a_log(workspace, server, tmp_path):
    words = extract_words(workspace, write_sessions(tmp_path / "sessions", 1))
    assert (run(*words).code, run("collect", *words[1:]).code) == (0, 0)
    assert run("budget", "--log", "--facts-count", 3, "--workspace", workspace.root).code == 0
    assert spent(workspace) == server.bill > 0
