"""The `[dream]` table of extractor.toml. docs/settings.md explains each key."""

from dataclasses import dataclass

from extractor.core import setting_values as values
from extractor.core.setting_tables import read_table, readers_of, setting

REVIEWED_KINDS = MERGE, TEMPORAL_UPDATE, ARCHIVE, SYNTHESIS = "MERGE", "TEMPORAL_UPDATE", "ARCHIVE", "SYNTHESIS"

_count = values.whole_number(1, 10_000)
_characters = values.whole_number(200, 10_000_000)
_days_kept = values.whole_number(7, 10_000)  # the last week's records always stay


def _kinds(value: object) -> tuple[str, ...]:
    kinds = tuple(name.upper().replace("-", "_") for name in values.names(value))
    if not set(kinds) <= set(REVIEWED_KINDS):
        raise ValueError(f"it must be a list of some of {', '.join(REVIEWED_KINDS)}")
    return kinds


@dataclass(frozen=True, slots=True)
class DreamSettings:
    every_night: bool = setting(False, values.switch)
    hours_between: float = setting(12.0, values.positive_number)
    changed_facts: int = setting(3, _count)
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
