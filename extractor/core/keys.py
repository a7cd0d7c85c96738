"""Keys that `init` stored, for jobs and hooks that start without a login shell."""

import json
import logging
import os
from collections.abc import Mapping
from pathlib import Path

from extractor.core import files
from extractor.core.workspace import chosen_pointer, config_folder, started_by_plugin

log = logging.getLogger(__name__)

_ENDINGS = ("_API_KEY", "_AUTH_TOKEN", "_BASE_URL", "_API_BASE", "_API_VERSION", "_CUSTOM_HEADERS")


def keys_file() -> Path:
    return config_folder() / "keys.json"


def variables_of(provider: str) -> list[str]:
    """Those that say where its calls go, and as whose. The key's comes first."""
    return [provider.upper() + ending for ending in _ENDINGS]


def load_keys(*, under_an_agent: bool = False) -> None:
    """Put the stored variables into the environment, which wins.

    A provider's variables go in together or not at all, so that another key is never sent to the stored address.
    Under an agent the stored ones win: its own key and address are not where `init` said that the text would go.
    That holds too where `init` found nothing to store. Only hooks that were written by hand take what they inherit.
    """
    if under_an_agent and (started_by_plugin() or chosen_pointer().is_file()):
        for name in [name for name in os.environ if name.endswith(_ENDINGS)]:
            del os.environ[name]
    for provider, variables in _stored().items():
        if under_an_agent:
            for name in (*variables, *variables_of(provider)):
                os.environ.pop(name, None)
        if all(os.environ.get(name, "") in ("", value) for name, value in variables.items()):
            os.environ.update(variables)


def store_keys(provider: str, variables: Mapping[str, str]) -> None:
    path = keys_file()
    if path.exists():
        path.chmod(0o600)
    files.replace_file(path, json.dumps({**_stored(), provider: variables}, indent=2).encode(), mode=0o600)


def stored_names() -> set[str]:
    return {name for variables in _stored().values() for name in variables}


def _stored() -> dict[str, dict[str, str]]:
    try:
        stored = json.loads(keys_file().read_bytes())
        return {provider: {name: key.strip() for name, key in each.items()} for provider, each in stored.items()}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, AttributeError):
        log.warning("Cannot read the keys in %s. Run `extractor init` to store them again.", keys_file())
        return {}
