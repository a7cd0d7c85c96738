"""Cline: a folder for each session, with a manifest, and its messages as one document that is rewritten whole."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import lru_cache, partial
from pathlib import Path
from typing import Any
from zlib import crc32

import msgspec

from extractor.agents.shared import chat
from extractor.agents.shared.agent import Agent, Installation, McpSettings, Vocabulary, usual_server
from extractor.agents.shared.entries import INJECTED, UNDONE, Entry, EntryReader, decoded, session_of
from extractor.agents.shared.hooks import Plugin, javascript
from extractor.agents.shared.reader import Said, result_text, without_spans
from extractor.agents.shared.store import Store, StoredSession
from extractor.core.files import user_path
from extractor.core.workspace import APP_NAME

_KNOWN_VERSION = 1
_ENDING = ".messages.json"
_UNATTENDED = {"subagent": chat.SUBAGENT, "team": chat.SUBAGENT, "automation": "cron"}
_NO_WORDS = ("thinking", "redacted_thinking", "image", "file", "media")
_WRAPPER = re.compile(r"(?s)<(user_input|user_command)\b[^>]*>(.*)</\1>")
_OWN_TAGS = ("mode_notice", "environment_details")
_NOTICES = ("[SYSTEM]", "[TASK RESUMPTION]", "The user approved switching to act mode.")
_UNDO_MILLISECONDS = 120_000  # from the start of the session that an undo makes to the end of the one that it leaves


class _Block(msgspec.Struct):
    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str = ""
    content: Any = None
    is_error: bool | None = None


class _Message(msgspec.Struct):
    role: str = ""
    content: str | list[_Block] = ""
    id: str | None = None
    ts: Any = None
    metadata: dict[str, Any] | None = None


class _Document(msgspec.Struct):
    messages: list[msgspec.Raw]
    version: Any = _KNOWN_VERSION
    updated_at: Any = None
    origin: dict[str, Any] | None = None


class _Manifest(msgspec.Struct):
    cwd: str = ""
    pid: Any = None
    started_at: Any = None
    ended_at: str | None = None
    interactive: bool = False
    metadata: dict[str, Any] | None = None


class ClineStore(Store):
    title = "Cline's session"
    file_names = r".+\.messages\.json"

    @staticmethod
    def companion(path: Path) -> Path:
        return path.with_name(f"{path.name.removesuffix(_ENDING)}.json")

    def sessions(self) -> Iterator[StoredSession]:
        written, manifest = self.path.read_bytes(), _manifest_of(self.path)
        document = _document_in(written)
        kept = _kept_by_an_undo(self.path, manifest, document)
        stamp = crc32(written), manifest.cwd, kept
        yield session_of(self.path.name.removesuffix(_ENDING), stamp, partial(_entries, document, manifest, kept))


def _document_in(written: bytes) -> _Document:
    document = decoded(written, _Document) or msgspec.json.decode(written, type=_Document)  # which says what is wrong
    if document.version != _KNOWN_VERSION:
        raise ValueError(f"it has version {str(document.version)[:20]}")
    return document


def _manifest_of(path: Path) -> _Manifest:
    with suppress(FileNotFoundError):
        return decoded(ClineStore.companion(path).read_bytes(), _Manifest) or _Manifest()
    return _Manifest()


def _messages(document: _Document) -> list[_Message]:
    return [decoded(bytes(each), _Message) or _Message() for each in document.messages]


def _kept_by_an_undo(path: Path, manifest: _Manifest, document: _Document) -> int | None:
    """How many messages still count, if an undo ended this session.

    An undo leaves the session whole, and goes on in a new one with the earlier messages. Nothing links the two but
    the process, the time, and those messages' ids.
    """
    try:
        ended = datetime.fromisoformat(manifest.ended_at or "").timestamp() * 1000
    except ValueError:
        return None
    root = path.parent.parent
    for began, name in _starts(root, root.stat().st_mtime_ns):
        if not ended - _UNDO_MILLISECONDS < began <= ended or name <= path.parent.name:
            continue
        later = root / name / f"{name}{_ENDING}"
        with suppress(OSError, ValueError):
            its_manifest = _manifest_of(later)
            is_a_fork = _forked_from(its_manifest) not in (None, _forked_from(manifest))
            if its_manifest.pid == manifest.pid and not is_a_fork:
                copied = {message.id for message in _messages(_document_in(later.read_bytes()))} - {None}
                if shared := [number for number, each in enumerate(_messages(document), 1) if each.id in copied]:
                    return shared[-1]
    return None


def _forked_from(manifest: _Manifest) -> object:
    return (manifest.metadata or {}).get("fork")


@lru_cache(maxsize=1)
def _starts(root: Path, changed: int) -> list[tuple[int, str]]:
    """A session's name begins with the millisecond of its start."""
    return sorted((int(found[1]), path.name) for path in root.iterdir() if (found := re.match(r"(\d{13})_", path.name)))


def _entries(document: _Document, manifest: _Manifest, kept: int | None) -> Iterator[Entry]:
    if kind := _UNATTENDED.get(str((document.origin or {}).get("mode"))):
        yield Entry(document.updated_at, skipped=kind)
        return
    questions: dict[str, str] = {}  # by the call's id
    at = manifest.started_at or document.updated_at
    for number, message in enumerate(_messages(document)):
        entry = Entry(skipped=UNDONE) if kept is not None and number >= kept else _entry(message)
        if manifest.interactive:  # else Cline picks the answers itself
            _note_questions(entry, questions)
        at = message.ts or at
        entry.at, entry.id, entry.cwd = at, message.id or message.role[:4], manifest.cwd
        yield entry


def _entry(message: _Message) -> Entry:
    blocks = [_Block("text", message.content)] if isinstance(message.content, str) else message.content
    texts, marks = [block.text for block in blocks if block.type == "text"], message.metadata or {}
    if message.role not in ("user", "assistant"):
        return Entry(is_unknown=True)
    if marks.get("displayRole") in ("system", "status", "error") or marks.get("userRunSpan") == 0 or marks.get("kind"):
        return Entry(skipped=INJECTED, context="\n".join(texts))
    if message.role == "assistant":
        calls = [(block.id, block.name, block.input) for block in blocks if block.type == "tool_use"]
        ending = [result_text(given.get("summary")) for _, name, given in calls if _ends_the_run(name, given)]
        return Entry(reply="\n".join([*texts, *ending]), calls=[] if ending else calls)
    entry = Entry(
        results=[(block.tool_use_id, _successful_text(block)) for block in blocks if block.type == "tool_result"]
    )
    if typed := "\n".join(filter(None, map(_typed, texts))):
        entry.said = [Said(typed)]
    elif texts:
        entry.skipped = INJECTED
    else:
        entry.is_unknown = any(block.type not in (*_NO_WORDS, "tool_result") for block in blocks)
    return entry


def _ends_the_run(tool: str, arguments: object) -> bool:
    """An unsupervised run gives its answer this way."""
    return tool == "submit_and_exit" and isinstance(arguments, dict)


def _typed(text: str) -> str:
    for tag in _OWN_TAGS:
        text = without_spans(text, f"<{tag}>", f"</{tag}>")
    for _ in range(2):  # a command is within the input
        text = found[2] if (found := _WRAPPER.fullmatch(text.strip())) else text
    return "" if text.strip().startswith(_NOTICES) else text.strip()


def _successful_text(block: _Block) -> str | None:
    """A tool that takes several commands or files has a result for each."""
    items = block.content if isinstance(block.content, list) else [block.content]
    results = [item for item in items if isinstance(item, dict) and "success" in item]
    if block.is_error or not all(result["success"] for result in results):
        return None
    return result_text([result.get("result") for result in results] or items)


def _note_questions(entry: Entry, questions: dict[str, str]) -> None:
    for call_id, tool, arguments in entry.calls:
        if tool == "ask_question" and isinstance(arguments, dict):
            questions[call_id] = result_text(arguments.get("question"))
    for call_id, answer in entry.results:
        if (question := questions.pop(call_id, "")) and answer and not answer.startswith("["):  # as when dismissed
            entry.form += [Said(question, "assistant"), Said(answer, arrival="form")]


def _why_skip_folder(folder: Path) -> str | None:
    """Its index of sessions has the name of Goose's database."""
    return (
        "" if folder.name == "db" and folder.parent.name == "data" and folder.with_name("sessions").is_dir() else None
    )


def _find() -> Iterator[Installation]:
    def named(variable: str, usual: Path) -> Path:
        return user_path(os.environ.get(variable) or str(usual)).absolute()

    folder = named("CLINE_DIR", Path.home() / ".cline")
    data = named("CLINE_DATA_DIR", folder / "data")
    if data.is_dir():
        settings = named("CLINE_MCP_SETTINGS_PATH", data / "settings/cline_mcp_settings.json")
        sessions, rules = named("CLINE_SESSION_DATA_DIR", data / "sessions"), folder / f"rules/{APP_NAME}.md"
        mcp = McpSettings(settings, "json", ("mcpServers",), _server)
        plugin = Plugin(folder / "plugins", {f"{APP_NAME}.js": javascript("cline.js")})
        yield Installation("cline", "Cline", sessions, folder, rules, mcp, plugin)


def _server(command: list[str]) -> dict[str, Any]:
    return usual_server(command) | {"timeout": 60}  # without one, it drops a server that takes 10 seconds to start


AGENT = Agent(
    "cline",
    "Cline",
    EntryReader,
    _find,
    ClineStore,
    vocabulary=Vocabulary(shell_tools=("run_commands",), file_tools=("read_files",)),
    variables=("CLINE_DIR", "CLINE_DATA_DIR"),
    why_skip_folder=_why_skip_folder,
    undoes_by_rewriting=True,  # a compaction has a file of its own
    subagent_files=r"agent_.+\.messages\.json",
)
