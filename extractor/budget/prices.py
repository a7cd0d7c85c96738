"""What tokens cost: by the settings, else by our dated table, else by LiteLLM's.

A rate in dollars per million tokens is also one in micro-dollars per token.
"""

import json
import math
import re
import tomllib
from collections.abc import Mapping
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

from extractor.budget import litellm_data
from extractor.core.setting_values import suggest
from extractor.core.settings import Settings

_CACHE_WRITE_PREMIUM = Decimal("1.25")
_REGIONAL_PREMIUM = Decimal("1.1")  # an account's default can turn on US-only inference without our asking
_BATCH_SHARE = Decimal("0.5")
# Providers add a billed prompt of their own for roles and the schema, and do not say how long it is.
_HIDDEN_PROMPT_TOKENS = 2000

SONNET = "claude-sonnet-5-6"

_RATE_KEYS = {
    "input": "input_cost_per_token",
    "output": "output_cost_per_token",
    "cache_read": "cache_read_input_token_cost",
    "cache_write": "cache_creation_input_token_cost",
}
_TIER_KEY = re.compile(r"(?:in|out)put_cost_per_token(_above_(\d+)k_tokens)")
_UNMETERED_KEYS = ("input_cost_per_request", "input_cost_per_second", "cost_per_second")


class Usage(NamedTuple):
    input: int  # tokens, without the cached ones
    output: int
    cache_read: int = 0
    cache_write: int = 0
    regional: bool = False
    waived: bool = False  # the provider reports these tokens, and does not bill them


class Rates(NamedTuple):
    input: Decimal
    output: Decimal
    cache_read: Decimal
    cache_write: Decimal
    above: int = 0  # these rates apply to the whole of a request whose prompt has more tokens than this

    @classmethod
    def read(cls, row: Mapping[str, Decimal], above: int = 0) -> Self:
        """Cache rates that are not given err on the dear side."""
        plain = row["input"]
        write = row.get("cache_write", plain * _CACHE_WRITE_PREMIUM)
        return cls(plain, row["output"], row.get("cache_read", plain), write, above)


class Price(NamedTuple):
    tiers: tuple[Rates, ...]  # by rising `above`, from 0
    rounds: int = 1  # how many requests one call may turn into, each reading the answers before it
    longest_answer: int = 0  # in tokens, where `max_tokens` cannot be enforced

    @property
    def free(self) -> bool:
        return not any(tier.input or tier.output or tier.cache_read or tier.cache_write for tier in self.tiers)

    def bill(self, usage: Usage, *, batch: bool = False) -> int:
        if usage.waived:
            return 0
        rates = self._reached(usage.input + usage.cache_read + usage.cache_write)[-1]
        cost = usage.input * rates.input + usage.output * rates.output
        cost += usage.cache_read * rates.cache_read + usage.cache_write * rates.cache_write
        return _micros(cost, usage.regional, batch)

    def worst_case(self, prompt_bytes: int, max_tokens: int, *, batch: bool = False) -> int:
        """The most that a request can be billed, if a token is at least a byte."""
        max_tokens = self.longest_answer or max_tokens
        prompts = (prompt_bytes + _HIDDEN_PROMPT_TOKENS + earlier * max_tokens for earlier in range(self.rounds))
        return sum(_micros(self._dearest(prompt, max_tokens), True, batch) for prompt in prompts)

    def _dearest(self, prompt: int, answer: int) -> Decimal:
        return max(
            prompt * max(rates.input, rates.cache_read, rates.cache_write) + answer * rates.output
            for rates in self._reached(prompt)
        )

    def _reached(self, prompt_tokens: int) -> list[Rates]:
        return [self.tiers[0], *(tier for tier in self.tiers[1:] if prompt_tokens > tier.above)]


FREE = Price((Rates.read({"input": Decimal(0), "output": Decimal(0)}),))


def _micros(cost: Decimal, regional: bool, batch: bool) -> int:
    return math.ceil(cost * (_REGIONAL_PREMIUM if regional else 1) * (_BATCH_SHARE if batch else 1))


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("prices.toml").read_text(encoding="utf-8"), parse_float=Decimal)


def shipped_row(model: str) -> dict[str, Any]:
    """The model's row in our table, or an empty one. A dated snapshot has its family's."""
    row: dict[str, Any] = _table()["models"].get(re.sub(r"-\d{8}$", "", model), {})
    return row


def given(model: str, settings: Settings) -> Price | None:
    """What the settings have under this name, or else under one that differs only in letter case."""
    alike = (rates for written, rates in settings.prices.items() if written.lower() == model.lower())
    rates = settings.prices.get(model) or next(alike, None)
    return Price((Rates.read(rates),)) if rates else None


def published(model: str) -> Price | None:
    if row := shipped_row(model):
        return Price((Rates.read(row), *(Rates.read(tier, tier["above"]) for tier in row.get("tiers", ()))))
    return _from_litellm(litellm_data.entry(model))


def why_none(model: str) -> str:
    return (
        f"The model {model} has no price in our table of {_table()['checked']} or in LiteLLM's, so the daily cap "
        f"could not hold and nothing was sent. Add [prices.{json.dumps(model)}] to extractor.toml, with `input` and "
        "`output` in dollars per million tokens."
    )


def nearest_claude(model: str) -> str:
    return suggest(model, _table()["models"])


def _from_litellm(row: dict[str, Any]) -> Price | None:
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
