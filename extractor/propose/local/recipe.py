"""From a day's turns to proposed facts, one exchange at a time, until the time is used up."""

import time
from collections.abc import Iterator, Sequence
from itertools import groupby

from extractor.core.records import Turn
from extractor.llm.ask import Client
from extractor.llm.protocol import RequestFailed
from extractor.propose.local import classifiers, first_pass
from extractor.propose.local.facts import fact_of
from extractor.propose.local.sentences import exchanges, sentences_of, size
from extractor.propose.local.wording import Writer
from extractor.propose.requests import Proposed

CONTEXT_TURNS = 200  # enough to find who began the exchange
_STRETCH = 24_000  # bytes that are weighed together, in about a minute


def propose_locally(
    client: Client, turns: Sequence[Turn], context: Sequence[Turn], deadline: float
) -> Iterator[Proposed]:
    """`deadline` is on `time.monotonic()`. The answers of an unfinished exchange stay stored for the next run."""
    unread, has_finished_any = {turn.key for turn in turns}, False
    for stretch in _stretches(turns, context):
        if time.monotonic() >= deadline:
            return
        readers = classifiers.load("meaning" if client.workspace.settings.small_models else "spelling")
        sentences = sentences_of(stretch)
        weighed = first_pass.weigh(sentences, readers)
        points = first_pass.choose([each for each in weighed if each.sentence.turn.key in unread], readers)
        for number, exchange in enumerate(stretch):
            if not (keys := tuple(turn.key for turn in exchange if turn.key in unread)):
                continue
            writer, facts = Writer(client), list[object]()
            try:
                for point in (each for each in points if each.sentence.exchange == number):
                    if time.monotonic() >= deadline and has_finished_any:  # or each run might only weigh
                        return
                    facts += filter(None, [fact_of(point, sentences, writer, readers)])
            except RequestFailed as error:
                yield Proposed(facts, (), tuple(writer.answers), failed=keys, failure=str(error))
            else:
                yield Proposed(facts, keys, tuple(writer.answers))
            unread.difference_update(keys)
            has_finished_any = True


def _stretches(turns: Sequence[Turn], context: Sequence[Turn]) -> Iterator[list[list[Turn]]]:
    """The exchanges of a part of one session, after a little of what came before."""
    for name, own in groupby(turns, lambda turn: turn.session):
        stretch, room = _lead_in([turn for turn in context if turn.session == name]), _STRETCH
        for turn in own:
            if room <= 0:
                yield exchanges(stretch)
                stretch, room = _lead_in(stretch), _STRETCH
            stretch.append(turn)
            room -= size(turn.text)
        yield exchanges(stretch)


def _lead_in(earlier: Sequence[Turn]) -> list[Turn]:
    """The last turn, and the people's that it answers: they say whose exchange it is."""
    last = exchanges(earlier)[-1] if earlier else []
    return [turn for turn in last if turn.role != "assistant" or turn is last[-1]]
