"""Gemini CLI. A chat is a log to be replayed: a message recurs, is rewound, or is written anew by a compaction."""

import hashlib
import html
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from extractor.agents.shared.agent import Agent, Installation, McpSettings, Vocabulary
from extractor.agents.shared.hooks import Dialect, Hook, HookSettings, usual_answer
from extractor.agents.shared.reader import NOTHING, Conversation, Question, Reader, Result, Said, without_spans
from extractor.agents.shared.store import Store, StoredSession, whole_session
from extractor.core.files import user_path

_FILES = "--- Content from referenced files ---"
_INJECTED = (
    "<session_context>", "<state_snapshot>", "This is the Gemini CLI. We are setting up", "Here is the user's editor",
    "Here is a summary of changes in the user's", "I ran the following shell command:\n```",
    "System: Potential loop", "System: Please continue", "[Function Response: ",
)  # fmt: skip
_NUDGE, _INTERRUPTED = "Please continue.", "[The previous response was interrupted before it completed.]"
_STEERING = re.compile(r"User (?:steering update|hints):\n<user_input>\n(.*?)\n</user_input>", re.DOTALL)
_NOTICES = ("info", "warning", "error")
_RESTATING_MICROSECONDS = 10**6  # a history is written anew at once, which no person's next prompt is
_FAILED = re.compile(r"^Exit Code: (?!0$)\d", re.MULTILINE)

# Not PreCompress, which comes before every request, whether or not anything is then compressed.
_EVENTS = {
    "SessionStart": "SessionStart",
    "BeforeAgent": "UserPromptSubmit",
    "AfterAgent": "Stop",
    "SessionEnd": "SessionEnd",
}
_HOOK_MILLISECONDS = 10_000


class FunctionCall(msgspec.Struct, gc=False):
    id: str = ""
    name: str = ""
    args: msgspec.Raw = NOTHING


class FunctionResponse(msgspec.Struct, gc=False):
    id: str = ""
    response: msgspec.Raw = NOTHING


class Part(msgspec.Struct, rename="camel", gc=False):
    text: str | None = None
    thought: bool | str | None = None
    function_call: FunctionCall | None = None
    function_response: FunctionResponse | None = None
    inline_data: msgspec.Raw = NOTHING  # these two have no words, and are known kinds all the same
    file_data: msgspec.Raw = NOTHING


class Form(msgspec.Struct):
    questions: list[Question]


Parts = str | Part | list[Part | str] | None


def parts_of(content: Parts) -> list[Part]:
    listed = content if isinstance(content, list) else [] if content is None else [content]
    return [Part(each) if isinstance(each, str) else each for each in listed]


def visible_text(parts: list[Part]) -> str:
    return "".join(part.text for part in parts if part.text and not part.thought).strip()


def typed_and_added(parts: list[Part], tag: str) -> tuple[str, str]:
    """A prompt without the files that it names, and what hooks added to it, which is in a part with this tag."""
    typed, added = [], []
    for text in (part.text for part in parts if part.text):
        if text.startswith(f"<{tag}>") and text.endswith(f"</{tag}>"):
            added.append(html.unescape(text.removeprefix(f"<{tag}>").removesuffix(f"</{tag}>")))
        else:
            typed.append(text)
    return "".join(typed).partition(_FILES)[0].strip(), "\n".join(added)


def are_all_unknown(parts: list[Part]) -> bool:
    return all(part == Part() for part in parts)


def results_in(parts: list[Part]) -> list[Result]:
    return [(each.id, _output(each.response)) for part in parts if (each := part.function_response)]


def _output(response: msgspec.Raw) -> str | None:
    given = msgspec.json.decode(response)
    output = given.get("output") if isinstance(given, dict) and not given.get("error") else None
    if not isinstance(output, str) or _FAILED.search(output):
        return None
    return output.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")


class _Call(FunctionCall, gc=False):
    status: str = ""
    timestamp: Any = None
    result: Parts = None


class _Record(msgspec.Struct, rename="camel", gc=False):
    id: str = ""
    timestamp: Any = None
    type: str = ""
    content: Parts = None
    display_content: Parts = None
    model: str | None = None
    tool_calls: list[_Call] | None = None
    session_id: str = ""
    start_time: Any = None
    kind: str | None = None
    rewind_to: str = msgspec.field(default="", name="$rewindTo")
    patch: msgspec.Raw = msgspec.field(default=NOTHING, name="$patch")
    update: msgspec.Raw = msgspec.field(default=NOTHING, name="$set")


_decode = msgspec.json.Decoder(_Record).decode


class GeminiReader(Reader):
    def __init__(self, conversation: Conversation) -> None:
        super().__init__(conversation)
        self._said: set[str] = set()  # the ids of replies and calls, which come again with each change to them
        self._returned: set[str] = set()
        self._restated_at = 0  # while a history is being written anew

    @staticmethod
    def recognises(record: dict[str, Any], path: str) -> bool:
        return "sessionId" in record and "projectHash" in record and "messages" not in record

    def read(self, line: bytes) -> None:
        conversation, record = self.conversation, _decode(line)
        if record.rewind_to:
            conversation.rewound_to(record.rewind_to)
        elif record.patch is not NOTHING:  # it changes what the model is shown, not what was said
            self._restated_at = 0
        elif record.session_id and not record.id:
            self._header(record)
        elif record.update is NOTHING and record.type not in _NOTICES:
            conversation.set_time(record.timestamp)
            if record.type == "user":
                self._user(record)
            elif record.type == "gemini":
                self._reply(record)
            else:
                conversation.skip_unknown()

    def _header(self, record: _Record) -> None:
        conversation = self.conversation
        conversation.set_time(record.start_time)
        conversation.set_session(record.session_id)
        conversation.set_cwd(_project_of(Path(conversation.path)))
        if record.kind == "subagent":
            conversation.abandon("subagent")

    def _user(self, record: _Record) -> None:
        conversation, parts = self.conversation, parts_of(record.content)
        sent, added = typed_and_added(parts, "hook_context")
        shown = visible_text(parts_of(record.display_content))
        at = conversation.read_time(record.timestamp) or 0
        if self._restated_at and not shown and at - self._restated_at < _RESTATING_MICROSECONDS:
            conversation.skip("summary")
        elif steering := _STEERING.match(sent):  # typed while the agent worked
            conversation.person_said(record.id, Said(steering[1]))
        elif any(part.function_response for part in parts):  # the call's own record has them too
            return
        elif are_all_unknown(parts):
            conversation.skip_unknown()
        elif not sent or (sent == _NUDGE and shown) or (sent.startswith(_INJECTED) and sent != shown):
            conversation.skip("injected text")
        else:
            conversation.person_said(record.id, Said(shown or sent))
        conversation.context_given(added)
        conversation.prompt_marked(record.id)

    def _reply(self, record: _Record) -> None:
        conversation, calls = self.conversation, record.tool_calls or []
        text = visible_text(parts_of(record.content))
        if isinstance(record.content, list) and not record.model:  # the program wrote it, and no model
            if text and text != _INTERRUPTED:
                self._restated_at = conversation.read_time(record.timestamp) or 0
                conversation.skip("summary")
            return
        self._restated_at = 0
        if text and record.id not in self._said:
            self._said.add(record.id)
            conversation.assistant_said(record.id, text, final=not calls)
        for call in calls:
            if call.id not in self._said:
                self._said.add(call.id)
                conversation.tool_called(call.id, call.name, call.args)
            if call.status == "success" and call.id not in self._returned:
                self._returned.add(call.id)
                self._result(call)

    def _result(self, call: _Call) -> None:
        if call.name == "ask_user" and (answers := _said_in_form(call)):
            self.conversation.set_time(call.timestamp)
            self.conversation.person_answered(call.id, *answers)
        else:
            self.conversation.tool_returned(partial(_result_of, call))


def _result_of(call: _Call) -> list[Result]:
    return [(call.id, text) for _, text in results_in(parts_of(call.result))[:1]]


class _Answers(msgspec.Struct):
    answers: dict[int, str]  # by the question's place


def _said_in_form(call: _Call) -> list[Said]:
    try:
        questions = msgspec.json.decode(call.args, type=Form).questions
        answers = msgspec.json.decode("".join(text or "" for _, text in _result_of(call)), type=_Answers).answers
    except ValueError:  # it was dismissed
        return []
    given = ((question, answers.get(place, "")) for place, question in enumerate(questions))
    return [said for question, answer in given for said in question.answered(answer, [answer, *answer.split(", ")])]


def _project_of(chat: Path) -> str:
    """A chat names its project only by a hash, which older versions took for the name of its folder."""
    folder = chat.parent.parent
    with suppress(OSError, ValueError):
        return (folder / ".project_root").read_text(encoding="utf-8").strip()
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        for path, name in json.loads((folder.parent.parent / "projects.json").read_bytes())["projects"].items():
            if folder.name in (name, hashlib.sha256(path.encode()).hexdigest()):
                return str(path)
    return ""


class _Document(msgspec.Struct, rename="camel"):
    session_id: str
    messages: list[msgspec.Raw]
    start_time: Any = None
    kind: str | None = None


class GeminiDocument(Store):
    """An older version's chat. Its messages get the lines that they have once a later version resumes it."""

    title = "Gemini CLI's chat"
    file_names = r"session-\d{4}-\d\d-\d\dT\d\d-\d\d-[\w-]+\.json"

    def sessions(self) -> Iterator[StoredSession]:
        chat = msgspec.json.decode(self.path.read_bytes(), type=_Document)
        header = msgspec.json.encode(msgspec.structs.replace(chat, messages=[]))
        yield whole_session(chat.session_id, [header, *map(bytes, chat.messages)])


def _our_event(event: dict[str, Any]) -> dict[str, Any]:
    name = str(event["hook_event_name"])
    prompt = without_spans(str(event.get("prompt") or ""), "<hook_context>", "</hook_context>").partition(_FILES)[0]
    # A resumed chat comes back without what was added at its start, so every start is a new one.
    return event | {"hook_event_name": _EVENTS.get(name, name), "prompt": prompt.strip(), "source": "startup"}


def _answer(event: str, text: str) -> object:
    return usual_answer("BeforeAgent" if event == "UserPromptSubmit" else event, text)


def _why_skip_folder(folder: Path) -> str | None:
    """Beside the chats lie logs, and what tools wrote."""
    return "" if folder.parts[-4:-2] == (".gemini", "tmp") and folder.name != "chats" else None


def _find() -> Iterator[Installation]:
    folder = user_path(os.environ.get("GEMINI_CLI_HOME") or "~").absolute() / ".gemini"
    # Other programs of Google's keep their files in that folder too.
    if (folder / "tmp").is_dir() or (folder / "settings.json").is_file() or shutil.which("gemini"):
        mcp = McpSettings(folder / "settings.json", "json5", ("mcpServers",))
        hooks = HookSettings(mcp.path, hooks=tuple(Hook(name, _HOOK_MILLISECONDS) for name in _EVENTS), json5=True)
        yield Installation("gemini-cli", "Gemini CLI", folder / "tmp", folder, folder / "GEMINI.md", mcp, hooks)


AGENT = Agent(
    "gemini-cli",
    "Gemini CLI",
    GeminiReader,
    _find,
    GeminiDocument,
    vocabulary=Vocabulary(
        shell_tools=("run_shell_command",), file_tools=("read_file", "read_many_files", "grep_search")
    ),
    variables=("GEMINI_CLI_HOME",),
    why_skip_folder=_why_skip_folder,
    dialect=Dialect(_our_event, _answer),
)
