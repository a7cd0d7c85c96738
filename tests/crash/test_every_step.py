"""The crash matrix: each command, with each fault, at each of its write and network steps.

By default each fault strikes at a seeded sample of the steps, and a kill at every step of the plainest scene, which is
the one that `make test` runs. `--every-step` runs it all.
"""

import random
import re
import signal

import pytest

from extractor.memory.markdown.layout import HEADER
from tests.crash import faults, scenes

_SAMPLE = 4
# The line keeps its day's heading alive, and a file that the user made first gets no header from us.
_BESIDE_THE_USERS_LINE = "|".join(
    ("^.*office printer.*", "^.*: ## Learned.*", *(f"^.*: {re.escape(line)}$" for line in (*HEADER, "")))
)


def in_scenes(chosen):
    marked = [
        scene if scene is scenes.first_extract else pytest.param(scene, marks=pytest.mark.slow) for scene in chosen
    ]
    return pytest.mark.parametrize("scene", marked, ids=lambda scene: scene.__name__)


@pytest.fixture
def at_each_step(request):
    def strike(trial, fault, check):
        numbers = range(len(trial.steps))
        assert len(numbers) > _SAMPLE, "the steps were not seen"
        is_the_plainest_kill = fault is faults.kill and request.getfixturevalue("scene") is scenes.first_extract
        if not is_the_plainest_kill and not request.config.getoption("every_step"):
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


@in_scenes(scenes.ALL)
@pytest.mark.parametrize(
    ("fault", "codes", "advice"),
    [
        (faults.kill, {-signal.SIGKILL}, ""),
        (faults.ctrl_c, {130}, "run it again"),
        (faults.full_disk, {1, 0}, "free disk space"),  # 0 if no write was left, or only the dream's
        (faults.read_only, {1, 0}, "permissions"),
    ],
    ids=["kill", "ctrl_c", "full_disk", "read_only"],
)
def test_a_rerun_ends_as_if_nothing_had_happened(rehearse, at_each_step, scene, fault, codes, advice):
    trial = rehearse(scene)

    def check(ended):
        assert ended.code in codes, ended.err
        trial.check_the_cap()
        if ended.code or advice in ended.err:  # a dream that fails after an extraction only warns
            assert advice in ended.err
            trial.run_again()
        trial.check_the_memory()

    at_each_step(trial, fault, check)


@in_scenes(scenes.ALL)
@pytest.mark.parametrize("fault", [faults.agent_appends, faults.editor_saves], ids=lambda fault: fault.__name__)
def test_a_line_written_at_the_same_moment_stays(rehearse, at_each_step, scene, fault):
    trial = rehearse(scene)

    def check(ended):
        trial.expect_success(ended)
        assert trial.workspace.learned.count(faults.USERS_LINE) == 1
        trial.check_the_memory(but_for=_BESIDE_THE_USERS_LINE)

    at_each_step(trial, fault, check)


# A plain `extract` would read another "yesterday": see test_clock_set_back.py.
@in_scenes([scene for scene in scenes.ALL if scene is not scenes.night])
def test_a_clock_set_back_changes_nothing(rehearse, at_each_step, scene):
    trial = rehearse(scene)

    def check(ended):
        trial.expect_success(ended)
        trial.check_the_memory()

    at_each_step(trial, faults.clock_set_back, check)
