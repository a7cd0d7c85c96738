"""Ollama through LiteLLM. Left alone, it cuts a prompt down to a small default context and still answers 200."""

import os
from dataclasses import replace
from functools import partial
from typing import Any

from extractor.budget import tokens
from extractor.core.errors import UsageError
from extractor.core.settings import Settings
from extractor.llm import metering
from extractor.llm.failures import CallFailed, within
from extractor.llm.protocol import Backend, Reply, Request
from extractor.llm.provider import Model, Provider
from extractor.llm.providers.litellm import LiteLLMBackend

_SHOW_SECONDS = 10
_ANSWER_ROOM_TOKENS = 512
_TRUNCATION_SLACK_TOKENS = 8  # a prompt that was cut to fit is reported at the context's size, or just under


class Ollama(Provider):
    context_tokens = 16_384  # it sets memory aside for all of this, which fits beside an 8B model in 8 GB

    def open(self, model: Model, settings: Settings) -> Backend:
        return OllamaBackend(model, settings.timeout_seconds)

    def address(self, settings: Settings) -> str:
        return super().address(settings) or "http://localhost:11434"

    def may_run_here(self, name: str, settings: Settings) -> bool:
        return not is_in_the_cloud(name) and super().may_run_here(name, settings)

    def surely_runs_here(self, name: str, settings: Settings) -> bool:
        return self.may_run_here(name, settings)

    def price_advice(self, name: str, settings: Settings) -> str:
        cloud = "This one runs in Ollama's cloud; if your plan covers it, set both to 0."
        return cloud if is_in_the_cloud(name) else super().price_advice(name, settings)

    def refusal_advice(self, name: str, status: int, body: str) -> str | None:
        advice = (
            f"Check the model's name (it may be retired) and `api_base`, or run `ollama pull {name.partition('/')[2]}`."
        )
        return advice if status in (404, 405) else None


PROVIDER = Ollama("ollama")


def is_in_the_cloud(name: str) -> bool:
    """Ollama's server passes these on to ollama.com."""
    return name.lower().endswith((":cloud", "-cloud"))


class OllamaBackend(LiteLLMBackend):
    def __init__(self, model: Model, timeout: float) -> None:
        self._name = model.name.partition("/")[2]
        self._address = (model.address or "").rstrip("/").removesuffix("/v1")  # /v1 ignores the context size
        shown = self._show()
        if shown.get("remote_host") and model.local:
            raise UsageError(
                f"Ollama passes {self._name} on to its cloud, so the model is not local and has no price. "
                "Name one of Ollama's own models, or this one by its name that ends in `cloud`."
            )
        # Ollama lowers num_ctx to what the model was trained for, without a word.
        self._context = min([model.context_tokens, *_trained_contexts(shown.get("model_info"))])
        # Ollama thinks by default, and a level turns that on. gpt-oss alone cannot stop, and takes only a level.
        self._think = "low" if "gptoss" in f"{self._name} {shown.get('details')}".lower().replace("-", "") else False
        super().__init__(model, timeout, {})

    def send(self, request: Request) -> Reply:
        room = min(request.max_tokens, _ANSWER_ROOM_TOKENS)
        if tokens.estimate_tokens(metering.prompt_text(request)) + room > self._context:
            raise CallFailed("too-large", f"The request does not fit the {self._context:,} tokens of {self._name}.")
        reply = super().send(request)
        # Versions that do not know `truncate` show it only in their count.
        if reply.usage and 0 <= self._context - reply.usage.input <= _TRUNCATION_SLACK_TOKENS:
            return replace(reply, stop="too-long")
        return reply

    def _parameters(self, request: Request) -> dict[str, Any]:
        return super()._parameters(request) | {
            "model": f"ollama_chat/{self._name}",  # the ollama/ route flattens the chat into one prompt
            "api_base": self._address,
            "num_ctx": self._context,
            "extra_body": {"truncate": False, "shift": False, "think": self._think},
        }

    def _show(self) -> dict[str, Any]:
        """What the server says of the model; empty if it does not say, in which case the first call shows why."""
        import httpx

        headers = {"Authorization": f"Bearer {key}"} if (key := os.environ.get("OLLAMA_API_KEY")) else {}
        url = f"{self._address}/api/show"
        ask = partial(httpx.post, url, json={"model": self._name}, headers=headers, timeout=_SHOW_SECONDS)
        try:
            shown = within(_SHOW_SECONDS, ask).json()
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError, ValueError, RecursionError):
            return {}
        return shown if isinstance(shown, dict) else {}


def _trained_contexts(info: object) -> list[int]:
    sizes = [size for key, size in info.items() if key.endswith(".context_length")] if isinstance(info, dict) else []
    return [size for size in sizes if type(size) is int and size > 0]
