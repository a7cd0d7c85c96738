"""Every `provider/name` model whose provider has no file of its own, through LiteLLM."""

import logging
import os
import re
import warnings
from collections.abc import Mapping
from functools import cache
from typing import Any

from extractor.budget import litellm_data
from extractor.budget.prices import Usage
from extractor.core.errors import UsageError
from extractor.core.settings import Settings
from extractor.llm import failures
from extractor.llm.failures import CallFailed, within
from extractor.llm.protocol import Backend, Reply, Request, Stop
from extractor.llm.provider import Model, Provider

log = logging.getLogger(__name__)

_STOPS: dict[str, Stop] = {
    "stop": "complete",
    "length": "cut-off",
    "content_filter": "refused",
    # The provider's own reasons, where LiteLLM's translation would lose them.
    "model_context_window_exceeded": "too-long",
    "schema_enforcement_failed": "unusable",
    "pause_turn": "unusable",
    "error": "unusable",
}
_KEYED = ("openai", "openrouter", "deepseek", "groq", "mistral", "xai")  # LiteLLM checks the others' keys itself
_NO_SCHEMAS = re.compile("response_format|json_schema", re.IGNORECASE)


class LiteLLM(Provider):
    def __init__(self, prefix: str) -> None:
        super().__init__(prefix)
        if prefix in _KEYED:
            self.key_variables = (f"{prefix.upper()}_API_KEY",)

    def open(self, model: Model, settings: Settings) -> Backend:
        return LiteLLMBackend(model, settings.timeout_seconds, {})


@cache
def _litellm() -> Any:
    # Without these, importing it fetches files from the network and loads any .env that it finds.
    os.environ.update(LITELLM_OFFLINE_MODE="true", LITELLM_LOCAL_MODEL_COST_MAP="true", LITELLM_MODE="PRODUCTION")
    import litellm

    litellm.suppress_debug_info = True  # else it prints advice on stdout
    litellm.telemetry = False
    logging.getLogger("LiteLLM").disabled = True  # its errors reach us as exceptions, and its log may quote a request
    warnings.filterwarnings("ignore", module="pydantic")  # about LiteLLM's own types
    return litellm


class LiteLLMBackend:
    def __init__(self, model: Model, timeout: float, headers: Mapping[str, str]) -> None:
        self._model = model
        self._headers = headers
        self._timeout = timeout
        self._takes_schema = True
        self._most_output = litellm_data.entry(model.name).get("max_output_tokens") if not model.local else None
        _check_provider(model)
        if model.provider.prefix == "anthropic" and not litellm_data.entry(model.name):
            # For a Claude that it does not know, LiteLLM would turn the schema into a tool that need not be called.
            row = {"litellm_provider": "anthropic", "mode": "chat", "supports_native_structured_output": True}
            _litellm().register_model({model.name.partition("/")[2]: row})

    def send(self, request: Request) -> Reply:
        parameters = self._parameters(request)
        try:
            return _reply(within(self._timeout, lambda: _litellm().completion(**parameters)))
        except Exception as error:  # noqa: BLE001 (LiteLLM's errors have no base class of their own)
            raise self._failure(error, "response_format" in parameters) from None

    def close(self) -> None:
        """LiteLLM keeps its clients for the life of the process."""

    def _parameters(self, request: Request) -> dict[str, Any]:
        system = [{"role": "system", "content": request.system}] if request.system else []
        parameters: dict[str, Any] = {
            "model": self._model.name,
            "messages": system + request.messages,
            "max_tokens": min(request.max_tokens, self._most_output or request.max_tokens),
            "api_base": self._model.address,
            "api_key": self._model.provider.key(),
            "timeout": self._timeout,
            "max_retries": 0,  # a retry of its own would be a request without a reservation
            "num_retries": 0,
            "drop_params": True,
        }
        if self._model.address and self._model.provider.prefix in ("openai", "anthropic"):
            parameters["api_key"] = parameters["api_key"] or "none"  # the client insists on one
        if self._headers:
            parameters["extra_headers"] = dict(self._headers)
        if _thinks_unasked(self._model):  # thinking counts against max_tokens, and stating facts needs little of it
            parameters["reasoning_effort"] = "low"
        if request.schema and self._takes_schema:
            schema = {"name": "answer", "schema": request.schema, "strict": _all_required(request.schema)}
            parameters["response_format"] = {"type": "json_schema", "json_schema": schema}
        return parameters

    def _failure(self, error: Exception, sent_schema: bool) -> CallFailed:
        failure = failures.diagnose(error, self._model)
        if failure.status is None and isinstance(error, _litellm().AuthenticationError):
            return CallFailed("fatal", f"{self._model.name} needs a key: {failures.quote(str(error))}.")
        if failure.kind == "rejected" and sent_schema and _NO_SCHEMAS.search(str(failure)):
            self._takes_schema = False
            return CallFailed("busy", f"{failure} It will be asked without a schema.")
        return failure


def _check_provider(model: Model) -> None:
    litellm = _litellm()
    prefix = model.name.partition("/")[0]
    if prefix not in litellm.provider_list:
        raise UsageError(
            f"LiteLLM knows no provider `{prefix}`. For an OpenAI-compatible server, name the model "
            f"openai/{model.name} and set `api_base`."
        )


def _thinks_unasked(model: Model) -> bool:
    """Whether a low effort means less thinking. For some models it would turn thinking on, or be refused."""
    row = litellm_data.entry(model.name)
    if "claude" in model.name:
        return bool(row.get("supports_output_config"))
    takes_low = row.get("supports_low_reasoning_effort", True) and row.get("default_reasoning_effort") != "none"
    return bool(row.get("supports_reasoning") and takes_low)


def _all_required(schema: object) -> bool:
    """OpenAI's strict mode rejects a schema that has an optional key."""
    if isinstance(schema, list):
        return all(map(_all_required, schema))
    if not isinstance(schema, Mapping):
        return True
    optional = set(schema.get("properties", ())) - set(schema.get("required", ()))
    return not optional and all(map(_all_required, schema.values()))


def _reply(response: Any) -> Reply:
    choice = response.choices[0]
    extras = (getattr(choice, "provider_specific_fields", None) or {}) | (choice.message.provider_specific_fields or {})
    native = extras.get("native_finish_reason") or extras.get("stop_reason")
    stop = _STOPS.get(str(native)) or _STOPS.get(choice.finish_reason, "unusable")
    if getattr(choice.message, "refusal", None) or extras.get("refusal"):
        stop = "refused"
    return Reply(choice.message.content or "", stop, _usage(getattr(response, "usage", None)))


def _usage(billed: Any) -> Usage | None:
    if billed is None:
        return None
    read = getattr(billed.prompt_tokens_details, "cached_tokens", None) or 0
    written = getattr(billed, "cache_creation_input_tokens", None) or 0
    # Some providers count thinking in the total but not in the completion.
    output = max(billed.completion_tokens, (billed.total_tokens or 0) - billed.prompt_tokens)
    regional = getattr(billed, "inference_geo", None) == "us"
    return Usage(billed.prompt_tokens - read - written, output, read, written, regional)
