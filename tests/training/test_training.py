import numpy as np
import pytest

from extractor.core.records import KINDS
from training import examples
from training.fitting import fit


def test_every_label_of_the_examples_finds_its_sentence():
    labels = [label for session in examples.sessions() for label in session.labels.values()]
    assert {label.kind for label in labels} == set(KINDS)
    assert {label.grade for label in labels} == {"major", "minor"}
    assert {line.label for line in examples.lines()} == {"alone", "leans", "passing"}


def test_a_label_whose_sentence_is_split_otherwise_now_is_reported():
    with pytest.raises(ValueError, match=r"a\.txt has a label for 'Use tabs\. Always'"):
        examples.read_session(
            "=== user\nUse tabs. Always\n=== worth keeping\nmajor correction Use tabs. Always\n", "a.txt"
        )


def test_a_network_learns_from_the_targets_that_are_known():
    rows = np.random.default_rng(0).normal(5, 2, (3000, 12)).astype(np.float32)
    truth = np.column_stack([rows[:, :6].mean(axis=1) > 5, rows[:, 6:].mean(axis=1) < 5])
    targets = truth.astype(np.float32)
    targets[::2, 1] = np.nan
    network = fit(rows, np.full(12, 0.5, dtype=np.float32), targets, hidden=8, passes=30)
    assert ((network.log_odds(rows) > 0) == truth).mean(axis=0).min() > 0.9
