"""The two ways in which an agent comes to call `extractor hook`: from its settings, or from a plugin of ours."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

COMMAND = "__COMMAND__"  # in a plugin's file, `init` puts the hook's command line here, as a JSON list
_SOURCES = Path(__file__).parent.with_name("plugins")


class Hook(NamedTuple):
    event: str  # as the agent names it
    timeout: int = 20  # in the agent's own unit
    arguments: tuple[str, ...] = ()  # for `extractor hook`, such as our name for the event


# Codex allows 3 seconds at a session's end, and warns of any hook that asks for more.
USUAL_HOOKS = (
    Hook("SessionStart"), Hook("UserPromptSubmit", 10), Hook("PreCompact"), Hook("Stop"), Hook("SessionEnd", 3)
)  # fmt: skip


class HookSettings(NamedTuple):
    """The JSON file that lists an agent's hooks, as `hooks.EVENT[].hooks[]`."""

    path: Path
    in_project: str = ""  # where a project has such a file that is not shared with other people
    hooks: tuple[Hook, ...] = USUAL_HOOKS
    json5: bool = False  # it may have comments
    flat: bool = False  # they are `hooks.EVENT[]` instead, beside `"version": 1`


def usual_answer(event: str, text: str) -> object:
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


class Dialect(NamedTuple):
    """How an agent's hooks speak, where that is not as Claude Code's do. They say whose they are with `--agent`."""

    event: Callable[[dict[str, Any]], dict[str, Any] | None]  # in Claude Code's names; None if it is to be passed over
    answer: Callable[[str, str], object] = usual_answer  # JSON for the model's text, from our name for the event


class PluginEntry(NamedTuple):
    """What turns a plugin on, in an agent's settings."""

    path: Path
    keys: tuple[str, ...]  # the last is the plugin's name
    value: Mapping[str, object]
    allow_list: tuple[str, ...] = ()  # the keys of a list that, unless it is empty, must have that name
    is_listed: bool = False  # the settings are YAML, and have only that name, in the list that the other keys lead to


class Plugin(NamedTuple):
    """Files that the agent loads."""

    folder: Path
    files: Mapping[str, str]  # each one's text, by its name
    entry: PluginEntry | None = None


def source(name: str) -> str:
    """A file of `agents/plugins/`."""
    return (_SOURCES / name).read_text(encoding="utf-8")


def javascript(name: str) -> str:
    """One module: `hook.js`, with its `brief`, `factsFor` and `tell`, and then the agent's own part."""
    return f"{source('hook.js')}\n{source(name)}"
