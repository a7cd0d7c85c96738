"""GitHub Copilot CLI: a log of events for each session, its subagents' among them. A rewind cuts the log short."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from extractor.agents.shared.agent import Agent, Installation, McpSettings, Vocabulary
from extractor.agents.shared.hooks import Dialect, HookSettings
from extractor.agents.shared.reader import NOTHING, Question, Reader, Result, Said
from extractor.core.files import user_path
from extractor.core.workspace import APP_NAME

_VERSION = 1  # of the events' format
_PROGRAMS = ("system", "skill", "agent", "command", "autopilot")  # how a message's `source` begins, if one sent it


class _Event(msgspec.Struct, rename="camel", gc=False):
    type: str
    id: str | None = None
    timestamp: Any = None
    agent_id: str | None = None
    data: msgspec.Raw = NOTHING


class _Place(msgspec.Struct, gc=False):
    cwd: str | None = None
    repository: str | None = None


class _Start(msgspec.Struct, rename="camel", gc=False):
    session_id: str | None = None
    version: Any = _VERSION
    context: _Place | None = None
    detached_from_spawning_parent_session_id: str | None = None


class _Request(msgspec.Struct, rename="camel", gc=False):
    tool_call_id: str = ""
    name: str = ""
    arguments: msgspec.Raw = NOTHING


class _Message(msgspec.Struct, rename="camel", gc=False):
    content: str
    transformed_content: str | None = None
    source: str | None = None
    is_autopilot_continuation: bool | None = None
    parent_tool_call_id: str | None = None  # older versions mark a subagent's words only by this
    tool_requests: list[_Request] | None = None


class _Response(msgspec.Struct, gc=False):
    message: str = ""  # with `content`, a form
    content: dict[str, Any] = {}
    question: str = ""  # with `answer`, one question
    answer: str = ""


class _Recorded(msgspec.Struct, gc=False):
    actor: str
    response: _Response


class _Output(msgspec.Struct, gc=False):
    content: str = ""


class _Exit(msgspec.Struct, rename="camel", gc=False):
    exit_code: int | None = None


class _Completion(msgspec.Struct, rename="camel", gc=False):
    tool_call_id: str = ""
    success: bool = False
    result: _Output | None = None
    shell_execution: _Exit | None = None


_decode = msgspec.json.Decoder(_Event).decode


class CopilotReader(Reader):
    @staticmethod
    def recognises(record: dict[str, Any], path: str) -> bool:
        return record.get("type") in ("session.start", "user.message", "assistant.message") and "data" in record

    def read(self, line: bytes) -> None:
        conversation, event = self.conversation, _decode(line)
        if event.agent_id:
            if event.type.endswith(".message"):
                conversation.skip("subagent")
        elif event.type == "session.start":
            self._start(event, msgspec.json.decode(event.data, type=_Start))
        elif event.type == "session.context_changed":
            conversation.set_cwd(msgspec.json.decode(event.data, type=_Place).cwd)
        elif event.type == "session.resume":
            conversation.set_cwd((msgspec.json.decode(event.data, type=_Start).context or _Place()).cwd)
        elif event.type == "tool.execution_complete":
            conversation.tool_returned(partial(_results_in, event.data))
        elif event.type == "human_response.recorded":
            self._answer(event, msgspec.json.decode(event.data, type=_Recorded))
        elif event.type == "assistant.message":
            self._assistant(event, msgspec.json.decode(event.data, type=_Message))
        elif event.type == "user.message":
            self._user(event, msgspec.json.decode(event.data, type=_Message))
        elif event.type.startswith("user"):
            conversation.set_time(event.timestamp)
            conversation.skip_unknown()

    def _start(self, event: _Event, start: _Start) -> None:
        conversation, place = self.conversation, start.context or _Place()
        conversation.set_time(event.timestamp)
        conversation.set_session(start.session_id)
        conversation.set_cwd(place.cwd)
        conversation.set_remote(place.repository or "")
        if start.detached_from_spawning_parent_session_id:
            conversation.abandon("subagent")
        elif start.version != _VERSION:  # what is still understood is read, and the user is told
            conversation.skip_unknown()

    def _user(self, event: _Event, message: _Message) -> None:
        conversation, source = self.conversation, message.source or "user"
        conversation.set_time(event.timestamp)
        if source.startswith("schedule"):
            conversation.machine_prompted("cron")
        elif source.startswith(_PROGRAMS) or message.is_autopilot_continuation or message.parent_tool_call_id:
            conversation.skip("injected text")
        elif source != "user":
            conversation.skip_unknown()
        elif message.content.strip():
            conversation.person_said(event.id, Said(message.content.strip()))
            conversation.context_given((message.transformed_content or "").replace(message.content, "", 1))

    def _assistant(self, event: _Event, message: _Message) -> None:
        conversation, requests = self.conversation, message.tool_requests or []
        conversation.set_time(event.timestamp)
        if message.parent_tool_call_id:
            conversation.skip("subagent")
            return
        if text := message.content.strip():
            conversation.assistant_said(event.id, text, final=not requests)
        for request in requests:
            conversation.tool_called(request.tool_call_id, request.name, request.arguments)

    def _answer(self, event: _Event, recorded: _Recorded) -> None:
        response = recorded.response
        fields = (f"{name}: {_in_words(value)}" for name, value in response.content.items())
        question = Question(question=response.message or response.question)
        if recorded.actor == "human_response" and (
            parts := question.answered(response.answer or "\n".join(fields), [])
        ):
            self.conversation.set_time(event.timestamp)
            self.conversation.person_answered(event.id, *parts)


def _in_words(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def _results_in(data: msgspec.Raw) -> list[Result]:
    done = msgspec.json.decode(data, type=_Completion)
    has_failed = not done.success or (done.shell_execution and done.shell_execution.exit_code)
    return [(done.tool_call_id, None if has_failed or not done.result else done.result.content)]


def _our_event(event: dict[str, Any]) -> dict[str, Any] | None:
    return None if event.get("agent_id") else event  # a subagent's


def _why_skip_folder(folder: Path) -> str | None:
    """A session's own folders hold its checkpoints, and the files that it made."""
    return "" if folder.parent.parent.name == "session-state" else None


def _find() -> Iterator[Installation]:
    folder = user_path(os.environ.get("COPILOT_HOME") or "~/.copilot").absolute()
    # Editors make that folder too, and AWS has a program called `copilot`.
    if (folder / "session-state").is_dir() or (folder / "config.json").is_file():
        mcp = McpSettings(folder / "mcp-config.json", "json5", ("mcpServers",))
        instructions = folder / "copilot-instructions.md"
        hooks = HookSettings(folder / "hooks" / f"{APP_NAME}.json")
        yield Installation(
            "copilot-cli", "GitHub Copilot CLI", folder / "session-state", folder, instructions, mcp, hooks
        )


AGENT = Agent(
    "copilot-cli",
    "GitHub Copilot CLI",
    CopilotReader,
    _find,
    vocabulary=Vocabulary(shell_tools=("bash", "powershell"), file_tools=("view", "grep", "skill")),
    variables=("COPILOT_HOME",),
    why_skip_folder=_why_skip_folder,
    dialect=Dialect(_our_event, lambda _, text: {"additionalContext": text}),
    undoes_by_rewriting=True,
)
