"""The last line of a shared learned.md. It says which log entries the file was made from, and that it is whole."""

import re
from collections.abc import Mapping, Sequence

from extractor.memory.markdown.document import Document

_STAMP = re.compile(r"\s*<!-- sync: ([^<>]*) -->\s*")
_COUNT = re.compile(r"([0-9a-f]{8})=(\d{1,12})")


def render(vector: Mapping[str, int]) -> str:
    return f"<!-- sync: {' '.join(f'{machine}={number}' for machine, number in sorted(vector.items()))} -->"


def render_unsettled(machine: str) -> str:
    """For a file that lacks lines by accident, which no other machine may take for deleted."""
    return f"<!-- sync: unsettled on {machine} -->"


def found_in(document: Document) -> list[str]:
    return [stamp[1] for line in document.lines if "sync: " in line and (stamp := _STAMP.fullmatch(line))]


def vector_in(stamps: Sequence[str]) -> dict[str, int] | None:
    """None unless there is just one, and it can be read."""
    counts = [_COUNT.fullmatch(word) for word in stamps[0].split()] if len(stamps) == 1 else []
    return {count[1]: int(count[2]) for count in counts if count} if counts and all(counts) else None


def take_out(document: Document) -> None:
    indexes = [index for index, line in enumerate(document.lines) if "sync: " in line and _STAMP.fullmatch(line)]
    if indexes and indexes[-1] == len(document.lines) - 1:
        document.open_ended = False
    document.delete({*indexes, *(index - 1 for index in indexes if document.is_blank(index - 1))})


def put_on(content: bytes, stamp: str) -> bytes:
    document = Document(content)
    document.insert(len(document.lines), ["", stamp])
    document.open_ended = False
    return document.to_bytes()
