"""Ways in which forgotten text could come back."""

import shutil
from contextlib import closing

import pytest

from extractor.core import database
from extractor.core.workspace import Workspace
from extractor.llm import answers
from extractor.llm.protocol import Reply, Request
from tests.jobs.forget.conftest import ADDRESS
from tests.support.nights import DAY


@pytest.mark.parametrize("loss", ["the store", "all that git does not track", "the store and the home"])
def test_forgotten_text_stays_out_after_a_loss(house, home, loss):
    house.forget(house.learn())
    shutil.rmtree(house.root / ".extractor")
    if "git" in loss:
        (house.root / "memory/.forgotten").unlink()
    if "home" in loss:
        shutil.rmtree(home / ".local")
    assert house.nights.run("collect", "--date", DAY).code == 0
    assert house.give(house.address)["facts"] == []
    assert house.holding() == []
    assert list(house.facts) == ["wiki"]


@pytest.mark.parametrize("is_store_lost", [False, True])
def test_an_old_copy_of_the_file_does_not_bring_a_forgotten_line_back(house, is_store_lost):
    id, learned = house.learn(), house.root / "memory/learned.md"
    old_copy = learned.read_text()
    house.forget(id)
    if is_store_lost:
        shutil.rmtree(house.root / ".extractor")
    learned.write_text(old_copy)
    assert "1 forgotten fact again" in house.nights.run("export").err
    assert (house.holding(), list(house.facts)) == ([], ["wiki"])


def test_a_used_answer_about_a_session_with_a_gap_keeps_no_text(house):
    house.forget(house.learn())
    with closing(database.connect(Workspace.open(house.root))) as db:
        request = Request("extract", "", "", 1, note={"shown": [["s1", 4, "another turn", 0, 1]]})
        answer = answers.store(db, answers.Label.of("model", request), Reply(ADDRESS, "complete", None))
        answers.mark_applied(db, [answer.id])
    assert house.holding() == []
