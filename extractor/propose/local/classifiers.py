"""The three small networks that read an encoder's vectors. `training/` makes their weights from invented sessions."""

from functools import cache
from importlib import resources
from typing import NamedTuple

import numpy as np

from extractor.propose.local import encoders
from extractor.propose.local.encoders import Encoder, Vectors


class Network(NamedTuple):
    """With one hidden layer."""

    inner: Vectors
    inner_bias: Vectors
    outer: Vectors
    outer_bias: Vectors

    def log_odds(self, rows: Vectors) -> Vectors:
        return np.asarray(np.maximum(rows @ self.inner + self.inner_bias, 0) @ self.outer + self.outer_bias)


class Classifiers(NamedTuple):
    encoder: Encoder
    sentence: Network  # in its session: is it worth keeping, and is it of each of KINDS
    token: Network  # of a line: is it of the subject, the predicate or the object
    # By itself: does it stand alone, does it only pass, has it a subject and a verb. Spelling hardly beats chance here.
    line: Network | None = None


@cache
def load(name: str) -> Classifiers:
    """`name` is "meaning" or "spelling". The first may download the local judge, and raise DownloadError."""
    with resources.files(__package__).joinpath(f"weights/{name}.npz").open("rb") as file, np.load(file) as saved:
        networks = {
            network: Network(*(saved[f"{network}.{part}"].astype(np.float32) for part in Network._fields))
            for network in {key.partition(".")[0] for key in saved}
        }
    return Classifiers(encoders.load(name), **networks)
