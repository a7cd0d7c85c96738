"""Qwen Code. It began as Gemini CLI and has its messages' parts, within records that look like Claude Code's."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from extractor.agents.gemini_cli import Form, Part, are_all_unknown, results_in, typed_and_added, visible_text
from extractor.agents.shared.agent import Agent, Installation, McpSettings, Vocabulary
from extractor.agents.shared.hooks import Dialect, HookSettings
from extractor.agents.shared.reader import NOTHING, Conversation, Reader, Said, without_spans
from extractor.core.files import user_path

_ROOT = "root"  # in place of the first prompt's parent
_MID_TURN = ("mid_turn_user_message", "realtime_message")  # a person's, and no point to rewind to
_NOT_TYPED = ("notification", "goal_runtime")
_SENDER = re.compile(r"^\[[^\]\n]{1,100}\] ", re.MULTILINE)  # in a group


class _Message(msgspec.Struct, gc=False):
    parts: list[Part] = []


class _Payload(msgspec.Struct, rename="camel", gc=False):
    display_text: str | None = None
    source_type: Any = None
    phase: Any = None
    raw_command: str | None = None
    sent_to_model: bool | None = None


class _Record(msgspec.Struct, rename="camel", gc=False):
    type: str = ""
    subtype: str | None = None
    provenance: str | None = None  # older versions have none
    uuid: str | None = None
    parent_uuid: str | None = None
    session_id: str | None = None
    timestamp: Any = None
    cwd: str | None = None
    is_sidechain: bool | None = None
    message: _Message | None = None
    system_payload: _Payload | None = None
    tool_call_result: msgspec.Raw = NOTHING


_decode = msgspec.json.Decoder(_Record).decode


class QwenReader(Reader):
    def __init__(self, conversation: Conversation) -> None:
        super().__init__(conversation)
        self._command = ""  # as it was typed, while the prompt that it expands to is yet to come
        self._forms: dict[str, msgspec.Raw] = {}  # by the call's id

    @staticmethod
    def recognises(record: dict[str, Any], path: str) -> bool:
        has_parts = isinstance(record.get("message"), dict) and "parts" in record["message"]
        return {"uuid", "sessionId"} <= record.keys() and (
            has_parts or "provenance" in record or "systemPayload" in record
        )

    def read(self, line: bytes) -> None:
        conversation, record = self.conversation, _decode(line)
        conversation.set_time(record.timestamp)
        if not conversation.state.first_key:
            conversation.set_session(record.session_id)
        conversation.set_cwd(record.cwd)
        parts = record.message.parts if record.message else []
        if record.is_sidechain or record.subtype == "parent_session":
            conversation.abandon("subagent")
        elif record.type == "system":
            self._system(record, record.system_payload or _Payload())
        elif record.type == "user":
            self._user(record, parts)
        elif record.type == "assistant":
            self._assistant(record, parts)
        elif record.type == "tool_result":
            self._result(record, parts)
        else:
            conversation.skip_unknown()

    def _system(self, record: _Record, payload: _Payload) -> None:
        if record.subtype == "rewind":  # it has the parent of the first prompt that it takes back
            self.conversation.rewound_to(record.parent_uuid or _ROOT)
        elif record.subtype == "session_source":
            self.conversation.state.is_in_channel = payload.source_type == "channel"
        elif record.subtype == "slash_command" and payload.phase == "invocation":
            self._hold_command(payload.raw_command or "" if payload.sent_to_model else "")

    def _hold_command(self, command: str) -> None:
        self._command, self.conversation.holds_bookmark = command, bool(command)

    def _user(self, record: _Record, parts: list[Part]) -> None:
        conversation = self.conversation
        sent, added = typed_and_added(parts, "qwen:user-prompt-submit-context")
        if record.subtype == "cron":
            conversation.machine_prompted("cron")
            return
        if record.subtype in _NOT_TYPED or record.provenance == "system":
            conversation.skip("injected text")
            return
        shown = record.system_payload and record.system_payload.display_text
        if record.provenance not in (None, "real_user") or are_all_unknown(parts):
            conversation.skip_unknown()
        elif words := without_spans(shown or self._command or sent, "<system-reminder>", "</system-reminder>").strip():
            # No record has a sender's id, so nobody in a channel can be found among the owners.
            is_guest = conversation.state.is_in_channel and (conversation.owners or _SENDER.search(sent))
            conversation.person_said(record.uuid, Said(words, "guest" if is_guest else "user"))
        conversation.context_given(added)
        if record.subtype not in _MID_TURN:
            conversation.prompt_marked(record.parent_uuid or _ROOT)
        self._hold_command("")

    def _assistant(self, record: _Record, parts: list[Part]) -> None:
        calls = [part.function_call for part in parts if part.function_call]
        if text := visible_text(parts):
            self.conversation.assistant_said(record.uuid, text, final=not calls)
        for call in calls:
            self.conversation.tool_called(call.id, *_behind_wrapper(call.name, call.args))
            if call.name == "ask_user_question":
                self._forms[call.id] = call.args

    def _result(self, record: _Record, parts: list[Part]) -> None:
        forms = [self._forms.pop(part.function_response.id, None) for part in parts if part.function_response]
        if forms and forms[0] and (answers := _said_in_form(forms[0], record.tool_call_result)):
            self.conversation.person_answered(record.uuid, *answers)
        else:
            self.conversation.tool_returned(partial(results_in, parts))


class _Wrapped(msgspec.Struct):
    name: str
    arguments: msgspec.Raw = NOTHING


def _behind_wrapper(name: str, arguments: msgspec.Raw) -> tuple[str, msgspec.Raw]:
    """The tools of MCP servers are called through `tool_call`."""
    if name == "tool_call":
        with suppress(ValueError):
            wrapped = msgspec.json.decode(arguments, type=_Wrapped)
            return wrapped.name, wrapped.arguments
    return name, arguments


class _Answer(msgspec.Struct):
    question: str
    answer: str


class _Display(msgspec.Struct):
    answers: list[_Answer]


class _Outcome(msgspec.Struct, rename="camel"):
    result_display: _Display


def _said_in_form(arguments: msgspec.Raw, outcome: msgspec.Raw) -> list[Said]:
    try:
        questions = msgspec.json.decode(arguments, type=Form).questions
        answers = {
            each.question: each.answer for each in msgspec.json.decode(outcome, type=_Outcome).result_display.answers
        }
    except ValueError:  # it was dismissed
        return []
    given = ((question, answers.get(question.question, "")) for question in questions)
    return [said for question, answer in given for said in question.answered(answer, [answer, *answer.split(", ")])]


def _our_event(event: dict[str, Any]) -> dict[str, Any]:
    """Its `prompt` may be a tool's result, another hook's words, or anybody's message in a chat channel."""
    return event | {"prompt": event.get("submitted_prompt")}


def _why_skip_folder(folder: Path) -> str | None:
    is_in_a_project = folder.parts[-4:-2] == (".qwen", "projects")
    return "" if is_in_a_project and folder.name not in ("chats", "subagents") else None


def _find() -> Iterator[Installation]:
    folder = user_path(os.environ.get("QWEN_HOME") or "~/.qwen").absolute()
    if folder.is_dir() or shutil.which("qwen"):
        sessions = user_path(os.environ.get("QWEN_RUNTIME_DIR") or str(folder)).absolute() / "projects"
        mcp = McpSettings(folder / "settings.json", "json5", ("mcpServers",))
        hooks = HookSettings(mcp.path, json5=True)
        yield Installation("qwen-code", "Qwen Code", sessions, folder, folder / "QWEN.md", mcp, hooks)


AGENT = Agent(
    "qwen-code",
    "Qwen Code",
    QwenReader,
    _find,
    vocabulary=Vocabulary(
        shell_tools=("run_shell_command",),
        file_tools=("read_file", "grep_search", "skill"),
        scheduled=(r"Scheduled task: [^\n]{0,200}\nTask ID: ",),
    ),
    variables=("QWEN_HOME", "QWEN_RUNTIME_DIR"),
    why_skip_folder=_why_skip_folder,
    dialect=Dialect(_our_event),
    other_files=r".*\.ledger\.jsonl",
    mistaken_for=("claude-code",),
)
