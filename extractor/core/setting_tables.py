"""Reading a table of settings key by key, so that a mistake can be traced to its key."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import field, fields
from typing import Any

Reader = Callable[[Any], Any]  # takes a value as it was written; raises ValueError with what is expected


class BadSetting(ValueError):
    def __init__(self, key: str, problem: str) -> None:
        super().__init__(problem)
        self.keys = [key]  # as they were written, the outermost table's first


class UnknownSetting(BadSetting):
    def __init__(self, key: str, known: Iterable[str]) -> None:
        super().__init__(key, "is not a setting")
        self.known = list(known)


def setting(default: object, read: Reader) -> Any:
    """A dataclass field that knows its reader."""
    return field(default=default, metadata={"read": read})


def readers_of(settings: type) -> dict[str, Reader]:
    return {each.name: each.metadata["read"] for each in fields(settings)}


def canonical(key: str) -> str:
    """`Daily-Budget-USD` is `daily_budget_usd`."""
    return key.strip().lower().replace("-", "_")


def read_table(
    written: Mapping[str, object], readers: Mapping[str, Reader], name_of: Callable[[str], str] = canonical
) -> dict[str, Any]:
    """Raises BadSetting. A reader may read a table of its own."""
    chosen: dict[str, Any] = {}
    spellings: dict[str, str] = {}
    for key, value in written.items():
        name = name_of(key)
        if name not in readers:
            raise UnknownSetting(key, readers)
        if spellings.setdefault(name, key) != key:
            raise BadSetting(key, f"is set twice, also as `{spellings[name]}`. Keep one of them")
        try:
            chosen[name] = readers[name](value)
        except BadSetting as error:
            error.keys.insert(0, key)
            raise
        except ValueError as error:
            raise BadSetting(key, f"is wrong: {error}") from error
    return chosen
