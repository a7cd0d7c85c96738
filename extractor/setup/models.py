"""Picks the model to pin, keeps its key, and fetches what runs on this machine."""

import os
import shutil
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from extractor.budget import prices
from extractor.core import keys
from extractor.core.errors import ExtractorError, UsageError
from extractor.core.settings import Settings
from extractor.llm import choice, gguf_files
from extractor.llm.agent_cli import AgentBackend, AgentProgram
from extractor.llm.metering import why_never_affordable
from extractor.llm.provider import Model, is_loopback, provider_of
from extractor.llm.providers import ollama
from extractor.setup.dialogue import Dialogue

_OLLAMA_PORT = 11434
_ANSWER_SECONDS = 10  # for Ollama to list its models, and for an agent's program to say how it is signed in
# The best first. A subscription is paid for already, so it goes before another provider's key.
_HOSTED = (f"claude-cli/{prices.SONNET}", "codex-cli/gpt-5.5", "openai/gpt-5.5", "gemini/gemini-3.5-flash")


class _Option(NamedTuple):
    name: str
    cost: str
    api_base: str | None = None

    @property
    def pinned(self) -> dict[str, str]:
        return {"model": self.name, **({"api_base": self.api_base} if self.api_base else {})}


def pick_model(settings: Settings, dialogue: Dialogue, notes: list[str]) -> dict[str, str]:
    """The settings that pin it: the named one, else the best that the user has.

    Unasked, text goes only to Anthropic, whose key every run would use anyway. The others are then left as notes.
    """
    if settings.model:
        return {"model": settings.model}
    if not settings.local_only and os.environ.get("ANTHROPIC_API_KEY", "").strip():
        return {"model": prices.SONNET}
    hosted = [] if settings.local_only or settings.api_base else _hosted_options(settings, ask_programs=dialogue.live)
    here = [
        *_ollama_options(settings),
        _Option("local", f"free, the weakest, a download of {gguf_files.stated_size()}"),
    ]
    if not dialogue.live:
        notes += [f"You may have a better model: --model {each.name} ({each.cost})." for each in hosted[:1]]
        return here[0].pinned
    if not (settings.local_only or hosted) and _asks_for_a_key(settings, dialogue):
        return {"model": prices.SONNET}
    return _chosen([*hosted, *here], dialogue).pinned


def _chosen(options: list[_Option], dialogue: Dialogue) -> _Option:
    if len(options) == 1:
        return options[0]
    answers = {"": options[0]}
    dialogue.tell("You have these models, the best first:")
    for number, option in enumerate(options, 1):
        dialogue.tell(f"  {number}. {option.name}: {option.cost}")
        answers |= dict.fromkeys((str(number), option.name, option.name.removeprefix("ollama/")), option)
    while (answer := dialogue.ask("Which one? [1]")) not in answers:
        dialogue.tell(f"Give a number from 1 to {len(options)}.")
    return answers[answer]


def _hosted_options(settings: Settings, *, ask_programs: bool) -> list[_Option]:
    options = []
    for name in _HOSTED:
        provider = provider_of(name)
        if not (shutil.which(provider.program) if isinstance(provider, AgentProgram) else provider.key()):
            continue
        with suppress(ExtractorError):  # it has no known price, or is not signed in to a subscription
            model = choice.describe(name, settings, "offered")
            if ask_programs and isinstance(provider, AgentProgram):
                AgentBackend(provider, model, _ANSWER_SECONDS).require_login()
            options.append(_Option(name, _cost(model, settings)))
    return options


def _cost(model: Model, settings: Settings) -> str:
    rates = model.price.tiers[0]
    price = f"${rates.input:.2f} for a million tokens read and ${rates.output:.2f} written"
    if isinstance(model.provider, AgentProgram):
        price = f"within your subscription; the cap counts {price}"
    return f"{price}; it needs a higher --budget" if why_never_affordable(model.name, settings) else price


def _ollama_options(settings: Settings) -> list[_Option]:
    address = settings.api_base or _ollama_address()
    names = _ollama_models(address)
    # `api_base` would catch any model that is named later, so it is written only if it must be.
    elsewhere = address if names and urlsplit(address).port != _OLLAMA_PORT else None
    return [_Option(f"ollama/{name}", "free, on this machine", elsewhere) for name in names]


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
    if choice.needs_entailment(settings, model):
        entailment.load()


def _asks_for_a_key(settings: Settings, dialogue: Dialogue) -> bool:
    cost = _cost(choice.describe(prices.SONNET, settings, "offered"), settings)
    dialogue.tell(f"Claude Sonnet is recommended ({cost}). Models that run on this machine are free, and weaker.")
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
        listed = httpx.get(f"{address}/api/tags", timeout=_ANSWER_SECONDS, trust_env=False).json()["models"]
        return [
            each["name"]
            for each in sorted(listed, key=lambda each: -each.get("size", 0))
            if not (each.get("remote_host") or ollama.is_in_the_cloud(each["name"]))
            and not any(word in f"{each['name']} {each.get('details')}" for word in ("embed", "bert"))
        ]
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, KeyError, TypeError, AttributeError):
        return []
