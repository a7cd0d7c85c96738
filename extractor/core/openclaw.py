"""Where OpenClaw keeps things, by its own variables and settings."""

import json
import logging
import os
from pathlib import Path
from typing import Any

from extractor.core.files import user_path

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
    return (
        user_path(moved).absolute()
        if moved and state.resolve() == state_folder().resolve()
        else state / "openclaw.json"
    )


def read_config(state: Path) -> dict[str, Any]:
    """OpenClaw's settings, which are JSON5; empty if there are none."""
    path = config_file(state)
    try:
        text = path.read_text(encoding="utf-8-sig")
        try:
            config = json.loads(text)
        except json.JSONDecodeError:
            import json5

            config = json5.loads(text)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, RecursionError) as error:
        log.warning(
            "Cannot read %s (%s), so its owners and workspaces are not used. Run `openclaw doctor`.", path, error
        )
        return {}
    return config if isinstance(config, dict) else {}


def default_workspace(state: Path) -> Path:
    """The workspace of OpenClaw's main agent."""
    agents = read_config(state).get("agents")
    defaults = agents.get("defaults") if isinstance(agents, dict) else None
    configured = defaults.get("workspace") if isinstance(defaults, dict) else None
    folder = os.environ.get("OPENCLAW_WORKSPACE_DIR") or configured
    return user_path(folder) if isinstance(folder, str) and folder else state / "workspace"
