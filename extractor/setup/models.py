"""Picks the model to pin, keeps its key, and fetches what runs on this machine."""

import os
from urllib.parse import urlsplit

from extractor.budget import prices
from extractor.core import keys
from extractor.core.errors import ExtractorError, UsageError
from extractor.core.settings import Settings
from extractor.llm import choice, gguf_files
from extractor.llm.provider import Model, is_loopback
from extractor.llm.providers import ollama
from extractor.setup.dialogue import Dialogue

_OLLAMA_PORT = 11434
_OLLAMA_SECONDS = 5


def pick_model(settings: Settings, dialogue: Dialogue) -> dict[str, str]:
    """The settings that pin it: the named one, else Sonnet if there is a key to be had, else the best free one."""
    if settings.model:
        return {"model": settings.model}
    if not settings.local_only and _has_anthropic_key(dialogue):
        return {"model": prices.SONNET}
    address = settings.api_base or _ollama_address()
    if names := _ollama_models(address):
        dialogue.tell(f"Ollama has {', '.join(names)}.")
        while (name := dialogue.ask(f"Which one, or `local` for the embedded model? [{names[0]}]")) != "local":
            if not name or name in names:
                # `api_base` would catch any model that is named later, so it is written only if it must be.
                elsewhere = {} if urlsplit(address).port == _OLLAMA_PORT else {"api_base": address}
                return {"model": f"ollama/{name or names[0]}", **elsewhere}
    return {"model": "local"}


def with_judge(model: Model, settings: Settings) -> list[Model]:
    """The models that a run calls."""
    judge = choice.choose_judge(settings, model, need_key=False)
    return [model] if judge is None or judge is model else [model, judge]


def ensure_key(model: Model, dialogue: Dialogue) -> None:
    """Raises UsageError if the model needs a key and none is given."""
    try:
        model.provider.require_access(model)
    except UsageError:
        variable = f"{model.provider.prefix}_API_KEY".upper()
        if key := dialogue.ask_secret(f"{model.name} needs a key. {variable}:"):
            os.environ[variable] = key
        model.provider.require_access(model)


def key_variables(model: Model) -> dict[str, str]:
    """Those of the provider's variables that are set. A job needs them too."""
    names = model.provider.variables_to_keep()
    variables = {name: os.environ[name] for name in names if os.environ.get(name)}
    if (key := model.provider.key()) and key not in map(str.strip, variables.values()):
        variables[names[0]] = key  # it came under another of its names
    return variables


def keep_key(model: Model) -> bool:
    """Store the provider's variables, if any is set."""
    if variables := key_variables(model):
        keys.store_keys(model.provider.prefix, variables)
    return bool(variables)


def destination(model: Model) -> str:
    if model.local:
        return "stays on this machine"
    return f"goes to {urlsplit(model.address).hostname if model.address else model.provider.prefix}"


def is_missing(model: Model) -> bool:
    return model.name == "local" and not gguf_files.converted_path(gguf_files.DEFAULT_REPO).exists()


def download(model: Model, settings: Settings) -> None:
    from extractor.memory.embeddings import load_embedder
    from extractor.verify import entailment

    if model.is_embedded:
        gguf_files.locate(model.name)
    if settings.small_models and load_embedder(settings) is None:
        raise ExtractorError("The small model is not ready; the warning above says why. Mend that and run this again.")
    if settings.small_models and choice.choose_judge(settings, model, need_key=False) is None:
        entailment.load()


def _has_anthropic_key(dialogue: Dialogue) -> bool:
    if os.environ.get("ANTHROPIC_API_KEY", "").strip():
        return True
    dialogue.tell(
        "Claude Sonnet is the recommended model. Models that run on this machine are free, and weaker. "
        f"With a Claude subscription, you can also start again with --model claude-cli/{prices.SONNET}."
    )
    if key := dialogue.ask_secret("Anthropic API key (Enter to go without):"):
        os.environ["ANTHROPIC_API_KEY"] = key
    return bool(key)


def _ollama_address() -> str:
    """OLLAMA_HOST is Ollama's own variable, and may lack a scheme or a port."""
    host = os.environ.get("OLLAMA_HOST", "").strip().rstrip("/")
    if not host:
        return ollama.PROVIDER.address(Settings())
    if "://" in host:
        return host
    name, colon, port = host.rpartition(":")
    return f"http://{name or 'localhost'}:{port}" if colon and port.isdigit() else f"http://{host}:{_OLLAMA_PORT}"


def _ollama_models(address: str) -> list[str]:
    """Those that can chat and run on this machine, the largest first. Empty if no Ollama answers."""
    import httpx

    if not is_loopback(address):
        return []
    try:
        listed = httpx.get(f"{address}/api/tags", timeout=_OLLAMA_SECONDS, trust_env=False).json()["models"]
        return [
            each["name"]
            for each in sorted(listed, key=lambda each: -each.get("size", 0))
            if not (each.get("remote_host") or ollama.is_in_the_cloud(each["name"]))
            and not any(word in f"{each['name']} {each.get('details')}" for word in ("embed", "bert"))
        ]
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, KeyError, TypeError, AttributeError):
        return []
