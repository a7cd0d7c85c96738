"""The one or two earlier sentences that it takes to understand a sentence."""

from collections.abc import Sequence

from extractor.core.words import likeness
from extractor.propose.local.sentences import Sentence, size

_SHORTEST, _LONGEST = 20, 220  # bytes
_BEARS_ON = 0.1  # the likeness of their words


def context_of(sentence: Sentence, among: Sequence[Sentence]) -> list[Sentence]:
    """What it answers, and what leads up to it in its own turn."""
    earlier = [each for each in among[: among.index(sentence)] if _SHORTEST <= size(each.text) <= _LONGEST]
    own = [each for each in earlier if each.turn is sentence.turn]
    return [*_answered(sentence, earlier), *_lead_up(sentence, own)]


def _answered(sentence: Sentence, earlier: Sequence[Sentence]) -> list[Sentence]:
    exchange = sentence.exchange - 1 if sentence.by_owner else sentence.exchange
    theirs = [each for each in earlier if each.exchange == exchange and each.by_owner != sentence.by_owner]
    nearest = max(reversed(theirs), key=lambda each: likeness(each.telling, sentence.telling), default=None)
    if nearest and likeness(nearest.telling, sentence.telling) >= _BEARS_ON:
        return [nearest]
    return [each for each in theirs if each.asks][-1:] if sentence.by_owner else theirs[:1]


def _lead_up(sentence: Sentence, earlier: Sequence[Sentence]) -> list[Sentence]:
    """For an item of a list that is its heading, and not the item before."""
    if sentence.plain != sentence.text or (sentence.by_owner and sentence.starts_line):
        return [each for each in earlier if each.leads_in or each.line.startswith("#")][-1:]
    return [each for each in earlier if each.place == sentence.place - 1]
