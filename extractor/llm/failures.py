"""What a failed attempt means: was it billed, and is another worth making?

Only what came over the wire is believed. LiteLLM renumbers statuses, and invents them for errors of its own.
"""

import json
import math
import os
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal, TypeVar

from extractor.core import clock
from extractor.core.errors import ExtractorError
from extractor.core.records import REDACTED
from extractor.core.terminal import printable
from extractor.llm.provider import Model

# Only "unknown" may have been billed. "busy" and "unreachable" are worth retrying; "fatal" is so for every request.
Kind = Literal["busy", "unreachable", "too-large", "rejected", "fatal", "unknown"]

_NO_CREDIT = re.compile(
    r"credit balance|reached your specified|spend_limit_reached|billing_error|billing_hard_limit|budget_exceeded"
    r"|insufficient[ _](?:quota|credits?|balance|funds)|budget has been exceeded|out of credits",
    re.IGNORECASE,
)
_TOO_LARGE = re.compile(
    r"context[ _](?:length|window|size|limit)|(?:prompt|input) is too long|request too large|too many (?:input )?tokens"
    r"|maximum number of tokens",
    re.IGNORECASE,
)
_BAD_KEY = re.compile(r"api[ _]key (?:not valid|expired)|(?:invalid|incorrect)[ _]api[ _]key", re.IGNORECASE)
_AGENT_NOTICE = re.compile(
    r"usage[ _]limit|(?:hit|reached) your .{0,40}limit|limit reached|quota|out of (?:extra )?usage"
    r"|not (?:logged|signed) in|/login|(?:log|sign) in again|unauthorized|token (?:has )?(?:expired|been revoked)"
    r"|unknown option|unexpected argument|model .{0,80}not (?:supported|exist)",
    re.IGNORECASE,
)
_PAUSE_IN_BODY = re.compile(r'retryDelay\\*+"\s*+:\s*+\\*+"(\d{1,9}(?:\.\d++)?)s')  # Google's; a proxy escapes it
_NEVER_SENT = ("ConnectError", "ConnectTimeout", "PoolTimeout", "UnsupportedProtocol", "InvalidURL", "ProxyError")
_NOT_THE_REQUESTS = (
    *("overloaded_error", "rate_limit_error"),
    *("billing_error", "authentication_error", "permission_error", "not_found_error"),
)
_SECRET_VARIABLE = re.compile("(?:KEY|TOKEN|SECRET|PASSWORD)(?:_|$)")
_SHORTEST_SECRET = 6
_LONGEST_QUOTE = 300

GRACE_SECONDS = 5  # the library's own time-out goes first, as it knows whether anything was sent

Result = TypeVar("Result")


class CallFailed(ExtractorError):
    def __init__(self, kind: Kind, message: str, *, retry_after: float | None = None, status: int | None = None):
        super().__init__(message)
        self.kind = kind
        self.retry_after = retry_after
        self.status = status  # None if no HTTP error arrived


def diagnose(error: Exception, model: Model) -> CallFailed:
    """Read an SDK's error. Classes are matched by name, as each SDK brings its own copy of the HTTP library."""
    server = f"{model.name} at {_without_credentials(model.address)}" if model.address else model.name
    for cause in _causes(error):
        names = {each.__name__ for each in type(cause).__mro__}
        # OpenAI's APIStatusError will not do: LiteLLM's own errors are of that class.
        if "HTTPStatusError" in names or {"AnthropicError", "APIStatusError"} <= names:
            return _from_response(cause.response, model, server)  # type: ignore[attr-defined]
        if names.intersection(_NEVER_SENT):
            fix = "Check that the server is running, and `api_base`." if model.address else "Check the network."
            return CallFailed("unreachable", f"Cannot connect to {server}: {quote(str(cause))}. {fix}")
        if names & {"TimeoutException", "TimeoutError"}:
            return CallFailed("unknown", f"{server} did not answer in time. If it is slow, raise `timeout_seconds`.")
    words = str(error).partition("Traceback (")[0] or type(error).__name__
    return CallFailed("unknown", f"{server} gave no readable answer: {quote(words)}.")


def read_notice(words: str, status: int | None = None) -> Kind:
    """What an agent's program means by an error, which it gives as prose."""
    if status in (401, 402, 403, 404) or any(each.search(words) for each in (_AGENT_NOTICE, _NO_CREDIT, _BAD_KEY)):
        return "fatal"
    if _TOO_LARGE.search(words):
        return "too-large"
    return "busy" if status in (429, 529) else "unknown"


def blames_the_request(error_type: str, words: str) -> bool:
    """Of an error in a batch. Overload and an account's faults count against no turn, as in a direct call."""
    return error_type not in _NOT_THE_REQUESTS and not _NO_CREDIT.search(words)


def quote(text: str) -> str:
    """Another program's words, on one line and without any key."""
    from extractor.collect.redact import redact

    for name, value in os.environ.items():
        if _SECRET_VARIABLE.search(name) and len(value.strip()) >= _SHORTEST_SECRET:
            text = text.replace(value.strip(), REDACTED)
    return printable(" ".join(redact(text).split())[:_LONGEST_QUOTE]).rstrip(".")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    # One of our own errors in the chain is an earlier failure, which the caller was still handling.
    seen = set()
    while error is not None and id(error) not in seen and not isinstance(error, ExtractorError):
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _from_response(response: Any, model: Model, server: str) -> CallFailed:
    status, body = response.status_code, response.text
    kind, fix = _meaning(status, body, model)
    message = f"{server} answered HTTP {status}: {quote(_message(body)) or 'no reason given'}. {fix}".strip()
    return CallFailed(kind, message, retry_after=_retry_after(response.headers, body), status=status)


def _meaning(status: int, body: str, model: Model) -> tuple[Kind, str]:
    if status == model.provider.overloaded_status:
        return "busy", ""
    if status >= 500:
        return ("too-large" if model.free and _TOO_LARGE.search(body) else "unknown"), ""
    if status == 402 or _NO_CREDIT.search(body):
        return "fatal", "The account is out of credit or at its spending limit. Add credit, or use --model local."
    if "anthropic-workspace-id" in body:  # a proxy passes it on under any provider's name
        return "fatal", "Set `anthropic_workspace_id` in extractor.toml to a workspace that this key may use."
    if advice := model.provider.refusal_advice(model.name, status, body):
        return "fatal", advice
    if status in (401, 403) or _BAD_KEY.search(body):
        return "fatal", "Check the API key, and that it may use this model."
    if status in (404, 405) or status < 400:
        return "fatal", "Check the model's name (it may be retired) and `api_base`."
    if status in (408, 409, 429):
        return ("too-large" if "request too large" in body.lower() else "busy"), ""
    return ("too-large" if status == 413 or _TOO_LARGE.search(body) else "rejected"), ""


def _message(body: str) -> str:
    try:
        found = json.loads(body)
    except (ValueError, RecursionError):
        return body
    while isinstance(found, dict):
        found = found.get("error") or found.get("message")
    return found if isinstance(found, str) else body


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    from email.utils import parsedate_to_datetime

    in_body = _PAUSE_IN_BODY.search(body)
    value = headers.get("retry-after") or (in_body[1] if in_body else "")
    try:
        seconds = float(value)
    except ValueError:
        try:
            seconds = (parsedate_to_datetime(value) - clock.now()).total_seconds()
        except (ValueError, TypeError):
            return None
    return None if math.isnan(seconds) else max(seconds, 0)


def _without_credentials(address: str) -> str:
    scheme, slashes, rest = address.partition("//")
    return (scheme + slashes + rest.rpartition("@")[2]).partition("?")[0]


def within(seconds: float, call: Callable[[], Result]) -> Result:
    """Limit a whole HTTP call. The libraries limit only each silence, which a trickle of bytes never reaches.

    Raises TimeoutError. The call is then left behind, and ends with its client or with the process.
    """
    from concurrent.futures import Future

    outcome: Future[Result] = Future()

    def make_call() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:  # noqa: BLE001 (it is raised in the caller's thread)
            outcome.set_exception(error)

    threading.Thread(target=make_call, daemon=True).start()
    return outcome.result(seconds + GRACE_SECONDS)
