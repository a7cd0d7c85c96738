"""Cursor's agent, in the editor and the terminal. Its records have no ids or tool results, and only prompts a time."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from extractor.agents.shared.agent import Agent, Installation, McpSettings, Vocabulary
from extractor.agents.shared.hooks import Dialect, Hook, HookSettings
from extractor.agents.shared.reader import Content, Conversation, Reader, Said, blocks_of
from extractor.core.files import user_path

_TRANSCRIPTS = "agent-transcripts"
_QUERY = re.compile(r"(?:^|(?<=>))<user_query>", re.MULTILINE)
_TIMESTAMP = re.compile(r"<timestamp>([^<]{0,100})</timestamp>")
_ZONE = re.compile(r"\(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)")
_BLOCK = re.compile(r"\s*+<([a-z]++_[a-z_]++|timestamp|rules)[ >]")
# It puts these where a person's words go.
_NOT_TYPED = (
    "Briefly inform the user about the task result", "Perform any necessary follow-up actions",
    "You are the forked subagent",
)  # fmt: skip
_HIDDEN_THOUGHT = "[REDACTED]"
_NO_PROJECT = re.compile(r"empty-window|\d+")

_HOOK_SECONDS = 10
_EVENTS = {
    "sessionStart": "SessionStart",
    "beforeSubmitPrompt": "UserPromptSubmit",
    "preCompact": "PreCompact",
    "stop": "Stop",
    "sessionEnd": "SessionEnd",
}


class _Message(msgspec.Struct, gc=False):
    content: Content = None


class _Record(msgspec.Struct, gc=False):
    role: str = ""
    message: _Message | str | None = None


_decode = msgspec.json.Decoder(_Record).decode


class CursorReader(Reader):
    def __init__(self, conversation: Conversation) -> None:
        super().__init__(conversation)
        self._time: str | None = None  # of the last prompt, which stands for that of its replies too

    @staticmethod
    def recognises(record: dict[str, Any], path: str) -> bool:
        is_message = "role" in record and isinstance(record.get("message"), dict) and "type" not in record
        return is_message or record.get("type") == "turn_ended"

    def read(self, line: bytes) -> None:
        conversation, record = self.conversation, _decode(line)
        if not conversation.state.started_at:
            conversation.set_cwd(_project_of(Path(conversation.path)))
        if record.role == "user" and isinstance(record.message, _Message):
            self._user("\n".join(self.texts(record.message.content)).strip(), record.message.content)
        elif record.role == "assistant" and isinstance(record.message, _Message):
            self._assistant(record.message.content)
        elif record.role not in ("", "system", "tool") or (not record.role and isinstance(record.message, _Message)):
            conversation.set_time(self._time)
            conversation.skip_unknown()

    def _user(self, text: str, content: Content) -> None:
        conversation = self.conversation
        before, words, after = _around_the_query(text)
        if written := _TIMESTAMP.findall(before):
            self._time = _ZONE.sub(_offset, written[-1])
        conversation.set_time(self._time)
        if not text:
            self.texts(content, from_person=True)  # which counts it, if it is in blocks of an unknown kind
        elif not words or words.startswith(_NOT_TYPED):
            conversation.skip("injected text")
        else:
            # With a short id, a turn is known by its time and words, wherever a rewrite of the file moves it.
            conversation.person_said("asked" if written else None, Said(words))
            self._time = self._time if written else None
        conversation.context_given(f"{before}\n{after}")

    def _assistant(self, content: Content) -> None:
        conversation, calls = self.conversation, blocks_of(content, "tool_use")
        conversation.set_time(self._time)
        if text := "\n".join(self.texts(content)).strip().removesuffix(_HIDDEN_THOUGHT).strip():
            conversation.assistant_said("replied", text, final=not calls)
        for call in calls:
            conversation.tool_called(call.id or "", call.name or "", call.input)


def _around_the_query(text: str) -> tuple[str, str, str]:
    """What Cursor put before a person's words, the words, and what it put after. Older versions put nothing."""
    position = 0
    # Whole blocks are passed over first, since an attached file may hold the query's tag too.
    while (block := _BLOCK.match(text, position)) and block[1] != "user_query":
        if (end := text.find(f"</{block[1]}>", block.end())) < 0:
            break
        position = end + len(f"</{block[1]}>")
    if opening := _QUERY.search(text, position):
        words, closing, after = text[opening.end() :].rpartition("</user_query>")
        return text[: opening.start()], (words if closing else after).strip(), after if closing else ""
    return text[:position], text[position:].strip(), ""


def _offset(zone: re.Match[str]) -> str:
    return f"{zone[1] or '+'}{int(zone[2] or 0):02}:{zone[3] or '00'}"


def _project_of(transcript: Path) -> str:
    """Its folder is named for the project's path, with a dash for all that is no letter or digit."""
    folder = next((each.parent for each in transcript.parents if each.name == _TRANSCRIPTS), None)
    if not folder or _NO_PROJECT.fullmatch(folder.name):
        return ""
    with suppress(OSError, ValueError, LookupError, TypeError):
        return str(json.loads((folder / ".workspace-trusted").read_bytes())["workspacePath"])
    words = _words(folder.name)
    root = Path(f"{words.pop(0).upper()}:/") if words and len(words[0]) == 1 else Path("/")
    there, rest = _furthest(root, words)
    if len(there.parts) < 3 and words[:1] in (["home"], ["Users"]):  # another machine's
        there, rest = root.joinpath(*words[:2]), words[2:]
    return str(there / "-".join(rest))


def _furthest(folder: Path, words: list[str]) -> tuple[Path, list[str]]:
    """The folder on this disk that accounts for the most of these words, and the words that are left."""
    found = [(folder, words)]
    with suppress(OSError):
        for each in sorted(folder.iterdir()) if words else ():
            if (name := _words(each.name)) and name == words[: len(name)] and each.is_dir():
                found.append(_furthest(each, words[len(name) :]))
    return min(found, key=lambda pair: len(pair[1]))


def _words(name: str) -> list[str]:
    return re.findall(r"[A-Za-z0-9]+", name)


def _our_event(event: dict[str, Any]) -> dict[str, Any]:
    """A user's hooks are started in Cursor's own folder, which is no project."""
    name, roots = str(event["hook_event_name"]), event.get("workspace_roots")
    root = str(roots[0]) if isinstance(roots, list) and roots else str(Path.home())
    folder = re.sub(r"^/(?=[A-Za-z]:)", "", root)  # as it writes /c:/Users on Windows
    return event | {
        "hook_event_name": _EVENTS.get(name, name),
        "session_id": event.get("conversation_id"),
        "cwd": folder,
    }


def _answer(event: str, text: str) -> object:
    return {"additional_context": text} | ({"continue": True} if event == "UserPromptSubmit" else {})


def _why_skip_folder(folder: Path) -> str | None:
    """Beside the transcripts lie the output of terminals and tools."""
    return "" if folder.parts[-4:-2] == (".cursor", "projects") and folder.name != _TRANSCRIPTS else None


def _find() -> Iterator[Installation]:
    folder = user_path("~/.cursor").absolute()
    if folder.is_dir() or shutil.which("cursor-agent"):
        sessions = user_path(os.environ.get("CURSOR_DATA_DIR") or str(folder)).absolute() / "projects"
        mcp = McpSettings(folder / "mcp.json", "json5", ("mcpServers",))
        hooks = HookSettings(
            folder / "hooks.json", hooks=tuple(Hook(name, _HOOK_SECONDS) for name in _EVENTS), flat=True
        )
        # Its rules for all projects are in no file.
        yield Installation("cursor", "Cursor", sessions, folder, None, mcp, hooks)


AGENT = Agent(
    "cursor",
    "Cursor",
    CursorReader,
    _find,
    vocabulary=Vocabulary(shell_tools=("shell",), file_tools=("read", "grep")),
    variables=("CURSOR_DATA_DIR",),
    why_skip_folder=_why_skip_folder,
    dialect=Dialect(_our_event, _answer),
)
