"""OpenClaw: its session records, the SQLite store that newer versions keep them in, and its agents and owners."""

import io
import json
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import IO, Annotated, Any

import msgspec

from extractor.agents.shared import chat, lines
from extractor.agents.shared.agent import Agent, Gateway, Installation, McpSettings, Vocabulary
from extractor.agents.shared.chat import Letter
from extractor.agents.shared.hooks import Plugin, PluginEntry, javascript
from extractor.agents.shared.lines import Line
from extractor.agents.shared.names import safe_name
from extractor.agents.shared.reader import (
    NOTHING,
    Content,
    Link,
    Reader,
    Result,
    Session,
    blocks_of,
    one_result,
    result_text,
    without_spans,
)
from extractor.agents.shared.store import SQLITE_HEADER, Store, StoredSession, snapshot
from extractor.core.files import user_path
from extractor.core.openclaw import config_file, default_workspace, lookup, read_config, state_folder
from extractor.core.terminal import count
from extractor.core.workspace import APP_NAME

_BOOKKEEPING = frozenset((
    "compaction", "reset", "custom", "custom_message", "model_change", "thinking_level_change", "branch_summary",
    "label", "session_info", "leaf", "session", "context_edit",
))  # fmt: skip
_OTHER_ROLES = frozenset(("system", "developer", "bashexecution", "compactionsummary", "branchsummary", "hookmessage"))
_WRAPPER = "tool_call"  # its call and its result both repeat the nested record
_COPIES = ("delivery-mirror", "gateway-injected")
_OWN_CLIENTS = frozenset(
    ("cli", "gateway-client", "openclaw-control-ui", "openclaw-tui", "openclaw-macos", "webchat-ui", "webchat")
)
_SILENCES = ("NO_REPLY", "ANNOUNCE_SKIP", "REPLY_SKIP")
_FAILED_TURN = "[assistant turn failed"
_DIRECTIVE = re.compile(r"\[\[ ?(?:reply_to|audio_as_voice)[^\]\n]{0,100}\]\]|</?final>")
_SLASH_COMMAND = re.compile(r"/(?:new|reset|compact|status|stop|help|model|think|verbose|restart|usage)(?: \S+)?")
_PROMISE = re.compile(r"(?:I['’]ll|I will|Let me) (?:check|look|investigate|dig|find out|get back|report|let you know)")
_FILLER = 300  # characters around HEARTBEAT_OK that OpenClaw itself does not deliver

_UNATTENDED_KEYS = (":subagent:", ":cron:", ":hook:", ":dreaming-")
_GROUP_KEYS = (":group:", ":channel:")
_UNREADABLE_ROW = b"?"  # counted as a broken line
_LAST_SEQ = 10**12 - 2  # a citation's line, which is `seq + 1`, has 12 digits at most
_IS_CITABLE = f"typeof(session_id) = 'text' AND typeof(seq) = 'integer' AND seq BETWEEN 0 AND {_LAST_SEQ}"
_COLD, _ARCHIVES = "session_transcript_cold_archives", "session_transcript_archives"
_WANTED_COLUMNS = (
    "session_id", "session_key", "chat_type", "spawned_by", "hook_external_content_source", "generation", "reason",
    "archive_name",
)  # fmt: skip

_Row = dict[str, str]


class _Marks(msgspec.Struct, rename="camel", gc=False):
    """What newer versions note beside a message, where older ones wrote an envelope into its text."""

    sender_is_owner: bool | None = None
    sender_id: str | int | None = None
    sender_username: str | None = None
    sender_identity: dict[str, Any] | None = None
    transport: dict[str, Any] | None = None
    run_id: str | None = None


class _Message(msgspec.Struct, rename="camel", gc=False):
    role: str = ""
    content: Content = None
    timestamp: Any = None
    model: str | None = None
    provenance: dict[str, Any] | None = None
    custom_type: str | None = None
    details: msgspec.Raw = NOTHING
    marks: _Marks | None = msgspec.field(default=None, name="__openclaw")


class _Record(msgspec.Struct, gc=False):
    type: str = ""
    id: str | int | None = None
    timestamp: Any = None
    cwd: str | None = None
    parent_id: str | int | None = msgspec.field(default=None, name="parentId")
    content: msgspec.Raw = NOTHING
    message: _Message | None = None


class _Status(msgspec.Struct, rename="camel", gc=False):
    exit_code: Any = None
    status: Any = None


class _Result(msgspec.Struct, rename="camel", gc=False):
    tool_call_id: str = ""
    content: Any = None
    is_error: bool | None = None
    details: _Status | list[Any] | str | None = None


class _ResultRecord(msgspec.Struct, gc=False):
    message: _Result


class _Nested(msgspec.Struct, rename="camel", gc=False):
    tool_name: str = ""
    tool_call_id: str = ""
    input: msgspec.Raw = NOTHING
    result: _Result | None = None
    is_error: bool | None = None


_decode = msgspec.json.Decoder(_Record).decode
_decode_result = msgspec.json.Decoder(_ResultRecord).decode


class OpenClawReader(Reader):
    is_gateway = True  # it has plugins that add to a message, and steps around one that got no answer

    @staticmethod
    def recognises(record: dict[str, Any], path: str) -> bool:
        kind = str(record.get("type")).lower()
        return (kind == "session" and "id" in record) or (kind == "message" and isinstance(record.get("message"), dict))

    def read(self, line: bytes) -> None:
        conversation = self.conversation
        if _is_plain_result(line):
            conversation.tool_returned(partial(_results_in, line))
            return
        record = _decode(line)
        kind, message = record.type.strip().lower(), record.message
        if kind == "message" and message:
            self._message(record, message, line)
        elif kind == "session" and not conversation.state.first_key:
            conversation.set_time(record.timestamp)
            conversation.set_session(record.id)
            conversation.set_cwd(record.cwd)
        elif kind == "custom_message":
            conversation.context_given(result_text(msgspec.json.decode(record.content)))
        elif kind == "message" or (kind not in _BOOKKEEPING and (message or _may_hold_words(line))):
            conversation.set_time(record.timestamp)
            conversation.skip_unknown()
        if record.id:
            conversation.record_follows(str(record.id), str(record.parent_id))

    def _message(self, record: _Record, message: _Message, line: bytes) -> None:
        role = message.role.strip().lower()
        if role == "assistant":
            self._assistant(record, message)
            return
        self.conversation.set_time(record.timestamp or message.timestamp)
        if role == "user":
            # A message that OpenClaw stepped around was never taken back by its sender.
            is_orphaned = self.is_gateway and self.conversation.state.owes_answer
            if self._user(record, message):
                self.conversation.prompt_follows(_link(record), spare_last=is_orphaned)
        elif role in ("toolresult", "tool"):
            self.conversation.tool_returned(partial(_results_in, line))
        elif role == "custom":
            if (message.custom_type or "").startswith("openclaw.nested-tool"):
                self._nested_tool(record, msgspec.json.decode(message.details, type=_Nested))
            else:
                self.conversation.context_given("\n".join(self.texts(message.content)))
        elif role not in _OTHER_ROLES:
            self.conversation.skip_unknown()

    def _nested_tool(self, record: _Record, nested: _Nested) -> None:
        text = _successful_text(nested.result) if nested.result and not nested.is_error else None
        self.tool_called(record.timestamp, nested.tool_call_id, nested.tool_name, nested.input)
        self.conversation.tool_returned(one_result(nested.tool_call_id, text))

    def _assistant(self, record: _Record, message: _Message) -> None:
        conversation = self.conversation
        texts = self.texts(message.content)
        if texts:  # most are bare tool calls, whose time is not needed
            conversation.set_time(record.timestamp or message.timestamp)
        if message.model in _COPIES:
            conversation.skip("delivery copy")
            return
        if message.marks and (message.marks.run_id or "").startswith("announce:"):
            conversation.delegated_work_returned()
        calls = blocks_of(message.content, "toolCall", "tool_use")
        if texts and (text := _without_directives("\n".join(texts))):
            self._reply(record, text, calls_tools=bool(calls))
        for call in calls:
            if call.name != _WRAPPER:
                arguments = call.input if call.arguments is NOTHING else call.arguments
                self.tool_called(record.timestamp or message.timestamp, call.id or "", call.name or "", arguments)

    def _reply(self, record: _Record, text: str, *, calls_tools: bool) -> None:
        if _acknowledges_heartbeat(text):
            self.conversation.assistant_stayed_silent(to_heartbeat=True)
        elif text.strip("*`. ") in _SILENCES or text.startswith(_FAILED_TURN):
            self.conversation.assistant_stayed_silent(to_heartbeat=False)
        else:
            final = not calls_tools and not _promises_more(text)
            self.conversation.assistant_said(record.id, text.removesuffix("\nNO_REPLY"), final=final)

    def _user(self, record: _Record, message: _Message) -> bool:
        """Returns whether a person spoke. Only a person can take words back."""
        conversation, marks = self.conversation, message.marks or _Marks()
        text = "\n".join(self.texts(message.content, from_person=True))
        # Versions that note the sender beside the text keep their plugins' words out of it.
        added, text = chat.split_additions(text) if self.is_gateway and not message.marks else ([], text)
        letters = chat.unwrap(text)
        spoken = [letter for letter in letters if letter.text and not _SLASH_COMMAND.fullmatch(letter.text)]
        has_sender = marks.sender_is_owner or marks.sender_id or letters[0].sender
        if marked := _machine_kind(message, marks):
            self._machine(letters[0].machine or marked)
        elif letters[0].machine and not spoken:
            self._machine(letters[0].machine)
        elif conversation.state.is_unattended and not has_sender:
            self._machine(letters[0].machine or chat.SUBAGENT)
        elif spoken:
            said = (letter.said("user" if self._is_owner(letter, marks) else "guest") for letter in spoken)
            conversation.person_said(record.id, *added, *said)
            return True
        elif text or added:
            conversation.context_given("\n".join(said.text for said in added))
            conversation.skip("no words")
        return False

    def _machine(self, kind: str) -> None:
        conversation = self.conversation
        if kind == chat.SUBAGENT_RESULT:
            conversation.delegated_work_returned()
        if kind in (chat.SUBAGENT_RESULT, chat.COMMAND_RESULT):
            conversation.skip(kind)
        else:
            conversation.machine_prompted(kind)
        if kind == chat.SUBAGENT and not conversation.state.first_key:
            conversation.state.is_unattended = True

    def _is_owner(self, letter: Letter, marks: _Marks) -> bool:
        owners = self.conversation.owners
        marked_ids = [str(each) for each in (marks.sender_id, marks.sender_username) if each]
        ids = marked_ids or letter.sender
        channel = str((marks.transport or {}).get("channel") or letter.channel)
        if marks.sender_is_owner or chat.is_listed(owners, ids, channel):
            return True
        if marks.sender_is_owner is False:
            return not owners and self.conversation.state.is_direct
        return not letter.group and _may_be_owner(owners, ids)


def _is_plain_result(line: bytes) -> bool:
    """A whole tool result in OpenClaw's own spelling is not decoded yet."""
    return line.find(b'"message":{"role":"toolResult"', 0, 200) > 0 and line.endswith(b"}}\n")


def _may_hold_words(line: bytes) -> bool:
    return b'"content"' in line or b'"text"' in line


def _link(record: _Record) -> Link:
    return Link(str(record.id or ""), str(record.parent_id or ""))


def _machine_kind(message: _Message, marks: _Marks) -> str:
    """The kind of prompt, if the record itself says that no person wrote it."""
    if message.provenance and message.provenance.get("kind") in ("internal_system", "inter_session"):
        tool = str(message.provenance.get("sourceTool"))
        if tool in ("heartbeat", "cron"):
            return tool
        return chat.SUBAGENT_RESULT if "announce" in tool else "system event"
    return "another bot" if marks.sender_identity and marks.sender_identity.get("senderKind") == "bot" else ""


def _without_directives(text: str) -> str:
    if "[[" in text or "<final>" in text or "<think>" in text:
        text = _DIRECTIVE.sub("", without_spans(text, "<think>", "</think>"))
    return text.strip()


def _promises_more(text: str) -> bool:
    """The rest of such an answer often comes in the turn that the next heartbeat sets off."""
    return len(text) <= _FILLER and _PROMISE.search(text) is not None


def _acknowledges_heartbeat(text: str) -> bool:
    if len(text) > _FILLER or "HEARTBEAT_OK" not in text:
        return False
    bare = text.strip("*`.! \n")
    return bare.startswith("HEARTBEAT_OK") or bare.endswith("HEARTBEAT_OK")


def _results_in(line: bytes) -> list[Result]:
    result = _decode_result(line).message
    return [(result.tool_call_id, _successful_text(result))]


def _successful_text(result: _Result) -> str | None:
    details = result.details
    failed = isinstance(details, _Status) and (details.exit_code or details.status in ("error", "failed"))
    return None if result.is_error or failed else result_text(result.content)


class _ColdRow(msgspec.Struct):
    seq: Annotated[int, msgspec.Meta(ge=0, le=_LAST_SEQ)] = 0
    event_json: str = ""


class _ColdRecord(msgspec.Struct):
    kind: str
    row: _ColdRow | None = None


class OpenClawStore(Store):
    """Live sessions, cold storage and archives. Its other tables hold keys, and are never read."""

    title = "OpenClaw's store"
    file_names = r"openclaw-agent.*\.sqlite"
    if_damaged = "Check its permissions, and run `openclaw doctor`."

    @classmethod
    def recognises(cls, path: Path, header: bytes) -> bool:
        return header.startswith(SQLITE_HEADER) or path.suffix == ".sqlite"

    def sessions(self) -> Iterator[StoredSession]:
        with snapshot(self.path) as self._db:
            windows = {row["session_id"]: row for row in self._rows("session_windows")}
            generations = {row["session_id"]: row["generation"] for row in self._rows("transcript_rewrite_watermarks")}
            self.forgotten = {row["session_id"] for row in self._rows("memory_session_tombstones")}
            packed = "event_zstd" if "event_zstd" in self._columns("transcript_events") else "NULL"
            columns = f"seq, CAST(event_json AS BLOB), CAST({packed} AS BLOB)"
            self._events = f"SELECT {columns} FROM transcript_events WHERE {_IS_CITABLE}"
            self._db.execute(f"{self._events} LIMIT 0")  # fails on another layout, even if it is empty
            for id, last in self._live_sessions():
                if id not in self.forgotten:
                    check = partial(self._check, id, generations.get(id))
                    records, prepare = partial(self._live_records, id), partial(_prepare, windows.get(id))
                    yield StoredSession(id, id, last, check, records, prepare)
            for table in (_COLD, _ARCHIVES):
                for row in self._rows(table):
                    is_deleted = table == _ARCHIVES and row["reason"] != "reset"
                    if row["session_id"] not in self.forgotten and (self.deleted_sessions or not is_deleted):
                        yield self._archive(table, row, windows.get(row["session_id"], row))

    def _columns(self, table: str) -> set[str]:
        return {row["name"] for row in self._db.execute(f"PRAGMA table_info({table})")}

    def _rows(self, table: str) -> list[_Row]:
        """The wanted columns as text. Older stores lack some tables and columns, which are then empty."""
        columns = self._columns(table)
        if not columns:
            return []
        present = {"session_id", *columns}  # without that one it is another layout, and the query should fail
        selected = (f"coalesce(CAST({name if name in present else 'NULL'} AS TEXT), '')" for name in _WANTED_COLUMNS)
        rows = self._db.execute(f"SELECT {', '.join(selected)} FROM {table}")
        return [dict(zip(_WANTED_COLUMNS, row, strict=True)) for row in rows]

    def _live_sessions(self) -> list[tuple[str, int]]:
        """Each with the `seq` of its last row."""
        query = f"SELECT session_id, max(seq), count(*) FROM transcript_events WHERE {_IS_CITABLE} GROUP BY session_id"
        sessions = self._db.execute(query).fetchall()
        every_row = self._db.execute("SELECT count(*) FROM transcript_events").fetchone()[0]
        if damaged := every_row - sum(rows for _, _, rows in sessions):
            self.warnings.append(
                f"{self.path}: skipped {count(damaged, 'row')} with no session or no valid position. "
                "Run `openclaw doctor`."
            )
        return [(session, last) for session, last, _ in sessions]

    def _live_records(self, session: str, first_line: int) -> Iterator[Line]:
        import zstandard

        unpacker = zstandard.ZstdDecompressor()
        query = f"{self._events} AND session_id = ? AND seq >= ? ORDER BY seq"
        for seq, stored, packed in self._db.execute(query, (session, first_line - 1)):
            try:
                text = stored
                if text is None:
                    text = unpacker.stream_reader(packed or b"").read(lines.LINE_LIMIT) or _UNREADABLE_ROW
            except zstandard.ZstdError:
                text = _UNREADABLE_ROW
            yield seq + 1, 0, text + b"\n" if len(text) < lines.LINE_LIMIT else None

    def _check(self, session: str, generation: str | None, last: int) -> str:
        """OpenClaw changes the generation when it rewrites rows; the rest notices a store that was swapped."""
        query = "SELECT count(*) FROM transcript_events WHERE session_id = ? AND seq <= ?"
        rows = self._db.execute(query, (session, last)).fetchone()[0]
        row = self._db.execute(f"{self._events} AND session_id = ? AND seq = ?", (session, last)).fetchone()
        _, text, packed = row or (None, None, None)
        return f"{generation} {rows} {zlib.crc32(text or packed or b'')}"

    def _archive(self, table: str, row: _Row, window: _Row) -> StoredSession:
        """An archive never changes, so its end and its check stay the same."""

        def records(first_line: int) -> Iterator[Line]:
            with self._open_archive(table, row["archive_name"]) as file:
                yield from _without_cold_wrapping(lines.read_lines(file))

        name, prepare = f"archive {row['archive_name']}", partial(_prepare, window)
        return StoredSession(name, row["session_id"], 0, lambda end: "", records, prepare, "the archive of session")

    def _open_archive(self, table: str, name: str) -> IO[bytes]:
        query = f"SELECT CAST(archive_blob AS BLOB) FROM {table} WHERE archive_name = ? AND archive_blob IS NOT NULL"
        if row := self._db.execute(query, (name,)).fetchone():
            return io.BytesIO(row[0])
        return (self.path.parent.parent / "sessions" / "cold" / Path(name).name).open("rb")


def _prepare(window: _Row | None, state: Session) -> None:
    if not window:
        return
    key, chat_type = window["session_key"], window["chat_type"]
    state.is_direct = chat_type == "direct" if chat_type else key.endswith(":main")
    was_spawned = bool(window["spawned_by"] or window["hook_external_content_source"])
    state.is_unattended = was_spawned or any(mark in key for mark in _UNATTENDED_KEYS)
    if key.startswith("agent:") and state.agent == "main":  # the store was copied out of its agent's folder
        state.agent = safe_name(key.split(":")[1])


def _without_cold_wrapping(archived: Iterable[Line]) -> Iterator[Line]:
    """Cold storage holds the store's rows, among others, where an archive holds the events themselves."""
    for number, offset, line in archived:
        try:
            record = msgspec.json.decode(line or b"", type=_ColdRecord)
        except (ValueError, RecursionError):
            yield number, offset, line
            continue
        if record.kind == "event" and record.row:
            yield record.row.seq + 1, 0, record.row.event_json.encode() + b"\n"


class _Gateway(Gateway):
    def default_sessions(self) -> Path:
        return state_folder().absolute() / "agents"

    def agent_in(self, folder: str) -> tuple[str, str] | None:
        """For a folder in `agents/<name>/sessions` or `agents/<name>/agent`."""
        state, found, rest = f"{folder}{os.sep}".rpartition(f"{os.sep}agents{os.sep}")
        agent, _, below = rest.partition(os.sep)
        return (state, agent) if found and below.startswith((f"sessions{os.sep}", f"agent{os.sep}")) else None

    def owners(self, home: Path) -> list[str]:
        allowed = lookup(read_config(home), "commands", "ownerAllowFrom")
        return [str(owner) for owner in allowed] if isinstance(allowed, list) else []

    def kept_apart(self, workspace: Path) -> set[str]:
        """A workspace that is no agent's stands for the main one's."""
        state = state_folder()
        named = {agent: folder.resolve() for agent, folder in _listed_agents(state).items() if folder}
        workspaces = {"main": default_workspace(state).resolve()} | named
        served = workspace.resolve() if workspace.resolve() in workspaces.values() else workspaces["main"]
        return {agent for agent, folder in workspaces.items() if folder != served}


def _owners_words(event: Mapping[str, object], owners: frozenset[str]) -> str | None:
    """The plugin's fields name the sender. Older versions have them only in the envelope around the words."""
    key, sender = str(event.get("session_key") or ""), str(event.get("sender_id") or "")
    if any(mark in key for mark in (*_UNATTENDED_KEYS, *_GROUP_KEYS)):
        return None
    owners |= {owner.strip().lower() for owner in _Gateway().owners(state_folder())} - {"*", ""}
    letters = chat.unwrap(chat.split_additions(str(event.get("prompt") or ""))[1])
    for letter in letters:
        ids, channel = [sender] if sender else letter.sender, str(event.get("channel") or letter.channel)
        is_owner = chat.is_listed(owners, ids, channel) or _may_be_owner(owners, ids)
        if letter.group or not is_owner or (letter.machine and not letter.text):
            return None
    return "\n".join(letter.text for letter in letters)


def _may_be_owner(owners: frozenset[str], ids: Sequence[str]) -> bool:
    """For a direct message from a sender who is not listed."""
    return not owners or not ids or ids[0].lower() in _OWN_CLIENTS


def _listed_agents(state: Path) -> dict[str, Path | None]:
    """The agents in the settings, each with its workspace if it names one."""
    config = read_config(state)
    listed = lookup(config, "agents", "list") or lookup(config, "agents", "entries")
    if isinstance(listed, list):
        listed = {str(entry.get("id")): entry for entry in listed if isinstance(entry, dict)}
    if not isinstance(listed, dict):
        return {}
    named = {name.lower(): lookup(entry, "workspace") for name, entry in listed.items()}
    return {name: user_path(folder) if isinstance(folder, str) and folder else None for name, folder in named.items()}


def _why_skip_folder(folder: Path) -> str | None:
    if folder.parent.name == "agent" and folder.name.endswith("-home"):
        return "back end's copy of a chat"  # such as `agent/codex-home`, whose copy does not say who spoke
    if folder.name == "cold" and (folder / "../../agent/openclaw-agent.sqlite").exists():
        return ""  # the store says which of these count
    return "backup file" if folder.name == "session-sqlite-import-archive" else None


def _find() -> Iterator[Installation]:
    """The main agent first. One that names no workspace has its own only if OpenClaw has made it."""
    state = state_folder().absolute()
    if not state.is_dir():
        return
    listed, default = _listed_agents(state), default_workspace(state)
    on_disk = [*sorted(state.glob("agents/*/agent")), *sorted(state.glob("agents/*/sessions"))]
    names = dict.fromkeys([*listed, *(folder.parent.name for folder in on_disk)] or ["main"])
    mcp = McpSettings(config_file(state), "json5", ("mcp", "servers"))
    folders = {}
    for name in sorted(names, key=lambda name: name != "main"):
        made = next((each for each in (state / f"workspace-{name}", default / name) if each.is_dir()), default)
        folders[name] = (listed.get(name) or made).absolute()
    for name, folder in folders.items():
        sharing = [other for other in folders if folders[other].resolve() == folder.resolve()]
        plugin_id = APP_NAME if next(iter(folders)) in sharing else f"{APP_NAME}-{safe_name(sharing[0])}"
        yield Installation(
            "openclaw",
            f"OpenClaw ({name})",
            state / "agents" / name,
            folder,
            folder / "AGENTS.md",
            mcp,
            _plugin(state, plugin_id, sharing),
            search_tool="memory_search",
            after_new_hooks="OpenClaw loads the plugin when its gateway starts: run `openclaw gateway restart`.",
            why_hooks_are_off=partial(_why_plugin_is_off, state, plugin_id),
        )


def _plugin(state: Path, id: str, served: list[str]) -> Plugin:
    """Each workspace has its own, so that no agent's prompts or facts reach another's memory."""
    manifest = {
        "id": id,
        "name": "Dreaming Extractor",
        "description": "Gives each of the owner's prompts the checked facts that bear on it.",
        "activation": {"onStartup": True},
        "configSchema": {"type": "object", "additionalProperties": False, "properties": {}},
    }
    package = {"name": id, "version": "1.0.0", "type": "module", "openclaw": {"extensions": ["./index.js"]}}
    files = {
        "index.js": javascript("openclaw.js").replace("__PLUGIN__", json.dumps({"id": id, "agents": served})),
        "openclaw.plugin.json": json.dumps(manifest, indent=2) + "\n",
        "package.json": json.dumps(package, indent=2) + "\n",
    }
    allowed = {"enabled": True, "hooks": {"allowConversationAccess": True}}
    entry = PluginEntry(config_file(state), ("plugins", "entries", id), allowed, allow_list=("plugins", "allow"))
    return Plugin(state / "extensions" / id, files, entry)


def _why_plugin_is_off(state: Path, id: str) -> str:
    plugins = lookup(read_config(state), "plugins")
    denied = lookup(plugins, "deny")
    if lookup(plugins, "enabled") is False or (isinstance(denied, list) and id in denied):
        return f"OpenClaw does not load {id}: see `plugins.enabled` and `plugins.deny` in {config_file(state)}."
    return ""


AGENT = Agent(
    "openclaw",
    "OpenClaw",
    OpenClawReader,
    _find,
    store=OpenClawStore,
    gateway=_Gateway(),
    owners_words=_owners_words,
    vocabulary=Vocabulary(
        shell_tools=("exec",),
        file_tools=("read",),
        speaking_tools=(r"(?:openclaw\W|mcp__openclaw__)?(?:message|tts)",),
        skill_calls=("/(?:skill[: ])?", 'Use the "'),
    ),
    variables=(
        "OPENCLAW_HOME", "OPENCLAW_STATE_DIR", "OPENCLAW_CONFIG_PATH", "OPENCLAW_PROFILE", "OPENCLAW_WORKSPACE_DIR"
    ),
    why_skip_folder=_why_skip_folder,
    order=1,
)  # fmt: skip
