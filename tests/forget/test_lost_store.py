import shutil

import pytest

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
