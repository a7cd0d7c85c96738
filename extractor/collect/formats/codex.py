"""Codex's rollouts: bare items in the oldest, then items with `user_message` events, now with `item_completed`."""

import re
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec

from extractor.collect.conversation.markup import Said
from extractor.collect.conversation.rules import Conversation
from extractor.collect.conversation.tool_use import Result
from extractor.collect.formats.reader import NOTHING, Content, Reader, result_text
from extractor.collect.skips import UNKNOWN_RECORD
from extractor.collect.sources.scopes import remote_name

_INJECTED = re.compile(
    r"# AGENTS\.md instructions|Another language model started to solve|Warning: (?:apply_patch|The maximum)"
    r"|</?(?:image|skill|INSTRUCTIONS|[a-z]{1,30}(?:[_ ][a-z]{1,30}){1,4})(?: name=[^>\n]{0,80})?>"
)
_REQUEST = "## My request for Codex:"  # an editor puts its open files before this
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)", re.MULTILINE)
_EVENT_ROLES = {
    "user_message": "user",
    "UserMessage": "user",
    "agent_message": "assistant",
    "AgentMessage": "assistant",
}
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_FAILURES = ("failed", "error", "aborted", "exec command rejected", "apply_patch verif")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")


class _Passthrough(msgspec.Struct, gc=False):
    content_item_kinds: list[str] | None = None


class _Completed(msgspec.Struct, gc=False):
    type: str = ""
    id: str | None = None
    content: Content = None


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


class _Record(_Item, gc=False):
    payload: _Item | None = None


_decode = msgspec.json.Decoder(_Record).decode


class CodexReader(Reader):
    format = "codex"

    def __init__(self, conversation: Conversation) -> None:
        super().__init__(conversation)
        conversation.state.program = self.format
        self._unpaired: dict[str, tuple[bool, str]] = {}  # by role: whether it came as an event, and its text

    @staticmethod
    def recognises(record: dict[str, Any]) -> bool:
        if record.get("type") in ("session_meta", "response_item", "event_msg", "turn_context"):
            return "payload" in record
        return "record_type" in record or (
            "role" not in record and {"id", "timestamp", "instructions"} <= record.keys()
        )

    def read(self, line: bytes) -> None:
        conversation = self.conversation
        record = _decode(line)
        item = record.payload or record
        if item.type in _OUTPUTS:
            conversation.tool_returned(partial(_results_in, item))
        elif item.type in _CALLS:
            given = next((each for each in (item.arguments, item.input, item.action) if each is not NOTHING), NOTHING)
            conversation.tool_called(item.call_id or "", item.name or "local_shell", given)
        elif record.type == "event_msg":
            self._event(record, item)
        elif item.role:
            conversation.set_time(record.timestamp)
            self._response_item(item, item.role.strip().lower())
        elif (record.type == "session_meta" or (not record.type and record.id)) and not conversation.state.started_at:
            self._session(record, item)

    def _event(self, record: _Record, payload: _Item) -> None:
        conversation, event = self.conversation, payload.item or payload
        if role := _EVENT_ROLES.get(event.type):
            conversation.set_time(record.timestamp)
            conversation.state.replies_are_events |= role == "assistant"
            content = payload.message if isinstance(payload.message, str) else event.content
            self._message(event.id, role, self.texts(content, from_person=role == "user"), as_event=True)
        elif isinstance(payload.message, str) and event.type.lower().startswith(("user", "human")):
            conversation.set_time(record.timestamp)
            conversation.skip(UNKNOWN_RECORD)

    def _session(self, record: _Record, meta: _Item) -> None:
        conversation = self.conversation
        conversation.set_time(record.timestamp)
        conversation.set_session(meta.id)
        conversation.set_cwd(meta.cwd)
        conversation.state.remote = remote_name(str((meta.git or {}).get("repository_url") or ""))
        if meta.thread_source == "subagent" or (isinstance(meta.source, dict) and "subagent" in meta.source):
            conversation.abandon("subagent")

    def _response_item(self, item: _Item, role: str) -> None:
        if item.type != "message" or role not in ("user", "assistant", "developer", "system"):
            self.conversation.skip(UNKNOWN_RECORD)
        elif role == "assistant":
            if not self.conversation.state.replies_are_events:  # then an item without its event is a summary
                self._message(item.id, role, self.texts(item.content), as_event=False)
        else:
            texts = self.texts(item.content, from_person=True)
            kinds = item.passthrough.content_item_kinds if item.passthrough else None
            if role != "user" or (kinds and not any(kind.startswith(("user.", "unknown")) for kind in kinds)):
                self.conversation.skip("injected text")
            else:
                self._learn_cwd(texts)
                self._message(item.id, role, texts, as_event=False)

    def _learn_cwd(self, texts: list[str]) -> None:
        if not self.conversation.state.cwd and texts and texts[0].startswith("<environment_context>"):
            self.conversation.set_cwd(texts[0].partition("<cwd>")[2].partition("</cwd>")[0])

    def _message(self, entry_id: str | None, role: str, texts: list[str], *, as_event: bool) -> None:
        if role == "user" and texts:
            texts = [text.rpartition(_REQUEST)[2] for text in texts if not _INJECTED.match(text.lstrip())]
            if not texts:
                self.conversation.skip("injected text")
        text = "\n".join(texts).strip()
        if not text or self._is_twin(role, text, as_event):
            return
        if role == "user":
            self.conversation.person_said(entry_id, Said(text))
        else:
            self.conversation.assistant_said(entry_id, text, final=True)

    def _is_twin(self, role: str, text: str, as_event: bool) -> bool:
        """A message is written as an event and as an item, in either order. The first is the turn."""
        was_event, first = self._unpaired.pop(role, (as_event, ""))
        if was_event != as_event and (text in first or first in text):
            return True
        self._unpaired = {role: (as_event, text)}
        return False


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
