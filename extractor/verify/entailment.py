"""An entailment model on this machine's CPU: does one text bear out another, or contradict it?"""

import functools
import logging
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractor.core import model_files
from extractor.core.errors import DownloadError

log = logging.getLogger(__name__)

REPO = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
SIZE = "880 MB"
DOING_WITHOUT = "Or set `small_models = false`, or, unless you use the embedded model, name a model as `judge`."
_TOKENIZER, _WEIGHTS = "tokenizer.json", "model.safetensors"
_MOST_TOKENS = 384
_START, _END = 1, 2  # the ids of [CLS] and [SEP]
_REMEMBERED = 4096
_BUCKETS, _FARTHEST = 256, 511  # DeBERTa-v3's relative positions


class Odds(NamedTuple):
    """Logarithms of probabilities."""

    follows: float
    open: float
    contradicts: float

    @property
    def lean(self) -> float:
        """Above 0 the premise speaks for it, and below 0 against."""
        return self.follows - self.contradicts


class Entailment:
    def __init__(self, model: Path, tokenizer: Path) -> None:
        from tokenizers import Tokenizer

        self._session = model_files.open_session(model)
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        self._tokenizer.no_padding()
        self.odds = functools.lru_cache(_REMEMBERED)(self._odds)

    def _odds(self, premise: str, hypothesis: str) -> Odds:
        premise, hypothesis = (text.encode(errors="replace").decode() for text in (premise, hypothesis))
        logits = self._run(self._tokenizer.encode(premise, hypothesis).ids)[0][0]
        return Odds(*map(float, logits - np.logaddexp.reduce(logits)))

    def tokens(self, text: str) -> list[tuple[int, int]]:
        """Each one's id, and where in the text it ends."""
        encoded = self._tokenizer.encode(text.encode(errors="replace").decode(), add_special_tokens=False)
        return [(id, end) for id, (_, end) in zip(encoded.ids, encoded.offsets, strict=True)]

    def states(self, ids: Sequence[int]) -> NDArray[np.float32]:
        """What the model makes of each token among the others."""
        return self._run([_START, *ids, _END])[1][1:-1]

    def _run(self, ids: Sequence[int]) -> list[NDArray[np.float32]]:
        return list(self._session.run(None, {"ids": np.array(ids, dtype=np.int64), "distances": _distances(len(ids))}))


def converted_path() -> Path:
    return model_files.cache_folder() / "models" / f"{REPO.replace('/', '--')}.int8.onnx"


@functools.cache
def load() -> Entailment:
    """Downloads and converts it once. Raises DownloadError."""
    target = converted_path()
    try:
        model_files.require_runtime()
        model_files.derive(target, _convert)
        (tokenizer,) = model_files.fetch(REPO, [_TOKENIZER], size="9 MB")
    except DownloadError as error:
        raise DownloadError(f"{error} {DOING_WITHOUT}") from error
    try:
        return Entailment(target, tokenizer)
    except Exception as error:  # both libraries raise plain Exceptions for a damaged file
        raise DownloadError(f"Could not load the local judge: {error} Delete {target} and run again.") from error


def _convert(draft: Path) -> None:
    from extractor.verify import deberta

    with model_files.borrowed(REPO, ["config.json", _TOKENIZER, _WEIGHTS], size=SIZE, note=draft) as folder:
        log.info("Converting %s for the local judge (once), into %s.", REPO, draft.parent)
        deberta.convert(folder, draft)


def _distances(length: int) -> NDArray[np.int64]:
    """For each two tokens, the row of the position table: exact for near ones, and by the logarithm beyond."""
    offset = np.arange(length)[:, None] - np.arange(length)
    near = _BUCKETS // 2
    far = np.ceil(np.log(np.maximum(abs(offset), near) / near) / math.log(_FARTHEST / near) * (near - 1)) + near
    rows = np.where(abs(offset) <= near, offset, far * np.sign(offset)) + _BUCKETS
    return np.asarray(np.clip(rows, 0, 2 * _BUCKETS - 1), dtype=np.int64)
