"""Which model a run uses, and whether it may. Imports no SDK."""

import os
import sqlite3
from dataclasses import dataclass, field, replace
from pathlib import Path

from extractor.budget import hosting, litellm_data, prices
from extractor.budget.ledger import Ledger
from extractor.budget.rates import Price
from extractor.core.errors import UsageError
from extractor.core.settings import Settings
from extractor.core.workspace import Workspace

EMBEDDED_CONTEXT_TOKENS = 4096
_CONTEXT_TOKENS = {
    "embedded": EMBEDDED_CONTEXT_TOKENS,
    "ollama": 16_384,  # it sets memory aside for all of this, which fits beside an 8B model in 8 GB
    "anthropic": 200_000,
    **dict.fromkeys(hosting.AGENT_ROUTES, 200_000),
}
_UNLISTED_CONTEXT_TOKENS = 32_768
# Other providers' keys are checked by LiteLLM, at the first call.
_KEY_VARIABLES = {
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    **{name: (f"{name.upper()}_API_KEY",) for name in ("openai", "openrouter", "deepseek", "groq", "mistral", "xai")},
}


@dataclass(frozen=True, slots=True)
class Model:
    name: str
    backend: str  # "anthropic", "litellm", "agent" or "embedded"
    price: Price
    why: str  # how it came to be chosen, for the report
    context_tokens: int
    local: bool  # no text leaves this machine
    address: str | None = field(default=None, repr=False)  # None for the provider's own; may hold a password

    @property
    def free(self) -> bool:
        return self.price.free


def choose_model(workspace: Workspace, db: sqlite3.Connection, *, need_key: bool = True) -> Model:
    """The model that the settings and the environment select. Raises UsageError if it must not be used."""
    settings = workspace.settings
    name, why = (settings.model, "named") if settings.model else _default(Ledger(db, settings), settings)
    return _allowed(name, why, settings, need_key=need_key)


def choose_judge(settings: Settings, proposer: Model | None, *, need_key: bool = True) -> Model | None:
    """The model that judges what `proposer` states, or None for the local judge. Raises UsageError."""
    name = settings.judge
    if name is None or (proposer and name == proposer.name):
        return None if proposer is None or proposer.backend == "embedded" else proposer
    if name == "local":
        return None
    if hosting.provider(settings.model or "local") not in ("embedded", hosting.provider(name)):
        settings = replace(settings, api_base=None)  # it is the other provider's address, and must not get this key
    return _allowed(name, "named as the judge", settings, need_key=need_key)


def _allowed(name: str, why: str, settings: Settings, *, need_key: bool) -> Model:
    if settings.local_only and hosting.provider(name) and not hosting.may_run_here(name, settings):
        raise UsageError(
            f"`local_only` is set, and {name} would send text off this machine. Use --model local, one of Ollama's "
            "own models, or an `api_base` on localhost; or turn `local_only` off."
        )
    model = describe(name, settings, why)
    if settings.local_only and not model.local:
        raise UsageError(
            f"`local_only` is set, and {name} has a price, so the server on localhost is taken for a proxy that sends "
            f'text off this machine. If the model does run here, set `input` and `output` to 0 under [prices."{name}"].'
        )
    if need_key:
        require_key(model)
    return model


def describe(name: str, settings: Settings, why: str) -> Model:
    price, route = prices.price_of(name, settings), hosting.provider(name) or ""
    context = settings.context_tokens or _CONTEXT_TOKENS.get(route) or litellm_data.entry(name).get("max_input_tokens")
    return Model(
        name=name,
        backend=_backend(name, route),
        price=price,
        why=why,
        context_tokens=int(context or _UNLISTED_CONTEXT_TOKENS),
        local=hosting.surely_runs_here(name, settings) or (price.free and hosting.may_run_here(name, settings)),
        address=hosting.address(name, settings),
    )


def api_key(model: Model) -> str | None:
    """The key of one of the providers whose variables we know."""
    variables = _KEY_VARIABLES.get(hosting.provider(model.name) or "", ())
    return next(filter(None, (os.environ.get(variable, "").strip() for variable in variables)), None)


def find_program(model: Model) -> str:
    """The path of the agent's program, which stands in for a key."""
    import shutil

    program = model.name.partition("-cli/")[0]
    if found := shutil.which(program):
        return str(Path(found).absolute())
    raise UsageError(
        f"{model.name} needs the program `{program}`, which is not on PATH. Install it, or add its folder to PATH "
        "(a scheduler does not see your shell's variables)."
    )


def require_key(model: Model) -> None:
    route = hosting.provider(model.name) or ""
    if model.backend == "agent":
        find_program(model)
    if route not in _KEY_VARIABLES:
        return
    variable, key = _KEY_VARIABLES[route][0], api_key(model)
    if key and not (key.isascii() and key.isprintable()):
        raise UsageError(f"{variable} holds a character that no key has. Copy the key again.")
    # A server of one's own often takes no key; whatever serves Claude for money does.
    if not key and not (model.local or (model.address and route != "anthropic")):
        raise UsageError(
            f"{model.name} needs a key, and {variable} is not set. Set it (a scheduler does not see your shell's "
            "variables), or use --model local, which needs none."
        )


def _backend(name: str, route: str) -> str:
    if route in hosting.AGENT_ROUTES:
        return "agent"
    if route == "embedded":
        return "embedded"
    return "litellm" if "/" in name else "anthropic"


def _default(ledger: Ledger, settings: Settings) -> tuple[str, str]:
    if settings.local_only:
        return "local", "local_only is set"
    if os.environ.get("ANTHROPIC_API_KEY", "").strip():
        return prices.SONNET, "ANTHROPIC_API_KEY is set"
    if (earlier := ledger.last_paid_model()) and earlier != settings.judge:
        raise UsageError(
            f"This workspace has used {earlier}, but no model is named and ANTHROPIC_API_KEY is not set. Set the key "
            '(a scheduler does not see your shell\'s variables), or name a model, such as model = "local" in '
            "extractor.toml or --model local."
        )
    return "local", "ANTHROPIC_API_KEY is not set"
