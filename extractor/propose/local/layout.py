"""What a sentence's place in the conversation says of it, as numbers. A change here needs `make train`."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from extractor.propose.local.encoders import Vectors
from extractor.propose.local.sentences import Sentence, size

_SHORT = 30  # bytes
_ECHOED_WORDS = 4
_NUMBERED = re.compile(r"\d+[.)]")
_IDENTIFIER = re.compile(r"\w[_./-]\w|[a-z][A-Z]|--\w")


def signs(sentences: Sequence[Sentence]) -> Vectors:
    """A row for each. The owner's and the assistant's fill different halves, as a sign means different things."""
    turns = [list(own) for _, own in groupby(sentences, lambda each: each.turn.key)]
    said: defaultdict[tuple[int, bool], list[Sentence]] = defaultdict(list)
    for each in sentences:
        said[each.exchange, each.by_owner].append(each)
    words = defaultdict(frozenset[str], {who: _words(own) for who, own in said.items()})
    in_turns = Counter(word for turn in turns for word in _words(turn))
    rows = []
    for turn in turns:
        exchange, by_owner = turn[0].exchange, turn[0].by_owner
        of_turn = _of_turn(turn, said[exchange, False], said[exchange + 1, True])
        for each in turn:
            echoes = (words[exchange, not by_owner], words[exchange + 1, True])
            row = [
                *of_turn,
                *_of_form(each),
                each is turn[-1],
                *(min(len(each.telling & heard) / _ECHOED_WORDS, 1) for heard in echoes),
                sum(in_turns[word] > 1 for word in each.telling) / max(len(each.telling), 1),
            ]
            rows.append([sign * is_theirs for is_theirs in (by_owner, not by_owner) for sign in row])
    return np.array(rows, dtype=np.float32)


def _words(sentences: Sequence[Sentence]) -> frozenset[str]:
    return frozenset(word for each in sentences for word in each.telling)


def _of_turn(turn: Sequence[Sentence], answer: Sequence[Sentence], reply: Sequence[Sentence]) -> list[float]:
    """`answer` is all that the assistant says in the exchange, and `reply` is what the owner says next."""
    used_tools, closes = any(each.turn.excerpts for each in answer), bool(answer) and answer[-1] is turn[-1]
    return [
        1,
        bool(turn[0].turn.excerpts),
        used_tools,
        closes,
        closes and used_tools,
        math.log(len(turn)) / 2,
        any(each.asks for each in turn),
        any(each.asks for each in reply),
        sum(size(each.text) for each in reply) < _SHORT,
    ]


def _of_form(sentence: Sentence) -> list[float]:
    text, line = sentence.text, sentence.line
    return [
        math.log1p(sentence.place) / 2,
        math.log(size(text) / _SHORT) - 1,
        size(text) < _SHORT,
        sentence.leads_in,
        sentence.asks,
        sentence.starts_line,
        *(line.startswith(mark) for mark in (("- ", "* "), "|", "#")),
        bool(_NUMBERED.match(line)),
        "**" in line,
        "`" in line,
        any(map(str.isdecimal, text)),
        bool(_IDENTIFIER.search(text)),
    ]
