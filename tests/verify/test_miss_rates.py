"""The written cases against the local judge. A seeded sample, since each takes a second; benchmarks/ takes all."""

import random

import pytest

from extractor.reports.evaluation.gates import TRUE, Case, offer
from extractor.reports.evaluation.reconciling import measure_pairs
from extractor.reports.evaluation.trial import open_trial
from tests.verify import written_cases


@pytest.fixture
def trial(local_judge, workspace):
    with open_trial(workspace, None) as opened:
        yield opened


@pytest.mark.slow
def test_most_true_facts_are_kept_and_few_wrong_ones_pass(trial):
    written = written_cases.read("work", "life", "developers", "reversals", "reworded")
    cases = [Case(TRUE if label in written_cases.KEPT else label, fact) for label, fact in written.facts]
    results = offer(random.Random(0).sample(cases, 60), written.turns, trial)
    assert results.true_kept.rate >= 0.8
    assert results.wrong_passed.rate <= 0.4  # most of these are passing states, which this judge is weak at


def test_hints_are_taken_and_look_alikes_stay(trial):
    pairs = written_cases.read_pairs("trades")[::2]
    alone, hinted = (measure_pairs(pairs, trial, hints).shares for hints in ("none", "right"))
    assert (alone["wrongly_marked"].count, alone["wrongly_folded"].count) == (0, 0)
    assert alone["replacements_marked"].count > 0
    assert min(hinted[name].rate for name in ("replacements_marked", "repeats_folded")) >= 0.8
