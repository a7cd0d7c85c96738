"""The sentences of some turns that bear on a fact. A judge is shown these, since whole turns are long and cost."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from datetime import timedelta
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from extractor.core.records import Turn
from extractor.core.words import MOSTLY, share, stems

_SENTENCE_END = re.compile(r"(?<=[^\d\s][.!?])\s+|(?<=[。！？])|\n")
_LONGEST_SENTENCE = 300
_PIECE = re.compile(rf"\S.{{0,{_LONGEST_SENTENCE}}}(?=\s|\Z)|\S{{1,{_LONGEST_SENTENCE}}}")
_MARKUP = re.compile(r"\*\*|`+|^#{1,6} |^[|:\- ]{3,}$")
_SAID_AGAIN = 0.3  # the worth of a word that a chosen sentence has already
_REMARK, _LEAD_IN = 100, 200  # characters of narration; docs/figures.md has what cutting it saves and costs
_NEW_REPLY_AFTER = timedelta(minutes=15)  # with no tool to wait for, what follows is a reminder or the like
_SHORT_REPLY = 120  # characters. "yes" and "no, the other one" share no word with what they settle


class Place(NamedTuple):
    turn: str  # its key
    sentence: int


@lru_cache(maxsize=2048)
def sentences(text: str) -> tuple[tuple[str, frozenset[str]], ...]:
    """Each with its stems."""
    plain = (" ".join(_MARKUP.sub("", each.strip()).split()) for each in _SENTENCE_END.split(text))
    return tuple((piece, stems(piece)) for each in plain for piece in _PIECE.findall(each))


def choose(turns: Sequence[Turn], about: str, characters: int, *, least: float = 0) -> set[Place]:
    """Those that share the rarest words with `about`, within about this length, and people's short replies.

    With `least`, only those that hold such a share of its words.
    """
    wanted = stems(about)
    pool = {
        Place(turn.key, number): (text, own)
        for turn in turns
        for number, (text, own) in enumerate(sentences(turn.text))
        if len(own & wanted) >= least * len(wanted)
    }
    if sum(len(text) for text, _ in pool.values()) <= characters:
        return set(pool)
    chosen = {place for turn in turns if not least and is_short_reply(turn) for place in whole(turn)}
    holding = Counter(stem for _, own in pool.values() for stem in own & wanted)
    worth = {stem: math.log(1 + len(pool) / number) for stem, number in holding.items()}
    left = {place: own & wanted for place, (_, own) in pool.items() if own & wanted and place not in chosen}
    characters -= min(sum(len(pool[place][0]) for place in chosen), characters // 2)
    while left and characters > 0:
        best = max(left, key=lambda place: math.fsum(worth[stem] for stem in left[place]))
        for stem in left.pop(best):
            worth[stem] *= _SAID_AGAIN
        chosen.add(best)
        characters -= len(pool[best][0])
    return chosen


def holding_most(turns: Sequence[Turn], text: str) -> list[Turn]:
    """The turns that have most of the text's words, if that is enough to call them its source."""
    shares = [share(text, stems(turn.text)) for turn in turns]
    return [turn for turn, own in zip(turns, shares, strict=True) if own >= max(MOSTLY, *shares)]


def without_narration(turns: Sequence[Turn], in_parts: Collection[str] = ()) -> list[Turn]:
    """Less what the assistant says between tool calls, such as "Let me look at the tests".

    A chat's short messages in a row are the reply itself. `in_parts` has the keys of long turns, whose ends are short.
    """
    if not any(turn.excerpts for turn in turns):
        return list(turns)
    kept: list[Turn] = []
    for role, run in groupby(turns, lambda turn: turn.role):
        reply = list(run)
        used_tools = any(turn.excerpts for turn in reply)
        kept += [
            turn
            for turn, then in pairwise(reply)
            if role != "assistant" or turn.key in in_parts or not _narrates(turn, then, used_tools=used_tools)
        ]
        kept.append(reply[-1])
    return kept


def _narrates(turn: Turn, then: Turn, *, used_tools: bool) -> bool:
    """A short remark with a number may be a finding."""
    if then.at - turn.at > _NEW_REPLY_AFTER and not then.excerpts:
        return False
    if turn.text.endswith((":", "：")):
        return len(turn.text) < _LEAD_IN
    return used_tools and len(turn.text) < _REMARK and not any(map(str.isdecimal, turn.text))


def is_short_reply(turn: Turn) -> bool:
    return turn.role != "assistant" and len(turn.text) <= _SHORT_REPLY


def whole(turn: Turn) -> list[Place]:
    return [Place(turn.key, number) for number in range(len(sentences(turn.text)))]


def shown(turn: Turn, chosen: set[Place], gap: str = "…") -> str:
    """The turn's chosen sentences on one line, with a mark for each gap. Empty if it has none."""
    runs = groupby(enumerate(sentences(turn.text)), lambda each: (turn.key, each[0]) in chosen)
    pieces = [" ".join(text for _, (text, _) in run) if is_chosen else gap for is_chosen, run in runs]
    return "" if pieces == [gap] else " ".join(filter(None, pieces))
