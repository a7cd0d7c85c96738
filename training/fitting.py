"""Fits a network with one hidden layer to yes-or-no targets."""

import numpy as np

from extractor.propose.local.classifiers import Network
from extractor.propose.local.encoders import Vectors

_BATCH, _RATE, _DECAY, _DROPPED = 128, 0.002, 0.1, 0.4
_MOMENTUM, _SMOOTHING = 0.9, 0.999
_MEMBERS = 3  # fitted apart and averaged, as one alone depends much on its start


def fit(rows: Vectors, scale: Vectors, targets: Vectors, *, hidden: int, passes: int) -> Network:
    """`scale` brings each column to its weight. A target of NaN is unknown."""
    centre = rows.mean(axis=0)
    scaled = (rows - centre) * scale
    members = (_fit_one(scaled, targets, hidden, passes, seed) for seed in range(_MEMBERS))
    inner, inner_bias, outer, outer_bias = zip(*members, strict=True)
    stored = (np.hstack(inner) * scale[:, None]).astype(np.float16)  # half the size, and the bias makes up for it
    return Network(stored, np.hstack(inner_bias) - centre @ stored, np.vstack(outer) / _MEMBERS, np.mean(outer_bias, 0))


def _fit_one(rows: Vectors, targets: Vectors, hidden: int, passes: int, seed: int) -> Network:
    """By AdamW, at a rate that falls to nothing."""
    chance, inputs, outputs = np.random.default_rng(seed), rows.shape[1], targets.shape[1]
    start = (
        chance.normal(0, 0.3 / inputs**0.5, (inputs, hidden)),
        np.zeros(hidden),
        chance.normal(0, 0.5 / hidden**0.5, (hidden, outputs)),
        np.zeros(outputs),
    )
    network = Network(*(part.astype(np.float32) for part in start))
    means, squares = ([np.zeros_like(part) for part in network] for _ in range(2))
    batches = [
        batch for _ in range(passes) for batch in np.array_split(chance.permutation(len(rows)), len(rows) // _BATCH)
    ]
    for step, batch in enumerate(batches, 1):
        kept = rows[batch] * (chance.random((len(batch), inputs), dtype=np.float32) > _DROPPED) / (1 - _DROPPED)
        rate = _RATE * (1 - step / len(batches))
        for part, slope, mean, square in zip(
            network, _slopes(network, kept, targets[batch]), means, squares, strict=True
        ):
            mean += (1 - _MOMENTUM) * (slope - mean)
            square += (1 - _SMOOTHING) * (slope**2 - square)
            spread = np.sqrt(square / (1 - _SMOOTHING**step)) + 1e-8
            part -= rate * (mean / (1 - _MOMENTUM**step) / spread + _DECAY * part)
    return network


def _slopes(network: Network, rows: Vectors, targets: Vectors) -> Network:
    """Of the cross-entropy."""
    active = np.maximum(rows @ network.inner + network.inner_bias, 0)
    beliefs = (1 + np.tanh((active @ network.outer + network.outer_bias) / 2)) / 2
    errors = np.nan_to_num(beliefs - targets) / len(rows)
    inner_errors = errors @ network.outer.T * (active > 0)
    return Network(rows.T @ inner_errors, inner_errors.sum(axis=0), active.T @ errors, errors.sum(axis=0))
