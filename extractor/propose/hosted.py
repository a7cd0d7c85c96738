"""Sends pieces through the metered door, several at a time, and retries or shrinks what does not go through."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from datetime import date

from extractor.budget.ledger import Ledger
from extractor.budget.tokens import estimate_tokens
from extractor.core.errors import BudgetExceeded, ExtractorError
from extractor.core.settings import Settings
from extractor.llm.choice import Model
from extractor.llm.door import Door
from extractor.llm.metering import worst_case
from extractor.llm.protocol import Answer, Request, RequestFailed, RequestTooLarge
from extractor.propose.outcome import interpret
from extractor.propose.packing import Piece
from extractor.propose.proposed import Proposed
from extractor.propose.requests import RequestWriter

_RETRIES = 2  # within one session; narrowing a failure down to its session is not counted
_FAILURES_IN_A_ROW = 12  # past this the fault is the model's, and smaller pieces would only cost more
_QUEUED_PER_THREAD = 3  # answers are applied in order; the slack keeps threads busy behind a slow one


def fitted(piece: Piece, writer: RequestWriter, model: Model) -> Iterator[tuple[Piece, Request]]:
    """The piece with its request, split until each fits the model's context."""
    for lean in (False, True):
        request = writer.write(piece, lean=lean)
        if _fits(request, model):
            break
        if len(halves := piece.halves()) > 1:
            for half in halves:
                yield from fitted(half, writer, model)
            return
    yield piece, request


def within(money: int, pieces: Iterable[Piece], writer: RequestWriter, model: Model) -> tuple[list[Request], bool]:
    """A batch's requests, shrunk where the money runs short, and whether they hold every piece."""
    requests, enough = [], True
    for piece in pieces:
        waiting = deque(fitted(piece, writer, model))
        while waiting:
            part, request = waiting.popleft()
            if (cost := worst_case(model, request, batch=True)) <= money:
                requests.append(request)
                money -= cost
            elif request != (lean := writer.write(part, lean=True)):
                waiting.appendleft((part, lean))
            elif len(halves := part.halves()) > 1:
                waiting.extendleft((half, writer.write(half, lean=True)) for half in reversed(halves))
            elif worst_case(model, replace(request, text=""), batch=True) > money:
                return requests, False
            else:
                enough = False
    return requests, enough


def out_of_money(settings: Settings) -> BudgetExceeded:
    return BudgetExceeded(
        f"What is left of the cap cannot pay for the remaining turns. Run again after midnight ({settings.timezone}), "
        "raise `daily_budget_usd`, or use a free model with --model local."
    )


def _fits(request: Request, model: Model) -> bool:
    text, room = request.system + request.text, model.context_tokens - request.max_tokens
    return len(text.encode()) <= room or estimate_tokens(text) <= room


class HostedProposer:
    """Iterate once. Raises BudgetExceeded or ModelUnavailable only after yielding every answer that was bought."""

    def __init__(self, door: Door, ledger: Ledger, writer: RequestWriter, concurrency: int) -> None:
        self._door, self._ledger, self._writer, self._concurrency = door, ledger, writer, concurrency
        self._again: deque[Piece] = deque()
        self._failures_in_a_row = 0

    def propose(self, pieces: Iterable[Piece]) -> Iterator[tuple[date, Proposed]]:
        fresh = iter(pieces)
        try:
            yield from self._concurrently(fresh)
        except BudgetExceeded as first:
            if not (yield from self._with_what_is_left(fresh)):  # the first shortfall's figures are out of date by now
                raise out_of_money(self._door.workspace.settings) from first

    def _next(self, fresh: Iterator[Piece]) -> Piece | None:
        return self._again.popleft() if self._again else next(fresh, None)

    def _concurrently(self, fresh: Iterator[Piece]) -> Iterator[tuple[date, Proposed]]:
        pool = ThreadPoolExecutor(self._concurrency)
        sent: deque[tuple[Piece, Future[Answer]]] = deque()
        stop: ExtractorError | None = None
        try:
            while True:
                while not stop and len(sent) < self._concurrency * _QUEUED_PER_THREAD and (piece := self._next(fresh)):
                    for part, request in fitted(piece, self._writer, self._door.model):
                        sent.append((part, pool.submit(self._door.ask, request)))
                if not sent:
                    break
                piece, future = sent.popleft()
                if stop and future.cancel():
                    self._again.append(piece)
                    continue
                try:
                    yield piece.day, self._judge(piece, future.result())
                except RequestFailed as error:
                    yield piece.day, self._judge(piece, error)
                except ExtractorError as error:
                    self._again.append(piece)
                    stop = error if stop is None or isinstance(stop, BudgetExceeded) else stop
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        if stop:
            raise stop

    def _with_what_is_left(self, fresh: Iterator[Piece]) -> Generator[tuple[date, Proposed], None, bool]:
        """One lean request at a time, each as large as the money allows. Returns whether it was enough."""
        enough = True
        while piece := self._next(fresh):
            request = self._writer.write(piece, lean=True)
            affordable = worst_case(self._door.model, request) <= self._ledger.remaining()
            if affordable and _fits(request, self._door.model):
                try:
                    yield piece.day, self._judge(piece, self._door.ask(request))
                except RequestFailed as error:
                    yield piece.day, self._judge(piece, error)
            elif len(halves := piece.halves()) > 1:
                self._again.extendleft(reversed(halves))
            else:
                enough = False
                if worst_case(self._door.model, replace(request, text="")) > self._ledger.remaining():
                    break
        return enough

    def _judge(self, piece: Piece, result: Answer | RequestFailed) -> Proposed:
        """Queue what is worth another try, and name the turns that are not."""
        if isinstance(result, Answer):
            proposed = interpret(result)
        else:
            proposed = Proposed([], (), failure=str(result).rstrip("."))
        self._failures_in_a_row = 0 if proposed.facts or not proposed.failure else self._failures_in_a_row + 1
        finished = {(key, 0) for key in proposed.covers} | {(key, part) for key, part, _ in proposed.parts}
        rest = replace(piece, passages=tuple(p for p in piece.passages if (p.turn.key, p.part) not in finished))
        if not rest.passages:
            return proposed
        too_large = isinstance(result, RequestTooLarge) or (isinstance(result, Answer) and result.stop == "too-long")
        halves = rest.halves()
        if too_large and len(halves) > 1:
            self._again.extend(halves)
        elif self._failures_in_a_row > _FAILURES_IN_A_ROW or rest.retries >= _RETRIES:
            return replace(proposed, failed=rest.keys)
        else:
            retries = rest.retries + (len(rest.sessions) == 1 and not finished)
            self._again.extend(replace(half, retries=retries) for half in halves)
        return proposed
