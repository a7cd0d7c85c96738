"""Tells a transcript's format from its first records."""

from collections.abc import Iterable
from functools import partial
from itertools import islice
from typing import Any

import msgspec

from extractor import agents
from extractor.agents.shared.agent import Agent
from extractor.agents.shared.lines import LINE_LIMIT, Line
from extractor.collect.formats.mending import holds_nothing, mend

_LINES_TO_TRY = 200
_KEYS_SHOWN = 6
_TOO_LONG = b"(too long)"  # stands for a line past the limit


class UnknownFormat(Exception):
    """The message says what was found instead."""


def detect(lines: Iterable[Line], path: str) -> Agent:
    """Any agent will do for a file that has no whole record yet."""
    not_blank = (line or _TOO_LONG for _, _, line in lines if line is None or not holds_nothing(line))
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
    if first_line == _TOO_LONG and not keys:
        return f"its first line is over the limit of {LINE_LIMIT // 2**20} MiB. Put each record on a line of its own"
    if keys:
        return f"its records have the keys {', '.join(repr(key[:30]) for key in keys[:_KEYS_SHOWN])}"
    return "it does not hold one JSON object on each line"
