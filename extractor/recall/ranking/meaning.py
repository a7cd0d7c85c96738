"""What a text means, as one vector for the whole and one for each keyword, all from one pass of the embedder.

Comparing word by word reranks about as well as a cross-encoder, and needs no model call for each candidate.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractor.core.words import normalize
from extractor.memory.embeddings import DIMENSIONS, Embedder
from extractor.recall.keywords import keywords

Floats = NDArray[np.float32]

_MOST_WORDS = 48  # kept for one text
_STEP = 0.335 / DIMENSIONS**0.5  # the best spacing of 16 levels for normally distributed values
_MIDDLE = 7.5


class Meaning(NamedTuple):
    words: list[str]
    vectors: Floats  # of unit length: the whole text's, its quote's, then each word's

    @property
    def signs(self) -> bytes:
        """The whole text's vector at one bit a dimension, which is enough to pick candidates."""
        return np.packbits(self.vectors[0] > 0).tobytes()

    def pack(self) -> bytes:
        """All the vectors at four bits a dimension: the first half in the high bits, the second in the low."""
        levels = np.clip(np.rint(self.vectors / _STEP + _MIDDLE), 0, 15).astype(np.uint8)
        high, low = np.hsplit(levels, 2)
        return bytes((high << 4 | low).tobytes())


class Likeness(NamedTuple):
    """Cosines with a query; one row for each text."""

    whole: Floats
    quoted: Floats
    by_word: Floats  # one column for each word of the query, with the text's nearest word


def embed(embedder: Embedder, texts: Sequence[str], quotes: Sequence[str | None]) -> list[Meaning]:
    """A text's quote is what a person said that led to it. Where there is none, the text stands in."""
    distinct = list(dict.fromkeys(filter(None, quotes)))
    quoted = dict(zip(distinct, embedder.embed(distinct), strict=True))
    readings = embedder.embed_words([normalize(text) for text in texts])
    meanings = []
    for text, quote, (whole, by_word) in zip(texts, quotes, readings, strict=True):
        wanted = set(keywords(text))
        kept = [(word.lower(), vector) for word, vector in by_word if word.lower() in wanted][:_MOST_WORDS]
        vectors = np.array([whole, quoted[quote] if quote else whole, *(vector for _, vector in kept)])
        meanings.append(Meaning([word for word, _ in kept], vectors / np.linalg.norm(vectors, axis=1, keepdims=True)))
    return meanings


def compare(query: Meaning, packed: Sequence[bytes]) -> Likeness:
    pairs = np.frombuffer(b"".join(packed), dtype=np.uint8).reshape(-1, DIMENSIONS // 2)
    levels = np.hstack([pairs >> 4, pairs & 15]).astype(np.float32)
    products = np.einsum("id,jd->ij", levels, query.vectors)  # `@` would wake threads that cost more than they save
    cosines = (products - _MIDDLE * query.vectors.sum(axis=1)) * _STEP
    starts = np.cumsum([0, *map(len, packed[:-1])]) // (DIMENSIONS // 2)
    whole, quoted = cosines[starts, 0], cosines[starts + 1, 0]
    cosines[starts + 1] = -1  # the quote is no word of the text
    return Likeness(whole, quoted, np.maximum.reduceat(cosines[:, 2:], starts))
