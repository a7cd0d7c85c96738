"""A small multilingual sentence encoder. It is published only as safetensors, so its few layers run in numpy."""

import functools
import json
import logging
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from extractor.core import hub
from extractor.core.errors import DownloadError

log = logging.getLogger(__name__)

REPO = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
FILES = ("model.safetensors", "tokenizer.json")
_LAYERS = 12
_HEADS = 12
_MOST_TOKENS = 128  # the length that the model was tuned for

Array = NDArray[np.float32]


class Encoder:
    def __init__(self, weights: Path, tokenizer: Path) -> None:
        from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]
        from tokenizers import Tokenizer

        self._threads = ThreadpoolController()
        self._weights = _map_weights(weights)
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        self._tokenizer.no_padding()
        self.embed = functools.lru_cache(maxsize=4096)(self._embed)

    def similarity(self, one: str, other: str) -> float:
        # These products are small: BLAS threads gain nothing, and on a busy machine they stall each other.
        with self._threads.limit(limits=1, user_api="blas"):
            return float(self.embed(one) @ self.embed(other))

    def _embed(self, text: str) -> Array:
        ids = self._tokenizer.encode(text.encode(errors="replace").decode()).ids
        table = {
            name: self._weights[f"embeddings.{name}_embeddings.weight"] for name in ("word", "position", "token_type")
        }
        states = self._normalize(
            table["word"][ids] + table["position"][: len(ids)] + table["token_type"][0], "embeddings"
        )
        for layer in range(_LAYERS):
            states = self._layer(states, f"encoder.layer.{layer}")
        mean = states.mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), dtype=np.float32)

    def _layer(self, states: Array, name: str) -> Array:
        query, key, value = (
            self._dense(states, f"{name}.attention.self.{part}").reshape(len(states), _HEADS, -1).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(1, 2) / query.shape[-1] ** 0.5
        attention = np.exp(scores - scores.max(axis=-1, keepdims=True))
        attended = (attention / attention.sum(axis=-1, keepdims=True) @ value).swapaxes(0, 1).reshape(states.shape)
        states = self._normalize(
            states + self._dense(attended, f"{name}.attention.output.dense"), f"{name}.attention.output"
        )
        inner = self._dense(states, f"{name}.intermediate.dense")
        inner = inner * (1 + np.tanh(0.7978846 * inner * (1 + 0.044715 * inner * inner))) / 2  # GELU
        return self._normalize(states + self._dense(inner, f"{name}.output.dense"), f"{name}.output")

    def _dense(self, states: Array, name: str) -> Array:
        return states @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _normalize(self, states: Array, name: str) -> Array:
        scaled = (states - states.mean(axis=-1, keepdims=True)) / np.sqrt(states.var(axis=-1, keepdims=True) + 1e-12)
        return np.asarray(scaled * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"])


def _map_weights(path: Path) -> dict[str, Array]:
    """Mapped, not read: four fifths of the file is the vocabulary, of which a night touches a few rows."""
    data = np.asarray(np.memmap(path, dtype=np.uint8, mode="r"))
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    weights = {}
    for name, tensor in json.loads(data[8:start].tobytes()).items():
        if tensor.get("dtype") == "F32":
            first, last = tensor["data_offsets"]
            mapped = data[start + first : start + last].view(np.float32).reshape(tensor["shape"])
            weights[name] = mapped if "word_embeddings" in name else mapped.copy()  # aligned, for fast products
    return weights


@functools.cache
def load_encoder() -> Encoder | None:
    """None when it cannot be had. It is loaded, or warned of, once per process."""
    meanwhile = "Until then, a fact in another language than its source is checked by its values and names alone."
    try:
        paths = hub.fetch(REPO, FILES, size="480 MB")
    except DownloadError as error:
        log.warning("%s %s", error, meanwhile)
        return None
    try:
        return Encoder(*paths)
    except Exception as error:  # noqa: BLE001  (the tokenizer raises a plain Exception for a damaged file)
        log.warning(
            "Could not load %s: %s Delete %s to fetch it again. %s", REPO, error, paths[0].parents[2], meanwhile
        )
        return None
