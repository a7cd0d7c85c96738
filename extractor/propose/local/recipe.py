"""From a day's turns to proposed facts, one exchange at a time, until the time is used up."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from extractor.core.records import Turn
from extractor.llm.ask import Client
from extractor.llm.protocol import RequestFailed
from extractor.propose.local import choosing, judging
from extractor.propose.local.claims import Claim
from extractor.propose.local.exchanges import read_exchanges
from extractor.propose.local.questions import Questions
from extractor.propose.local.reading.session import Session
from extractor.propose.proposed import Proposed
from extractor.verify.exact import ExactChecks


def propose_locally(
    client: Client, turns: Sequence[Turn], context: Sequence[Turn], deadline: float
) -> Iterator[Proposed]:
    """`deadline` is on `time.monotonic()`. The answers of an unfinished exchange stay stored for the next run."""
    checks = ExactChecks([*context, *turns])
    for keys, claims in _work(turns, context):
        questions, facts = Questions(client), list[object]()
        try:
            for claim in claims:
                if time.monotonic() >= deadline:
                    return
                if fact := judging.fact_of(claim, questions, checks):
                    facts.append(fact)
        except RequestFailed as error:
            yield Proposed(facts, (), tuple(questions.answers), failed=keys, failure=str(error))
        else:
            yield Proposed(facts, keys, tuple(questions.answers))


def _work(turns: Sequence[Turn], context: Sequence[Turn]) -> Iterator[tuple[tuple[str, ...], list[Claim]]]:
    """Each exchange's unread turns, and the claims that it completes."""
    unread = {turn.key for turn in turns}
    for name, own in groupby(turns, lambda turn: turn.session):
        session = Session(name, {turn.key: turn for turn in (*context, *own) if turn.session == name}.values())
        exchanges = read_exchanges(session)
        claims: defaultdict[int, list[Claim]] = defaultdict(list)
        for claim in choosing.choose(exchanges, session):
            if any(turn.key in unread for turn in claim.turns):
                claims[claim.exchange].append(claim)
        for number, exchange in enumerate(exchanges):
            if keys := tuple(turn.key for turn in exchange.turns if turn.key in unread):
                yield keys, claims[number]
