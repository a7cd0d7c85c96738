"""Tool calls and their results, as the excerpts that ride on the assistant's next words.

Results are most of a transcript's bytes, so one is decoded only if it is a recall or among the last before a kept turn.
"""

import re
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any, Literal

import msgspec

from extractor.collect.cleaning.redact import redact
from extractor.collect.cleaning.text import without_controls
from extractor.collect.conversation.own_runs import SKILL

MEMORY_CHARACTERS = 32_000
RESULT_CHARACTERS = 300
ARGUMENT_CHARACTERS = 200
RESULTS_PER_TURN = 3
_RECALLS_PER_TURN = 20
_OPEN_CALLS = 64
_MARGIN = 200  # redacted beyond a cut, so that a secret across it is still recognised

Purpose = Literal["memory", "extraction", "upkeep", "other"]
Arguments = bytes | msgspec.Raw
Results = Callable[[Any], Iterable[tuple[str, str | None]]]  # a record's call ids and texts; None for a failure

_MEMORY_TOOL = re.compile(r"(?:.*(?:__|[.:/]))?(?:memory_search|memory_get|recall|why|brief)")
_FILE_TOOLS = frozenset(("read", "read_file", "view", "grep", "skill"))
_SHELL_TOOLS = frozenset(("bash", "exec", "shell", "exec_command", "shell_command", "local_shell", "run_command"))
_TELLING = (
    "command",
    "cmd",
    "path",
    "file_path",
    "url",
    "query",
    "pattern",
    "skill",
    "content",
    "new_string",
    "newText",
    "input",
)
_MEMORY_FILE = (
    r"(?<![\w.-])(?:learned|instincts|MEMORY)\.md\b|(?:grep|rg|cat) [^\n|;&]{0,200}(?<![\w.-])memory/(?:\*|\s|$)"
)
_COMMAND = (
    r"(?:^|[;&|(\n]|\b(?:run|uvx|exec|env|-l?c|-m)\s)\s{0,8}['\"]?(?:\w{1,60}=\S{0,200}\s){0,8}"
    r"(?:[\w.~$/-]{0,200}/|['\"]?[^'\"\n]{0,200}/(?=extractor['\"]))?"
)
_OUR_RECALL = rf"{_COMMAND}extractor['\"]? (?:recall|why|brief)\b"
_OUR_EXTRACTION = (
    rf"{_COMMAND}(?:extractor (?:extract|collect|dream)\b|extract(?: --| ?$)|budget --log)|\.dreams/extraction-input"
)
_OUR_UPKEEP = rf"{_COMMAND}(?:extractor [a-z]|budget(?: --| ?$))|{SKILL}"


class ToolUse:
    """The calls and results since the assistant last spoke."""

    def __init__(self) -> None:
        self._calls: dict[str, tuple[str, Arguments]] = {}
        self._open_recalls: set[str] = set()
        self._recalled: deque[str] = deque(maxlen=_RECALLS_PER_TURN)
        self._results: deque[tuple[Results, Any]] = deque(maxlen=RESULTS_PER_TURN)

    @property
    def waiting(self) -> bool:
        return bool(self._recalled or self._results or self._open_recalls)

    def call(self, call_id: str, name: str, arguments: Arguments) -> Purpose:
        if len(self._calls) >= _OPEN_CALLS:
            oldest = next(iter(self._calls))
            del self._calls[oldest]
            self._open_recalls.discard(oldest)
        self._calls[call_id] = name, arguments
        purpose = _purpose(name, arguments)
        if purpose == "memory":
            self._open_recalls.add(call_id)
        return purpose

    def result(self, read: Results, record: object) -> None:
        if self._open_recalls:
            for call_id, text in _attempt(read, record):
                if call_id in self._open_recalls:
                    self._open_recalls.remove(call_id)
                    self._calls.pop(call_id, None)
                    if text and text.strip():
                        self._recalled.append(_plain_text(text)[: MEMORY_CHARACTERS + _MARGIN])
                elif call_id in self._calls:
                    self._results.append((list, [(call_id, text)]))
        else:
            self._results.append((read, record))

    def take(self) -> "Seen | None":
        """Hands over what has been seen, still undecoded."""
        if not self._recalled and not self._results:
            return None
        seen = Seen(list(self._recalled), list(self._results), self._calls.copy())
        self.drop()
        return seen

    def drop(self) -> None:
        self._recalled.clear()
        self._results.clear()

    def abandon_calls(self) -> None:
        self._open_recalls.clear()
        if not self._results:
            self._calls.clear()


class Seen(msgspec.Struct):
    recalled: list[str]
    results: list[tuple[Results, Any]]
    calls: dict[str, tuple[str, Arguments]]

    def to_json(self) -> str | None:
        excerpts = [("memory", redact(without_controls(text))[:MEMORY_CHARACTERS]) for text in self.recalled]
        for read, record in self.results:
            for call_id, text in _attempt(read, record):
                if text is not None and (call := self.calls.get(call_id)):
                    excerpts.append(("tool", _tool_excerpt(*call, text)))
        return msgspec.json.encode(excerpts).decode() if excerpts else None


def text_of(content: object) -> str:
    """The text of a result, which is a string or a list of blocks."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        return text_of(content.get("text") or content.get("content"))
    return content if isinstance(content, str) else ""


def _attempt(read: Results, record: object) -> Iterable[tuple[str, str | None]]:
    try:
        return read(record)
    except (ValueError, RecursionError):  # a result that does not decode confirms nothing
        return ()


@lru_cache(maxsize=512)
def _kind_of_tool(name: str) -> str:
    name = name.lower()[-200:]
    return (
        "memory"
        if _MEMORY_TOOL.fullmatch(name)
        else "file"
        if name in _FILE_TOOLS
        else "shell"
        if name in _SHELL_TOOLS
        else ""
    )


def _purpose(name: str, arguments: Arguments) -> Purpose:
    kind = _kind_of_tool(name)
    if not kind or kind == "memory":
        return "memory" if kind else "other"
    raw = bytes(arguments)
    if b".md" not in raw and b"extract" not in raw and b"budget" not in raw and b"memory/" not in raw:
        return "other"
    words = _telling(raw)
    if SKILL in words and (name.lower() == "skill" or "SKILL.md" in words):
        return "extraction"
    if kind == "shell":
        if re.search(_OUR_EXTRACTION, words):
            return "extraction"
        if re.search(_OUR_RECALL, words):
            return "memory"
        if re.search(_OUR_UPKEEP, words):
            return "upkeep"
    return "extraction" if "extraction-input/" in words else "memory" if re.search(_MEMORY_FILE, words) else "other"


def _telling(arguments: Arguments) -> str:
    """The arguments that say what a call did."""
    try:
        given = msgspec.json.decode(arguments)
        if isinstance(given, str) and given.startswith("{"):  # OpenAI's formats encode them twice
            given = msgspec.json.decode(given)
    except (ValueError, RecursionError):
        return ""
    if not isinstance(given, dict):
        return given if isinstance(given, str) else ""
    values = [given[name] for name in _TELLING if name in given] or given.values()
    return " ".join(" ".join(map(str, value)) if isinstance(value, list) else str(value) for value in values)


def _tool_excerpt(name: str, arguments: Arguments, result: str) -> str:
    """Cuts fall between words, so that none leaves half a secret."""
    call = f"{name} {_telling(arguments)}"
    if len(call) > ARGUMENT_CHARACTERS:
        call = _start(call, ARGUMENT_CHARACTERS)
    return redact(without_controls(f"{call}\n{_ends(result) if len(result) > RESULT_CHARACTERS else result}")).strip()


def _start(text: str, length: int) -> str:
    return text[: max(text.rfind(" ", 0, length), text.rfind("\n", 0, length), 0)]


def _ends(result: str) -> str:
    """The start, and the last lines, where a command gives its verdict."""
    half = RESULT_CHARACTERS // 2
    tail = result[-half:].partition("\n")[2]
    if "PRIVATE KEY" in result:  # its last lines would not be recognised without its first
        tail = ""
    return f"{_start(result, half)}\n…\n{tail}"


def _plain_text(text: str) -> str:
    """Search hits and facts come as JSON, whose escapes would hide the lines in them."""
    start, end = text.find("{"), text.rfind("}")
    if start == 0 or (start > 0 and text[start - 1] == "\n"):
        with suppress(ValueError, RecursionError):
            return "\n".join(_lines_in(msgspec.json.decode(text[start : end + 1])))
    return text


def _lines_in(value: object) -> Iterable[str]:
    if isinstance(value, list):
        for item in value:
            yield from _lines_in(item)
    elif isinstance(value, dict):
        if isinstance(body := value.get("snippet", value.get("text")), str):
            yield _plain_text(body)
        elif "subject" in value:
            yield " ".join(
                str(value[key]) for key in ("id", "subject", "predicate", "object", "source") if value.get(key)
            )
        else:
            yield from _lines_in(list(value.values()))
