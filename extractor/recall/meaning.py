"""What a text means, as one vector for the whole and one for each keyword, all from one pass of the embedder.

Comparing word by word reranks about as well as a cross-encoder, and needs no model call for each candidate.
"""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractor.core import database
from extractor.core.terminal import progress_bar
from extractor.core.words import normalize
from extractor.core.workspace import Workspace
from extractor.memory import vectors
from extractor.memory.embeddings import DIMENSIONS, Embedder, load_embedder
from extractor.memory.memory import Memory
from extractor.recall.keywords import keywords

Floats = NDArray[np.float32]

_MOST_WORDS = 48  # kept for one text
_STEP = 0.335 / DIMENSIONS**0.5  # the best spacing of 16 levels for normally distributed values
_MIDDLE = 7.5

_SAVED_AT_ONCE = 256
_LANES = DIMENSIONS // 64  # the 64-bit words that hold one embedding's signs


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
        rows = np.array([whole, quoted[quote] if quote else whole, *(vector for _, vector in kept)])
        meanings.append(Meaning([word for word, _ in kept], rows / np.linalg.norm(rows, axis=1, keepdims=True)))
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


def embed_facts(db: sqlite3.Connection, embedder: Embedder, numbers: Sequence[int]) -> None:
    """No transaction is open while the model works."""
    with progress_bar("Indexing facts", len(numbers)) as advance:
        for start in range(0, len(numbers), _SAVED_AT_ONCE):
            texts = vectors.texts(db, numbers[start : start + _SAVED_AT_ONCE])
            meanings = embed(embedder, [text.statement for text in texts], [text.quote for text in texts])
            vectors.save(db, [(text, each.signs, each.pack()) for text, each in zip(texts, meanings, strict=True)])
            advance(len(texts))


def index_all(workspace: Workspace) -> int | None:
    """Embed every fact that needs it, and return how many those were. None if there is no model."""
    with closing(database.connect(workspace)) as db:
        Memory(workspace, db).sync()
        if not (numbers := vectors.missing(db)):
            return 0
        if not (embedder := load_embedder(workspace.settings)):
            return None
        embed_facts(db, embedder, numbers)
        return len(numbers)


class Signs:
    """Every fact's embedding at one bit a dimension, by the fact's number: 5 MB for 100,000 facts."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._serial = 0
        self._lanes = np.zeros((_LANES, 0), dtype=np.uint64)
        self._known = np.zeros(0, dtype=bool)

    def cosines(self, query: Meaning, size: int) -> Floats:
        """Rough cosines with the query for the numbers below `size`; 0 for a fact that has no embedding."""
        self._load_new(size)
        differing = np.zeros(size, dtype=np.uint16)
        for lane, bits in zip(self._lanes, np.frombuffer(query.signs, dtype=np.uint64), strict=True):
            differing += np.bitwise_count(lane[:size] ^ bits)
        cosines: Floats = np.cos(differing * np.float32(np.pi / DIMENSIONS)) * self._known[:size]
        return cosines

    def _load_new(self, size: int) -> None:
        rows = vectors.signs_after(self._db, self._serial)
        numbers = [row[1] for row in rows]
        if (more := max(size, max(numbers, default=0) + 1) - len(self._known)) > 0:
            self._lanes, self._known = np.pad(self._lanes, ((0, 0), (0, more))), np.pad(self._known, (0, more))
        if rows:
            self._lanes[:, numbers] = np.frombuffer(b"".join(row[2] for row in rows), np.uint64).reshape(-1, _LANES).T
            self._known[numbers] = True
            self._serial = rows[-1][0]
