"""Reads a table of settings key by key, so that a mistake is traced to its key.

A reader takes a value as it was written, and raises ValueError with what is expected.
"""

import math
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import field, fields
from datetime import UTC, tzinfo
from decimal import Decimal
from pathlib import Path
from typing import Any

from extractor.core import money, system

Reader = Callable[[Any], Any]  # takes a value as it was written; raises ValueError with what is expected

_RATES = dict.fromkeys(("input", "output", "cache_read", "cache_write"), money.read_dollars)
_SWITCHES = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)
_LARGEST_NUMBER = 1_000_000  # as hours it still fits the calendar, and as seconds any timer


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


def nearest(wrong: str, known: Iterable[str], likeness: float = 0.5) -> str | None:
    """The known name that holds `wrong`, or else one that is spelled like it by a ratio of `likeness` at least."""
    import difflib

    names = list(known)
    holding = [name for name in names if wrong in name]
    found = difflib.get_close_matches(wrong, holding or names, n=1, cutoff=0 if holding else likeness)
    return found[0] if found else None


def suggest(wrong: str, known: Iterable[str]) -> str:
    names = sorted(known)
    meant = nearest(wrong, names)
    return f"Did you mean `{meant}`?" if meant else f"The choices are {', '.join(names)}."


def text(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError("it must be text in quotes, and not empty")
    return _without_controls(value).strip()


def _without_controls(written: str) -> str:
    r"""TOML reads "C:\temp" without complaint, as `C:`, a tab and `emp`."""
    if any(character < " " for character in written.rstrip("\r\n")):
        raise ValueError(
            "it holds a control character, which is what a backslash makes between double quotes. "
            "Use single quotes, or forward slashes"
        )
    return written


def model_name(value: object) -> str:
    """Our own names and Anthropic's are all in small letters. In other providers' the case counts."""
    name = text(value)
    return name.lower() if re.fullmatch(r"(?i)local|claude-[a-z0-9-]+", name) else name


def identifier(value: object) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]+", given := text(value)):
        raise ValueError("an id has only letters, digits, - and _. Copy it again")
    return given


def switch(value: object) -> bool:
    chosen = _SWITCHES.get(str(value).strip().lower())
    if chosen is None:
        raise ValueError("it must be true or false")
    return chosen


def _number(value: object) -> float:
    """NaN, which is in no range, for what is not a number."""
    if isinstance(value, str) and re.fullmatch(r"[1-9]\d{0,2},\d{3}", value.strip()):
        raise ValueError("the comma could mark thousands or decimals; write it with a point or without the comma")
    try:
        return float(str(value).replace(",", "."))
    except ValueError:
        return math.nan


def positive_number(value: object) -> float:
    if not 0 < (number := _number(value)) <= _LARGEST_NUMBER:
        raise ValueError(f"it must be a number above zero, and {_LARGEST_NUMBER} at most")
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


def _items(value: object) -> list[str]:
    """One item will do for a list of one."""
    items = value if isinstance(value, list | tuple) else [value]
    if any(isinstance(item, bool) or not isinstance(item, str | int | os.PathLike) for item in items):
        raise ValueError('it must be a list of texts, like ["one", "two"]')
    return [_without_controls(str(item)).strip() for item in items]


def names(value: object) -> tuple[str, ...]:
    return tuple(filter(None, _items(value.split(",") if isinstance(value, str) else value)))


def command_line(usual: str) -> Callable[[object], tuple[str, ...]]:
    """A list of words, or a line as a shell would split it. `true` stands for the usual command, `false` for none."""

    def read(value: object) -> tuple[str, ...]:
        if (on := _SWITCHES.get(str(value).strip().lower())) is not None:
            return (usual,) if on else ()
        if isinstance(value, list | tuple) and all(isinstance(word, str) for word in value):
            return tuple(map(_without_controls, value))
        if not isinstance(value, str):
            raise ValueError(f'it must be true, false or a command line, like "{usual}" or ["{usual}"]')
        return tuple(system.words_of(_without_controls(value)))

    return read


def paths(value: object) -> tuple[Path, ...]:
    if not all(items := _items(value)):
        raise ValueError("a path is empty, as when a variable is not set")
    try:
        return tuple(Path(os.path.expandvars(item)).expanduser() for item in items)
    except RuntimeError as error:
        raise ValueError("`~` must stand for a user's home, as in ~/.openclaw/agents") from error


def url(value: object) -> str:
    from urllib.parse import urlsplit

    address = text(value)
    try:
        parts = urlsplit(address)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:  # its message may quote a password
        is_valid = False
    if not is_valid:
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
        plain = name.lower().replace(" ", "_")
        if plain in known:
            return zoneinfo.ZoneInfo(known[plain])
        places = [each for each in known if not re.search(r"\d", each)]  # Etc/GMT+2 is two hours *behind* UTC
        example = known[nearest(plain, places, likeness=0.85) or "europe/berlin"]
        raise ValueError(f'it must name an IANA time zone, like "{example}" or "UTC"') from error


def prices(value: object) -> dict[str, dict[str, Decimal]]:
    if not isinstance(value, dict):
        raise ValueError('each model needs its own table, like [prices."claude-sonnet-5-6"]')
    return read_table(value, {model_name(model): _rates for model in value}, model_name)


def _rates(value: object) -> dict[str, Decimal]:
    if not isinstance(value, dict) or any(isinstance(rate, dict) for rate in value.values()):
        raise ValueError('each model needs its own table, with its name in quotes, like [prices."openai/gpt-4.1"]')
    rates = read_table(value, _RATES)
    if not {"input", "output"} <= rates.keys():
        raise ValueError("it needs both `input` and `output`, in dollars per million tokens")
    return rates
