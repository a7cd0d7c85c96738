from tests.crash import faults, scenes
from tests.dream.support import day
from tests.support.nights import told


def test_a_day_that_comes_again_brings_no_new_money(rehearse):
    trial = rehearse(scenes.extract)
    trial.workspace.talk("later", told("search API", 7002), day(1))
    bill, words = trial.bill, ["extract", "--date", day(1)]

    ended = trial.run(faults.clock_set_back, words=words)
    assert (ended.code, trial.bill) == (3, bill)
    assert "The clock says 2026-04-16, but money was spent on 2026-04-17" in ended.err

    trial.wait_a_day()
    trial.expect_success(trial.run(words=words))
    assert 7002 in trial.workspace.ports


def test_the_day_that_a_night_then_misses_is_read_by_the_next(rehearse):
    trial = rehearse(scenes.night)
    learned = trial.workspace.learned
    trial.reset()
    trial.expect_success(trial.run(faults.clock_set_back))
    assert trial.workspace.ports == [8080]
    trial.run_again()
    assert trial.workspace.learned == learned
    trial.check_the_cap()
