"""A vector for each word of a text, as the sentence embedder reads it there."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from extractor.search.embeddings import _BATCH, Embedder

Vector = NDArray[np.float32]


def embed_words(self: Embedder, texts: Sequence[str]) -> list[tuple[Vector, list[tuple[str, Vector]]]]:
    found = {}
    by_length = sorted(range(len(texts)), key=lambda index: len(texts[index]))
    for start in range(0, len(texts), _BATCH):
        batch = by_length[start : start + _BATCH]
        encoded = self._tokenizer.encode_batch([texts[index] for index in batch])
        ids = np.array([each.ids for each in encoded], dtype=np.int64)
        mask = np.array([each.attention_mask for each in encoded], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        for index, each, states in zip(batch, encoded, self._session.run(None, feed)[0], strict=True):
            words = [word for word in dict.fromkeys(each.word_ids) if word is not None]
            found[index] = (
                states[: sum(each.attention_mask)].sum(axis=0),
                [
                    (
                        texts[index][slice(*each.word_to_chars(word))],
                        states[slice(*each.word_to_tokens(word))].sum(axis=0),
                    )
                    for word in words
                ],
            )
    return [found[index] for index in range(len(texts))]
