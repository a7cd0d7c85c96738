"""Claude through Anthropic's SDK: Messages, and Message Batches."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from extractor.budget import litellm_data, prices
from extractor.budget.prices import Usage
from extractor.core.settings import Settings
from extractor.llm.protocol import Backend, Reply, Request, Stop
from extractor.llm.provider import Model, Provider

if TYPE_CHECKING:
    from anthropic.types import Message
    from anthropic.types.messages import MessageBatch, MessageBatchIndividualResponse

_STOPS: dict[str | None, Stop] = {
    "end_turn": "complete",
    "max_tokens": "cut-off",
    "model_context_window_exceeded": "too-long",
    "refusal": "refused",
}
_FREE_REFUSALS = ("cyber", "general_harms", None)  # by category, and only before any output
_PAGE = 100

Result = TypeVar("Result")


class Anthropic(Provider):
    """`claude-x` goes through the SDK, and `anthropic/claude-x` through LiteLLM."""

    key_variables = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
    context_tokens = 200_000
    overloaded_status = 529

    def open(self, model: Model, settings: Settings) -> Backend:
        workspace = settings.anthropic_workspace_id
        headers = {"anthropic-workspace-id": workspace} if workspace else {}
        if model.takes_batches:
            return AnthropicBackend(model, settings.timeout_seconds, headers)
        from extractor.llm.providers.litellm import LiteLLMBackend

        return LiteLLMBackend(model, settings.timeout_seconds, headers)

    def takes_batches(self, name: str) -> bool:
        return "/" not in name

    def listed_name(self, name: str) -> str:
        return name.removeprefix("anthropic/")

    def price_advice(self, name: str, settings: Settings) -> str:
        return prices.nearest_claude(self.listed_name(name))

    def needs_key(self, model: Model) -> bool:
        return not model.local  # whatever serves Claude for money takes one


PROVIDER = Anthropic("anthropic")


class BatchState(NamedTuple):
    id: str
    ended: bool
    size: int
    has_results: bool  # they are deleted after 29 days


class BatchResult(NamedTuple):
    custom_id: str
    outcome: str  # "succeeded", "errored", "canceled" or "expired"; only the first is billed
    reply: Reply | None
    reason: str
    is_at_fault: bool = False  # the request itself, rather than the provider's load or the account


class AnthropicBackend:
    def __init__(self, model: Model, timeout: float, headers: Mapping[str, str]) -> None:
        import anthropic

        self._model = model
        self._takes_effort = bool(
            row.get("takes_effort")
            if (row := prices.shipped_row(model.name))
            else litellm_data.entry(model.name).get("supports_output_config")
        )
        # Always passing a key keeps the SDK from signing in with a profile that it finds on disk.
        key: dict[str, Any] = {"api_key": model.provider.key() or "none"}
        if not os.environ.get("ANTHROPIC_API_KEY", "").strip():
            key = {"auth_token": key["api_key"]}
        # The SDK adds /v1 itself. Its own retries would be requests without a reservation.
        address = model.address.rstrip("/").removesuffix("/v1") if model.address else "https://api.anthropic.com"
        self._client = anthropic.Anthropic(
            **key, base_url=address, default_headers=headers, timeout=timeout, max_retries=0
        )
        self._timeout = timeout

    def send(self, request: Request) -> Reply:
        parameters = self._parameters(request)
        return self._call(lambda: _reply(self._client.messages.create(**parameters, timeout=self._timeout)))

    def close(self) -> None:
        self._client.close()

    def create_batch(self, requests: Mapping[str, Request]) -> str:
        items: list[Any] = [{"custom_id": key, "params": self._parameters(each)} for key, each in requests.items()]
        return self._call(lambda: _state(self._client.messages.batches.create(requests=items)).id)

    def batch(self, remote_id: str) -> BatchState:
        return self._call(lambda: _state(self._client.messages.batches.retrieve(remote_id)))

    def batches_since(self, instant: datetime) -> Iterator[BatchState]:
        """The account's batches, newest first: back to `instant`, and at least one page, should our clock be ahead."""

        def listed() -> Iterator[BatchState]:
            for number, batch in enumerate(self._client.messages.batches.list(limit=_PAGE)):
                if number >= _PAGE and batch.created_at < instant:
                    return
                yield _state(batch)

        return self._each(listed())

    def batch_results(self, remote_id: str) -> Iterator[BatchResult]:
        """A result that cannot be read is left out, so that it holds up no other."""
        items = self._call(lambda: self._client.messages.batches.results(remote_id))
        yield from self._each(filter(None, map(_result, items)))

    def _parameters(self, request: Request) -> dict[str, Any]:
        # Thinking is billed as output and counts against max_tokens, and stating facts needs little of it.
        config: dict[str, Any] = {"effort": "low"} if self._takes_effort else {}
        if request.schema:
            config["format"] = {"type": "json_schema", "schema": request.schema}
        cached = [{"type": "text", "text": request.system, "cache_control": {"type": "ephemeral"}}]
        optional = {"system": cached if request.is_one_of_many else request.system, "output_config": config}
        required = {"model": self._model.name, "max_tokens": request.max_tokens, "messages": request.messages}
        return required | {name: value for name, value in optional.items() if value}

    def _each(self, items: Iterator[Result]) -> Iterator[Result]:
        """Each item has the time of a call."""
        while (item := self._call(lambda: next(items, None))) is not None:
            yield item

    def _call(self, call: Callable[[], Result]) -> Result:
        from extractor.llm import failures

        try:
            return failures.within(self._timeout, call)
        except Exception as error:  # noqa: BLE001 (the SDK does not check a 200, so its body can raise anything)
            raise failures.diagnose(error, self._model) from None


def _reply(message: "Message") -> Reply:
    text = "".join(block.text for block in message.content if block.type == "text")
    return Reply(text, _STOPS.get(message.stop_reason, "unusable"), _usage(message))


def _usage(message: "Message") -> Usage | None:
    from anthropic import types

    if not isinstance(billed := message.usage, types.Usage):
        return None
    cached = (billed.cache_read_input_tokens or 0, billed.cache_creation_input_tokens or 0)
    regional = billed.inference_geo == "us"
    return Usage(billed.input_tokens, billed.output_tokens, *cached, regional, waived=_is_free_refusal(message))


def _is_free_refusal(message: "Message") -> bool:
    from anthropic import types

    details = message.stop_details
    if message.stop_reason != "refusal" or not isinstance(details, types.RefusalStopDetails):
        return False
    return details.category in _FREE_REFUSALS and all(each.type == "text" and not each.text for each in message.content)


def _result(item: "MessageBatchIndividualResponse") -> BatchResult | None:
    from extractor.llm.failures import blames_the_request, quote

    with suppress(AttributeError, TypeError, ValueError):  # the SDK does not check its shape
        custom_id, result = _checked_id(item.custom_id), item.result
        if result.type == "succeeded":
            return BatchResult(custom_id, result.type, _reply(result.message), "")
        if result.type == "errored":
            error = result.error.error
            is_at_fault = blames_the_request(error.type, error.message)
            return BatchResult(custom_id, result.type, None, quote(error.message), is_at_fault)
        if result.type in ("canceled", "expired"):
            return BatchResult(custom_id, result.type, None, "")
    return None


def _state(batch: "MessageBatch") -> BatchState:
    counts = batch.request_counts
    size = counts.processing + counts.succeeded + counts.errored + counts.canceled + counts.expired
    return BatchState(_checked_id(batch.id), batch.processing_status == "ended", size, bool(batch.results_url))


def _checked_id(given: object) -> str:
    if not (isinstance(given, str) and given and given.isprintable()):
        raise ValueError(f"{given!r} is not an id")
    return given
