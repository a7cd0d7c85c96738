"""Readers for the kinds of value that a setting takes. Each raises ValueError with what is expected."""

import math
import os
from collections.abc import Callable, Iterable
from dataclasses import field
from datetime import UTC, tzinfo
from decimal import Decimal
from pathlib import Path
from typing import Any

from extractor.core import money

_PRICE_KEYS = ("input", "output", "cache_read", "cache_write")
_SWITCHES = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


def setting(default: object, read: Callable[[Any], object]) -> Any:
    """A dataclass field that knows its reader."""
    return field(default=default, metadata={"read": read})


def suggest(wrong: str, known: Iterable[str]) -> str:
    import difflib

    names = sorted(known)
    nearest = [name for name in names if wrong in name] or difflib.get_close_matches(wrong, names, n=1, cutoff=0.5)
    return f"Did you mean `{nearest[0]}`?" if nearest else f"The choices are {', '.join(names)}."


def text(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError("it must be text in quotes, and not empty")
    return value.strip()


def switch(value: object) -> bool:
    chosen = _SWITCHES.get(str(value).strip().lower())
    if chosen is None:
        raise ValueError("it must be true or false")
    return chosen


def _number(value: object) -> float:
    try:
        return float(str(value).replace(",", "."))
    except ValueError:
        return math.nan


def positive_number(value: object) -> float:
    if not 0 < (number := _number(value)) < math.inf:
        raise ValueError("it must be a number above zero")
    return number


def share(value: object) -> float:
    if not 0 <= (number := _number(value)) <= 1:
        raise ValueError("it must be a number from 0 to 1")
    return number


def whole_number(least: int, most: int) -> Callable[[object], int]:
    def read(value: object) -> int:
        if not least <= (number := _number(value)) <= most or not number.is_integer():
            raise ValueError(f"it must be a whole number from {least} to {most}")
        return int(number)

    return read


def _items(value: object, separator: str) -> list[str]:
    items = value.split(separator) if isinstance(value, str) else value if isinstance(value, list | tuple) else [value]
    if any(isinstance(item, bool) or not isinstance(item, str | int | os.PathLike) for item in items):
        raise ValueError('it must be a list of texts, like ["one", "two"]')
    return [str(item).strip() for item in items if str(item).strip()]


def names(value: object) -> tuple[str, ...]:
    return tuple(_items(value, ","))


def command_line(usual: str) -> Callable[[object], tuple[str, ...]]:
    """A list of words, or a line as a shell would split it. `true` stands for the usual command, `false` for none."""

    def read(value: object) -> tuple[str, ...]:
        if (on := _SWITCHES.get(str(value).strip().lower())) is not None:
            return (usual,) if on else ()
        if isinstance(value, list | tuple) and all(isinstance(word, str) for word in value):
            return tuple(value)
        if not isinstance(value, str):
            raise ValueError(f'it must be true, false or a command line, like "{usual}" or ["{usual}"]')
        import shlex

        return tuple(shlex.split(value))

    return read


def paths(value: object) -> tuple[Path, ...]:
    if isinstance(value, list | tuple) and not all(str(item).strip() for item in value):
        raise ValueError("a path is empty; is a variable unset?")
    try:
        return tuple(Path(os.path.expandvars(item)).expanduser() for item in _items(value, os.pathsep))
    except RuntimeError as error:
        raise ValueError("`~` must stand for a user's home, as in ~/.openclaw/agents") from error


def url(value: object) -> str:
    from urllib.parse import urlsplit

    parts = urlsplit(address := text(value))
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("it must be a URL, like http://localhost:11434")
    return address.rstrip("/")


def zone(value: object) -> tzinfo:
    if isinstance(value, tzinfo):
        return value
    if (name := text(value)).upper() in ("UTC", "Z"):
        return UTC
    import zoneinfo

    try:
        return zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError) as error:
        known = {each.lower(): each for each in zoneinfo.available_timezones()}
        if spelled := known.get(name.lower().replace(" ", "_")):
            return zoneinfo.ZoneInfo(spelled)
        raise ValueError('it must name an IANA time zone, like "Europe/Berlin" or "UTC"') from error


def prices(value: object) -> dict[str, dict[str, Decimal]]:
    if not isinstance(value, dict) or not all(isinstance(rates, dict) for rates in value.values()):
        raise ValueError('each model needs its own table, like [prices."claude-sonnet-5-6"]')
    table = {}
    for model, written in value.items():
        rates = {key.lower(): rate for key, rate in written.items()}
        for key in rates.keys() - set(_PRICE_KEYS):
            raise ValueError(
                f"`{key}` under {model} is not one of {', '.join(_PRICE_KEYS)} "
                "(other settings go above the first table, and a model's name goes in quotes)"
            )
        if not {"input", "output"} <= rates.keys():
            raise ValueError(f"{model} needs both `input` and `output`, in dollars per million tokens")
        try:
            table[model] = {key: money.read_dollars(rate) for key, rate in rates.items()}
        except ValueError as error:
            raise ValueError(f"for each price of {model}, {error}") from error
    return table
