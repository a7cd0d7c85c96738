"""Cuts what a tool returned down to a short, redacted excerpt."""

from collections.abc import Iterator
from contextlib import suppress

import msgspec

from extractor.collect.cleaning.text import without_controls
from extractor.collect.conversation.off_record import without_private
from extractor.collect.redact import redact

_MEMORY_CHARACTERS = 32_000
_RESULT_CHARACTERS = 300
_CALL_CHARACTERS = 200
_MARGIN = 200  # redacted beyond a cut, so that a secret across it is still recognised
_FIELDS_OF_A_FACT = ("id", "subject", "predicate", "object", "source")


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
