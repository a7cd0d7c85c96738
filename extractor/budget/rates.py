"""What tokens cost. A rate in dollars per million tokens is also one in micro-dollars per token."""

import math
from collections.abc import Mapping
from decimal import Decimal
from typing import NamedTuple, Self

_CACHE_WRITE_PREMIUM = Decimal("1.25")
_REGIONAL_PREMIUM = Decimal("1.1")  # an account's default can turn on US-only inference without our asking
_BATCH_SHARE = Decimal("0.5")
# Providers add a billed prompt of their own for roles and the schema, and do not say how long it is.
_HIDDEN_PROMPT_TOKENS = 2000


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
