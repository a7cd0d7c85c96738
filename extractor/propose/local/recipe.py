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

_STRETCH = 24_000  # bytes that are weighed together, in about a minute


def propose_locally(
    client: Client, turns: Sequence[Turn], context: Sequence[Turn], deadline: float
) -> Iterator[Proposed]:
    """`deadline` is on `time.monotonic()`. The answers of an unfinished exchange stay stored for the next run."""
    unread = {turn.key for turn in turns}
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
                    if time.monotonic() >= deadline:
                        return
                    facts += filter(None, [fact_of(point, sentences, writer, readers)])
            except RequestFailed as error:
                yield Proposed(facts, (), tuple(writer.answers), failed=keys, failure=str(error))
            else:
                yield Proposed(facts, keys, tuple(writer.answers))
            unread.difference_update(keys)


def _stretches(turns: Sequence[Turn], context: Sequence[Turn]) -> Iterator[list[list[Turn]]]:
    """Whole exchanges of one session. Each stretch begins with the last turn of the one before."""
    for name, own in groupby(turns, lambda turn: turn.session):
        session = {turn.key: turn for turn in (*context, *own) if turn.session == name}.values()
        stretch, room = list[list[Turn]](), _STRETCH
        for exchange in exchanges(session):
            if room <= 0:
                yield stretch
                stretch, room = [stretch[-1][-1:]], _STRETCH
            stretch.append(exchange)
            room -= sum(size(turn.text) for turn in exchange)
        yield stretch
