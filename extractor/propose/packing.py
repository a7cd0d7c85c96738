"""Cuts a day's unread turns into chunks that each make one request."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import groupby
from typing import Self

from extractor.core.records import Turn
from extractor.verify.passages import without_narration

CHUNK_CHARS = 42_000  # large enough that the prompt is a small share, small enough that one answer holds its facts
PART_CHARS = 6_000  # a longer turn goes in parts, so that it fits a small context or the last of the budget
CONTEXT_TURNS = 4
_CONTEXT_CHARS = 800
_REPEAT_CHARS = 80  # a shorter turn is cheaper to send again than to point at
_BOLD = re.compile(r"(?<![\w*/])\*\*(\w[^*\n]{0,200}+)(?<![\s/])\*\*(?![\w/])")
_PADDING = re.compile(r"(?<=\S )  *+|(?<=\n)\s*\n|(?<=[-=─━]{3})[-=─━]++")  # of tables, paragraphs and rules
_RICH_CHARS = 400  # a person's words beyond this are mostly pasted


@dataclass(frozen=True, slots=True)
class Passage:
    """A turn, or one part of a long one."""

    turn: Turn
    part: int = 0
    parts: int = 1


@dataclass(frozen=True, slots=True)
class Chunk:
    day: date
    passages: tuple[Passage, ...]  # grouped by session, in line order
    retries: int = 0

    @property
    def sessions(self) -> list[str]:
        return list(dict.fromkeys(passage.turn.session for passage in self.passages))

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(passage.turn.key for passage in self.passages))

    @property
    def size(self) -> int:
        return _size(self.passages)

    @property
    def is_narrowest(self) -> bool:
        return len(self.sessions) == 1

    def retried(self) -> Self:
        return replace(self, retries=self.retries + 1)

    def halves(self) -> list[Self]:
        """Split between sessions if possible, else between exchanges, else between turns; or not at all."""
        for runs in (_by_session(self.passages), _exchanges(self.passages), [[each] for each in self.passages]):
            if len(runs) > 1:
                cut = sum(map(len, runs[: _middle(runs)]))
                return [replace(self, passages=self.passages[:cut]), replace(self, passages=self.passages[cut:])]
        return [self]


def pack(
    day: date, turns: Sequence[Turn], failures: Mapping[str, int], finished_parts: Callable[[str], set[int]]
) -> Iterator[Chunk]:
    """The richest conversations come first, in case the money runs out."""
    passages = [passage for turn in turns for passage in _passages(turn, finished_parts)]
    shared: list[Passage] = []
    for session in sorted(_by_session(passages), key=_richness, reverse=True):
        # What has failed before travels alone and in smaller chunks, so that it spoils nothing else.
        if failed := [passage for passage in session if failures.get(passage.turn.key)]:
            yield from _fill(day, failed, CHUNK_CHARS // 4)
        shared += [passage for passage in session if not failures.get(passage.turn.key)]
    yield from _fill(day, shared, CHUNK_CHARS)


def shortened(turn: Turn) -> Turn:
    """A context turn's end, which is what the next turn answers."""
    return turn if len(turn.text) <= _CONTEXT_CHARS else replace(turn, text="…" + turn.text[-_CONTEXT_CHARS:])


def condensed(passages: Sequence[Passage]) -> Iterator[Turn]:
    """One session's turns without what costs and teaches nothing: narration, repeats and the assistant's layout."""
    first_lines: dict[tuple[str, str], int] = {}
    in_parts = {each.turn.key for each in passages if each.parts > 1}
    for turn in without_narration([each.turn for each in passages], in_parts):
        first = first_lines.setdefault((turn.role, turn.text), turn.line)
        if first != turn.line and len(turn.text) >= _REPEAT_CHARS:
            yield replace(turn, text=f"(the same as line {first})")
        elif turn.role == "assistant":
            yield replace(turn, text=_PADDING.sub("", _BOLD.sub(r"\1", turn.text)))
        else:
            yield turn


def _fill(day: date, passages: Sequence[Passage], limit: int) -> Iterator[Chunk]:
    taken: list[Passage] = []
    room = limit
    for exchange in _exchanges(passages):
        for run in [exchange] if _size(exchange) <= limit else [[passage] for passage in exchange]:
            if taken and _size(run) > room:
                yield Chunk(day, tuple(taken))
                taken, room = [], limit
            taken += run
            room -= _size(run)
    if taken:
        yield Chunk(day, tuple(taken))


def _passages(turn: Turn, finished_parts: Callable[[str], set[int]]) -> list[Passage]:
    if len(turn.text) <= PART_CHARS:
        return [Passage(turn)]
    texts, start = [], 0
    while start < len(turn.text):
        end = start + PART_CHARS
        if end < len(turn.text):
            breaks = (turn.text.rfind(mark, end - PART_CHARS // 2, end) for mark in ("\n", ". ", "。", " "))
            end = next((found + 1 for found in breaks if found >= 0), end)
        texts.append(turn.text[start:end])
        start = end
    finished = finished_parts(turn.key)
    return [Passage(replace(turn, text=text), n, len(texts)) for n, text in enumerate(texts) if n not in finished]


def _by_session(passages: Sequence[Passage]) -> list[list[Passage]]:
    return [list(run) for _, run in groupby(passages, lambda passage: passage.turn.session)]


def _exchanges(passages: Sequence[Passage]) -> list[list[Passage]]:
    """Each starts where a person speaks after the assistant."""
    exchanges: list[list[Passage]] = []
    for passage in passages:
        turn, last = passage.turn, exchanges[-1][-1].turn if exchanges else None
        if not last or last.session != turn.session or (last.role == "assistant" and turn.role != "assistant"):
            exchanges.append([])
        exchanges[-1].append(passage)
    return exchanges


def _middle(runs: Sequence[Sequence[Passage]]) -> int:
    """How many of the runs hold half of the text; at least one is left over."""
    remaining = sum(map(_size, runs)) / 2
    for index, run in enumerate(runs[:-1], 1):
        remaining -= _size(run)
        if remaining <= 0:
            return index
    return len(runs) - 1


def _size(passages: Sequence[Passage]) -> int:
    return sum(len(passage.turn.text) for passage in passages)


def _richness(session: Sequence[Passage]) -> int:
    return sum(min(len(each.turn.text), _RICH_CHARS) for each in session if each.turn.role == "user")
