"""Tells a transcript's agent from its first records, and mends a line that the strict decoder refused.

Agents cut text in the middle of an emoji, editors save in a Windows code page, crashes leave zeros, and people write
records as the items of an array.
"""

import json
import re
from collections.abc import Iterable
from functools import partial
from itertools import islice
from typing import Any

import msgspec

from extractor import agents
from extractor.agents.shared.agent import Agent
from extractor.agents.shared.lines import LINE_LIMIT, Line
from extractor.collect.skips import BROKEN, OTHER_ENCODING

_LINES_TO_TRY = 200
_KEYS_SHOWN = 6
_OVER_THE_LIMIT = b"(too long)"  # stands for a line past the limit

_AROUND_A_RECORD = "\ufeff\x00\x1a\x1e,[] \t\r\n"  # among them, DOS's end of file and the mark of a JSON sequence
# How a record begins if it was added to a file that is in the other of UTF-8 and UTF-16.
_MISREAD_OPENINGS = (*(b'{"'.decode(order).encode() for order in ("utf-16-le", "utf-16-be")), '{"'.encode("utf-16-le"))
# Western text has its accents among plain letters, and other scripts have whole words of such bytes.
_FOREIGN_WORD = re.compile(rb"[\x80-\xff]{4}|(?:[\x81-\x83][\x40-\xff]){2}|[\x81\x8d\x8f\x90\x9d]")


class UnknownFormat(Exception):
    """The message says what was found instead."""


def detect(lines: Iterable[Line], path: str) -> Agent:
    """Any agent will do for a file that has no whole record yet."""
    not_blank = (line or _OVER_THE_LIMIT for _, _, line in lines if line is None or not holds_nothing(line))
    first, keys = b"", list[str]()
    for line in islice(not_blank, _LINES_TO_TRY):
        record = _record_in(line)
        if agent := agents.best(partial(_recognises, record, path)):
            return agent
        first, keys = first or line, keys or list(record)
    is_being_written = first.startswith(b"{") and not first.endswith(b"\n") and not keys
    if not first or is_being_written:
        return agents.every()[0]
    raise UnknownFormat(_describe(first, keys))


def _recognises(record: dict[str, Any], path: str, agent: Agent) -> bool:
    return agent.reader.recognises(record, path)


def _record_in(line: bytes) -> dict[str, Any]:
    try:
        return msgspec.json.decode(line, type=dict[str, Any])
    except (ValueError, RecursionError):
        mended = mend(line)
        return _record_in(mended) if mended and mended != line else {}


def _describe(first_line: bytes, keys: list[str]) -> str:
    opening = first_line.strip()
    if opening in (b"{", b"[{") or (opening.startswith(b"[{") and opening.endswith(b"]")):
        return (
            "its records are spread over several lines, or share one. Put each on a line of its own, as "
            "`jq -c '.[]'` does for an array"
        )
    if first_line == _OVER_THE_LIMIT and not keys:
        return f"its first line is over the limit of {LINE_LIMIT // 2**20} MiB. Put each record on a line of its own"
    if keys:
        return f"its records have the keys {', '.join(repr(key[:30]) for key in keys[:_KEYS_SHOWN])}"
    return "it does not hold one JSON object on each line"


def holds_nothing(line: bytes) -> bool:
    """It is blank, or only the bracket of an array that has a record on each line."""
    return line.strip(b"\x00\x1a \t\r\n") in (b"", b"[", b"]")


def mend(line: bytes) -> bytes | None:
    """The record as clean JSON; None if it is not a JSON object at all."""
    text = decode_leniently(line).strip(_AROUND_A_RECORD)
    if text.endswith("}"):
        text = text[:-1].rstrip(", ") + "}"  # a trailing comma
    try:
        record = json.loads(text, strict=False, parse_constant=lambda _: None)
        return json.dumps(record, ensure_ascii=False).encode(errors="replace") if isinstance(record, dict) else None
    except (ValueError, RecursionError):
        return None


def why_unreadable(line: bytes) -> str:
    """For a line that cannot be mended."""
    if line.lstrip(b"\x00\xfe\xff").startswith(_MISREAD_OPENINGS):
        return OTHER_ENCODING
    may_be_growing = line.lstrip().startswith(b"{") and not line.endswith(b"\n")
    return "unfinished last line" if may_be_growing else BROKEN


def is_in_unknown_code_page(line: bytes) -> bool:
    """Read as Windows-1252 it would be nonsense, and one line is too little to tell which it is in."""
    if not _FOREIGN_WORD.search(line):
        return False
    text = line.decode(errors="replace")
    invalid = text.count("\ufffd") - line.count("\ufffd".encode())
    valid = len(text) - len(text.encode("ascii", errors="ignore")) - invalid
    return invalid > max(valid, 2)  # a few are a cut character, or a stray byte


def decode_leniently(data: bytes) -> str:
    """As UTF-8, or as Windows-1252 if nothing in it but its ASCII is valid UTF-8."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        is_code_page = data.decode(errors="ignore").isascii()
        return data.decode("cp1252" if is_code_page else "utf-8", errors="replace")
