"""OpenCode: one SQLite file, where a session has messages and a message has parts, both as JSON."""

import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from extractor.agents.shared import chat
from extractor.agents.shared.agent import Agent, Installation, McpSettings, Vocabulary
from extractor.agents.shared.entries import INJECTED, SUMMARY, UNDONE, Database, Entry, EntryReader, decoded, session_of
from extractor.agents.shared.hooks import Plugin, javascript
from extractor.agents.shared.reader import Question, Said
from extractor.agents.shared.store import StoredSession
from extractor.core.files import user_path
from extractor.core.workspace import APP_NAME

_NO_WORDS = frozenset((
    "reasoning", "file", "agent", "subtask", "compaction", "step-start", "step-finish", "snapshot", "patch", "retry",
))  # fmt: skip
_FROM_A_COMMAND_LINE = re.compile(r'"((?:\\"|[^"])*+)"')  # `opencode run` puts quotes around its argument
_SETTINGS_NAMES = ("opencode.jsonc", "opencode.json")  # it reads both, and the first wins


class _Time(msgspec.Struct):
    end: Any = None


class _Outcome(msgspec.Struct):
    exit: Any = None
    answers: Any = None


class _State(msgspec.Struct):
    status: str = ""
    input: Any = None
    output: Any = None
    metadata: _Outcome | None = None


class _Part(msgspec.Struct):
    type: str
    text: str = ""
    synthetic: bool = False
    ignored: bool = False
    time: _Time | None = None
    tool: str = ""
    call_id: str = msgspec.field(default="", name="callID")
    state: _State | None = None


class _Message(msgspec.Struct):
    role: str
    mode: str | None = None


class _Revert(msgspec.Struct):
    message_id: str = msgspec.field(name="messageID")


class OpenCodeStore(Database):
    title = "OpenCode's database"
    file_names = r"opencode(?:-[\w.-]+)?\.db"  # each release channel has its own
    layout = "SELECT directory, parent_id, revert, message.data, part.message_id, part.data FROM session, message, part"

    def list_sessions(self) -> Iterator[StoredSession]:
        """The parts are nearly all of the file, so a session's stamp reads only their index."""
        has_second_layout = self.rows("SELECT 1 FROM sqlite_master WHERE name = 'session_message'")
        second = "SELECT min(time_created) FROM session_message WHERE session_id = session.id AND type = 'user'"
        query = f"""
            SELECT id, parent_id, directory, revert, time_created,
                (SELECT count(*) || ' ' || max(time_updated) FROM message WHERE session_id = session.id) AS messages,
                (SELECT count(*) FROM part WHERE session_id = session.id) AS parts,
                ({second if has_second_layout else "NULL"}) AS second_layout_at
            FROM session ORDER BY time_created, id
        """
        for session in self.rows(query):
            stamp = [session[name] for name in ("revert", "messages", "parts", "second_layout_at")]
            yield session_of(str(session["id"]), stamp, partial(self._entries, session))

    def _entries(self, session: dict[str, Any]) -> Iterator[Entry]:
        if session["parent_id"]:
            yield Entry(session["time_created"], skipped=chat.SUBAGENT)
            return
        if session["second_layout_at"] and not session["messages"]:
            yield Entry(session["second_layout_at"], is_unknown=True)
        query = "SELECT id, time_created, data FROM message WHERE session_id = ? ORDER BY time_created, id"
        revert, is_undone = decoded(session["revert"], _Revert), False
        for message in self.rows(query, session["id"]):
            # An undo deletes nothing until the next prompt.
            is_undone = is_undone or (revert is not None and message["id"] == revert.message_id)
            entry = Entry(skipped=UNDONE) if is_undone else self._entry(message)
            entry.at, entry.cwd = message["time_created"], str(session["directory"] or "")
            yield entry

    def _entry(self, row: dict[str, Any]) -> Entry:
        message = decoded(row["data"], _Message)
        if message is None or message.role not in ("user", "assistant"):
            return Entry(is_unknown=True)
        if message.mode == "compaction":
            return Entry(skipped=SUMMARY)
        rows = self.rows("SELECT data FROM part WHERE message_id = ? ORDER BY id", row["id"])
        parts = [decoded(each["data"], _Part) or _Part("") for each in rows]
        return _prompt(parts) if message.role == "user" else _reply(parts)


def _prompt(parts: list[_Part]) -> Entry:
    """A fork gives each message a new id and keeps its time, so the id here is only the role."""
    texts = [part for part in parts if part.type == "text" and not part.ignored]
    typed = "\n".join(part.text for part in texts if not part.synthetic).strip()
    added = "\n".join(part.text for part in texts if part.synthetic)
    if quoted := _FROM_A_COMMAND_LINE.fullmatch(typed):
        typed = quoted[1].replace('\\"', '"')
    if typed:
        return Entry(id="user", said=[Said(typed)], context=added)
    is_unknown = any(part.type != "text" and part.type not in _NO_WORDS for part in parts)
    return Entry(skipped="" if is_unknown else INJECTED, context=added, is_unknown=is_unknown)


def _reply(parts: list[_Part]) -> Entry:
    texts = (part for part in parts if part.type == "text" and not part.synthetic and not part.ignored)
    entry = Entry(id="reply", reply="\n".join(part.text for part in texts if not part.time or part.time.end))
    for part in parts:
        if part.type == "tool" and (state := part.state):
            outcome = state.metadata or _Outcome()
            if part.tool == "question" and outcome.answers:
                entry.form += _answered(state.input, outcome.answers)
            else:
                has_worked = state.status == "completed" and not outcome.exit and isinstance(state.output, str)
                entry.calls.append((part.call_id, part.tool, state.input))
                entry.results.append((part.call_id, state.output if has_worked else None))
    return entry


def _answered(asked: Any, answers: Any) -> list[Said]:
    try:
        questions = msgspec.convert(asked["questions"], list[Question])
        chosen = msgspec.convert(answers, list[list[str]])
    except (ValueError, LookupError, TypeError):
        return []
    pairs = zip(questions, chosen, strict=False)
    return [said for question, labels in pairs for said in question.answered("\n".join(labels), labels)]


def _why_skip_folder(folder: Path) -> str | None:
    """Beside the database lie snapshots and clones of the user's projects."""
    return "" if folder.parent.name == "opencode" and folder.with_name("opencode.db").exists() else None


def _find() -> Iterator[Installation]:
    data = user_path(os.environ.get("XDG_DATA_HOME") or "~/.local/share").absolute() / "opencode"
    folder = user_path(os.environ.get("XDG_CONFIG_HOME") or "~/.config").absolute() / "opencode"
    database = data / (os.environ.get("OPENCODE_DB") or "opencode.db")
    if database.is_file():
        settings = next(
            (folder / name for name in _SETTINGS_NAMES if (folder / name).exists()), folder / "opencode.json"
        )
        mcp = McpSettings(settings, "json5", ("mcp",), _server)
        # With no file of its own it reads Claude Code's, and a new one would hide that.
        own, borrowed = folder / "AGENTS.md", Path.home() / ".claude/CLAUDE.md"
        instructions = borrowed if borrowed.exists() and not own.exists() else own
        plugin = Plugin(folder / "plugins", {f"{APP_NAME}.js": javascript("opencode.js")})
        restart = "OpenCode loads the plugin when it starts."
        yield Installation("opencode", "OpenCode", database, folder, instructions, mcp, plugin, after_new_hooks=restart)


def _server(command: list[str]) -> dict[str, Any]:
    return {"type": "local", "command": command}


AGENT = Agent(
    "opencode",
    "OpenCode",
    EntryReader,
    _find,
    OpenCodeStore,
    vocabulary=Vocabulary(shell_tools=("bash",), file_tools=("read", "grep")),
    why_skip_folder=_why_skip_folder,
    undoes_by_rewriting=True,
    mistaken_for=("openclaw",),
)
