"""What a text means, as one vector for the whole and one for each keyword, all from one pass of the embedder.

Comparing word by word reranks about as well as a cross-encoder, and needs no model call for each candidate.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractor.recall.keywords import keywords
from extractor.search.embeddings import DIMENSIONS, Embedder
from extractor.search.word_embeddings import embed_words
from extractor.verify.text.tokens import normalize

Floats = NDArray[np.float32]

_MOST_WORDS = 48  # kept for one text
_STEP = 0.335 / DIMENSIONS**0.5  # the best spacing of 16 levels for normally distributed values
_MIDDLE = 7.5


class Meaning(NamedTuple):
    words: list[str]
    vectors: Floats  # of unit length: the whole text's, then each word's

    @property
    def signs(self) -> bytes:
        """The whole text's vector at one bit a dimension, which is enough to pick candidates."""
        return np.packbits(self.vectors[0] > 0).tobytes()

    def pack(self) -> bytes:
        """All the vectors at four bits a dimension: the first half in the high bits, the second in the low."""
        levels = np.clip(np.rint(self.vectors / _STEP + _MIDDLE), 0, 15).astype(np.uint8)
        high, low = np.hsplit(levels, 2)
        return bytes((high << 4 | low).tobytes())


def read(embedder: Embedder, texts: Sequence[str]) -> list[Meaning]:
    meanings = []
    for text, (whole, by_word) in zip(texts, embed_words(embedder, [normalize(text) for text in texts]), strict=True):
        wanted = set(keywords(text))
        kept = [(word.lower(), vector) for word, vector in by_word if word.lower() in wanted][:_MOST_WORDS]
        vectors = np.array([whole, *(vector for _, vector in kept)])
        meanings.append(Meaning([word for word, _ in kept], vectors / np.linalg.norm(vectors, axis=1, keepdims=True)))
    return meanings


def compare(query: Meaning, packed: Sequence[bytes]) -> tuple[Floats, Floats]:
    """For each packed text: its cosine with the query, and with each query word that of its own nearest word."""
    pairs = np.frombuffer(b"".join(packed), dtype=np.uint8).reshape(-1, DIMENSIONS // 2)
    levels = np.hstack([pairs >> 4, pairs & 15]).astype(np.float32)
    cosines = (levels @ query.vectors.T - _MIDDLE * query.vectors.sum(axis=1)) * _STEP
    starts = np.cumsum([0, *map(len, packed[:-1])]) // (DIMENSIONS // 2)
    return cosines[starts, 0], np.maximum.reduceat(cosines[:, 1:], starts)
