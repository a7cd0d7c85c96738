"""Turns words into vectors for the classifiers: with the local judge's model or, without small models, by spelling."""

import zlib
from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from extractor.core.words import spans
from extractor.propose.local.sentences import Sentence
from extractor.verify import entailment

Vectors = NDArray[np.float32]

_WINDOW = 224  # tokens that are read together
_LONGEST_SENTENCE, _LONGEST_OVERLAP = 110, 40  # tokens
_BUCKETS = 2048
_ENDING = 2  # letters


class Encoder(Protocol):
    def tokens(self, text: str) -> list[tuple[int, int]]:
        """Each one's id, and where in the text it ends."""

    def states(self, ids: Sequence[int]) -> Vectors:
        """A row for each."""


class Spelling:
    """A word's row marks the word, its ending and its two neighbours."""

    def tokens(self, text: str) -> list[tuple[int, int]]:
        words = ((text[start:end].casefold(), end) for start, end in spans(text))
        return [(_bucket(word) + _BUCKETS * _bucket(f"-{word[-_ENDING:]}"), end) for word, end in words]

    def states(self, ids: Sequence[int]) -> Vectors:
        endings, words = np.divmod(np.array([0, *ids, 0]), _BUCKETS)
        rows = np.zeros((len(ids), _BUCKETS), dtype=np.float32)
        for columns in (words[1:-1], endings[1:-1], words[:-2] + 1, words[2:] + 2):
            rows[np.arange(len(ids)), columns % _BUCKETS] += 1
        return rows


def _bucket(word: str) -> int:
    return zlib.crc32(word.encode(errors="replace")) % _BUCKETS


def load(name: str) -> Encoder:
    return Spelling() if name == "spelling" else entailment.load()


def in_context(sentences: Sequence[Sentence], encoder: Encoder) -> Iterator[Vectors]:
    """A vector for each sentence, read together with its neighbours."""

    def ids_of(text: str) -> list[int]:
        return [id for id, _ in encoder.tokens(text)[:_LONGEST_SENTENCE]] or [0]

    speakers = {True: ids_of("User:"), False: ids_of("Assistant:")}
    window, parts, overlap = list[int](), list[slice](), list[int]()
    for sentence in sentences:
        ids, speaker = ids_of(sentence.text), speakers[sentence.by_owner]
        if parts and len(window) + len(ids) + 1 >= _WINDOW:
            yield from _means(window, parts, encoder)
            window, parts = overlap, []
        if sentence.place == 0 or not window:
            window = window + speaker
        parts.append(slice(len(window), len(window) + len(ids)))
        window, overlap = window + ids, speaker + ids if len(ids) <= _LONGEST_OVERLAP else []
    if parts:
        yield from _means(window, parts, encoder)


def _means(window: Sequence[int], parts: Sequence[slice], encoder: Encoder) -> Iterator[Vectors]:
    states = encoder.states(window)
    return (states[part].mean(axis=0) for part in parts)
