"""Sends pieces through the metered client, several at a time, and retries or shrinks what does not go through."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from datetime import date

from extractor.budget.ledger import Ledger
from extractor.core.errors import BudgetExceeded, ExtractorError
from extractor.llm.ask import Client
from extractor.llm.metering import worst_case
from extractor.llm.protocol import Answer, Request, RequestFailed, RequestTooLarge
from extractor.propose.fitting import fits_context, fitted, out_of_money
from extractor.propose.outcome import interpret
from extractor.propose.packing import Piece
from extractor.propose.proposed import Proposed
from extractor.propose.requests import RequestWriter

_RETRIES = 2  # within one session; narrowing a failure down to its session is not counted
_FAILURES_IN_A_ROW = 12  # past this the fault is the model's, and smaller pieces would only cost more
_QUEUED_PER_THREAD = 3  # answers are applied in order; the slack keeps threads busy behind a slow one


class HostedProposer:
    """Iterate once. Raises BudgetExceeded or ModelUnavailable only after yielding every answer that was bought."""

    def __init__(self, client: Client, ledger: Ledger, writer: RequestWriter, concurrency: int) -> None:
        self._client, self._ledger, self._writer, self._concurrency = client, ledger, writer, concurrency
        self._again: deque[Piece] = deque()
        self._failures_in_a_row = 0

    def propose(self, pieces: Iterable[Piece]) -> Iterator[tuple[date, Proposed]]:
        fresh = iter(pieces)
        try:
            yield from self._concurrently(fresh)
        except BudgetExceeded as first:
            if not (yield from self._with_what_is_left(fresh)):  # the first shortfall's figures are out of date by now
                raise out_of_money(self._client.workspace.settings) from first

    def _next(self, fresh: Iterator[Piece]) -> Piece | None:
        return self._again.popleft() if self._again else next(fresh, None)

    def _ask(self, request: Request) -> Answer | RequestFailed:
        try:
            return self._client.ask(request)
        except RequestFailed as error:
            return error

    def _concurrently(self, fresh: Iterator[Piece]) -> Iterator[tuple[date, Proposed]]:
        pool = ThreadPoolExecutor(self._concurrency)
        sent: deque[tuple[Piece, Future[Answer | RequestFailed]]] = deque()
        stop: ExtractorError | None = None
        try:
            while True:
                while not stop and len(sent) < self._concurrency * _QUEUED_PER_THREAD and (piece := self._next(fresh)):
                    for part, request in fitted(piece, self._writer, self._client.model):
                        sent.append((part, pool.submit(self._ask, request)))
                if not sent:
                    break
                piece, future = sent.popleft()
                if stop and future.cancel():
                    self._again.append(piece)
                    continue
                try:
                    yield piece.day, self._judge(piece, future.result())
                except ExtractorError as error:
                    self._again.append(piece)
                    if stop is None or isinstance(stop, BudgetExceeded):  # a failure matters more than short money
                        stop = error
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        if stop:
            raise stop

    def _with_what_is_left(self, fresh: Iterator[Piece]) -> Generator[tuple[date, Proposed], None, bool]:
        """One lean request at a time, each as large as the money allows. Returns whether it was enough."""
        enough = True
        while piece := self._next(fresh):
            request = self._writer.write(piece, lean=True)
            affordable = worst_case(self._client.model, request) <= self._ledger.remaining()
            if affordable and fits_context(request, self._client.model):
                yield piece.day, self._judge(piece, self._ask(request))
            elif len(halves := piece.halves()) > 1:
                self._again.extendleft(reversed(halves))
            else:
                enough = False
                if worst_case(self._client.model, replace(request, text="")) > self._ledger.remaining():
                    break  # no text is short enough
        return enough

    def _judge(self, piece: Piece, result: Answer | RequestFailed) -> Proposed:
        """Queue what is worth another try, and name the turns that are not."""
        if isinstance(result, Answer):
            proposed = interpret(result)
        else:
            proposed = Proposed([], (), failure=str(result).rstrip("."))
        self._failures_in_a_row = 0 if proposed.facts or not proposed.failure else self._failures_in_a_row + 1
        rest = _unfinished(piece, proposed)
        if not rest.passages:
            return proposed
        too_large = isinstance(result, RequestTooLarge) or (isinstance(result, Answer) and result.stop == "too-long")
        halves = rest.halves()
        if too_large and len(halves) > 1:
            self._again.extend(halves)
        elif self._failures_in_a_row > _FAILURES_IN_A_ROW or rest.retries >= _RETRIES:
            return replace(proposed, failed=rest.keys)
        else:
            stuck = len(rest.sessions) == 1 and rest.passages == piece.passages
            retries = rest.retries + 1 if stuck else rest.retries
            self._again.extend(replace(half, retries=retries) for half in halves)
        return proposed


def _unfinished(piece: Piece, proposed: Proposed) -> Piece:
    finished = {(key, 0) for key in proposed.covers} | {(key, part) for key, part, _ in proposed.parts}
    passages = tuple(each for each in piece.passages if (each.turn.key, each.part) not in finished)
    return replace(piece, passages=passages)
