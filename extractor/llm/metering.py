"""What a request may cost, whether the cap can pay for one, and booking what it did cost."""

import json
import sqlite3

from extractor.budget import prices, tokens
from extractor.budget.ledger import OVERRUN_MEMORY, Ledger
from extractor.budget.prices import Usage
from extractor.core import money
from extractor.core.settings import Settings
from extractor.llm.protocol import Request
from extractor.llm.provider import Model, price_of

# The least worth sending: the instructions and schema with one short exchange, and room for a few facts.
_SMALLEST_PROMPT_BYTES, _SMALLEST_MAX_TOKENS = 3500, 512
_FRAME_BYTES = 256  # the model's name, the keys of the JSON and the like
_ANSWER_TOKENS_PER_TOKEN = 0.2  # a guess, for forecasts only
_SHORTEST_ANSWER_TOKENS = 200
_MOST_TOKENS = 10**9  # more is a broken server, and would overflow the ledger's sums


def prompt_text(request: Request) -> str:
    return "\n".join((request.system, *(message["content"] for message in request.messages), _schema(request)))


def worst_case(model: Model, request: Request, *, batch: bool = False) -> int:
    """The reservation, in micro-dollars. The prompt is measured as it is sent, in JSON with its escapes."""
    sent = json.dumps((request.system, request.messages), ensure_ascii=False) + _schema(request)
    return model.price.worst_case(tokens.most_tokens(sent) + _FRAME_BYTES, request.max_tokens, batch=batch)


def estimate(model: Model, request: Request, *, batch: bool = False) -> int:
    """The likely bill, in micro-dollars."""
    if model.free:
        return 0
    prompt = tokens.billed_tokens(model.name, prompt_text(request))
    answer = min(max(int(prompt * _ANSWER_TOKENS_PER_TOKEN), _SHORTEST_ANSWER_TOKENS), request.max_tokens)
    return model.price.bill(Usage(prompt, answer), batch=batch)


def is_exceeded(ledger: Ledger, settings: Settings) -> bool:
    """Whether what is left cannot pay for the smallest request to the configured model (Sonnet if none)."""
    name = settings.model or prices.SONNET
    smallest = price_of(name, settings).worst_case(_SMALLEST_PROMPT_BYTES, _SMALLEST_MAX_TOKENS)
    return ledger.spent_today() + ledger.needed(name, smallest) > settings.cap


def why_never_affordable(name: str, settings: Settings) -> str | None:
    """The cause and the fix, if not even a whole day's cap can pay for a request to this model."""
    price = price_of(name, settings)
    if (least := price.worst_case(_SMALLEST_PROMPT_BYTES, _SMALLEST_MAX_TOKENS)) <= settings.cap:
        return None
    cause = (
        f"The smallest request to {name} reserves {money.show(least, 4)}, and the cap is {money.show(settings.cap)}."
    )
    if not price.longest_answer:
        return f"{cause} Raise `daily_budget_usd`, or use a free model with --model local."
    return (
        f"{cause} Its answers cannot be limited, so each call reserves {price.longest_answer:,} tokens. Raise "
        "`daily_budget_usd`, name a cheaper model, or price this one at 0 to leave only your plan's limit."
    )


def ways_to_go_on(settings: Settings) -> str:
    return (settings.model and why_never_affordable(settings.model, settings)) or (
        f"Run again after midnight ({settings.timezone}), raise `daily_budget_usd`, "
        "or use a free model with --model local."
    )


def is_credible(usage: Usage) -> bool:
    """No real call reads nothing; LiteLLM and some proxies report missing usage as zeros."""
    counts = (usage.input, usage.cache_read, usage.cache_write, usage.output)
    return all(type(count) is int and 0 <= count < _MOST_TOKENS for count in counts) and any(counts[:3])


def book(
    db: sqlite3.Connection, settings: Settings, model: Model, call: int, usage: Usage | None, *, batch: bool = False
) -> str | None:
    """Close an answered call. Returns a message if its bill passed its reservation."""
    ledger = Ledger(db, settings)
    if usage is None or not is_credible(usage):
        ledger.keep_charged(call)
        return None
    bill = model.price.bill(usage, batch=batch)
    if not (excess := ledger.settle(call, bill, usage)):
        return None
    return (
        f"{model.name} billed {money.show(bill, 4)} for a call whose reservation was {money.show(bill - excess, 4)}. "
        f"For {OVERRUN_MEMORY.days} days its reservations are raised to match. "
        "Check whether the server ignores max_tokens or adds a prompt of its own."
    )


def _schema(request: Request) -> str:
    return json.dumps(request.schema, default=dict) if request.schema else ""
