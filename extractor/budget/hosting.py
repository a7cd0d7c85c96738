"""Where a model runs, which decides whether it is free and whether text leaves this machine."""

import os

from extractor.core.settings import Settings

_OLLAMA_ADDRESS = "http://localhost:11434"
# Routes that surely send to the address that they are given. Some of LiteLLM's others ignore it.
_ADDRESSABLE = ("anthropic", "ollama", "openai", "hosted_vllm", "lm_studio", "llamafile", "litellm_proxy")
# Routes through an agent's own program, and what stands before a model's name in the price lists.
AGENT_ROUTES = {"claude-cli": "", "codex-cli": "openai/"}
WORKSPACE_HEADER = "anthropic-workspace-id"


def provider(model: str) -> str | None:
    """`embedded`, `anthropic`, or what stands before the slash. None if the name has no such form."""
    if model == "local" or model.startswith("local:") or (model.lower().endswith(".gguf") and not _is_routed(model)):
        return "embedded"
    prefix, _, rest = model.partition("/")
    if prefix and rest:
        return "ollama" if prefix == "ollama_chat" else prefix
    return "anthropic" if model.startswith("claude-") else None


def listed_name(model: str) -> str:
    """The name under which the model is sold by the token."""
    route, _, rest = model.partition("/")
    return AGENT_ROUTES[route] + rest if rest and route in AGENT_ROUTES else model.removeprefix("anthropic/")


def _is_routed(model: str) -> bool:
    # llama.cpp's server names a model after its file, as in openai/model.gguf.
    return model.partition("/")[0] in (*_ADDRESSABLE, "ollama_chat")


def address(model: str, settings: Settings) -> str | None:
    """The URL that requests go to. None stands for the provider's own."""
    route = provider(model)
    if route in ("embedded", None, *AGENT_ROUTES):
        return None
    variables = (os.environ.get(f"{route}_{ending}".upper(), "").strip() for ending in ("BASE_URL", "API_BASE"))
    return settings.api_base or next(filter(None, variables), _OLLAMA_ADDRESS if route == "ollama" else None)


def headers(model: str, settings: Settings) -> dict[str, str]:
    """What its requests carry beside the key."""
    workspace = settings.anthropic_workspace_id
    return {WORKSPACE_HEADER: workspace} if workspace and provider(model) == "anthropic" else {}


def is_loopback(url: str | None) -> bool:
    import ipaddress
    from urllib.parse import urlsplit

    try:
        host = urlsplit(url or "").hostname or ""
        return host == "localhost" or (number := ipaddress.ip_address(host)).is_loopback or number.is_unspecified
    except ValueError:
        return False


def is_ollama_cloud(model: str) -> bool:
    """Ollama's server passes these on to ollama.com."""
    return provider(model) == "ollama" and model.lower().endswith((":cloud", "-cloud"))


def may_run_here(model: str, settings: Settings) -> bool:
    """Whether requests go to this machine. The server there may still be a proxy to a paid service."""
    route = provider(model)
    if route == "embedded":
        return True
    return route in _ADDRESSABLE and not is_ollama_cloud(model) and is_loopback(address(model, settings))


def surely_runs_here(model: str, settings: Settings) -> bool:
    return provider(model) in ("embedded", "ollama") and may_run_here(model, settings)
