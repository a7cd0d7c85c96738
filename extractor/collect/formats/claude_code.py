"""Claude Code's project transcripts."""

import re
from functools import partial
from typing import Any

import msgspec

from extractor.collect.cleaning.text import without_spans
from extractor.collect.conversation import own_runs
from extractor.collect.conversation.markup import Said
from extractor.collect.conversation.rules import OWN_RUN
from extractor.collect.conversation.tool_use import Result
from extractor.collect.formats.reader import Block, Content, Reader, blocks_of, result_text
from extractor.collect.skips import UNKNOWN_RECORD

_INJECTED = (
    "<task-notification>", "<command-name>", "<command-message>", "<local-command-", "<bash-input>", "<bash-stdout>",
    "<bash-stderr>", "<user-prompt-submit-hook>", "<teammate-message", "[Request interrupted by user",
    "Caveat: The messages below were generated", "This session is being continued from a previous conversation",
    "Base directory for this skill:", "Stop hook feedback:",
)  # fmt: skip
_ADDED_TAGS = ("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics")
_REJECTION = re.compile(
    r"(?:The user doesn't want to|Permission for this tool use was denied).{0,400}?"
    r"(?:the user said|reason for the rejection):\s*",
    re.DOTALL,
)
_AFTER_REJECTION = "\n\nNote: The user's next message"
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_BOOKKEEPING = ("api-request", "attachment", "system", "progress", "queue-operation", "summary")


class _Message(msgspec.Struct, gc=False):
    role: str = ""
    content: Content = None
    model: str | None = None


class _Origin(msgspec.Struct, gc=False):
    kind: str = "human"


class _Attachment(msgspec.Struct, rename="camel", gc=False):
    type: str = ""
    prompt: Content = None
    command_mode: str | None = None
    is_meta: bool | None = None
    origin: _Origin | str | None = None


class _Record(msgspec.Struct, rename="camel", gc=False):
    type: str = ""
    uuid: str | None = None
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
    format = "claude-code"

    @staticmethod
    def recognises(record: dict[str, Any]) -> bool:
        if record.get("type") in ("file-history-snapshot", "summary"):
            return "messageId" in record or "leafUuid" in record
        if record.get("type") in ("user", "assistant") and isinstance(record.get("message"), dict):
            return True
        return "type" in record and "role" not in record and ("sessionId" in record or "parentUuid" in record)

    def read(self, line: bytes) -> None:
        conversation = self.conversation
        if _is_plain_result(line):
            conversation.tool_returned(partial(_results_in, line))
            return
        record = _decode(line)
        kind, message = record.type.strip().lower(), record.message
        if not conversation.state.cwd:
            self._learn_session(record)
        if kind in ("user", "assistant") and isinstance(message, _Message):
            self._message(record, message, kind)
        elif (queued := record.attachment) and queued.type == "queued_command":  # typed while the agent worked
            if _is_queued_prompt(queued) and not record.is_sidechain:
                conversation.set_time(record.timestamp)
                self._user(record, queued.prompt)
        elif kind in ("user", "assistant") or (message and not kind.startswith(_BOOKKEEPING)):
            conversation.set_time(record.timestamp)
            conversation.skip(UNKNOWN_RECORD)

    def _learn_session(self, record: _Record) -> None:
        state = self.conversation.state
        state.program = self.format
        self.conversation.set_cwd(record.cwd)
        if record.timestamp and not state.started_at:
            self.conversation.set_time(record.timestamp)
        # A resumed session's file may open with records of its parent, whose lines are not these.
        if not _UUID.fullmatch(state.session):
            self.conversation.set_session(record.session_id)

    def _message(self, record: _Record, message: _Message, kind: str) -> None:
        if record.is_sidechain or record.is_api_error_message or message.model == "<synthetic>":
            self.conversation.set_time(record.timestamp)
            self.conversation.skip("subagent" if record.is_sidechain else "injected text")
        elif kind == "user":
            self.conversation.set_time(record.timestamp)
            self._user(record, message.content)
        else:
            self._assistant(record, message.content)

    def _assistant(self, record: _Record, content: Content) -> None:
        if text := "\n".join(self.texts(content)).strip():  # most are bare tool calls, whose time is not needed
            self.conversation.set_time(record.timestamp)
            self.conversation.assistant_said(record.uuid, text, final=True)
        for block in blocks_of(content, "tool_use"):
            self.conversation.tool_called(block.id or "", block.name or "", block.input)

    def _user(self, record: _Record, content: Content) -> None:
        conversation = self.conversation
        texts = [_without_added_tags(text) for text in self.texts(content, from_person=True)]
        if results := blocks_of(content, "tool_result"):
            conversation.tool_returned(partial(_results_of, results))
            texts += filter(None, map(_typed_with_rejection, results))
        words = "\n".join(filter(None, map(_typed_part, texts)))
        if any(text.startswith("<command-") and own_runs.SKILL in text[:200] for text in texts):
            conversation.machine_prompted(OWN_RUN)
        elif words and not _is_injected(record):
            conversation.person_said(record.uuid, Said(words, arrival="plan" if record.plan_content else "typed"))
        elif texts:
            conversation.skip("summary" if record.is_compact_summary else "injected text")


def _is_plain_result(line: bytes) -> bool:
    """A lone tool result in Claude Code's own spelling, with nothing that a person typed, is not decoded yet."""
    start = line.find(b'"role":"user","content":[{"tool_use_id":"', 0, 400)
    if start < 0 or not line.endswith(b"}\n") or line.find(b'"isSidechain":false', 0, start) < 0:
        return False
    end = line.find(b'}]},"', start)
    return end > 0 and line.find(b'{"type":"text"', start, end) < 0 and line.find(b'"is_error":true', end - 20, end) < 0


def _is_queued_prompt(queued: _Attachment) -> bool:
    return queued.command_mode == "prompt" and not queued.is_meta and _is_human(queued.origin)


def _is_injected(record: _Record) -> bool:
    is_marked = record.is_meta or record.is_compact_summary or record.prompt_source == "system"
    return is_marked or not _is_human(record.origin)


def _is_human(origin: _Origin | str | None) -> bool:
    return not isinstance(origin, _Origin) or origin.kind == "human"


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
    return _without_added_tags(result_text(msgspec.json.decode(result.content)))


def _results_of(results: list[Block]) -> list[Result]:
    return [(result.tool_use_id or "", None if result.is_error else _text_of(result)) for result in results]


def _results_in(line: bytes) -> list[Result]:
    message = _decode(line).message
    return _results_of(blocks_of(message.content, "tool_result")) if isinstance(message, _Message) else []
