"""Building a model's back end. Each SDK takes seconds to import, so only the one that is needed is."""

import os
from urllib.parse import urlsplit

from extractor.budget import hosting
from extractor.core.settings import Settings
from extractor.llm.choice import Model
from extractor.llm.protocol import Backend


def open_backend(model: Model, settings: Settings) -> Backend:
    if model.backend == "embedded":
        from extractor.llm.embedded.backend import EmbeddedBackend

        return EmbeddedBackend(model.name)
    if model.backend == "agent":
        from extractor.llm.backends.agent_cli import AgentBackend

        return AgentBackend(model, settings.timeout_seconds)
    if hosting.is_loopback(model.address):
        _bypass_proxy(urlsplit(model.address or "").hostname or "")
    headers = hosting.headers(model.name, settings)
    if model.backend == "anthropic":
        from extractor.llm.backends.anthropic_api import AnthropicBackend

        return AnthropicBackend(model, settings.timeout_seconds, headers)
    if hosting.provider(model.name) == "ollama":
        from extractor.llm.backends.ollama import OllamaBackend

        return OllamaBackend(model, settings.timeout_seconds)
    from extractor.llm.backends.litellm_api import LiteLLMBackend

    return LiteLLMBackend(model, settings.timeout_seconds, headers)


def _bypass_proxy(host: str) -> None:
    # With HTTP_PROXY set, the HTTP libraries send even a request for localhost off this machine.
    listed = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
    if listed != "*" and host not in listed.split(","):
        os.environ["no_proxy"] = f"{listed},{host}".lstrip(",")  # the lower-case name wins
