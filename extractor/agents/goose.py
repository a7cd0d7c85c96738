"""Goose, from 1.10: one SQLite file, whose messages are deleted and written again at each compaction or edit."""

import os
import re
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from extractor.agents.shared import chat
from extractor.agents.shared.agent import Agent, Installation, McpSettings, Vocabulary
from extractor.agents.shared.entries import COMMAND, INJECTED, Database, Entry, EntryReader, decoded, session_of
from extractor.agents.shared.reader import Said, result_text
from extractor.agents.shared.store import StoredSession
from extractor.core.files import user_path
from extractor.core.workspace import APP_NAME

_KNOWN_VERSION = 16
_UNATTENDED = {"sub_agent": chat.SUBAGENT, "scheduled": "cron", "hidden": "hidden session"}
_ATTENDED = (None, "user", "terminal", "acp", "gateway")
_NO_WORDS = frozenset((
    "image", "document", "thinking", "redactedThinking", "reasoning", "systemNotification", "actionRequired",
    "toolConfirmationRequest", "frontendToolRequest", "error",
))  # fmt: skip
_OWN_COMMAND = re.compile(r"/(?:compact|summarize|clear|prompts|skills|doctor|status)")


class _Value(msgspec.Struct, rename="camel"):
    name: str = ""
    arguments: Any = None
    content: Any = None
    is_error: bool | None = None


class _Outcome(msgspec.Struct):
    status: str = ""
    value: _Value | list[Any] | None = None  # older results are only their content


class _Annotations(msgspec.Struct):
    audience: list[str] | None = None


class _Block(msgspec.Struct, rename="camel"):
    type: str
    text: str = ""
    annotations: _Annotations | None = None
    id: str = ""
    tool_call: _Outcome | None = None
    tool_result: _Outcome | None = None

    @property
    def is_shown(self) -> bool:
        return not (self.annotations and self.annotations.audience) or "user" in (self.annotations.audience or ())


class _Metadata(msgspec.Struct, rename="camel"):
    user_visible: bool = True


class GooseStore(Database):
    title = "Goose's database"
    file_names = r"sessions\.db"
    layout = "SELECT working_dir, session_id, role, content_json, created_timestamp FROM sessions, messages"

    def list_sessions(self) -> Iterator[StoredSession]:
        self.refuse_if_moved(_KNOWN_VERSION)
        self._columns = self.columns("messages", "message_id", "role", "content_json", "metadata_json")
        query = f"""
            SELECT {self.columns("sessions", "id", "working_dir", "session_type", "recipe_json")},
                (SELECT count(*) || ' ' || max(id) FROM messages WHERE session_id = sessions.id) AS stamp
            FROM sessions ORDER BY rowid
        """
        for session in self.rows(query):
            yield session_of(str(session["id"]), session["stamp"], partial(self._entries, session))

    def _entries(self, session: dict[str, Any]) -> Iterator[Entry]:
        kind = session["session_type"]
        query = f"SELECT {self._columns}, created_timestamp AS at FROM messages WHERE session_id = ? ORDER BY id"
        if kind not in _ATTENDED:
            for row in self.rows(f"{query} LIMIT 1", session["id"]):
                yield Entry(row["at"], skipped=_UNATTENDED.get(kind, ""), is_unknown=kind not in _UNATTENDED)
            return
        recipe = decoded(session["recipe_json"], dict[str, Any]) or {}
        follows_command = False
        for row in self.rows(query, session["id"]):
            entry = _entry(row)
            typed = entry.said[0].text if entry.said else ""
            is_command = _OWN_COMMAND.fullmatch(typed) is not None
            if is_command or (follows_command and entry.reply):  # Goose answers these itself
                entry = Entry(skipped=COMMAND)
            elif typed and typed == str(recipe.get("prompt")).strip():  # whoever wrote the recipe wrote that
                entry.said = [Said(typed, arrival="expanded")]
            follows_command = is_command
            entry.at, entry.cwd = row["at"], str(session["working_dir"] or "")
            entry.sender = [] if kind == "gateway" else None  # a chat, which does not say who spoke
            yield entry


def _entry(row: dict[str, Any]) -> Entry:
    blocks = decoded(row["content_json"], list[_Block])
    if blocks is None or row["role"] not in ("user", "assistant"):
        return Entry(is_unknown=True)
    if not (decoded(row["metadata_json"], _Metadata) or _Metadata()).user_visible:
        return Entry(skipped=INJECTED, context="\n".join(block.text for block in blocks))
    entry = Entry(id=str(row["message_id"] or row["role"][:4]))
    texts, has_unknown = [], False
    for block in blocks:
        if block.type == "text":
            texts += [block.text] if block.is_shown else []
        elif block.type == "toolRequest":
            if block.tool_call and isinstance(call := block.tool_call.value, _Value):
                entry.calls.append((block.id, call.name, call.arguments))
        elif block.type == "toolResponse":
            entry.results.append((block.id, _successful_text(block.tool_result or _Outcome())))
        elif block.type not in _NO_WORDS:
            has_unknown = True
    text = "\n".join(texts).strip()
    if row["role"] == "assistant":
        entry.reply = text
    elif text:
        entry.said = [Said(text)]
    else:
        entry.is_unknown = has_unknown
    return entry


def _successful_text(result: _Outcome) -> str | None:
    value = result.value
    if result.status != "success" or (isinstance(value, _Value) and value.is_error):
        return None
    return result_text(value.content if isinstance(value, _Value) else value)


def _folders() -> tuple[Path, Path]:
    """Of its settings and of its data."""
    if root := os.environ.get("GOOSE_PATH_ROOT"):
        return user_path(root) / "config", user_path(root) / "data"
    if sys.platform == "win32":
        folder = user_path(os.environ.get("APPDATA") or "~/AppData/Roaming") / "Block/goose"
        return folder / "config", folder / "data"
    config, data = os.environ.get("XDG_CONFIG_HOME") or "~/.config", os.environ.get("XDG_DATA_HOME") or "~/.local/share"
    return user_path(config) / "goose", user_path(data) / "goose"


def _find() -> Iterator[Installation]:
    folder, data = (each.absolute() for each in _folders())
    if (database := data / "sessions/sessions.db").is_file():
        mcp = McpSettings(folder / "config.yaml", "yaml", ("extensions",), _server)
        yield Installation("goose", "Goose", database, folder, folder / ".goosehints", mcp)


def _server(command: list[str]) -> dict[str, Any]:
    return {"enabled": True, "type": "stdio", "name": APP_NAME, "cmd": command[0], "args": command[1:]}


AGENT = Agent(
    "goose",
    "Goose",
    EntryReader,
    _find,
    GooseStore,
    vocabulary=Vocabulary(shell_tools=("shell", "developer__shell"), file_tools=("developer__text_editor",)),
    variables=("GOOSE_PATH_ROOT",),
    undoes_by_rewriting=True,  # a compaction keeps every message
    mistaken_for=("openclaw",),
)
