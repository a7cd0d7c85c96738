"""The workspace's own files go or grow older, and the day's spend stays spent."""

import shutil

import pytest

from extractor.core.workspace import state_folder
from tests.support.nights import DAY, told


@pytest.fixture(autouse=True)
def noon(set_time):
    set_time("2026-04-15T12:00:00Z")


def spend(nights, dollars):
    return nights.run("budget", "--log", "--facts-count", 1, "--usd", dollars)


def left(nights):
    return nights.json("budget")["remaining_usd"]


def test_deleting_the_private_folder_hands_nothing_back_and_takes_no_more(nights, set_time):
    for dollars, rest in ((1.25, 0.75), (0.5, 0.25)):
        spend(nights, dollars)
        shutil.rmtree(nights.root / ".extractor")
        assert left(nights) == rest
    set_time("2026-04-16T00:00:01Z")
    assert left(nights) == 2


def test_nor_does_a_backup_that_is_put_back(nights, tmp_path):
    spend(nights, 0.5)
    shutil.copytree(nights.root / ".extractor", tmp_path / "backup")
    spend(nights, 1)
    shutil.copytree(tmp_path / "backup", nights.root / ".extractor", dirs_exist_ok=True)
    assert "has lost $1.0000" in spend(nights, 0.25).err
    assert left(nights) == 0.25


def test_nor_a_new_time_zone_on_top_of_it(nights):
    spend(nights, 1.5)
    shutil.rmtree(nights.root / ".extractor")
    nights.configure('timezone = "Pacific/Kiritimati"')
    spend(nights, 0.25)
    assert left(nights) == 0.25


def test_what_stays_spent_is_the_bill_and_not_the_reservation(nights, port_model):
    nights.talk("s1", told("wiki", 7001))
    nights.run("extract", "--date", DAY)
    shutil.rmtree(nights.root / ".extractor")
    assert nights.json("budget")["spent_usd"] == port_model.bill / 1e6 > 0


def test_a_home_that_cannot_be_written_stops_nothing(nights):
    state_folder().parent.mkdir(parents=True)
    state_folder().touch()
    assert "Cannot note today's spend" in spend(nights, 0.5).err
    assert left(nights) == 1.5
