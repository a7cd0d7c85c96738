"""The crash matrix: each command, with each fault, at each of its write and network steps.

By default a kill strikes at every step, and the other faults at a seeded sample. `--every-step` runs it all.
"""

import random
import signal

import pytest

from tests.crash import faults, scenes

pytestmark = pytest.mark.parametrize("scene", scenes.ALL, ids=lambda scene: scene.__name__)
_SAMPLE = 4


@pytest.fixture
def at_each_step(request):
    def strike(trial, fault, check):
        numbers = range(len(trial.steps))
        assert len(numbers) > _SAMPLE, "the steps were not seen"
        if fault is not faults.kill and not request.config.getoption("every_step"):
            renames = {n for n in numbers if trial.steps[n].startswith("os.rename .learned.md")}
            numbers = sorted(renames.union(random.Random(request.node.name).sample(numbers, _SAMPLE)))
        failures = []
        for number in numbers:
            trial.reset()
            try:
                ended = trial.run(fault, at=number)
                assert len(ended.steps) > number, "the step was not reached"
                check(ended)
                trial.check_the_cap()
                trial.check_the_calls()
            except AssertionError as error:
                failures.append(f"step {number} ({trial.steps[number]}): {error}")
        assert not failures, "\n\n".join(failures)

    return strike


@pytest.mark.parametrize(
    ("fault", "codes", "advice"),
    [
        (faults.kill, {-signal.SIGKILL}, ""),
        (faults.ctrl_c, {130}, "run it again"),
        (faults.full_disk, {1, 0}, "free disk space"),  # 0 if only a report was left to write
        (faults.read_only, {1, 0}, "permissions"),
    ],
    ids=["kill", "ctrl_c", "full_disk", "read_only"],
)
def test_a_rerun_ends_as_if_nothing_had_happened(rehearse, at_each_step, scene, fault, codes, advice):
    trial = rehearse(scene)

    def check(ended):
        assert ended.code in codes, ended.err
        trial.check_the_cap()
        if ended.code or ended.err:
            assert advice in ended.err
            trial.run_again()
        trial.check_the_memory()

    at_each_step(trial, fault, check)


@pytest.mark.parametrize("fault", [faults.agent_appends, faults.editor_saves], ids=lambda fault: fault.__name__)
def test_a_line_written_at_the_same_moment_stays(rehearse, at_each_step, scene, fault):
    trial = rehearse(scene)

    def check(ended):
        trial.expect_success(ended)
        assert trial.workspace.learned.count(faults.USERS_LINE) == 1
        trial.check_the_memory(but_for="^.*(office printer.*|: ## Learned.*|: )$")  # the line keeps its heading alive

    at_each_step(trial, fault, check)


def test_a_clock_set_back_changes_nothing(rehearse, at_each_step, scene):
    trial = rehearse(scene)

    def check(ended):
        trial.expect_success(ended)
        if scene is scenes.night:  # its "yesterday" has moved, so the day is left to the next run
            trial.run_again()
        trial.check_the_memory(but_for=r'"standing": [\d.]+')  # a dream on the earlier day is a day's step

    at_each_step(trial, faults.clock_set_back, check)
