"""The shapes of answers, as the JSON Schema that every provider's strict mode takes."""

from collections.abc import Iterable, Mapping
from typing import Any

TEXT: dict[str, Any] = {"type": "string"}
TEXTS: dict[str, Any] = {"type": "array", "items": TEXT}
INTEGER: dict[str, Any] = {"type": "integer"}


def closed(properties: Mapping[str, Any]) -> dict[str, Any]:
    """Strict modes want every key required, so an unused one is an empty string."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def list_of(key: str, item: Mapping[str, Any]) -> dict[str, Any]:
    return closed({key: {"type": "array", "items": item}})


def one_of(words: Iterable[str]) -> dict[str, Any]:
    return {"type": "string", "enum": list(words)}
