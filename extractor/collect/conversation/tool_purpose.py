"""What a tool call was for: a look into the memory, a run of this product, or anything else."""

import re
from functools import lru_cache
from typing import Literal

import msgspec

from extractor.agents.shared.names import SKILL
from extractor.agents.shared.reader import Arguments
from extractor.collect.conversation.vocabulary import VOCABULARY

Purpose = Literal["memory", "extraction", "upkeep", "other"]

_LONGEST_TOOL_NAME = 200
_SEARCHED_CHARACTERS = 20_000  # of a command; beyond that it is a file being written

_MEMORY_TOOL = re.compile(r"(?:.*(?:__|[.:/]))?(?:memory_search|memory_get|recall|why|brief)")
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
    r"|\.dreams/extraction-input"
)
_OUR_UPKEEP = rf"{_BEFORE_A_PROGRAM}(?:extractor [a-z]|budget(?: --| ?$))|{SKILL}"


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
    if name in VOCABULARY.file_tools:
        return "file"
    return "shell" if name in VOCABULARY.shell_tools else "other"


def _may_concern_us(raw: bytes) -> bool:
    """Spares nearly every call from being decoded."""
    return b".md" in raw or b"extract" in raw or b"budget" in raw or b"memory/" in raw
