"""The prompt texts: inside the package in a wheel, beside it in a checkout."""

from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent


@cache
def load_prompt(name: str) -> str:
    """`name` is a file in `prompts/`, with its extension."""
    folder = _PACKAGE / "prompts" if (_PACKAGE / "prompts").is_dir() else _PACKAGE.parent / "prompts"
    return (folder / name).read_text(encoding="utf-8").strip()
