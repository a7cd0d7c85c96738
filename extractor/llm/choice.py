"""Which model a run uses, and whether it may. Imports no SDK."""

import os
import sqlite3
from dataclasses import replace

from extractor.budget import litellm_data, prices
from extractor.budget.ledger import Ledger
from extractor.core.errors import UsageError
from extractor.core.settings import Settings
from extractor.core.workspace import Workspace
from extractor.llm.provider import Model, prefix_of, provider_of

_UNLISTED_CONTEXT_TOKENS = 32_768


def choose_model(workspace: Workspace, db: sqlite3.Connection, *, need_key: bool = True) -> Model:
    """The model that the settings and the environment select. Raises UsageError if it must not be used."""
    settings = workspace.settings
    name, why = (settings.model, "named") if settings.model else _default(Ledger(db, settings), settings)
    return _allowed(name, why, settings, need_key=need_key)


def choose_judge(settings: Settings, proposer: Model | None, *, need_key: bool = True) -> Model | None:
    """The model that judges what `proposer` states, or None for the local judge. Raises UsageError."""
    name = settings.judge
    if name is None or (proposer and name == proposer.name):
        return None if proposer is None or proposer.is_embedded else proposer
    if name == "local":
        return None
    if prefix_of(settings.model or "local") not in ("embedded", prefix_of(name)):
        settings = replace(settings, api_base=None)  # it is the other provider's address, and must not get this key
    return _allowed(name, "named as the judge", settings, need_key=need_key)


def needs_entailment(settings: Settings, proposer: Model) -> bool:
    """Whether the local judge's model is used. It also chooses the sentences for the embedded model."""
    return settings.small_models and (proposer.is_embedded or choose_judge(settings, proposer, need_key=False) is None)


def _allowed(name: str, why: str, settings: Settings, *, need_key: bool) -> Model:
    if settings.local_only and not provider_of(name).may_run_here(name, settings):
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
        model.provider.require_access(model)
    return model


def describe(name: str, settings: Settings, why: str) -> Model:
    provider = provider_of(name)
    price = provider.price(name, settings)
    context = settings.context_tokens or provider.context_tokens or litellm_data.entry(name).get("max_input_tokens")
    local = provider.surely_runs_here(name, settings) or (price.free and provider.may_run_here(name, settings))
    return Model(
        name, provider, price, why, int(context or _UNLISTED_CONTEXT_TOKENS), local, provider.address(settings)
    )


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
