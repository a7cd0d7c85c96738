"""Tells a transcript's format from its first records. Readers are imported only as far as needed."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import msgspec

from extractor.collect.formats.lines import Line, mend
from extractor.collect.formats.reader import Reader

_LINES_TO_TRY = 200


class UnknownFormat(Exception):
    """The message says what was found instead."""


def readers() -> Iterator[type[Reader]]:
    from extractor.collect.formats.openclaw import OpenClawReader

    yield OpenClawReader
    from extractor.collect.formats.claude_code import ClaudeCodeReader

    yield ClaudeCodeReader
    from extractor.collect.formats.codex import CodexReader

    yield CodexReader
    from extractor.collect.formats.plain import PlainReader

    yield PlainReader


def detect(lines: Iterable[Line]) -> type[Reader] | None:
    """None if nothing has been written yet."""
    found = ""
    for number, _, line in islice((each for each in lines if each[2] is None or each[2].strip()), _LINES_TO_TRY):
        if record := _record(line):
            if reader := next((reader for reader in readers() if reader.recognises(record)), None):
                return reader
            if not found.startswith("its"):
                found = f"its records have the keys {', '.join(repr(key[:30]) for key in islice(record, 6))}"
        elif not (line and number == 1 and line.startswith(b"{") and not line.endswith(b"\n")):
            found = found or "it does not hold one JSON object on each line"
    if found:
        raise UnknownFormat(found)
    return None


def _record(line: bytes | None) -> dict[str, Any] | None:
    if line is None:
        return None
    try:
        record = msgspec.json.decode(line)
    except (ValueError, RecursionError):
        return _record(mended) if (mended := mend(line)) and mended != line else None
    return record if isinstance(record, dict) else None
