"""The session records of OpenClaw, in files or in its store, and of pi, on which it is built."""

import re
from functools import partial
from typing import Any

import msgspec

from extractor.collect.cleaning.text import without_spans
from extractor.collect.conversation.branches import Link
from extractor.collect.conversation.rules import Conversation
from extractor.collect.conversation.tool_use import Result, one_result
from extractor.collect.formats import envelopes, senders
from extractor.collect.formats.envelopes import Letter
from extractor.collect.formats.reader import NOTHING, Content, Reader, blocks_of, result_text
from extractor.collect.skips import UNKNOWN_RECORD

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
_PI_FILE = re.compile(r"[/\\]\.pi[/\\]|[/\\]--[^/\\]*--[/\\][^/\\]*$|\dT[\d-]{12}Z_[^/\\]*$")
_PROMISE = re.compile(r"(?:I['’]ll|I will|Let me) (?:check|look|investigate|dig|find out|get back|report|let you know)")
_FILLER = 300  # characters around HEARTBEAT_OK that OpenClaw itself does not deliver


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
    format = "openclaw"

    def __init__(self, conversation: Conversation) -> None:
        super().__init__(conversation)
        if _PI_FILE.search(conversation.task.path):
            conversation.state.program = "pi"

    @staticmethod
    def recognises(record: dict[str, Any]) -> bool:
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
            conversation.skip(UNKNOWN_RECORD)
        if record.id:
            conversation.branches.note(str(record.id), str(record.parent_id))

    def _message(self, record: _Record, message: _Message, line: bytes) -> None:
        role = message.role.strip().lower()
        if role == "assistant":
            self._assistant(record, message)
            return
        self.conversation.set_time(record.timestamp or message.timestamp)
        if role == "user":
            state = self.conversation.state
            # OpenClaw itself steps around a message that got no answer, which its sender never took back.
            is_orphaned = state.program != "pi" and state.owes_answer
            if self._user(record, message):
                self.conversation.branches.begin(self.conversation.line, _link(record), spare_last=is_orphaned)
        elif role in ("toolresult", "tool"):
            self.conversation.tool_returned(partial(_results_in, line))
        elif role == "custom":
            if (message.custom_type or "").startswith("openclaw.nested-tool"):
                self._nested_tool(record, msgspec.json.decode(message.details, type=_Nested))
        elif role not in _OTHER_ROLES:
            self.conversation.skip(UNKNOWN_RECORD)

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
        is_openclaws = conversation.state.program != "pi"
        # Versions that note the sender beside the text keep their plugins' words out of it.
        added, text = envelopes.split_additions(text) if is_openclaws and not message.marks else ([], text)
        letters = envelopes.unwrap(text)
        spoken = [letter for letter in letters if letter.text and not _SLASH_COMMAND.fullmatch(letter.text)]
        has_sender = marks.sender_is_owner or marks.sender_id or letters[0].sender
        if marked := _machine_kind(message, marks):
            self._machine(letters[0].machine or marked)
        elif letters[0].machine and not spoken:
            self._machine(letters[0].machine)
        elif conversation.state.is_unattended and not has_sender:
            self._machine(letters[0].machine or envelopes.SUBAGENT)
        elif spoken:
            said = (letter.said("user" if self._is_owner(letter, marks) else "guest") for letter in spoken)
            conversation.person_said(record.id, *added, *said)
            return True
        elif text:
            conversation.skip("no words")
        return False

    def _machine(self, kind: str) -> None:
        conversation = self.conversation
        if kind == envelopes.SUBAGENT_RESULT:
            conversation.delegated_work_returned()
        if kind in (envelopes.SUBAGENT_RESULT, envelopes.COMMAND_RESULT):
            conversation.skip(kind)
        else:
            conversation.machine_prompted(kind)
        if kind == envelopes.SUBAGENT and not conversation.state.first_key:
            conversation.state.is_unattended = True

    def _is_owner(self, letter: Letter, marks: _Marks) -> bool:
        owners = self.conversation.task.place.owners
        marked_ids = [str(each) for each in (marks.sender_id, marks.sender_username) if each]
        ids = marked_ids or letter.sender
        channel = str((marks.transport or {}).get("channel") or letter.channel)
        if marks.sender_is_owner or senders.is_listed(owners, ids, channel):
            return True
        if marks.sender_is_owner is False:
            return not owners and self.conversation.state.is_direct
        return not letter.group and (not owners or not ids or ids[0].lower() in _OWN_CLIENTS)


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
        return envelopes.SUBAGENT_RESULT if "announce" in tool else "system event"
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
