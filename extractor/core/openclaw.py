"""Where OpenClaw's folder and settings are.

Its workspace is our default one, which each command needs at its start. All else is in `agents/openclaw.py`.
"""

import json
import logging
import os
from pathlib import Path
from typing import Any

from extractor.core.errors import UsageError
from extractor.core.files import decode, user_path

log = logging.getLogger(__name__)


def state_folder() -> Path:
    if folder := os.environ.get("OPENCLAW_STATE_DIR"):
        return user_path(folder)
    home = user_path(os.environ.get("OPENCLAW_HOME") or Path.home())
    profile = os.environ.get("OPENCLAW_PROFILE", "").strip()
    return home / (f".openclaw-{profile}" if profile and profile.lower() != "default" else ".openclaw")


def config_file(state: Path) -> Path:
    """The variable speaks for this user's own OpenClaw, not for a copied folder of another."""
    moved = os.environ.get("OPENCLAW_CONFIG_PATH")
    if moved and state.resolve() == state_folder().resolve():
        return user_path(moved).absolute()
    return state / "openclaw.json"


def read_config(state: Path) -> dict[str, Any]:
    """OpenClaw's settings; empty if there are none."""
    path = config_file(state)
    try:
        config = _parse_json5(decode(path.read_bytes(), path.name))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, RecursionError, UsageError) as error:
        log.warning(
            "Cannot read %s (%s), so its owners and workspaces are not used. Run `openclaw doctor`.", path, error
        )
        return {}
    return config if isinstance(config, dict) else {}


def default_workspace(state: Path) -> Path:
    """The workspace of OpenClaw's main agent."""
    configured = lookup(read_config(state), "agents", "defaults", "workspace")
    folder = os.environ.get("OPENCLAW_WORKSPACE_DIR") or configured
    return user_path(folder) if isinstance(folder, str) and folder else state / "workspace"


def lookup(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _parse_json5(text: str) -> object:
    try:
        return json.loads(text)  # which most are, and is far quicker
    except json.JSONDecodeError:
        import json5

        return json5.loads(text)
