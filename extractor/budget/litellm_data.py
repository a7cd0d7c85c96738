"""The files that LiteLLM ships, read without the seconds that importing it takes."""

import json
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any


def shipped_file(name: str) -> Path | None:
    spec = find_spec("litellm")
    path = Path(spec.origin).parent / name if spec and spec.origin else None
    return path if path and path.is_file() else None


@cache
def _table() -> dict[str, dict[str, Any]]:
    path = shipped_file("model_prices_and_context_window_backup.json")
    return json.loads(path.read_bytes()) if path else {}


def entry(model: str) -> dict[str, Any]:
    """The model's row, or an empty one. Names match exactly: a near miss may be another price."""
    prefix, _, bare = model.partition("/")
    if model in _table():
        return _table()[model]
    row = _table().get(bare, {})
    # Some providers' rows have no prefix, and name a branch of the provider, such as bedrock_converse.
    return row if re.fullmatch(rf"{re.escape(prefix)}([-_].*)?", row.get("litellm_provider", "")) else {}
