"""Makes the weights of the embedded model's classifiers.

python -m training.train [meaning] [spelling]
"""

import argparse
import hashlib
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np

from extractor.core import model_files
from extractor.core.records import KINDS
from extractor.propose.local import classifiers, encoders, layout, lines
from extractor.propose.local.classifiers import Network
from extractor.propose.local.encoders import Encoder, Vectors
from training import examples
from training.examples import Label, MarkedLine, Session
from training.fitting import fit

_WEIGHT_OF_A_SIGN = 4  # against one dimension of a vector


def train(name: str) -> dict[str, Network]:
    encoder = encoders.load(name)
    return {"sentence": _fit_sentences(name, encoder), **_fit_lines(name, encoder)}


def _fit_sentences(name: str, encoder: Encoder) -> Network:
    sessions = list(examples.sessions())
    vectors = np.vstack([_session_vectors(name, encoder, each) for each in sessions])
    signs = np.vstack([layout.signs(each.sentences) for each in sessions])
    worth = _table(_worth(each.labels.get(sentence.text)) for each in sessions for sentence in each.sentences)
    return fit(np.hstack([vectors, signs]), _scale(vectors, signs.shape[1]), worth, hidden=32, passes=6)


def _fit_lines(name: str, encoder: Encoder) -> dict[str, Network]:
    wholes, standings, tokens, parts = [], [], [], []
    for line in examples.lines():
        own = encoder.tokens(line.text)
        states = _kept(name, repr(own), partial(encoder.states, [id for id, _ in own]))
        wholes.append(lines.as_a_whole(states))
        standings.append(_standing(line))
        if line.predicate:
            tokens.append(lines.with_places(states))
            parts += [[sum(end > edge for edge in line.predicate) == part for part in range(3)] for _, end in own]
    whole, token = np.array(wholes), np.vstack(tokens)
    networks = {"token": fit(token, _scale(token[:, :-1], 1), _table(parts), hidden=16, passes=6)}
    if name == "meaning":
        networks["line"] = fit(whole, _scale(whole), _table(standings), hidden=8, passes=20)
    return networks


def _session_vectors(name: str, encoder: Encoder, session: Session) -> Vectors:
    key = repr([(each.by_owner, each.place, each.text) for each in session.sentences])
    return _kept(name, key, lambda: np.array(list(encoders.in_context(session.sentences, encoder))))


def _kept(name: str, key: str, encode: Callable[[], Vectors]) -> Vectors:
    """The judge's model needs most of an hour for all the examples, so what it made is kept."""
    if name == "spelling":
        return encode()
    path = model_files.cache_folder() / "training" / f"{hashlib.sha256(key.encode()).hexdigest()}.npy"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, encode().astype(np.float16))
    return np.load(path).astype(np.float32)


def _scale(vectors: Vectors, signs: int = 0) -> Vectors:
    spread = vectors.std(axis=0)
    return np.hstack([0.5 / np.maximum(spread, spread.mean()), np.full(signs, _WEIGHT_OF_A_SIGN, dtype=np.float32)])


def _table(rows: Iterable[list[float]]) -> Vectors:
    return np.array(list(rows), dtype=np.float32)


def _worth(label: Label | None) -> list[float]:
    if label is None:
        return [0, *[np.nan] * len(KINDS)]
    return [1 if label.grade == "major" else 0.8, *(label.kind == kind for kind in KINDS)]


def _standing(line: MarkedLine) -> list[float]:
    passes = line.label == "passing"
    return [np.nan if passes else line.label == "alone", passes, line.predicate is not None]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("encoders", nargs="*", default=["meaning", "spelling"])
    for name in parser.parse_args().encoders:
        arrays = {f"{of}.{part}": array for of, each in train(name).items() for part, array in each._asdict().items()}
        path = Path(classifiers.__file__).with_name("weights") / f"{name}.npz"
        np.savez_compressed(path, **arrays)
        print(f"Wrote {path}")


if __name__ == "__main__":
    main()
