"""Settings: flags beat `EXTRACTOR_*` variables, which beat `extractor.toml`.

Plain dataclasses rather than pydantic, whose import alone would double the start-up of `budget --check`.
"""

import os
import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from datetime import UTC, tzinfo
from decimal import Decimal
from pathlib import Path
from typing import Any

from extractor.core import files, money
from extractor.core import setting_values as values
from extractor.core.dream_settings import DreamSettings, read_table
from extractor.core.errors import UsageError
from extractor.core.setting_values import setting


@dataclass(frozen=True, slots=True)
class Settings:
    """docs/settings.md explains each one."""

    model: str | None = setting(None, values.text)
    daily_budget_usd: Decimal = setting(Decimal("2.00"), money.read_dollars)
    timezone: tzinfo = setting(UTC, values.zone)
    sessions: tuple[Path, ...] = setting((), values.paths)
    api_base: str | None = setting(None, values.url)
    local_only: bool = setting(False, values.switch)
    prices: Mapping[str, Mapping[str, Decimal]] = field(default_factory=dict, metadata={"read": values.prices})

    owners: tuple[str, ...] = setting((), values.names)
    include_agents: tuple[str, ...] = setting((), values.names)
    exclude_agents: tuple[str, ...] = setting((), values.names)
    include_projects: tuple[str, ...] = setting((), values.names)
    exclude_projects: tuple[str, ...] = setting((), values.names)
    only_this_workspace: bool = setting(False, values.switch)
    deleted_sessions: bool = setting(False, values.switch)

    concurrency: int = setting(4, values.whole_number(1, 256))
    timeout_seconds: float = setting(300.0, values.positive_number)
    context_tokens: int | None = setting(None, values.whole_number(2048, 10_000_000))
    local_minutes: float = setting(60.0, values.positive_number)
    small_models: bool = setting(True, values.switch)

    mempalace: tuple[str, ...] = setting((), values.command_line("mempalace-mcp"))
    dream: DreamSettings = field(default_factory=DreamSettings, metadata={"read": read_table})

    @property
    def cap(self) -> int:
        """The daily cap in micro-dollars."""
        return money.to_micros(self.daily_budget_usd)


_READERS: dict[str, Callable[[Any], Any]] = {each.name: each.metadata["read"] for each in fields(Settings)}


def load_settings(path: Path, flags: Mapping[str, object]) -> Settings:
    """Read the file at `path`, if there is one, then the environment, then the flags that are not None."""
    chosen = _read(_file_values(path), lambda name: f"{path}: `{name}`", path.parent)
    variables = {name: value for name in _READERS if (value := os.environ.get(f"EXTRACTOR_{name.upper()}"))}
    chosen |= _read(variables.items(), lambda name: f"EXTRACTOR_{name.upper()}", Path())
    given = ((name, value) for name, value in flags.items() if value is not None)
    chosen |= _read(given, lambda name: f"--{name.replace('_', '-')}", Path())
    return Settings(**chosen)


def _file_values(path: Path) -> Iterable[tuple[str, object]]:
    if not path.exists():
        return ()
    try:
        return tomllib.loads(files.read_text(path)).items()
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(
            f"{path} is not valid TOML: {error}. Text needs straight quotes, and a number a decimal point and no "
            'sign, as in model = "local" and daily_budget_usd = 2.00.'
        ) from error


def _read(given: Iterable[tuple[str, object]], place: Callable[[str], str], base: Path) -> dict[str, Any]:
    chosen: dict[str, Any] = {}
    for written, value in given:
        name = written.strip().lower().replace("-", "_")
        if name not in _READERS:
            raise UsageError(f"{place(written)} is not a setting. {values.suggest(name, _READERS)}")
        try:
            chosen[name] = _READERS[name](value)
        except ValueError as error:
            shown = (
                "" if isinstance(value, dict) or name == "api_base" else f" = {value!r}"
            )  # a URL may hold a password
            raise UsageError(f"{place(written)}{shown} is wrong: {error}.") from error
    if "sessions" in chosen:
        chosen["sessions"] = tuple((base / path).absolute() for path in chosen["sessions"])
    return chosen
