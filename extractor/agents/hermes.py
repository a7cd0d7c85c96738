"""Hermes Agent: one SQLite file for each profile, with its sessions in terminals, in chat channels and on schedules.

A compaction or a branch writes earlier messages again, with new ids and new times. Those are told by their words.
"""

import os
import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from extractor.agents.shared import chat
from extractor.agents.shared.agent import Agent, Installation, McpSettings, Vocabulary
from extractor.agents.shared.entries import INJECTED, SUMMARY, UNDONE, Database, Entry, EntryReader, decoded, session_of
from extractor.agents.shared.hooks import Plugin, PluginEntry, source
from extractor.agents.shared.names import SKILL
from extractor.agents.shared.reader import Said, Session, result_text
from extractor.agents.shared.store import StoredSession
from extractor.core.files import user_path
from extractor.core.workspace import APP_NAME

_KNOWN_VERSION = 22
_AT_THE_MACHINE = ("cli", "tui", "acp", "desktop", "local")  # any other source is a channel that others may reach
_UNATTENDED = {
    "subagent": chat.SUBAGENT,
    "cron": "cron",
    **dict.fromkeys(("tool", "curator", "kanban", "webhook", "msgraph_webhook", "homeassistant"), "system event"),
}
_SESSION_COLUMNS = (
    "id", "source", "user_id", "session_key", "chat_type", "parent_session_id", "started_at", "cwd",
)  # fmt: skip
_MESSAGE_COLUMNS = (
    "role", "content", "api_content", "tool_call_id", "tool_calls", "tool_name", "timestamp", "observed", "active",
    "compacted",
)  # fmt: skip
_COPYING_SECONDS = 1  # between two rows that are copied together
_ONE_ALLOWED_USER = re.compile(r"""(?m)^(?:export +)?(\w+)_ALLOWED_USERS *= *["']?([^\s,*#"']+)["']?[ \t]*(?:#.*)?$""")

_JSON = "\0json:"
_SUMMARIES = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]")
_AFTER_A_SUMMARY = re.compile(r"--- END OF CONTEXT SUMMARY[^\n]*---")
_BEFORE_A_SUMMARY = re.compile(r"(?s)\[PRIOR CONTEXT[^\]]*\](.*)\[END OF PRIOR CONTEXT")
_MACHINE_PROMPTS = {
    chat.SUBAGENT_RESULT: ("[ASYNC DELEGATION",),
    chat.COMMAND_RESULT: ("[IMPORTANT: Background process", "[Background process"),
    "cron": ("[IMPORTANT: You are running as a scheduled cron job",),
    "system event": (
        "[IMPORTANT: ", "[SYSTEM: ", "[System: ", "[Continuing toward", "[Session was just handed off",
        "You've reached the maximum number of tool-calling iterations", "You just executed tool calls but returned",
    ),
}  # fmt: skip
_SKILL = "[IMPORTANT: The user has invoked the "
_WITH_A_SKILL = re.compile(
    r"(?s)[^\n]* skill bundle,.*?\nUser instruction: (.*?)(?:\n\n\[Loaded as part of the |$)"
    r"|.*instruction alongside the skill invocation: (.*?)(?:\n\n\[Runtime note:|$)"
)
_NOTES = re.compile(
    r"(?s)(?:\[The user sent an image~.*? ~\]\s*"
    r"|\[(?:System note:|Note: model was|The user (?:sent|attached) |If you need a closer look|Triggering message id)"
    r".*?\](?:\n+|$))*+"
)
_APPENDED = re.compile(r"\n\n--- (?:Attached Context|Context Warnings) ---\n|(?:^|\n\n)\[Your active task list was")
_AFTER_OTHERS_WORDS = "\n\n[New message]\n"
_NO_ANSWER = ("[", "The user did not provide a response")

_Row = dict[str, Any]


class _Function(msgspec.Struct):
    name: str = ""
    arguments: Any = None


class _Call(msgspec.Struct):
    id: str = ""
    function: _Function | None = None


class _Result(msgspec.Struct):
    output: Any = None
    result: Any = None
    exit_code: Any = None
    error: Any = None
    question: Any = None
    user_response: Any = None


class _Message(NamedTuple):
    row: _Row
    text: str  # without a summary that was put into it
    has_summary: bool

    @property
    def words(self) -> tuple[object, ...]:
        """What a copy has too. A compaction shortens results, so theirs do not count."""
        row = self.row
        return row["role"], row["tool_call_id"] or self.text, None if self.text else row["tool_calls"]

    @property
    def at(self) -> float:
        return _seconds(self.row["timestamp"])

    @property
    def is_undone(self) -> bool:
        return self.row["active"] == 0 and not self.row["compacted"]


class HermesStore(Database):
    title = "Hermes's database"
    file_names = r"state\.db"
    layout = "SELECT source, started_at, session_id, role, content, tool_calls, timestamp FROM sessions, messages"
    if_damaged = "Check its permissions, and run `hermes doctor`."

    def list_sessions(self) -> Iterator[StoredSession]:
        self.refuse_if_moved(_KNOWN_VERSION)
        self._columns = self.columns("messages", *_MESSAGE_COLUMNS)
        self._owners = _sole_users(self.path.parent)
        query = f"""
            SELECT session_id, count(*), max(id), total(active) FROM
                (SELECT session_id, id, {self.columns("messages", "active")} FROM messages) GROUP BY session_id
        """
        stamps = {row.pop("session_id"): list(row.values()) for row in self.rows(query)}
        query = f"SELECT {self.columns('sessions', *_SESSION_COLUMNS)} FROM sessions ORDER BY started_at"
        self._sessions = {session["id"]: session for session in self.rows(query)}
        for id, session in self._sessions.items():
            stamp = stamps.get(id), self._sender(session), session["cwd"]
            yield session_of(str(id), stamp, partial(self._entries, session))._replace(prepare=_prepare)

    def _entries(self, session: _Row) -> Iterator[Entry]:
        if kind := _UNATTENDED.get(session["source"]):
            yield Entry(session["started_at"], skipped=kind)
            return
        messages = self._messages(session["id"])
        inherited = self._messages(session["parent_session_id"]) if session["parent_session_id"] else []
        originals = _originals(messages, inherited, _seconds(session["started_at"]))
        # An undo after a compaction marks only the copy.
        last_copies = {original: messages[number] for number, original in enumerate(originals)}
        sender, times_said = self._sender(session), Counter[object]()
        for number, message in enumerate(messages):
            if originals[number] != number:
                entry = Entry(skipped="history that was written again")
            else:
                times_said[message.words] += 1
                entry = Entry(skipped=UNDONE) if last_copies[number].is_undone else _entry(message)
                identity = repr((session["id"], message.words, times_said[message.words]))
                entry.id = blake2b(identity.encode(), digest_size=16).hexdigest()
            entry.at, entry.cwd = message.row["timestamp"], self._cwd(session)
            entry.sender, entry.channel = [] if message.row["observed"] else sender, str(session["source"])
            yield entry

    def _messages(self, session: str) -> list[_Message]:
        rows = self.rows(f"SELECT {self._columns} FROM messages WHERE session_id = ? ORDER BY id", session)
        return [_Message(row, *_without_summary(_text_of(row["content"]))) for row in rows]

    def _cwd(self, session: _Row) -> str:
        return str(session["cwd"] or self._sessions.get(session["parent_session_id"], {}).get("cwd") or "")

    def _sender(self, session: _Row) -> list[str] | None:
        """None for the owner. A session that several people share names them only as they call themselves."""
        source, user, key = session["source"], str(session["user_id"] or ""), str(session["session_key"] or "")
        if source in _AT_THE_MACHINE:
            return None
        is_one_persons = session["chat_type"] == "dm" or ":dm:" in key or key.endswith(f":{user}")
        if not user or not is_one_persons:
            return []
        return None if self._owners.get(source) == user else [user]


def _sole_users(folder: Path) -> dict[str, str]:
    """By channel, the one person whom Hermes is told to answer, who is then its owner. Only those lines are taken."""
    with suppress(OSError):
        settings = (folder / ".env").read_text(encoding="utf-8-sig", errors="replace")
        return {channel.lower(): user for channel, user in _ONE_ALLOWED_USER.findall(settings)}
    return {}


def _owners_words(event: Mapping[str, object], owners: frozenset[str]) -> str | None:
    channel, sender = str(event.get("channel") or ""), str(event.get("sender_id") or "")
    if channel not in _AT_THE_MACHINE:
        is_sole_user = _sole_users(Path(str(event.get("profile_folder")))).get(channel) == sender
        is_owner = is_sole_user or chat.is_listed(owners, [sender], channel)
        if not (sender and is_owner and ":dm:" in str(event.get("session_key"))):
            return None
    entry = _prompt(str(event.get("prompt") or ""))
    return None if entry.machine else "\n".join(said.text for said in entry.said)


def _prepare(state: Session) -> None:
    state.is_stamped_anew = True


def _seconds(written: object) -> float:
    return float(written) if isinstance(written, int | float) else 0


def _originals(messages: list[_Message], inherited: list[_Message], started_at: float) -> list[int | None]:
    """For each message, the number of the one that it copies, or else its own. None if that is the parent's."""
    summarised_at = [message.at for message in messages if message.has_summary]
    seen: dict[object, tuple[int | None, float]] = {message.words: (None, message.at) for message in inherited}
    originals: list[int | None] = []
    copied_at = started_at if inherited else None  # while the session's first rows are its parent's
    for number, message in enumerate(messages):
        original, first_at = seen.get(message.words, (number, None))
        moments = summarised_at if copied_at is None else [*summarised_at, copied_at]
        is_with_copies = any(abs(message.at - moment) < _COPYING_SECONDS for moment in moments)
        if first_at is not None and (message.at == first_at or is_with_copies):
            copied_at = copied_at and max(copied_at, message.at)
        else:
            original, copied_at = number, copied_at if message.has_summary else None
            seen[message.words] = number, message.at
        originals.append(original)
    return originals


def _text_of(content: object) -> str:
    text = result_text(content)
    return result_text(decoded(text.removeprefix(_JSON), object)) if text.startswith(_JSON) else text


def _without_summary(text: str) -> tuple[str, bool]:
    if found := _BEFORE_A_SUMMARY.match(text):
        return found[1].strip(), True
    if text.startswith(_SUMMARIES):
        end = _AFTER_A_SUMMARY.search(text)
        return text[end.end() :].strip() if end else "", True
    return text.strip(), False


def _entry(message: _Message) -> Entry:
    row, role = message.row, message.row["role"]
    if message.has_summary and not message.text and not row["tool_calls"]:
        return Entry(skipped=SUMMARY)
    if role == "user":
        entry = _prompt(message.text)
        entry.context = result_text(row["api_content"]).replace(message.text, "", 1)
        return entry
    if role == "assistant":
        calls = [call for call in decoded(row["tool_calls"], list[_Call]) or () if call.function]
        made = [(call.id, call.function.name, call.function.arguments) for call in calls if call.function]
        return Entry(reply=message.text, calls=made)
    if role == "tool":
        return _result(row, message.text)
    return Entry(skipped="system prompt") if role in ("system", "session_meta") else Entry(is_unknown=True)


def _prompt(text: str) -> Entry:
    text = text.rpartition(_AFTER_OTHERS_WORDS)[2]
    text = _APPENDED.split(_NOTES.sub("", text, count=1))[0].strip()
    if text.startswith(_SKILL):
        if SKILL in text.partition("\n")[0]:
            return Entry(said=[Said(f"/{SKILL}")])
        found = _WITH_A_SKILL.match(text)
        text = (found[1] or found[2] or "").strip() if found else ""
    elif kind := next((kind for kind, starts in _MACHINE_PROMPTS.items() if text.startswith(starts)), None):
        return Entry(machine=kind)
    if not text:
        return Entry(skipped=INJECTED)
    text = re.sub(r'^\[Replying to your previous message: "', '[Replying to: "', text)
    return Entry(said=[Said(text, arrival="pasted" if text.startswith("[Content of ") else "typed")])


def _result(row: _Row, text: str) -> Entry:
    result = decoded(text, _Result) or _Result()
    answer = result_text(result.user_response)
    if row["tool_name"] == "clarify" and answer and not answer.startswith(_NO_ANSWER):
        return Entry(form=[Said(result_text(result.question), "assistant"), Said(answer, arrival="form")])
    output = result_text(result.output or result.result) or text
    return Entry(results=[(str(row["tool_call_id"]), None if result.exit_code or result.error else output)])


def _why_skip_folder(folder: Path) -> str | None:
    """Its other folders hold its code, and copies of chats that do not say who spoke."""
    is_in_a_profile = folder.parent.name == ".hermes" or folder.parent.parent.name == "profiles"
    return "" if is_in_a_profile and folder.name != "profiles" and folder.with_name("state.db").exists() else None


def _find() -> Iterator[Installation]:
    on_windows = f"{os.environ.get('LOCALAPPDATA') or '~/AppData/Local'}/hermes"
    root = user_path(
        os.environ.get("HERMES_HOME") or (on_windows if sys.platform == "win32" else "~/.hermes")
    ).absolute()
    for folder in (root, *sorted(root.glob("profiles/*"))):
        if (database := folder / "state.db").is_file():
            name = "Hermes" if folder == root else f"Hermes ({folder.name})"
            mcp = McpSettings(folder / "config.yaml", "yaml", ("mcp_servers",))
            restart = "Hermes loads the plugin when it starts. If its gateway runs: `hermes gateway restart`."
            yield Installation(
                "hermes", name, database, folder, folder / "SOUL.md", mcp, _plugin(folder), after_new_hooks=restart
            )


def _plugin(folder: Path) -> Plugin:
    """Its shell hooks would wait for the user's consent, and cannot tell a group from a direct chat."""
    manifest = f"name: {APP_NAME}\ndescription: Gives each of the owner's prompts the checked facts that bear on it.\n"
    entry = PluginEntry(folder / "config.yaml", ("plugins", "enabled", APP_NAME), {}, is_listed=True)
    return Plugin(folder / "plugins" / APP_NAME, {"plugin.yaml": manifest, "__init__.py": source("hermes.txt")}, entry)


AGENT = Agent(
    "hermes",
    "Hermes",
    EntryReader,
    _find,
    HermesStore,
    vocabulary=Vocabulary(shell_tools=("terminal",), file_tools=("read_file", "search_files"), skill_calls=("/",)),
    owners_words=_owners_words,
    variables=("HERMES_HOME",),
    why_skip_folder=_why_skip_folder,
    mistaken_for=("openclaw",),
)
