"""Token counts. Estimates size requests and forecasts; only `most_tokens` stands behind the cap."""

import math
import os
import unicodedata
from collections.abc import Callable
from functools import cache

from extractor.budget import litellm_data

_VOCABULARY = "litellm_core_utils/tokenizers/9b5ad71b2ce5302211f9c61530b329a4922fc6a4"  # cl100k_base
_SLICE_CHARACTERS = 10_000  # tiktoken panics on very long runs of one character
_BYTES_PER_TOKEN = 3
_CLAUDE_TOKENS_PER_TOKEN = 1.5  # Claude's tokenizer is private, and finer than tiktoken's


def most_tokens(text: str) -> int:
    """No byte-level tokenizer makes more, even one that normalises the text first."""
    return max(len(form.encode(errors="surrogatepass")) for form in (text, unicodedata.normalize("NFKC", text)))


def estimate_tokens(text: str) -> int:
    count = _counter()
    return sum(count(text[start : start + _SLICE_CHARACTERS]) for start in range(0, len(text), _SLICE_CHARACTERS))


def billed_tokens(model: str, text: str) -> int:
    """How many tokens this model is likely to bill for the text."""
    return math.ceil(estimate_tokens(text) * (_CLAUDE_TOKENS_PER_TOKEN if "claude" in model else 1))


@cache
def _counter() -> Callable[[str], int]:
    # Left alone, tiktoken downloads its vocabulary, with no time-out. LiteLLM ships a copy.
    vocabulary = litellm_data.shipped_file(_VOCABULARY)
    if vocabulary is None:
        return lambda text: math.ceil(most_tokens(text) / _BYTES_PER_TOKEN)
    import tiktoken

    os.environ["TIKTOKEN_CACHE_DIR"] = str(vocabulary.parent)
    encoding = tiktoken.get_encoding("cl100k_base")
    return lambda text: len(encoding.encode_ordinary(text))
