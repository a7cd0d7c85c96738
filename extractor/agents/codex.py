"""Codex's rollouts: bare items in the oldest, then items with `user_message` events, now with `item_completed`."""

import json
import os
import re
import shutil
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from extractor.agents.shared.agent import Agent, Installation, McpSettings, Vocabulary
from extractor.agents.shared.hooks import HookSettings
from extractor.agents.shared.names import safe_name
from extractor.agents.shared.reader import (
    NOTHING,
    Content,
    Conversation,
    Question,
    Reader,
    Result,
    Said,
    result_text,
    without_spans,
)
from extractor.core.files import user_path
from extractor.core.openclaw import lookup
from extractor.core.workspace import APP_NAME

_NOTICES = (
    "# AGENTS.md instructions",
    "Another language model started to solve",
    "Warning: apply_patch",
    "Warning: The maximum",
)
_TAG = re.compile(r"</?([A-Za-z][\w -]{0,60}?)(?: \w{1,20}=[^>\n]{0,300})?>")
_OWN_TAGS = frozenset((
    "image", "skill", "INSTRUCTIONS", "user_instructions", "environment_context", "user_shell_command", "turn_aborted",
    "subagent_notification", "agent_message_board_notification", "recommended_plugins", "codex_internal_context",
    "goal_context", "hook_prompt", "user_action", "permissions instructions", "collaboration_mode", "model_switch",
))  # fmt: skip
_UUID7 = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7")
_REPLAY_MICROSECONDS = 1_000_000  # a fork writes its parent's history at once
_NOTE, _NO_OPTION = "user_note: ", "None of the above"
_REQUEST = "## My request for Codex:"  # an editor puts its open files before this
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)", re.MULTILINE)
_EVENT_ROLES = {
    "user_message": "user",
    "UserMessage": "user",
    "agent_message": "assistant",
    "AgentMessage": "assistant",
    "Plan": "assistant",
}
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_FAILURES = ("failed", "error", "aborted", "exec command rejected", "apply_patch verif")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_TRUST = "Codex skips new and changed hooks until you trust them: start `codex`, and do so in `/hooks`."


class _Passthrough(msgspec.Struct, gc=False):
    content_item_kinds: list[str] | None = None


class _Completed(msgspec.Struct, gc=False):
    type: str = ""
    id: str | None = None
    content: Content = None
    text: Any = None


class _Item(msgspec.Struct, gc=False):
    type: str = ""
    id: str | None = None
    timestamp: Any = None
    role: str | None = None
    content: Content = None
    message: Any = None
    item: _Completed | None = None
    name: str | None = None
    call_id: str | None = None
    arguments: msgspec.Raw = NOTHING
    input: msgspec.Raw = NOTHING
    action: msgspec.Raw = NOTHING
    output: msgspec.Raw = NOTHING
    passthrough: _Passthrough | None = msgspec.field(default=None, name="internal_chat_message_metadata_passthrough")
    cwd: str | None = None
    git: dict[str, Any] | None = None
    source: Any = None
    thread_source: str | None = None
    forked_from_id: str | None = None
    turn_id: str | int | None = None
    num_turns: int = 0


class _Record(_Item, gc=False):
    payload: _Item | None = None


class _Form(msgspec.Struct):
    questions: list[Question]


class _Answer(msgspec.Struct):
    answers: list[str] = []


class _Answers(msgspec.Struct):
    answers: dict[str, _Answer]


_decode = msgspec.json.Decoder(_Record).decode


class CodexReader(Reader):
    def __init__(self, conversation: Conversation) -> None:
        super().__init__(conversation)
        self._unpaired: dict[str, tuple[bool, str]] = {}  # by role: whether it came as an event, and its text
        self._forms: dict[str, msgspec.Raw] = {}  # by the call's id
        self._has_parents_header = False
        self._turn_began = 0  # by its id, if that tells

    @staticmethod
    def recognises(record: dict[str, Any], path: str) -> bool:
        if record.get("type") in ("session_meta", "response_item", "event_msg", "turn_context"):
            return "payload" in record
        return "record_type" in record or (
            "role" not in record and {"id", "timestamp", "instructions"} <= record.keys()
        )

    def read(self, line: bytes) -> None:
        conversation = self.conversation
        record = _decode(line)
        item = record.payload or record
        if item.turn_id:
            self._turn_began = _minted_at(str(item.turn_id))
        if record.type == "session_meta" or (not record.type and record.id):
            self._session(record, item)
        elif conversation.state.forked_at and self._is_replayed(record):
            if item.role == "user":
                conversation.skip("history that a fork replays")
        elif item.type in _OUTPUTS:
            self._output(record, item)
        elif item.type in _CALLS:
            given = next((each for each in (item.arguments, item.input, item.action) if each is not NOTHING), NOTHING)
            conversation.tool_called(item.call_id or "", item.name or "local_shell", given)
            if item.name == "request_user_input":
                self._forms[item.call_id or ""] = given
        elif record.type == "event_msg":
            self._event(record, item)
        elif record.type == "turn_context":
            conversation.set_cwd(item.cwd)
        elif item.role:
            conversation.set_time(record.timestamp)
            self._response_item(item, item.role.strip().lower())

    def _is_replayed(self, record: _Record) -> bool:
        """A fork stamps its parent's history anew, but a turn's id still tells when it began."""
        state = self.conversation.state
        if self._turn_began:
            return self._turn_began < state.forked_at
        written = self.conversation.read_time(record.timestamp) or 0
        return self._has_parents_header and written - state.started_at < _REPLAY_MICROSECONDS

    def _output(self, record: _Record, item: _Item) -> None:
        form = self._forms.pop(item.call_id or "", None)
        if form and (parts := _said_in_form(form, item.output)):
            self.conversation.set_time(record.timestamp)
            self.conversation.person_answered(item.call_id, *parts)
        else:
            self.conversation.tool_returned(partial(_results_in, item))

    def _event(self, record: _Record, payload: _Item) -> None:
        conversation, event = self.conversation, payload.item or payload
        if role := _EVENT_ROLES.get(event.type):
            conversation.set_time(record.timestamp)
            conversation.state.replies_are_events |= role == "assistant" and event.type != "Plan"
            written = payload.item.text if payload.item else payload.message
            content = written if isinstance(written, str) else event.content
            self._message(event.id, role, self.texts(content, from_person=role == "user"), as_event=True)
        elif event.type == "thread_rolled_back":
            conversation.rolled_back(payload.num_turns)
            self._unpaired = {}
        elif isinstance(payload.message, str) and event.type.lower().startswith(("user", "human")):
            conversation.set_time(record.timestamp)
            conversation.skip_unknown()

    def _session(self, record: _Record, meta: _Item) -> None:
        conversation, state = self.conversation, self.conversation.state
        if state.started_at:
            if meta.id and safe_name(meta.id) != state.session and not state.first_key:
                self._has_parents_header = True
                state.forked_at = _minted_at(state.session) or state.started_at
            return
        conversation.set_time(record.timestamp)
        conversation.set_session(meta.id)
        if meta.forked_from_id:
            state.forked_at = _minted_at(state.session) or state.started_at
        conversation.set_cwd(meta.cwd)
        conversation.set_remote(str((meta.git or {}).get("repository_url") or ""))
        if meta.thread_source == "subagent" or (isinstance(meta.source, dict) and "subagent" in meta.source):
            conversation.abandon("subagent")

    def _response_item(self, item: _Item, role: str) -> None:
        if item.type != "message" or role not in ("user", "assistant", "developer", "system"):
            self.conversation.skip_unknown()
        elif role == "assistant":
            if not self.conversation.state.replies_are_events:  # then an item without its event is a summary
                self._message(item.id, role, self.texts(item.content), as_event=False)
        else:
            texts = self.texts(item.content, from_person=True)
            kinds = item.passthrough.content_item_kinds if item.passthrough else None
            if role != "user" or (kinds and not any(kind.startswith(("user.", "unknown")) for kind in kinds)):
                self.conversation.context_given("\n".join(texts))
                self.conversation.skip("injected text")
            else:
                self._learn_cwd(texts)
                is_marked_typed = bool(kinds and all(kind.startswith("user.") for kind in kinds))
                self._message(item.id, role, texts, as_event=False, is_marked_typed=is_marked_typed)

    def _learn_cwd(self, texts: list[str]) -> None:
        if not self.conversation.state.cwd and texts and texts[0].startswith("<environment_context>"):
            self.conversation.set_cwd(texts[0].partition("<cwd>")[2].partition("</cwd>")[0])

    def _message(
        self, entry_id: str | None, role: str, texts: list[str], *, as_event: bool, is_marked_typed: bool = False
    ) -> None:
        conversation = self.conversation
        if role == "user" and texts:
            is_a_persons = as_event or is_marked_typed
            texts = [text.rpartition(_REQUEST)[2] for text in texts if not _is_injected(text.strip(), is_a_persons)]
            if not texts:
                conversation.skip("injected text")
                return
        text = "\n".join(texts).strip()
        if (not text and not (role == "user" and as_event)) or self._is_twin(role, text, as_event):
            return
        if role == "user":
            if text:  # else a picture alone, which a rollback counts too
                conversation.person_said(entry_id, Said(text))
            conversation.prompt_follows(None)
        elif reply := without_spans(text, "<heartbeat>", "</heartbeat>").strip():
            conversation.assistant_said(entry_id, reply, final=True)
        else:
            conversation.assistant_stayed_silent(to_heartbeat=False)

    def _is_twin(self, role: str, text: str, as_event: bool) -> bool:
        """A message is written as an event and as an item, in either order. The first is the turn."""
        was_event, first = self._unpaired.pop(role, (as_event, ""))
        if was_event != as_event and (text in first or first in text):
            return True
        self._unpaired = {role: (as_event, text)}
        return False


def _is_injected(text: str, is_a_persons: bool) -> bool:
    """Codex gains tags often. An item that is all one block is taken for its own: a person's has an event too."""
    tag = _TAG.match(text)
    if not tag:
        return text.startswith(_NOTICES)
    is_one_block = ("_" in tag[1] or " " in tag[1]) and text.endswith(f"</{tag[1]}>")
    return tag[1] in _OWN_TAGS or (is_one_block and not is_a_persons)


def _minted_at(written_id: str) -> int:
    """A version 7 UUID begins with its millisecond. Any other id gives 0."""
    found = _UUID7.match(written_id)
    return int(found[1] + found[2], 16) * 1000 if found else 0


def _said_in_form(arguments: msgspec.Raw, output: msgspec.Raw) -> list[Said]:
    try:
        questions = msgspec.json.decode(result_text(msgspec.json.decode(arguments)), type=_Form).questions
        answers = msgspec.json.decode(result_text(msgspec.json.decode(output)), type=_Answers).answers
    except ValueError:  # it was dismissed
        return []
    parts = []
    for question in questions:
        chosen = answers.get(question.id, _Answer()).answers
        notes = [each.removeprefix(_NOTE) for each in chosen if each != _NO_OPTION or len(chosen) == 1]
        parts += question.answered("\n".join(notes), chosen)
    return parts


def _results_in(item: _Item) -> list[Result]:
    return [(item.call_id or "", _successful_text(result_text(msgspec.json.decode(item.output))))]


def _successful_text(output: str) -> str | None:
    if output.startswith('{"output"'):
        with suppress(ValueError, AttributeError):  # the older shape: JSON within the text
            wrapped = msgspec.json.decode(output)
            return None if wrapped.get("metadata", {}).get("exit_code") else result_text(wrapped["output"])
    if output.startswith(("Chunk ID:", "Exit code:", "Wall time:")):
        head, _, body = output.partition("Output:")
        code = _EXIT_CODE.search(head)
        return None if code and code[1] != "0" else body.lstrip("\n")
    return None if output.startswith(_FAILURES) else output


def _find() -> Iterator[Installation]:
    folder = user_path(os.environ.get("CODEX_HOME") or "~/.codex").absolute()
    if folder.is_dir() or shutil.which("codex"):
        override = folder / "AGENTS.override.md"  # Codex then reads this alone
        instructions = override if override.exists() else folder / "AGENTS.md"
        mcp = McpSettings(folder / "config.toml", "toml", ("mcp_servers",))
        hooks = HookSettings(folder / "hooks.json")
        yield Installation(
            "codex",
            "Codex",
            folder / "sessions",
            folder,
            instructions,
            mcp,
            hooks,
            archive=folder / "archived_sessions",
            after_new_hooks=_TRUST,
            why_hooks_are_off=partial(_why_hooks_are_off, mcp.path, hooks.path),
        )


def _why_hooks_are_off(settings: Path, hooks: Path) -> str:
    """Codex notes its trust in a hook under the hook's place: `FILE:EVENT:GROUP:INDEX`."""
    try:
        config = tomllib.loads(settings.read_text(encoding="utf-8-sig")) if settings.exists() else {}
        groups = json.loads(hooks.read_bytes())["hooks"]["UserPromptSubmit"]
        ours = next(number for number, group in enumerate(groups) if APP_NAME in str(group))
    except (OSError, ValueError, LookupError, TypeError, StopIteration):
        return ""
    if lookup(config, "features", "hooks") is False:
        return f"Codex runs no hooks until you take `hooks = false` out of `[features]` in {settings}."
    states = [
        lookup(config, "hooks", "state", f"{path}:user_prompt_submit:{ours}:0") for path in (hooks, hooks.resolve())
    ]
    is_trusted = any(lookup(state, "trusted_hash") and lookup(state, "enabled") is not False for state in states)
    return "" if is_trusted else _TRUST


AGENT = Agent(
    "codex",
    "Codex",
    CodexReader,
    _find,
    vocabulary=Vocabulary(
        shell_tools=("shell", "exec_command", "shell_command", "local_shell"),
        file_tools=("read_file",),
        plans=("PLEASE IMPLEMENT THIS PLAN:\n", "A previous agent produced the plan below"),
        skill_calls=(r"\$(?:skill[: ])?",),
        heartbeats=(r"<heartbeat>\s{0,20}<automation_id>",),
        scheduled=(r"Automation: [^\n]{0,200}\nAutomation ID: ",),
    ),
    variables=("CODEX_HOME",),
    order=3,
)
