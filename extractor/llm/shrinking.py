"""Work that takes many requests: the one policy for fitting, retrying and shrinking them."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING, Generic, NamedTuple, Protocol, Self, TypeVar

from extractor.budget.ledger import Ledger
from extractor.budget.tokens import estimate_tokens
from extractor.core.errors import BudgetExceeded, ExtractorError
from extractor.core.settings import Settings
from extractor.llm.metering import ways_to_go_on, worst_case
from extractor.llm.protocol import Answer, Request, RequestFailed, RequestTooLarge
from extractor.llm.provider import Model

if TYPE_CHECKING:
    from extractor.llm.ask import Client

_RETRIES = 2  # of a chunk that cannot be narrowed down further
_FAILURES_IN_A_ROW = 12  # past this the fault is the model's, and smaller chunks would only cost more
# Those that are open at once each write the cache, at 1.25 times the price. A few readers more win that back.
_REQUESTS_PER_THREAD_TO_CACHE = 1.5
_QUEUED_PER_THREAD = 3  # answers are used in order; the slack keeps threads busy behind a slow one


class Chunk(Protocol):
    """What one request is about."""

    @property
    def retries(self) -> int: ...

    @property
    def is_narrowest(self) -> bool:
        """Whether a failure is surely its own, and not that of one of its parts."""

    def halves(self) -> Sequence[Self]:
        """Itself alone, if it cannot be split."""

    def retried(self) -> Self: ...


P = TypeVar("P", bound=Chunk)
R = TypeVar("R")


class Reading(NamedTuple, Generic[P, R]):
    result: R
    rest: P | None  # what the answer left undone
    useless: bool


class Task(Protocol[P, R]):
    def write(self, chunk: P, *, lean: bool = False) -> Request:
        """A lean request leaves out what it can do without, and reserves less for the answer."""

    def read(self, chunk: P, answer: Answer | RequestFailed) -> Reading[P, R]: ...


def fitted(task: Task[P, R], chunk: P, model: Model) -> Iterator[tuple[P, Request]]:
    """The chunk with its request, split until each fits the model's context."""
    for lean in (False, True):
        request = task.write(chunk, lean=lean)
        if _fits_context(request, model):
            break
        if len(halves := chunk.halves()) > 1:
            for half in halves:
                yield from fitted(task, half, model)
            return
    yield chunk, request


def within(money: int, task: Task[P, R], chunks: Iterable[P], model: Model) -> tuple[list[Request], bool]:
    """A batch's requests, shrunk where the money runs short, and whether they hold every chunk."""
    requests, enough = [], True
    for chunk in chunks:
        waiting = deque(fitted(task, chunk, model))
        while waiting:
            part, request = waiting.popleft()
            if (cost := worst_case(model, request, batch=True)) <= money:
                requests.append(request)
                money -= cost
            elif request != (lean := task.write(part, lean=True)):
                waiting.appendleft((part, lean))
            elif len(halves := part.halves()) > 1:
                waiting.extendleft((half, task.write(half, lean=True)) for half in reversed(halves))
            elif worst_case(model, replace(request, text=""), batch=True) > money:  # no text is short enough
                return requests, False
            else:
                enough = False
    return requests, enough


def out_of_money(settings: Settings) -> BudgetExceeded:
    return BudgetExceeded(f"What is left of the cap cannot pay for the remaining turns. {ways_to_go_on(settings)}")


class Asking(Generic[P, R]):
    """Yields each answer's result, with the chunk that is given up after it, if any.

    Mark an answer as applied before taking the next, or a retry would find it again. BudgetExceeded and
    ModelUnavailable are raised only after every answer that was bought has been yielded.
    """

    def __init__(self, client: "Client", task: Task[P, R]) -> None:
        self._client, self._task, self._settings = client, task, client.workspace.settings
        self._again: deque[P] = deque()
        self._failures_in_a_row = 0
        self._are_many = False

    def about(self, chunks: Iterable[P]) -> Iterator[tuple[R, P | None]]:
        fresh = iter(chunks := list(chunks))
        self._are_many = len(chunks) > _REQUESTS_PER_THREAD_TO_CACHE * self._settings.concurrency
        try:
            yield from self._concurrently(fresh)
        except BudgetExceeded as first:
            if not (yield from self._with_what_is_left(fresh)):  # the first shortfall's figures are out of date by now
                raise out_of_money(self._settings) from first

    def _next(self, fresh: Iterator[P]) -> P | None:
        return self._again.popleft() if self._again else next(fresh, None)

    def _ask(self, request: Request) -> Answer | RequestFailed:
        try:
            return self._client.ask(replace(request, is_one_of_many=self._are_many))
        except RequestFailed as error:
            return error

    def _concurrently(self, fresh: Iterator[P]) -> Iterator[tuple[R, P | None]]:
        pool, most = ThreadPoolExecutor(self._settings.concurrency), self._settings.concurrency * _QUEUED_PER_THREAD
        sent: deque[tuple[P, Future[Answer | RequestFailed]]] = deque()
        stop: ExtractorError | None = None
        try:
            while True:
                while not stop and len(sent) < most and (chunk := self._next(fresh)):
                    for part, request in fitted(self._task, chunk, self._client.model):
                        sent.append((part, pool.submit(self._ask, request)))
                if not sent:
                    break
                chunk, future = sent.popleft()
                if stop and future.cancel():
                    self._again.append(chunk)
                    continue
                try:
                    yield self._take(chunk, future.result())
                except ExtractorError as error:
                    self._again.append(chunk)
                    if stop is None or isinstance(stop, BudgetExceeded):  # a failure matters more than short money
                        stop = error
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        if stop:
            raise stop

    def _with_what_is_left(self, fresh: Iterator[P]) -> Generator[tuple[R, P | None], None, bool]:
        """One lean request at a time, each as large as the money allows. Returns whether it was enough."""
        enough, model = True, self._client.model
        while chunk := self._next(fresh):
            request, left = self._task.write(chunk, lean=True), self._money_left()
            if worst_case(model, request) <= left and _fits_context(request, model):
                yield self._take(chunk, self._ask(request))
            elif len(halves := chunk.halves()) > 1:
                self._again.extendleft(reversed(halves))
            else:
                enough = False
                if worst_case(model, replace(request, text="")) > left:
                    break  # no text is short enough
        return enough

    def _money_left(self) -> int:
        with self._client.store() as db:
            return Ledger(db, self._settings).remaining() - self._client.held_back

    def _take(self, chunk: P, answer: Answer | RequestFailed) -> tuple[R, P | None]:
        """Queue what is worth another try."""
        result, rest, useless = self._task.read(chunk, answer)
        self._failures_in_a_row = self._failures_in_a_row + 1 if useless else 0
        if rest is None:
            return result, None
        too_large = isinstance(answer, RequestTooLarge) or (isinstance(answer, Answer) and answer.stop == "too-long")
        halves = rest.halves()
        if too_large and len(halves) > 1:
            self._again.extend(halves)
        elif self._failures_in_a_row > _FAILURES_IN_A_ROW or rest.retries >= _RETRIES:
            return result, rest
        else:
            stuck = rest.is_narrowest and rest == chunk
            self._again.extend(half.retried() if stuck else half for half in halves)
        return result, None


def _fits_context(request: Request, model: Model) -> bool:
    text, room = request.system + request.text, model.context_tokens - request.max_tokens
    return len(text.encode()) <= room or estimate_tokens(text) <= room
