"""The turns of one session, read only when they are needed."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from extractor.core.records import Turn
from extractor.core.words import normalize
from extractor.propose.local.reading.language import detect
from extractor.propose.local.reading.passages import Passage
from extractor.verify.text.tokens import tokenize

_SAMPLED_TURNS = 12
_SAMPLE = 300  # characters of each, to tell the language of turns too short to show their own


class Session:
    def __init__(self, name: str, turns: Iterable[Turn]) -> None:
        self.name = name
        self.turns = sorted({turn.key: turn for turn in turns}.values(), key=lambda turn: (turn.line, turn.at))
        self._places = {turn.key: place for place, turn in enumerate(self.turns)}
        self._passages: dict[str, Passage] = {}

    @cached_property
    def _language(self) -> str:
        return detect(tokenize(normalize(" ".join(turn.text[:_SAMPLE] for turn in self.turns[:_SAMPLED_TURNS])))).code

    def passage(self, turn: Turn) -> Passage:
        if turn.key not in self._passages:
            self._passages[turn.key] = Passage(turn, turn.text, self._language)
        return self._passages[turn.key]

    def before(self, turn: Turn, count: int) -> Sequence[Turn]:
        place = self._places[turn.key]
        return self.turns[max(0, place - count) : place]

    def after(self, turn: Turn, count: int) -> Sequence[Turn]:
        place = self._places[turn.key] + 1
        return self.turns[place : place + count]
