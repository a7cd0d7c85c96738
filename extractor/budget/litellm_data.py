"""The files that LiteLLM ships, read without the seconds that importing it takes."""

import json
import re
from decimal import Decimal
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from extractor.budget.rates import Price, Rates

_RATE_KEYS = {
    "input": "input_cost_per_token",
    "output": "output_cost_per_token",
    "cache_read": "cache_read_input_token_cost",
    "cache_write": "cache_creation_input_token_cost",
}
_TIER_KEY = re.compile(r"(?:in|out)put_cost_per_token(_above_(\d+)k_tokens)")
_UNMETERED_KEYS = ("input_cost_per_request", "input_cost_per_second", "cost_per_second")


def shipped_file(name: str) -> Path | None:
    spec = find_spec("litellm")
    path = Path(spec.origin).parent / name if spec and spec.origin else None
    return path if path and path.is_file() else None


@cache
def _table() -> dict[str, dict[str, Any]]:
    path = shipped_file("model_prices_and_context_window_backup.json")
    return json.loads(path.read_bytes()) if path else {}


def entry(model: str) -> dict[str, Any]:
    """The model's row, or an empty one. Names match exactly: a near miss may be another price."""
    prefix, _, bare = model.partition("/")
    if model in _table():
        return _table()[model]
    row = _table().get(bare, {})
    # Some providers' rows have no prefix, and name a branch of the provider, such as bedrock_converse.
    return row if re.fullmatch(rf"{re.escape(prefix)}([-_].*)?", row.get("litellm_provider", "")) else {}


def price(row: dict[str, Any]) -> Price | None:
    """None if the row cannot bound a bill. A zero there often means a trial or a subscription, so it is no price."""
    if any(row.get(key) for key in _UNMETERED_KEYS):
        return None
    tiers = {int(tier["range"][0]): _rates(tier) for tier in row.get("tiered_pricing", ()) if "range" in tier}
    tiers = tiers or {0: _rates(row)}
    for match in filter(None, map(_TIER_KEY.fullmatch, row)):
        plain = {name: rate for name, rate in _rates(row).items() if name in ("input", "output")}
        tiers[int(match[2]) * 1000] = plain | _rates(row, match[1])
    if not all(rates.get("input") and rates.get("output") for rates in tiers.values()):
        return None
    return Price(tuple(Rates.read(rates, above) for above, rates in sorted(tiers.items())))


def _rates(row: dict[str, Any], suffix: str = "") -> dict[str, Decimal]:
    found = {name: row[key + suffix] for name, key in _RATE_KEYS.items() if row.get(key + suffix)}
    if "output" in found:  # usage does not always tell thinking from text
        found["output"] = max(found["output"], row.get("output_cost_per_reasoning_token") or 0)
    return {name: Decimal(str(rate)) * 1_000_000 for name, rate in found.items()}
