"""Sentence embeddings from a small model that runs on this machine."""

import functools
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from extractor.core import model_files
from extractor.core.errors import DownloadError
from extractor.core.settings import Settings

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

log = logging.getLogger(__name__)

REPO = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384
FILES = ("onnx/model.onnx", "tokenizer.json")
_MOST_TOKENS = 256  # the length that the model was tuned for
_BATCH = 32

WordVectors = tuple["NDArray[np.float32]", list[tuple[str, "NDArray[np.float32]"]]]


class Embedder:
    def __init__(self, model: Path, tokenizer: Path) -> None:
        from tokenizers import Tokenizer

        self._session = model_files.open_session(model)
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        self._tokenizer.enable_padding()

    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """One unit-length row for each text, so that a dot product is the cosine."""
        import numpy as np

        vectors = np.empty((len(texts), DIMENSIONS), dtype=np.float32)
        for index, _, states in self._run_model(texts):
            vectors[index] = states.sum(axis=0)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), dtype=np.float32)

    def embed_words(self, texts: Sequence[str]) -> list[WordVectors]:
        """For each text, its own vector and that of each word as it is meant there. None is of unit length."""
        found = {}
        for index, tokens, states in self._run_model(texts):
            numbers = [number for number in dict.fromkeys(tokens.word_ids) if number is not None]
            spans = zip(map(tokens.word_to_chars, numbers), map(tokens.word_to_tokens, numbers), strict=True)
            words = [(texts[index][slice(*letters)], states[slice(*rows)].sum(axis=0)) for letters, rows in spans]
            found[index] = states.sum(axis=0), words
        return [found[index] for index in range(len(texts))]

    def _run_model(self, texts: Sequence[str]) -> Iterator[tuple[int, Any, "NDArray[np.float32]"]]:
        """Each text's index, its tokens and a row for each of them; shortest first, which needs the least padding."""
        import numpy as np

        by_length = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        for start in range(0, len(texts), _BATCH):
            batch = by_length[start : start + _BATCH]
            encoded = self._tokenizer.encode_batch([texts[index].encode(errors="replace").decode() for index in batch])
            ids = np.array([each.ids for each in encoded], dtype=np.int64)
            mask = np.array([each.attention_mask for each in encoded], dtype=np.int64)
            feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
            for index, tokens, states in zip(batch, encoded, self._session.run(None, feed)[0], strict=True):
                yield index, tokens, states[: sum(tokens.attention_mask)]


def load_embedder(settings: Settings) -> Embedder | None:
    """None when small models are off or this one cannot be had. It is loaded, or warned of, once per process."""
    return _load() if settings.small_models else None


@functools.cache
def _load() -> Embedder | None:
    try:
        model_files.require_runtime()
        paths = model_files.fetch(REPO, FILES, size="90 MB")
    except DownloadError as error:
        log.warning("%s Until then, facts are compared by their words alone.", error)
        return None
    try:
        return Embedder(*paths)
    except Exception as error:  # noqa: BLE001  (both libraries raise plain Exceptions for a damaged file)
        log.warning(
            "Could not load %s: %s Delete %s to fetch it again. Until then, facts are compared by their words alone.",
            REPO,
            error,
            paths[-1].parents[2],
        )
        return None
