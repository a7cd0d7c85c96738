"""Settings: flags beat `EXTRACTOR_*` variables, which beat `extractor.toml`.

Plain dataclasses rather than pydantic, whose import alone would double the start-up of `budget --check`.
"""

import functools
import logging
import os
import tomllib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from decimal import Decimal
from pathlib import Path
from typing import Any

from extractor.core import money, settings_file
from extractor.core import setting_values as values
from extractor.core.errors import UsageError
from extractor.core.setting_values import BadSetting, UnknownSetting, canonical, read_table, readers_of, setting
from extractor.core.settings_file import SETTINGS_NAME, SettingsFile

REVIEWED_KINDS = MERGE, TEMPORAL_UPDATE, ARCHIVE, SYNTHESIS = "MERGE", "TEMPORAL_UPDATE", "ARCHIVE", "SYNTHESIS"

_count = values.whole_number(1, 10_000)
_characters = values.whole_number(200, 10_000_000)
_days_kept = values.whole_number(7, 10_000)  # the last week's records always stay

log = logging.getLogger(__name__)

_PREFIX = "EXTRACTOR_"
_READ_ELSEWHERE = ("workspace", "cache_dir", "threads", "inside", "plugin")  # variables of ours that are no settings
_SURELY_MEANT, _PERHAPS_MEANT = 0.8, 0.6  # how much a stray variable's name is like one of ours
_WORDS_FOR_THE_CAP = {"budget", "cap", "usd"}


def _kinds(value: object) -> tuple[str, ...]:
    kinds = tuple(name.upper().replace("-", "_") for name in values.names(value))
    if not set(kinds) <= set(REVIEWED_KINDS):
        raise ValueError(f"it must be a list of some of {', '.join(REVIEWED_KINDS)}")
    return kinds


@dataclass(frozen=True, slots=True)
class DreamSettings:
    every_night: bool = setting(False, values.switch)
    hours_between: float = setting(12.0, values.positive_number)
    changed_facts: int = setting(20, _count)
    quiet_days: int = setting(3, _count)
    hibernate_days: int = setting(7, _count)
    timeout_seconds: float = setting(300.0, values.positive_number)
    budget_share: float = setting(0.25, values.share)
    apply_at_once: tuple[str, ...] = setting((), _kinds)

    decay_rate: float = setting(0.1, values.share)
    fresh_days: int = setting(30, _count)
    aging_days: int = setting(90, _count)
    weak_below: float = setting(0.5, values.share)

    input_characters: int = setting(200_000, _characters)
    synthesis_facts: int = setting(60, values.whole_number(2, 1000))
    question_days: int = setting(14, _count)
    prune_below: float = setting(0.35, values.share)
    prune_candidates: int = setting(20, _count)
    candidate_characters: int = setting(1000, _characters)
    in_use_days: int = setting(30, _count)

    guard_from_facts: int = setting(20, _count)
    warn_share: float = setting(0.3, values.share)
    hold_share: float = setting(0.5, values.share)

    idle_record_days: int = setting(30, _days_kept)
    error_record_days: int = setting(90, _days_kept)


def read_dream_table(table: object) -> DreamSettings:
    if not isinstance(table, dict):
        raise ValueError("it must be a table in extractor.toml: a line [dream], with its keys below it")
    return DreamSettings(**read_table(table, readers_of(DreamSettings)))


@dataclass(frozen=True, slots=True)
class Settings:
    """docs/settings.md explains each one."""

    model: str | None = setting(None, values.model_name)
    judge: str | None = setting(None, values.model_name)
    daily_budget_usd: Decimal = setting(Decimal("2.00"), money.read_dollars)
    timezone: tzinfo = setting(UTC, values.zone)
    sessions: tuple[Path, ...] = setting((), values.paths)
    api_base: str | None = setting(None, values.url)
    anthropic_workspace_id: str | None = setting(None, values.identifier)
    local_only: bool = setting(False, values.switch)
    prices: Mapping[str, Mapping[str, Decimal]] = field(default_factory=dict, metadata={"read": values.prices})

    owners: tuple[str, ...] = setting((), values.names)
    include_agents: tuple[str, ...] = setting((), values.names)
    exclude_agents: tuple[str, ...] = setting((), values.names)
    include_projects: tuple[str, ...] = setting((), values.names)
    exclude_projects: tuple[str, ...] = setting((), values.names)
    only_this_workspace: bool = setting(False, values.switch)
    deleted_sessions: bool = setting(False, values.switch)

    batch: bool = setting(False, values.switch)
    same_day: bool = setting(True, values.switch)
    concurrency: int = setting(4, values.whole_number(1, 256))
    timeout_seconds: float = setting(300.0, values.positive_number)
    context_tokens: int | None = setting(None, values.whole_number(2048, 10_000_000))
    local_minutes: float = setting(60.0, values.positive_number)
    small_models: bool = setting(True, values.switch)

    sync: bool = setting(False, values.switch)
    mempalace: tuple[str, ...] = setting((), values.command_line("mempalace-mcp"))
    dream: DreamSettings = field(default_factory=DreamSettings, metadata={"read": read_dream_table})

    @property
    def cap(self) -> int:
        """The daily cap in micro-dollars."""
        return money.to_micros(self.daily_budget_usd)


_READERS = readers_of(Settings)


_DREAM_KEYS = readers_of(DreamSettings).keys()


def load_settings(folder: Path, flags: Mapping[str, object], machines_own: Path | None = None) -> Settings:
    """Read the folder's file, if there is one, then the environment, then the flags that are not None.

    If the file shares the memory, it may be shared itself, and `machines_own` overrules it.
    """
    chosen = _read_file(path, folder) if (path := settings_file.find(folder)) else {}
    if chosen.get("sync") and machines_own and machines_own.exists():
        chosen |= _read_file(machines_own, folder)
    chosen |= _read(from_environment(), lambda keys: variable_for(keys[0]), Path())
    given = {name: value for name, value in flags.items() if value is not None}
    chosen |= _read(given, lambda keys: f"--{keys[0].replace('_', '-')}", Path())
    return Settings(**chosen)


def _read_file(path: Path, base: Path) -> dict[str, Any]:
    file = SettingsFile(path)
    return _read(file.values, lambda keys: f"{file.place_of(keys)}: `{keys[-1]}`", base)


def _read(given: Mapping[str, object], place: Callable[[list[str]], str], base: Path) -> dict[str, Any]:
    """`place` says where a key was written, and `base` where relative paths start."""
    try:
        chosen = read_table(given, _READERS)
    except UnknownSetting as error:
        raise UsageError(f"{place(error.keys)} {error}. {_advice(error)}") from error
    except BadSetting as error:
        raise UsageError(f"{place(error.keys)} {error}.") from error
    if "sessions" in chosen:
        chosen["sessions"] = tuple((base / path).absolute() for path in chosen["sessions"])
    return chosen


def _advice(error: UnknownSetting) -> str:
    name = canonical(error.keys[-1])
    if name in _READERS:
        return f"It stands in the table [{error.keys[0]}]. Move it above the first table."
    if name in _DREAM_KEYS:
        return "It belongs below a line [dream]."
    if name.endswith("api_key"):
        return "Keys stay out of this file. Set the provider's variable, or run `extractor init`, which stores it."
    if name in ("extractor", "tool", "settings", "general", "default"):
        return "Settings stand at the top of the file, under no heading. Remove that line."
    return values.suggest(name, error.known)


def variable_for(name: str) -> str:
    return _PREFIX + name.upper()


def from_environment() -> dict[str, object]:
    """The settings that variables give, by name. Raises UsageError for a variable that is surely misspelt."""
    found: dict[str, object] = {}
    for variable in sorted(os.environ, reverse=True):  # of two spellings, the one in capitals comes last and wins
        if not variable.upper().startswith(_PREFIX):
            continue
        name, text = canonical(variable[len(_PREFIX) :]), os.environ[variable].strip()
        if name not in _READERS:
            _check_stray(variable, name)
        elif text:
            found[name] = _value_of(name, text)
        elif name == "daily_budget_usd":
            _warn_once(f"{variable} is empty, so it sets no cap. A shell makes nothing of $2: write 2.00.")
    return found


def _value_of(name: str, text: str) -> object:
    if text.startswith(("[", '"', "'")):  # written as in the file, or with quotes that no shell took off
        with suppress(ValueError, RecursionError):
            return tomllib.loads(f"value = {text}")["value"]
    return [path for path in text.split(os.pathsep) if path] if name == "sessions" else text


def _check_stray(variable: str, name: str) -> None:
    """Another program may use the same prefix, so only a near miss of a name of ours is refused."""
    if variable.isupper() and name in _READ_ELSEWHERE:
        return
    if name.removeprefix("dream_").lstrip("_") in _DREAM_KEYS:
        _warn_once(f"{variable} is not read. That setting goes below a line [dream] in {SETTINGS_NAME}.")
        return
    import difflib

    known = [*_READERS, *_READ_ELSEWHERE]
    sure = difflib.get_close_matches(name, known, cutoff=_SURELY_MEANT)
    if _WORDS_FOR_THE_CAP & set(name.split("_")):
        sure = ["daily_budget_usd"]
    if sure:
        raise UsageError(f"{variable} is not a setting. Did you mean {variable_for(sure[0])}? Rename or unset it.")
    if meant := values.nearest(name, known, _PERHAPS_MEANT):
        _warn_once(f"{variable} is not a setting, and is not read. Did you mean {variable_for(meant)}?")


@functools.cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)
