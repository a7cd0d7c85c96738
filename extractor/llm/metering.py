"""What a request may cost, and booking what it did cost."""

import json
import sqlite3

from extractor.budget import tokens
from extractor.budget.ledger import OVERRUN_MEMORY, Ledger
from extractor.budget.rates import Usage
from extractor.core import money
from extractor.core.settings import Settings
from extractor.llm.choice import Model
from extractor.llm.protocol import Request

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
