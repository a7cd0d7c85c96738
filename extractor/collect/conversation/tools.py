"""Tool calls: what each was for, and the short, redacted excerpts of results that ride on the assistant's next words.

Results are most of a transcript's bytes, so one is decoded only if it is a recall or among the last before a kept turn.
"""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Literal, NamedTuple

import msgspec

from extractor import agents
from extractor.agents.shared.names import SKILL
from extractor.agents.shared.reader import Arguments, ReadResults, Result, one_result
from extractor.collect.cleaning import without_controls
from extractor.collect.conversation.echoes import take_out_our_blocks
from extractor.collect.conversation.off_record import without_private
from extractor.collect.messages import UNASKED
from extractor.collect.redact import redact
from extractor.core.workspace import APP_NAME

Purpose = Literal["memory", "extraction", "upkeep", "other"]

_LONGEST_TOOL_NAME = 200
_SEARCHED_CHARACTERS = 20_000  # of a command; beyond that it is a file being written

# Agents join an MCP server's name to its tool's in many ways.
_MEMORY_TOOL = re.compile(rf"(?:.*(?:__|[.:/]|{APP_NAME}[_-]))?(?:memory_search|memory_get|recall|why|brief)")
_MAIN_ARGUMENTS = (
    "command", "cmd", "path", "file_path", "url", "query", "pattern", "skill", "content", "new_string", "newText",
    "input",
)  # fmt: skip

_MEMORY_FILE = (
    r"(?<![\w.-])(?:learned|instincts|MEMORY)\.md\b|(?:grep|rg|cat) [^\n|;&]{0,200}(?<![\w.-])memory/(?:\*|\s|$)"
)
_BEFORE_A_PROGRAM = (
    r"(?:^|[;&|(\n]|\b(?:run|uvx|exec|env|-l?c|-m)\s)\s{0,8}['\"]?"  # where a command begins
    r"(?:\w{1,60}=\S{0,200}\s){0,8}"  # its variables
    r"(?:[\w.~$/-]{0,200}/|['\"]?[^'\"\n]{0,200}/(?=extractor['\"]))?"  # the program's folder
)
_OUR_RECALL = rf"{_BEFORE_A_PROGRAM}extractor['\"]? (?:recall|why|brief)\b"
_OUR_EXTRACTION = (
    rf"{_BEFORE_A_PROGRAM}(?:extractor (?:extract|collect|dream)\b|extract(?: --| ?$)|budget --log)"
    r"|(?:\.dreams|-[0-9a-f]{8})/extraction-input"
)
_OUR_UPKEEP = rf"{_BEFORE_A_PROGRAM}(?:extractor [a-z]|budget(?: --| ?$))|{SKILL}"

_SPEAKING_TOOL = re.compile("|".join(agents.vocabulary().speaking_tools))
_SENDING = ("send", "reply", "thread-reply", "sendWithEffect", "sendAttachment")

_RESULTS_PER_TURN = 3
_RECALLS_PER_TURN = 20
_MOST_OPEN_CALLS = 64
_Calls = dict[str, tuple[str, Arguments]]  # by id: the tool's name and its arguments

_MEMORY_CHARACTERS = 32_000
_RESULT_CHARACTERS = 300
_CALL_CHARACTERS = 200
_MARGIN = 200  # redacted beyond a cut, so that a secret across it is still recognised
_FIELDS_OF_A_FACT = ("id", "subject", "predicate", "object", "source")


def purpose_of(name: str, arguments: Arguments) -> Purpose:
    kind = _kind_of_tool(name[-_LONGEST_TOOL_NAME:])
    if kind == "memory":
        return "memory"
    if kind == "other" or not _may_concern_us(bytes(arguments)):
        return "other"
    words = describe_arguments(arguments)[:_SEARCHED_CHARACTERS]
    if SKILL in words and (name.lower() == "skill" or "SKILL.md" in words):
        return "extraction"
    if kind == "shell":
        if re.search(_OUR_EXTRACTION, words):
            return "extraction"
        if re.search(_OUR_RECALL, words):
            return "memory"
        if re.search(_OUR_UPKEEP, words):
            return "upkeep"
    if "extraction-input/" in words:
        return "extraction"
    return "memory" if re.search(_MEMORY_FILE, words) else "other"


def describe_arguments(arguments: Arguments) -> str:
    """Those that say what a call did, as one string."""
    try:
        given = msgspec.json.decode(arguments)
        if isinstance(given, str) and given.startswith("{"):  # OpenAI's formats encode them twice
            given = msgspec.json.decode(given)
        if not isinstance(given, dict):
            return given if isinstance(given, str) else ""
        values = [given[name] for name in _MAIN_ARGUMENTS if name in given] or given.values()
        return " ".join(" ".join(map(str, value)) if isinstance(value, list) else str(value) for value in values)
    except (ValueError, RecursionError):
        return ""


@lru_cache(maxsize=512)
def _kind_of_tool(name: str) -> Literal["memory", "file", "shell", "other"]:
    name = name.lower()
    if _MEMORY_TOOL.fullmatch(name):
        return "memory"
    if name in agents.vocabulary().file_tools:
        return "file"
    return "shell" if name in agents.vocabulary().shell_tools else "other"


def _may_concern_us(raw: bytes) -> bool:
    """Spares nearly every call from being decoded."""
    return b".md" in raw or b"extract" in raw or b"budget" in raw or b"memory/" in raw


class _Sent(msgspec.Struct):
    action: str = "send"
    message: str | None = None
    text: str | None = None
    caption: str | None = None
    target: str | int | None = None
    to: str | int | None = None


def reply_in(tool: str, arguments: Arguments) -> str:
    """What the call says to a person, if anything. An address is shown, since it may not be the owner's."""
    if not _SPEAKING_TOOL.fullmatch(tool):
        return ""
    try:
        sent = msgspec.json.decode(arguments, type=_Sent)
    except (ValueError, RecursionError):
        return ""
    words = (sent.message or sent.text or sent.caption or "").strip() if sent.action in _SENDING else ""
    address = sent.target or sent.to
    return f"[Sent to {address}]\n{words}" if words and address else words


class Seen(NamedTuple):
    """What the assistant saw before it spoke, still undecoded."""

    recalled: list[str]
    results: list[ReadResults]
    calls: _Calls

    def to_json(self) -> str | None:
        found = [("memory", of_memory(text)) for text in self.recalled]
        for read in self.results:
            for call_id, text in _decoded(read):
                if text is not None and call_id in self.calls:
                    name, arguments = self.calls[call_id]
                    call, _ = take_out_our_blocks(f"{name} {describe_arguments(arguments)}")
                    text, ours = take_out_our_blocks(text)  # as when it prints a transcript, or runs the hook
                    found += [("memory", of_memory(recalled_text(UNASKED + block))) for block in ours]
                    found.append(("tool", of_tool(call, text)))
        return msgspec.json.encode(found).decode() if found else None


class ToolUse:
    """The calls and results since the assistant last spoke."""

    def __init__(self) -> None:
        self._calls: _Calls = {}
        self._open_recalls: set[str] = set()
        self._recalled: deque[str] = deque(maxlen=_RECALLS_PER_TURN)
        self._results: deque[ReadResults] = deque(maxlen=_RESULTS_PER_TURN)

    @property
    def is_waiting(self) -> bool:
        return bool(self._recalled or self._results or self._open_recalls)

    def note_call(self, call_id: str, name: str, arguments: Arguments) -> Purpose:
        if len(self._calls) >= _MOST_OPEN_CALLS:
            oldest = next(iter(self._calls))
            del self._calls[oldest]
            self._open_recalls.discard(oldest)
        self._calls[call_id] = name, arguments
        purpose = purpose_of(name, arguments)
        if purpose == "memory":
            self._open_recalls.add(call_id)
        return purpose

    def note_results(self, read: ReadResults) -> None:
        if not self._open_recalls:
            self._results.append(read)
            return
        for call_id, text in _decoded(read):
            if call_id in self._open_recalls:
                self._open_recalls.remove(call_id)
                self._calls.pop(call_id, None)
                if text and text.strip():
                    self._recalled.append(recalled_text(text))
            elif call_id in self._calls:
                self._results.append(one_result(call_id, text))

    def note_recalled(self, text: str) -> None:
        """Memories that came with a prompt or from a hook, and so without a call."""
        self._recalled.append(recalled_text(text))

    def note_repeated(self, text: str) -> None:
        """What a reply says of memories that came earlier. If some have only just come, they say it already."""
        if not self._recalled:
            self._recalled.append(text)

    def take(self) -> Seen | None:
        if not self._recalled and not self._results:
            return None
        seen = Seen(list(self._recalled), list(self._results), self._calls.copy())
        self.drop_results()
        return seen

    def drop_results(self) -> None:
        self._recalled.clear()
        self._results.clear()

    def abandon_calls(self) -> None:
        """No more results will come for them. Those that have come still need their calls."""
        self._open_recalls.clear()
        if not self._results:
            self._calls.clear()


def _decoded(read: ReadResults) -> list[Result]:
    try:
        return read()
    except (ValueError, RecursionError):  # a result that does not decode confirms nothing
        return []


def recalled_text(result: str) -> str:
    """As much of a look into the memory as `of_memory` needs."""
    return without_private(_without_json(result))[: _MEMORY_CHARACTERS + _MARGIN]


def of_memory(recalled: str) -> str:
    return redact(without_controls(recalled))[:_MEMORY_CHARACTERS]


def of_tool(call: str, result: str) -> str:
    call, result = without_private(call), without_private(result)
    if len(call) > _CALL_CHARACTERS:
        call = _first_words(call, _CALL_CHARACTERS)
    if len(result) > _RESULT_CHARACTERS:
        result = _both_ends(result)
    return redact(without_controls(f"{call}\n{result}")).strip()


def _first_words(text: str, length: int) -> str:
    """The cut falls between words, so that it leaves no half of a secret."""
    return text[: max(text.rfind(" ", 0, length), text.rfind("\n", 0, length), 0)]


def _both_ends(result: str) -> str:
    """The start, and the last lines, where a command gives its verdict."""
    half = _RESULT_CHARACTERS // 2
    # A private key's last lines would not be recognised without its first.
    tail = "" if "PRIVATE KEY" in result else result[-half:].partition("\n")[2]
    return f"{_first_words(result, half)}\n…\n{tail}"


def _without_json(text: str) -> str:
    """Search hits and facts come as JSON, whose escapes would hide the lines in them."""
    start, end = text.find("{"), text.rfind("}")
    if start == 0 or (start > 0 and text[start - 1] == "\n"):
        with suppress(ValueError, RecursionError):
            return "\n".join(_lines_in(msgspec.json.decode(text[start : end + 1])))
    return text


def _lines_in(document: object) -> Iterator[str]:
    unvisited = [document]
    while unvisited:
        value = unvisited.pop()
        if isinstance(value, list):
            unvisited += reversed(value)
        elif not isinstance(value, dict):
            continue
        elif isinstance(body := value.get("snippet", value.get("text")), str):
            yield _without_json(body)
        elif "subject" in value:
            yield " ".join(str(value[key]) for key in _FIELDS_OF_A_FACT if value.get(key))
        else:
            unvisited += reversed(value.values())
