"""Claude Code: its project transcripts, with the queue, forms, plans and channels by which words also reach it."""

import json
import os
import re
import shutil
import zlib
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from extractor.agents.shared import chat
from extractor.agents.shared.agent import Agent, Installation, McpSettings, Vocabulary
from extractor.agents.shared.hooks import HookSettings
from extractor.agents.shared.names import SKILL
from extractor.agents.shared.reader import (
    NOTHING,
    Block,
    Content,
    Conversation,
    Link,
    Question,
    Reader,
    Result,
    Said,
    blocks_of,
    result_text,
    without_spans,
)
from extractor.core.files import user_path

_CHANNEL = re.compile(r"<channel ([^<>]{0,2000})>")
_ATTRIBUTE = re.compile(r'(\w{1,40})="([^"]{0,500})"')
_GROUP = re.compile(r"^-|@g\.us$|;\+;")  # the ids that Telegram, WhatsApp and iMessage give to groups
_MOST_QUEUED = 100
_APPROVAL = ("User has approved", "The user has approved")

_INJECTED = (
    "<task-notification>", "<command-name>", "<command-message>", "<local-command-", "<bash-input>", "<bash-stdout>",
    "<bash-stderr>", "<user-prompt-submit-hook>", "<teammate-message", "[Request interrupted by user",
    "Caveat: The messages below were generated", "This session is being continued from a previous conversation",
    "Base directory for this skill:", "Stop hook feedback:",
)  # fmt: skip
_ADDED_TAGS = ("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics", "user-prompt-submit-hook")
_REJECTION = re.compile(
    r"(?:The user doesn't want to|Permission for this tool use was denied).{0,400}?"
    r"(?:the user said|reason for the rejection):\s*",
    re.DOTALL,
)
_AFTER_REJECTION = "\n\nNote: The user's next message"
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_ASKING_TOOLS = ("AskUserQuestion", "ExitPlanMode")
_COMMAND = re.compile(r"/[\w:-]{1,60}(?:\s|$)")
_BOOKKEEPING = ("api-request", "attachment", "system", "progress", "queue-operation", "summary")


class _Queued(NamedTuple):
    line: int
    timestamp: Any
    text: str


class _Queue:
    """What was typed while the agent worked. Some versions record a message that the agent then took nowhere else."""

    def __init__(self) -> None:
        self._waiting: deque[_Queued] = deque(maxlen=_MOST_QUEUED)
        self._is_draining = False  # the next prompt is one that waited

    @property
    def is_waiting(self) -> bool:
        return any(each.text for each in self._waiting)

    def apply(self, operation: str, item: _Queued) -> _Queued | None:
        """Returns the message that went to the agent in mid-work, unless it has a record of its own."""
        if operation == "enqueue":
            self._waiting.append(item)
        elif operation == "popAll":  # back into the editor
            self._waiting.clear()
        elif operation in ("remove", "dequeue") and self._waiting:
            texts = [each.text for each in self._waiting]
            taken = self._waiting[texts.index(item.text) if item.text and item.text in texts else 0]
            self._waiting.remove(taken)
            self._is_draining = operation == "dequeue"
            return taken if operation == "remove" and taken.text else None
        return None

    def recorded(self, text: str) -> None:
        """This message has a record of its own."""
        texts = [each.text for each in self._waiting]
        if text in texts:
            self._waiting[texts.index(text)] = _Queued(0, None, "")

    def prompted(self) -> None:
        """A prompt that did not wait shows that the queue is empty, as after a restart."""
        if not self._is_draining:
            self._waiting.clear()
        self._is_draining = False


class _Annotation(msgspec.Struct):
    notes: str | None = None


class _Details(msgspec.Struct):
    questions: list[Question] = []
    answers: dict[str, str | list[str]] = {}
    annotations: dict[str, _Annotation] | None = None
    plan: str | None = None


def _said_in_result(details: msgspec.Raw, result: str) -> list[Said]:
    """A form's questions and answers, or an approved plan. No tool's output can set the details."""
    try:
        found = msgspec.json.decode(details, type=_Details)
    except ValueError:  # another tool's
        return []
    if found.plan and result.startswith(_APPROVAL):
        return [Said(found.plan, arrival="plan")]
    parts = []
    for question in found.questions:
        answer = found.answers.get(question.question, "")
        answer = answer if isinstance(answer, str) else ", ".join(answer)
        notes = (found.annotations or {}).get(question.question, _Annotation()).notes
        parts += question.answered("\n".join(filter(None, (answer, notes))), [answer, *answer.split(", ")])
    return parts


def _said_in_channel(text: str, owners: frozenset[str]) -> list[Said]:
    """A message from a chat. One with no sender is a webhook's or an alert."""
    opening = _CHANNEL.search(text, 0, 3000)
    about = dict(_ATTRIBUTE.findall(opening[1])) if opening else {}
    sender = about.get("user_id") or about.get("user") or about.get("sender")
    if not opening or not sender:
        return []
    channel = about.get("source", "").rpartition(":")[2]
    if naming := [owner for owner in owners if ":" not in owner or owner.startswith(f"{channel}:")]:
        is_owner = chat.is_listed(naming, [sender], channel)
    else:
        is_owner = not _GROUP.search(about.get("chat_id", ""))
    words = text[opening.end() :].rsplit("</channel>", 1)[0].strip()
    return [Said(words, "user" if is_owner else "guest")] if words else []


class _Message(msgspec.Struct, gc=False):
    role: str = ""
    content: Content = None
    model: str | None = None


class _Origin(msgspec.Struct, gc=False):
    kind: str = "human"


class _Attachment(msgspec.Struct, rename="camel", gc=False):
    type: str = ""
    prompt: Content = None
    content: msgspec.Raw = NOTHING
    command_mode: str | None = None
    is_meta: bool | None = None
    origin: _Origin | str | None = None


class _Record(msgspec.Struct, rename="camel", gc=False):
    type: str = ""
    uuid: str | None = None
    parent_uuid: str | None = None
    subtype: str | None = None
    operation: str = ""
    content: msgspec.Raw = NOTHING
    tool_use_result: msgspec.Raw = NOTHING
    timestamp: Any = None
    session_id: str | None = None
    cwd: str | None = None
    message: _Message | str | None = None
    attachment: _Attachment | None = None
    origin: _Origin | str | None = None
    prompt_source: str | None = None
    plan_content: str | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None


_decode = msgspec.json.Decoder(_Record).decode


class ClaudeCodeReader(Reader):
    def __init__(self, conversation: Conversation) -> None:
        super().__init__(conversation)
        self._queue = _Queue()
        self._unqueued: dict[str, list[str]] = {}  # the keys of turns that came from the queue alone, by their text
        self._asking: set[str] = set()  # the ids of calls that a person answers
        self._is_scheduled = False  # the next prompt is

    @staticmethod
    def recognises(record: dict[str, Any], path: str) -> bool:
        if record.get("type") in ("file-history-snapshot", "summary"):
            return "messageId" in record or "leafUuid" in record
        if record.get("type") in ("user", "assistant") and isinstance(record.get("message"), dict):
            return True
        return "type" in record and "role" not in record and ("sessionId" in record or "parentUuid" in record)

    def read(self, line: bytes) -> None:
        conversation = self.conversation
        if not self._asking and _is_plain_result(line):
            conversation.tool_returned(partial(_results_in, line))
            return
        record = _decode(line)
        kind, message = record.type.strip().lower(), record.message
        if not conversation.state.cwd:
            self._learn_session(record)
        if conversation.abandoned:
            return
        if not record.is_sidechain:
            conversation.set_cwd(record.cwd)
        if kind in ("user", "assistant") and isinstance(message, _Message):
            self._message(record, message, kind)
        elif record.attachment and not record.is_sidechain:
            self._attachment(record, record.attachment)
        elif kind == "queue-operation":
            self._queue_operation(record)
        elif kind in ("user", "assistant") or (message and not kind.startswith(_BOOKKEEPING)):
            conversation.set_time(record.timestamp)
            conversation.skip_unknown()
        self._is_scheduled |= record.subtype == "scheduled_task_fire"
        if record.uuid and not record.is_sidechain:
            conversation.record_follows(record.uuid, record.parent_uuid or "")

    def _learn_session(self, record: _Record) -> None:
        state = self.conversation.state
        if record.timestamp and not state.started_at:
            self.conversation.set_time(record.timestamp)
        self.conversation.set_cwd(record.cwd)
        # A resumed session's file may open with records of its parent, whose lines are not these.
        if not _UUID.fullmatch(state.session):
            self.conversation.set_session(record.session_id)

    def _message(self, record: _Record, message: _Message, kind: str) -> None:
        conversation = self.conversation
        if record.is_sidechain or record.is_api_error_message or message.model == "<synthetic>":
            conversation.set_time(record.timestamp)
            conversation.skip("subagent" if record.is_sidechain else "injected text")
        elif kind == "assistant":
            self._assistant(record, message.content)
        elif results := blocks_of(message.content, "tool_result"):
            conversation.set_time(record.timestamp)
            self._results(record, results)
            self._user(record, message.content)
        else:
            conversation.set_time(record.timestamp)
            if not record.is_meta:
                self._queue.prompted()
                self._unqueued.clear()
                conversation.holds_bookmark = self._queue.is_waiting
            if self._user(record, message.content):
                conversation.prompt_follows(_link(record))

    def _assistant(self, record: _Record, content: Content) -> None:
        self._is_scheduled = False
        if text := "\n".join(self.texts(content)).strip():  # most are bare tool calls, whose time is not needed
            self.conversation.set_time(record.timestamp)
            self.conversation.assistant_said(record.uuid, text, final=True)
        for block in blocks_of(content, "tool_use"):
            self.tool_called(record.timestamp, block.id or "", block.name or "", block.input)
            if block.name in _ASKING_TOOLS:
                self._asking.add(block.id or "")

    def _results(self, record: _Record, results: list[Block]) -> None:
        asked = [result for result in results if result.tool_use_id in self._asking]
        self._asking.difference_update(result.tool_use_id for result in asked)
        if asked and not asked[0].is_error and (parts := _said_in_result(record.tool_use_result, _text_of(asked[0]))):
            self.conversation.person_answered(f"{record.uuid} answer" if record.uuid else None, *parts)
            results = [result for result in results if result is not asked[0]]
        self.conversation.tool_returned(partial(_results_of, results))

    def _attachment(self, record: _Record, attached: _Attachment) -> None:
        conversation = self.conversation
        if attached.type.startswith("hook_"):
            conversation.context_given(_text_in(attached.content))
        elif attached.type == "queued_command":  # typed while the agent worked
            text = "\n".join(self.texts(attached.prompt)).strip()
            self._queue.recorded(text)
            conversation.withdraw(self._unqueued.pop(text, []))
            conversation.holds_bookmark = self._queue.is_waiting or bool(self._unqueued)
            if attached.command_mode == "prompt":
                conversation.set_time(record.timestamp)
                self._user(_Record(uuid=record.uuid, origin=attached.origin, is_meta=attached.is_meta), attached.prompt)

    def _queue_operation(self, record: _Record) -> None:
        conversation = self.conversation
        taken = self._queue.apply(
            record.operation, _Queued(conversation.line, record.timestamp, _text_in(record.content))
        )
        # The queue also holds commands, and what programs send, which opens with a tag.
        if taken and not taken.text.startswith("<") and not _COMMAND.match(taken.text):
            line, conversation.line = conversation.line, taken.line
            conversation.set_time(taken.timestamp)
            if self._user(_Record(uuid=f"queued {zlib.crc32(taken.text.encode())}"), taken.text):
                self._unqueued[taken.text] = list(conversation.state.exchange)
            conversation.line = line
        conversation.holds_bookmark = self._queue.is_waiting or bool(self._unqueued)

    def _user(self, record: _Record, content: Content) -> bool:
        """Returns whether a person spoke. Only a person can take words back."""
        conversation = self.conversation
        given = self.texts(content, from_person=True)
        for text in given:
            if text.startswith(("<system-reminder>", "<user-prompt-submit-hook>")):
                conversation.context_given(text)
        texts = [_without_added_tags(text) for text in given]
        texts += filter(None, map(_typed_with_rejection, blocks_of(content, "tool_result")))
        words = "\n".join(filter(None, map(_typed_part, texts)))
        origin = record.origin.kind if isinstance(record.origin, _Origin) else "human"
        is_scheduled = (self._is_scheduled and record.prompt_source != "typed") or origin.startswith(
            ("scheduled", "cron")
        )
        self._is_scheduled &= not texts
        if any(text.startswith("<command-") and SKILL in text[:200] for text in texts):
            conversation.our_skill_started()
        elif texts and is_scheduled:
            conversation.machine_prompted("cron")
        elif origin == "channel" and (message := _said_in_channel(words, conversation.owners)):
            conversation.person_said(record.uuid, *message)
            return True
        elif words and origin == "human" and not _is_injected(record):
            conversation.person_said(record.uuid, Said(words, arrival="plan" if record.plan_content else "typed"))
            return True
        elif texts:
            conversation.skip("summary" if record.is_compact_summary else "injected text")
        return False


def _owners_words(event: Mapping[str, object], owners: frozenset[str]) -> str | None:
    """The prompt hook also fires inside subagents, for their reports, and for what a channel delivers."""
    text = _without_added_tags(str(event.get("prompt") or ""))
    if event.get("agent_id") or text.startswith(_INJECTED):
        return None
    if opening := _CHANNEL.match(text):
        is_group = _GROUP.search(dict(_ATTRIBUTE.findall(opening[1])).get("chat_id", ""))
        said = _said_in_channel(text, owners)
        return said[0].text if said and said[0].role == "user" and not is_group else None
    return text


def _link(record: _Record) -> Link:
    return Link(record.uuid or "", record.parent_uuid or "")


def _text_in(content: msgspec.Raw) -> str:
    return result_text(msgspec.json.decode(content)).strip()


def _is_plain_result(line: bytes) -> bool:
    """A lone tool result in Claude Code's own spelling, with nothing that a person typed, is not decoded yet."""
    start = line.find(b'"role":"user","content":[{"tool_use_id":"', 0, 400)
    if start < 0 or not line.endswith(b"}\n") or line.find(b'"isSidechain":false', 0, start) < 0:
        return False
    end = line.find(b'}]},"', start)
    return end > 0 and line.find(b'{"type":"text"', start, end) < 0 and line.find(b'"is_error":true', end - 20, end) < 0


def _is_injected(record: _Record) -> bool:
    return bool(record.is_meta or record.is_compact_summary or record.prompt_source == "system")


def _without_added_tags(text: str) -> str:
    if "</" in text:
        for tag in _ADDED_TAGS:
            text = without_spans(text, f"<{tag}>", f"</{tag}>")
    return text.strip()


def _typed_part(text: str) -> str:
    """What follows a skill's name is the person's. A built-in command's record opens with another tag."""
    if text.startswith("<command-message>"):
        return text.partition("<command-args>")[2].partition("</command-args>")[0].strip()
    return "" if text.startswith(_INJECTED) else text


def _typed_with_rejection(result: Block) -> str:
    """Only a failed result that opens with the refusal counts, or any file that a tool read could speak as the user."""
    text = _text_of(result) if result.is_error else ""
    found = _REJECTION.match(text)
    return text[found.end() :].partition(_AFTER_REJECTION)[0].strip() if found else ""


def _text_of(result: Block) -> str:
    return _without_added_tags(_text_in(result.content))


def _results_of(results: list[Block]) -> list[Result]:
    return [(result.tool_use_id or "", None if result.is_error else _text_of(result)) for result in results]


def _results_in(line: bytes) -> list[Result]:
    message = _decode(line).message
    return _results_of(blocks_of(message.content, "tool_result")) if isinstance(message, _Message) else []


def _find() -> Iterator[Installation]:
    moved = os.environ.get("CLAUDE_CONFIG_DIR")
    folder = user_path(moved or "~/.claude").absolute()
    if folder.is_dir() or shutil.which("claude"):
        mcp = McpSettings((folder if moved else Path.home()) / ".claude.json", "json", ("mcpServers",))
        # A project's settings.json is shared with other people, whose paths differ.
        hooks = HookSettings(folder / "settings.json", in_project=".claude/settings.local.json")
        yield Installation(
            "claude-code",
            "Claude Code",
            folder / "projects",
            folder,
            folder / "CLAUDE.md",
            mcp,
            hooks,
            why_hooks_are_off=partial(_why_hooks_are_off, hooks.path),
        )


def _why_hooks_are_off(settings: Path) -> str:
    with suppress(OSError, ValueError, AttributeError):
        if json.loads(settings.read_bytes()).get("disableAllHooks"):
            return f"Claude Code runs no hooks until you take `disableAllHooks` out of {settings}."
    return ""


AGENT = Agent(
    "claude-code",
    "Claude Code",
    ClaudeCodeReader,
    _find,
    owners_words=_owners_words,
    vocabulary=Vocabulary(
        shell_tools=("bash",),
        file_tools=("read", "grep", "skill"),
        speaking_tools=("SendUserMessage", "mcp__.*__reply"),  # its own, and those of its channel plugins
        plans=("Implement the following plan:\n\n",),
        skill_calls=("/", "<command-(?:name|message)>/?"),
        scheduled=("<scheduled[-_]task[ >]",),
    ),
    variables=("CLAUDE_CONFIG_DIR",),
    why_skip_folder=lambda folder: "subagent file" if folder.name == "subagents" else None,
    subagent_files=r"agent-a?[0-9a-f]{6,}\.jsonl",
    order=2,
)
