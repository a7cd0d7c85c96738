"""What a provider has to say of its models, and which provider a model's name stands for."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

from extractor.budget import prices
from extractor.budget.prices import Price
from extractor.core.errors import UsageError
from extractor.core.keys import variables_of
from extractor.core.settings import Settings
from extractor.llm.protocol import Backend

# Some of LiteLLM's other prefixes ignore the address that they are given.
_SENT_TO_THE_ADDRESS = ("anthropic", "ollama", "openai", "hosted_vllm", "lm_studio", "llamafile", "litellm_proxy")
_ALIASES = {"ollama_chat": "ollama"}


@dataclass(frozen=True, slots=True)
class Model:
    name: str
    provider: "Provider"
    price: Price
    why: str  # how it came to be chosen, for the report
    context_tokens: int
    local: bool  # no text leaves this machine
    address: str | None = field(default=None, repr=False)  # None for the provider's own; may hold a password

    @property
    def free(self) -> bool:
        return self.price.free

    @property
    def is_embedded(self) -> bool:
        return self.provider.prefix == "embedded"

    @property
    def takes_batches(self) -> bool:
        return self.provider.takes_batches(self.name)


class Provider(ABC):
    """Only `open` has to be written. The rest suits a hosted service whose prices LiteLLM lists."""

    key_variables: tuple[str, ...] = ()  # the first that is set holds the key; with none, no key is demanded
    context_tokens: int | None = None  # where LiteLLM's table does not know better
    overloaded_status: int | None = None  # a 5xx that is surely not billed
    program: str | None = None  # the one that has to be on PATH

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix

    @abstractmethod
    def open(self, model: Model, settings: Settings) -> Backend: ...

    def takes_batches(self, name: str) -> bool:
        return False

    def listed_name(self, name: str) -> str:
        """The name under which the model is sold by the token."""
        return name

    def price(self, name: str, settings: Settings) -> Price:
        """Raises UsageError if it is not known: a guess could not hold the cap."""
        listed = self.listed_name(name)
        if given := prices.given(name, settings) or prices.given(listed, settings):
            return given
        if self.surely_runs_here(name, settings):
            return prices.FREE
        if published := prices.published(listed):
            return published
        raise UsageError(f"{prices.why_none(name)} {self.price_advice(name, settings)}".strip())

    def price_advice(self, name: str, settings: Settings) -> str:
        proxy = "A server can be a proxy to a paid service; if yours costs nothing, set both to 0."
        return proxy if self.address(settings) else ""

    def refusal_advice(self, name: str, status: int, body: str) -> str | None:
        """The fix for an HTTP error of this provider's own, after which no request can succeed."""
        return None

    def address(self, settings: Settings) -> str | None:
        """The URL that requests go to. None stands for the provider's own."""
        variables = (f"{self.prefix}_{ending}".upper() for ending in ("BASE_URL", "API_BASE"))
        return settings.api_base or _first_set(variables)

    def may_run_here(self, name: str, settings: Settings) -> bool:
        """Whether requests go to this machine. The server there may still be a proxy to a paid service."""
        return self.prefix in _SENT_TO_THE_ADDRESS and is_loopback(self.address(settings))

    def surely_runs_here(self, name: str, settings: Settings) -> bool:
        return False

    def key(self) -> str | None:
        return _first_set(self.key_variables)

    def needs_key(self, model: Model) -> bool:
        """A server of one's own often takes none."""
        return bool(self.key_variables) and not (model.local or model.address)

    def variables_to_keep(self) -> list[str]:
        """Those that a scheduled job needs too. The key's comes first."""
        return variables_of(self.prefix)

    def require_access(self, model: Model) -> None:
        """Raises UsageError if a call is sure to fail for want of a key or a program."""
        key = self.key()
        if key and not (key.isascii() and key.isprintable()):
            raise UsageError(f"{self.key_variables[0]} holds a character that no key has. Copy the key again.")
        if not key and self.needs_key(model):
            raise UsageError(
                f"{model.name} needs a key, and {self.key_variables[0]} is not set. Set it (a scheduler does not see "
                "your shell's variables), or use --model local, which needs none."
            )


def provider_of(name: str) -> Provider:
    """Raises UsageError for a name that has no known form."""
    if (prefix := prefix_of(name)) is None:
        raise UsageError(
            f"The model {name!r} has no price and no known provider. Write `claude-...` for Anthropic, "
            "`provider/name` for any other (openai/gpt-4o-mini, ollama/llama3.1), or `local` for the embedded one."
        )
    from extractor.llm import providers

    module = prefix.replace("-", "_")
    if module.isidentifier() and any(Path(folder, f"{module}.py").exists() for folder in providers.__path__):
        own: Provider | None = getattr(import_module(f"{providers.__name__}.{module}"), "PROVIDER", None)
        if own and own.prefix == prefix:
            return own
    from extractor.llm.providers.litellm import LiteLLM

    return LiteLLM(prefix)


def prefix_of(name: str) -> str | None:
    """`embedded`, `anthropic`, or what stands before the slash."""
    prefix, _, rest = name.partition("/")
    prefix = _ALIASES.get(prefix, prefix)
    # llama.cpp's server names a model after its file, as in openai/model.gguf.
    is_a_file = name.lower().endswith(".gguf") and prefix not in _SENT_TO_THE_ADDRESS
    if name == "local" or name.startswith("local:") or is_a_file:
        return "embedded"
    if prefix and rest:
        return prefix
    return "anthropic" if name.startswith("claude-") else None


def price_of(name: str, settings: Settings) -> Price:
    return provider_of(name).price(name, settings)


def open_backend(model: Model, settings: Settings) -> Backend:
    if is_loopback(model.address):
        _bypass_proxy(model.address or "")
    return model.provider.open(model, settings)


def is_loopback(url: str | None) -> bool:
    import ipaddress
    from urllib.parse import urlsplit

    try:
        host = urlsplit(url or "").hostname or ""
        return host == "localhost" or (number := ipaddress.ip_address(host)).is_loopback or number.is_unspecified
    except ValueError:
        return False


def _bypass_proxy(url: str) -> None:
    """With HTTP_PROXY set, the HTTP libraries send even a request for localhost off this machine."""
    from urllib.parse import urlsplit

    host, listed = urlsplit(url).hostname, os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
    if listed != "*" and host not in listed.split(","):
        os.environ["no_proxy"] = f"{listed},{host}".lstrip(",")  # the lower-case name wins


def _first_set(variables: Iterable[str]) -> str | None:
    return next(filter(None, (os.environ.get(variable, "").strip() for variable in variables)), None)
