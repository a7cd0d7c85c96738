"""Finding a model's price: in the settings, then our dated table, then LiteLLM's."""

import json
import re
import tomllib
from collections.abc import Mapping
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

from extractor.budget import hosting, litellm_data
from extractor.budget.rates import FREE, Price, Rates
from extractor.core.errors import UsageError
from extractor.core.settings import Settings

SONNET = "claude-sonnet-5-6"
_CLAUDE_CODE_ROUNDS = 4  # it goes on three times after a cut-off, and cannot be told not to
_LONGEST_UNLISTED_ANSWER = 128_000  # tokens; what the GPT-5 models can write


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("prices.toml").read_text(encoding="utf-8"), parse_float=Decimal)


def shipped_row(model: str) -> dict[str, Any]:
    """The model's row in our table, or an empty one. A dated snapshot has its family's."""
    row: dict[str, Any] = _table()["models"].get(re.sub(r"-\d{8}$", "", hosting.listed_name(model)), {})
    return row


def price_of(model: str, settings: Settings) -> Price:
    """Raises UsageError if the model has no known price: a guess could not hold the cap."""
    route = hosting.provider(model)
    if route is None:
        raise UsageError(
            f"The model {model!r} has no price and no known provider. Write `claude-...` for Anthropic, "
            "`provider/name` for any other (openai/gpt-4o-mini, ollama/llama3.1), or `local` for the embedded one."
        )
    if route == "embedded":
        return FREE
    price = _look_up(model, settings)
    if route == "codex-cli":  # it takes no limit on an answer's length
        listed = litellm_data.entry(hosting.listed_name(model)).get("max_output_tokens")
        return price._replace(longest_answer=listed or _LONGEST_UNLISTED_ANSWER)
    return price._replace(rounds=_CLAUDE_CODE_ROUNDS) if route == "claude-cli" else price


def _look_up(model: str, settings: Settings) -> Price:
    if given := _given(model, settings) or _given(hosting.listed_name(model), settings):
        return Price((Rates.read(given),))
    if hosting.surely_runs_here(model, settings):
        return FREE
    if row := shipped_row(model):
        return Price((Rates.read(row), *(Rates.read(tier, tier["above"]) for tier in row.get("tiers", ()))))
    if listed := litellm_data.price(litellm_data.entry(hosting.listed_name(model))):
        return listed
    raise UsageError(_no_price(model, settings))


def _given(name: str, settings: Settings) -> Mapping[str, Decimal] | None:
    """The settings' rates under this name, or else under one that differs only in letter case."""
    alike = (rates for written, rates in settings.prices.items() if written.lower() == name.lower())
    return settings.prices.get(name) or next(alike, None)


def _no_price(model: str, settings: Settings) -> str:
    from extractor.core.setting_values import suggest

    message = (
        f"The model {model} has no price in our table of {_table()['checked']} or in LiteLLM's, so the daily cap "
        f"could not hold and nothing was sent. Add [prices.{json.dumps(model)}] to extractor.toml, with `input` and "
        "`output` in dollars per million tokens."
    )
    if hosting.is_ollama_cloud(model):
        return f"{message} This one runs in Ollama's cloud; if your plan covers it, set both to 0."
    if hosting.provider(model) in ("anthropic", "claude-cli"):
        return f"{message} {suggest(hosting.listed_name(model), _table()['models'])}"
    if hosting.address(model, settings):
        return f"{message} A server can be a proxy to a paid service; if yours costs nothing, set both to 0."
    return message
