"""A session as sentences, each of which knows where it stands."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from extractor.core.records import Turn
from extractor.verify import passages
from extractor.verify.decide import is_outsiders

_MOST_SENTENCES = 200  # of a turn
_SHORT_WORD = 3  # bytes. In most languages these are function words

_CODE_BLOCK = re.compile(r"^ *```[^`\n]*$.*?(?:^ *```|\Z)|```.*?(?:```|\Z)", re.DOTALL | re.MULTILINE)
_LINK = re.compile(r"\[([^\[\]\n]{1,200})\]\([^()\s]{1,500}\)")
_ITEM_MARK = re.compile(r"\A(?:[-*•–|>]|\d\d?[.)]) ")


@dataclass(frozen=True, eq=False)
class Sentence:
    turn: Turn
    exchange: int
    place: int  # in its turn
    text: str
    stems: frozenset[str]
    line: str  # the line that holds it, with its Markdown
    starts_line: bool

    @property
    def by_owner(self) -> bool:
        return self.turn.role != "assistant"

    @property
    def asks(self) -> bool:
        return self.text.endswith(("?", "？"))

    @property
    def leads_in(self) -> bool:
        return self.text.endswith((":", "："))

    @property
    def plain(self) -> str:
        """Without the mark of a list's item."""
        return _ITEM_MARK.sub("", self.text).rstrip(" |")

    @cached_property
    def telling(self) -> frozenset[str]:
        return telling(self.stems)


def exchanges(session: Iterable[Turn]) -> list[list[Turn]]:
    """Each starts where a person speaks after the assistant."""
    found: list[list[Turn]] = []
    for turn in session:
        if not found or (turn.role != "assistant" and found[-1][-1].role == "assistant"):
            found.append([])
        found[-1].append(turn)
    return found


def sentences_of(parts: Iterable[Sequence[Turn]]) -> list[Sentence]:
    """`parts` are exchanges, in order."""
    return [each for number, turns in enumerate(parts) for turn in _readable(turns) for each in _split(turn, number)]


def _readable(exchange: Sequence[Turn]) -> list[Turn]:
    """What others wrote, and what answers a stranger or a timer, could only wait for review."""
    people = [turn for turn in exchange if turn.role != "assistant"]
    if people and all(map(is_outsiders, people)):
        return []
    return [
        turn for turn in exchange if turn.role == "assistant" or not (is_outsiders(turn) or turn.arrival == "pasted")
    ]


def _split(turn: Turn, exchange: int) -> Iterator[Sentence]:
    lines = _LINK.sub(r"\1", _CODE_BLOCK.sub("", turn.text)).splitlines()
    found = (
        (text, stems, line.strip(), number == 0)
        for line in lines
        for number, (text, stems) in enumerate(each for each in passages.sentences(line) if each[1])
    )
    for place, parts in zip(range(_MOST_SENTENCES), found, strict=False):
        yield Sentence(turn, exchange, place, *parts)


def telling(stems: Iterable[str]) -> frozenset[str]:
    return frozenset(stem for stem in stems if size(stem) > _SHORT_WORD or not stem.isalpha())


def size(text: str) -> int:
    """In UTF-8 bytes, which follow a model's tokens in any script."""
    return len(text.encode(errors="replace"))
