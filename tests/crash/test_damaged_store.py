"""A store that has lost pages, its end or its whole content, after money was spent today."""

import json
import random
import sqlite3
from contextlib import closing

import pytest

from tests.crash import scenes
from tests.dream.support import day
from tests.support.nights import told

PAGE = 4096
COMMANDS = ["export"], ["status"], ["budget"], ["recall", "staging"], ["dream", "--no-model", "--force"], ["review"]
_SAMPLE = 8


@pytest.fixture
def trial(rehearse):
    """The cap is used up, and another day waits."""
    trial = rehearse(scenes.extract)
    assert trial.workspace.run("budget", "--check").code == 3
    trial.workspace.talk("later", told("search API", 7002), day(3))
    trial.store = trial.root / ".extractor" / "state.db"
    return trial


def check_recovery(trial):
    learned, bill = trial.workspace.learned, trial.bill
    for words in (*COMMANDS, ["extract", "--date", day(3)]):
        ended = trial.run(words=[*words, "--format", "json"])
        assert ended.code in (0, 3) or "doctor" in " ".join(json.loads(ended.out)["errors"]), ended.out
    assert trial.run(words=["doctor", "--fix"]).code == 0
    assert trial.run(words=["extract", "--date", day(3)]).code == 3
    assert (trial.workspace.learned, trial.bill) == (learned, bill)

    trial.wait_a_day()
    trial.expect_success(trial.run(words=["extract", "--date", day(3)]))
    assert trial.workspace.learned.startswith(learned)
    assert trial.workspace.ports == [7001, 7002, 8080, 8443]


@pytest.mark.parametrize(
    "damage",
    [
        lambda store: store.unlink(),
        lambda store: store.write_bytes(b""),
        lambda store: store.write_bytes(b"Not a database. " * 100),
        lambda store: store.write_bytes(store.read_bytes()[: 40 * PAGE]),
    ],
    ids=["deleted", "emptied", "overwritten", "cut short"],
)
def test_a_ruined_store_hands_back_no_money_and_costs_no_line(trial, damage):
    damage(trial.store)
    check_recovery(trial)


@pytest.mark.parametrize("fill", [bytes, random.Random(1).randbytes], ids=["zeros", "noise"])
@pytest.mark.slow
def test_nor_does_any_one_lost_page(trial, request, fill):
    with closing(sqlite3.connect(trial.store)) as db:
        pages = range(db.execute("PRAGMA page_count").fetchone()[0])
    failures = []
    for page in pages if request.config.getoption("every_step") else random.Random(2).sample(pages, _SAMPLE):
        trial.reset()
        trial.expect_success(trial.run())
        with trial.store.open("r+b") as file:
            file.seek(page * PAGE)
            file.write(fill(PAGE))
        try:
            check_recovery(trial)
        except AssertionError as error:
            failures.append(f"page {page}: {error}")
    assert not failures, "\n\n".join(failures)
