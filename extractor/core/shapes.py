"""Results that serialise themselves. Kept apart from records.py, which a command such as `budget` does without."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import fields
from pathlib import PurePath
from typing import Any, ClassVar


class Record:
    """A dataclass that serialises itself. `JSON_KEYS` names fields and properties; without it, every field counts."""

    __slots__ = ()
    JSON_KEYS: ClassVar[tuple[str, ...]] = ()

    def to_json(self) -> dict[str, Any]:
        keys = self.JSON_KEYS or [field.name for field in fields(self)]  # type: ignore[arg-type]
        return {key: as_json(getattr(self, key)) for key in keys}


def as_json(value: object) -> Any:
    """With records, dates and paths, however deep they lie, as plain JSON values."""
    match value:
        case str() | int() | float() | None:  # most values, and an export has millions
            return value
        case Record():
            return value.to_json()
        case dt.date():
            return value.isoformat()
        case PurePath():
            return str(value)
        case Mapping():
            return {as_json(key): as_json(each) for key, each in value.items()}
        case list() | tuple():
            return [as_json(each) for each in value]
    return value
