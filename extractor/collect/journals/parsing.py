"""Reads what matters in a journal. Models write these files by hand, so they have no one shape and many are broken."""

import codecs
import json
import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple

from extractor.agents.shared.lines import encoding_of
from extractor.collect.conversation.off_record import without_private
from extractor.collect.formats.mending import decode_leniently

LARGEST_BYTES = 2**20
_LONGEST_REPAIRED = 2**16  # characters; on unclosed brackets the repairing library takes 0.1 ms for each
_MOST_PASSAGES_PLACED = 1_000  # each may cost a search of the whole file
_OPENING = 60  # characters by which a passage is found again in the file
_NARRATIVE = (
    "summary", "description", "reasoning_summary", "notes", "diagnosis", "analysis", "report", "text", "content"
)  # fmt: skip
# What a skill ran, was given or fetched is not its own account.
_COPIED = r"(?:^|_)(?:command|cmd|prompt|query|input|output|stdout|stderr|error|traceback|body|snippet|raw|quote)s?$"
_PROSE = r"(?<!\S)(?:[^\W\d_]++[,.;:'’-]?\w?\s++){5}[^\W\d_]|[\u3040-\u9fff]{12}"
_TIMES = ("timestamp_start", "started_at", "timestamp", "ts", "timestamp_end", "completed_at", "created_at", "date")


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
    """None if it is too large or beyond repair."""
    with path.open("rb") as file:
        data = file.read(LARGEST_BYTES + 1)
    if len(data) > LARGEST_BYTES:
        return None
    text = _decode(data)
    try:
        records = [_lower_keys(each) for each in _parse(text) if isinstance(each, dict)]
    except (ValueError, RecursionError):
        return None
    if not records:
        return None
    values = list(_values(records))
    heads = [head for each in records for head in (_lower_keys(each.get("run_identity")), each)]
    return Journal(
        narrative=_narrative([(key, value) for key, value in values if isinstance(value, str)], text),
        types=[_word(head[key]).lower() for head in heads for key in ("journal_type", "type") if key in head],
        entities=[entity for key, value in values if key == "entities_observed" and (entity := _entity(value))],
        times=[head[key] for key in _TIMES for head in heads if key in head],
    )


def _decode(data: bytes) -> str:
    encoding = encoding_of(data)
    is_utf8 = encoding.startswith("utf-8")
    text = decode_leniently(data.removeprefix(codecs.BOM_UTF8)) if is_utf8 else data.decode(encoding, errors="replace")
    return re.sub(r"\r\n?", "\n", text)


def _parse(text: str) -> list[object]:
    """The one object, or an array's items, or objects that were appended to one another."""
    try:
        documents = [json.loads(text, strict=False, object_pairs_hook=_with_repeats)]
    except ValueError:
        if len(text) > _LONGEST_REPAIRED:
            raise
        import json_repair

        # Of appended objects the library would keep only the last.
        documents = [json_repair.loads(part) for part in re.split(r"(?<=\})\s*\n(?=\{)", text)]
        documents = [each for each in documents if each]
    return [record for each in documents for record in (each if isinstance(each, list) else [each])]


def _with_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """A narrative key that is written twice keeps both values."""
    found: dict[str, object] = {}
    for written, value in pairs:
        key = written.lower()
        found[key] = [found[key], value] if key in found and key in _NARRATIVE else value
    return found


def _lower_keys(value: object) -> dict[str, object]:
    return {str(key).lower(): item for key, item in value.items()} if isinstance(value, dict) else {}


def _values(document: object) -> Iterator[tuple[str, object]]:
    """Every value at any depth, in the file's order, with its key. A list's items have the list's key."""
    unvisited: list[tuple[str, object]] = [("", document)]
    while unvisited:
        key, node = unvisited.pop()
        if isinstance(node, list):
            unvisited += [(key, item) for item in reversed(node)]
        else:
            yield key, node
            unvisited += reversed(_lower_keys(node).items())


def _entity(value: object) -> Entity | None:
    """Some skills give only names, and some a count in place of the list."""
    given = _lower_keys(value) or {"name": value}
    name = next((_word(given[key]) for key in ("name", "label", "entity", "id") if given.get(key)), "")
    return Entity(name, _word(given.get("type")) or "unknown") if name else None


def _word(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""


def _narrative(strings: list[tuple[str, str]], text: str) -> dict[int, str]:
    """What stands under the usual keys, and whatever reads as prose under a skill's own.

    The two are never joined, as a turn is known by its text: a passage whose line is taken gets the next free one.
    """
    usual = [value for key, value in strings if key in _NARRATIVE]
    others = (value for key, value in strings if key not in _NARRATIVE and not re.search(_COPIED, key))
    found, told, free = _by_line(usual, text), set(usual), 0
    for line, passage in _by_line([each for each in others if each not in told and _is_prose(each)], text).items():
        free = next(number for number in count(max(line, free)) if number not in found)
        found[free] = passage
    return dict(sorted(found.items()))


def _is_prose(value: str) -> bool:
    """A run of words, as no id, path or status has."""
    return re.search(_PROSE, value) is not None


def _by_line(passages: list[str], text: str) -> dict[int, str]:
    """Passages that share a line are joined, and so is one that repair has changed too much to be found."""
    found: dict[int, list[str]] = {}
    position, line = 0, 1
    for number, passage in enumerate(dict.fromkeys(each.strip() for each in passages)):
        start = _start_of(passage, text, position) if number < _MOST_PASSAGES_PLACED else position
        position, line = start, line + text.count("\n", position, start)
        if said := without_private(passage).strip():
            found.setdefault(line, []).append(said)
    return {line: "\n".join(said) for line, said in found.items()}


def _start_of(passage: str, text: str, position: int) -> int:
    """Where it is written, from `position` on; `position` if that cannot be told."""
    opening = passage.partition("\n")[0][:_OPENING]
    spellings = json.dumps(opening, ensure_ascii=False)[1:-1], json.dumps(opening)[1:-1], opening
    return next((at for each in dict.fromkeys(spellings) if (at := text.find(each, position)) >= 0), position)
