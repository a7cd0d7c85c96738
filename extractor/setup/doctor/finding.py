"""The outcome of one check."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from extractor.core.workspace import Workspace


class Finding(NamedTuple):
    check: str
    state: Literal["ok", "note", "problem"]  # a note is worth knowing, and stops nothing
    message: str  # for a problem, with its fix
    repair: Callable[[Workspace], list[str]] | None = None  # returns what it did
