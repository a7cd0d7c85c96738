"""Fit the judge of a fact's wording to the statements in benchmarks/wording, and write its weights.

python -m benchmarks.fit_wording

It prints how each regression does on statements that were left out of its fit.
"""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from extractor.core.settings import Settings
from extractor.search.embeddings import load_embedder
from extractor.verify.gates.scaffolding import classifier

Array = NDArray[np.float64]

_PENALTY = 0.1  # on the squared weights
_NEWTON_STEPS = 12
_FOLDS = 5
_MIN_STATEMENTS = 2  # in which a word must occur to get a weight
_DIGITS = 3


def read(name: str) -> list[str]:
    lines = (Path(__file__).with_name("wording") / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def fit(rows: Array, labels: Array) -> Array:
    """Newton's method on one coefficient for each row, since there are fewer rows than columns."""
    products, coefficients = rows @ rows.T, np.zeros(len(rows))
    for _ in range(_NEWTON_STEPS):
        chances = 1 / (1 + np.exp(-products @ coefficients))
        curvature = (chances * (1 - chances))[:, None] * products + _PENALTY * np.eye(len(rows))
        coefficients -= np.linalg.solve(curvature, chances - labels + _PENALTY * coefficients)
    return rows.T @ coefficients


def left_out_log_odds(rows: Array, labels: Array) -> Array:
    log_odds, folds = np.empty(len(rows)), np.arange(len(rows)) % _FOLDS
    for left_out in (folds == fold for fold in range(_FOLDS)):
        log_odds[left_out] = rows[left_out] @ fit(rows[~left_out], labels[~left_out])
    return log_odds


def regression(name: str, texts: Sequence[str], labels: Array, vectors: Array) -> classifier.Regression:
    features = [classifier.features(text) for text in texts]
    counts = Counter(word for each in features for word in each)
    words = sorted(word for word, count in counts.items() if count >= _MIN_STATEMENTS)
    rows = np.hstack([[[1.0, *(each.get(word, 0.0) for word in words)] for each in features], vectors])
    rejected = left_out_log_odds(rows, labels) > classifier.THRESHOLD
    for label, kind in ((1, "scaffolding"), (0, "lasting")):
        own = rejected[labels == label]
        print(f"{name}: rejects {own.sum()} of {len(own)} {kind} statements ({own.mean():.1%})")
    bias, *weights = fit(rows, labels).round(_DIGITS).tolist()
    return classifier.Regression(bias, dict(zip(words, weights, strict=False)), weights[len(words) :])


def main() -> None:
    embedder = load_embedder(Settings())
    if embedder is None:
        raise SystemExit("Nothing was fitted: the embedding model is missing.")
    scaffolding, lasting = read("scaffolding"), read("lasting")
    texts, labels = scaffolding + lasting, np.array([1.0] * len(scaffolding) + [0.0] * len(lasting))
    vectors = {
        classifier.BY_WORDS: np.empty((len(texts), 0)),
        classifier.WITH_EMBEDDING: embedder.embed(texts).astype(float),
    }
    fitted = {name: regression(name, texts, labels, own)._asdict() for name, own in vectors.items()}
    weights = Path(classifier.__file__).with_name(classifier.WEIGHTS)
    weights.write_text(json.dumps(fitted, indent=0) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
