"""Reads what matters in a journal. Models write these files by hand, so they have no one shape and many are broken."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from extractor.collect.conversation.off_record import without_private
from extractor.core import files

_LARGEST_BYTES = 2**20
_NARRATIVE = (
    "summary",
    "description",
    "reasoning_summary",
    "notes",
    "diagnosis",
    "analysis",
    "report",
    "text",
    "content",
)
_TIMES = ("timestamp_start", "started_at", "timestamp", "ts", "timestamp_end", "completed_at", "created_at", "date")
_OPENING = 60  # characters by which a value is found again in the file


class Entity(NamedTuple):
    name: str
    type: str


class Journal(NamedTuple):
    narrative: dict[int, str]  # by the line on which it begins
    types: list[str]
    entities: list[Entity]
    times: list[object]  # as written, the most telling first

    @property
    def text(self) -> str:
        return "\n".join(self.narrative.values())


def read_journal(path: Path) -> Journal | None:
    """None if it is beyond repair."""
    with path.open("rb") as file:
        data = file.read(_LARGEST_BYTES + 1)
    if len(data) > _LARGEST_BYTES:
        return None
    encoding, mark = files.sniff_encoding(data)
    text = data[len(mark) :].decode(encoding, errors="replace")
    try:
        document = _parse(text)
        values = list(_values(document, ""))
    except (ValueError, RecursionError):
        return None
    records = [each for each in (document if isinstance(document, list) else [document]) if isinstance(each, dict)]
    if not records:
        return None
    heads = [head for each in records for head in (each.get("run_identity"), each) if isinstance(head, dict)]
    return Journal(
        _by_line([value for key, value in values if key in _NARRATIVE and isinstance(value, str)], text),
        [str(head[key]).lower() for head in heads for key in ("journal_type", "type") if key in head],
        [entity for key, value in values if key == "entities_observed" and (entity := _entity(value))],
        [head[key] for key in _TIMES for head in heads if key in head],
    )


def _parse(text: str) -> object:
    try:
        return json.loads(text, strict=False, object_pairs_hook=_with_repeats)
    except ValueError:
        import json_repair

        # Given objects that were appended to one another, the library would keep only the last.
        repaired = (json_repair.loads(part) for part in re.split(r"(?<=\})\s*\n(?=\{)", text))
        return [record for each in repaired for record in (each if isinstance(each, list) else [each]) if record]


def _with_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """A narrative key that is written twice keeps both values."""
    found: dict[str, object] = {}
    for key, value in pairs:
        found[key] = [found[key], value] if key in found and key.lower() in _NARRATIVE else value
    return found


def _values(node: object, key: str) -> Iterator[tuple[str, object]]:
    """Every value at any depth, in the file's order, with its key. A list's items have the list's key."""
    if isinstance(node, list):
        for item in node:
            yield from _values(item, key)
        return
    yield key, node
    if isinstance(node, dict):
        for name, value in node.items():
            yield from _values(value, str(name).lower())


def _entity(value: object) -> Entity | None:
    """Some skills give only names, and some a count in place of the list."""
    given = value if isinstance(value, dict) else {"name": value}
    name = next((given[key] for key in ("name", "label", "entity", "id") if given.get(key)), None)
    return Entity(name.strip(), str(given.get("type", "unknown"))) if isinstance(name, str) and name.strip() else None


def _by_line(values: list[str], text: str) -> dict[int, str]:
    """Values that share a line are joined, and so is one that repair has changed too much to be found."""
    found: dict[int, list[str]] = {}
    position, line = 0, 1
    for value in dict.fromkeys(value.strip() for value in values):
        opening = value.partition("\n")[0][:_OPENING]
        spellings = (json.dumps(opening, ensure_ascii=False)[1:-1], json.dumps(opening)[1:-1], opening)
        start = next((at for spelling in spellings if (at := text.find(spelling, position)) >= 0), position)
        position, line = start, line + text.count("\n", position, start)
        if said := without_private(value).strip():
            found.setdefault(line, []).append(said)
    return {line: "\n".join(said) for line, said in found.items()}
