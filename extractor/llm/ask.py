"""The one metered way to a model: reserve the worst case, send once, then settle and store the answer together."""

import logging
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from typing import Self

from extractor.budget import callers
from extractor.budget.ledger import Ledger, Payer, Shortfall
from extractor.core import database
from extractor.core.errors import BudgetExceeded, explain
from extractor.core.workspace import Workspace
from extractor.llm import answers, metering
from extractor.llm.failures import CallFailed
from extractor.llm.pacing import Pacer
from extractor.llm.protocol import Answer, Backend, ModelUnavailable, Reply, Request
from extractor.llm.provider import Model, open_backend

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.05
_PROBE_TOKENS = 2000  # what the shortest extraction asks for, so that a lower limit of the server's shows too


class Client:
    """A context manager that threads may share. `limit` bounds today's spend on a request's purpose.

    Leaving it raises ModelUnavailable if the run was halted, so that no caller can overlook that.
    """

    def __init__(self, workspace: Workspace, model: Model, run: str, *, limit: int | None = None) -> None:
        self.workspace = workspace
        self.model = model
        self.run = run
        self.limit = limit
        self.held_back = 0  # money that its calls must leave under the cap, for the judging of what they bring
        self.pacer = Pacer()
        self._resources = ExitStack()
        self._backend: Backend | None = None
        self._backend_lock = threading.Lock()
        self._store_lock = threading.Lock()
        self._turn_to_reserve = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        reason = self.pacer.reason
        self.pacer.halt("The run has ended.")
        self._resources.close()
        # An overbilled answer is returned like any other, and may have been the run's last.
        if reason and (error is None or isinstance(error, BudgetExceeded)):
            raise ModelUnavailable(reason)

    def ask(self, request: Request) -> Answer:
        """Raises BudgetExceeded, RequestTooLarge, RequestFailed or ModelUnavailable."""
        label = answers.Label.of(self.model.name, request)
        with self.store() as db:
            stored = answers.find(db, label)
        return stored or self.pacer.persist(lambda: self._attempt(request, label), lambda: self._probe(request))

    def backend(self) -> Backend:
        with self._backend_lock:
            if self._backend is None:
                self._backend = open_backend(self.model, self.workspace.settings)
                self._resources.callback(self._backend.close)
            return self._backend

    @contextmanager
    def store(self) -> Iterator[sqlite3.Connection]:
        """A connection for one step, so that none is open during a call. If the store fails, nothing more is sent."""
        try:
            with self._store_lock, closing(database.connect(self.workspace)) as db:
                yield db
        except (sqlite3.Error, OSError) as error:
            self.pacer.halt(explain(error, self.workspace))
            raise

    def _attempt(self, request: Request, label: answers.Label) -> Answer:
        backend = self.backend()
        call = None if self.model.free else self._reserve(request)  # free calls stay out of the ledger
        try:
            reply = backend.send(request)
        except BaseException as error:
            if call:
                self._close_failed(call, error)
            raise
        with self.store() as db, database.transaction(db):
            if call and (overrun := metering.book(db, self.workspace.settings, self.model, call, reply.usage)):
                self.pacer.halt(f"{overrun} The run is stopped.")
            answer = answers.store(db, label, reply)
        self._note(reply)
        return answer

    def _probe(self, rejected: Request) -> None:
        request = Request(
            "probe", rejected.system, "(no text)", min(rejected.max_tokens, _PROBE_TOKENS), rejected.schema
        )
        answer = self._attempt(request, answers.Label.of(self.model.name, request))
        with self.store() as db:
            answers.mark_applied(db, [answer.id])

    def _close_failed(self, call: int, error: BaseException) -> None:
        with self.store() as db:
            ledger = Ledger(db, self.workspace.settings)
            if isinstance(error, CallFailed) and error.kind != "unknown":
                ledger.release(call)
            else:
                ledger.keep_charged(call)

    def _note(self, reply: Reply) -> None:
        if self.model.free or (reply.usage and metering.is_credible(reply.usage)):
            self.pacer.note_answer()
        else:
            cause = f"{self.model.name} did not report its usage, so the call stays charged at its worst case."
            log.warning("%s", cause)
            self.pacer.note_unknown(cause)

    def _reserve(self, request: Request) -> int:
        """While calls that live processes have open may hand back enough, wait for them."""
        amount = metering.worst_case(self.model, request)
        patience = 2 * self.workspace.settings.timeout_seconds  # longer than any call, unless its process is frozen
        missing, deadline = 0, 0.0
        with self._turn_to_reserve:
            while True:
                try:
                    if call := self._try_to_reserve(request.purpose, amount):
                        return call
                except Shortfall as short:
                    if short.missing != missing:
                        missing, deadline = short.missing, time.monotonic() + patience
                    alive = callers.alive(self.workspace)
                    if sum(short.held[caller] for caller in alive) < missing or time.monotonic() > deadline:
                        raise BudgetExceeded(f"{short} {metering.ways_to_go_on(self.workspace.settings)}") from short
                self.pacer.wait(_POLL_SECONDS)

    def _try_to_reserve(self, purpose: str, amount: int) -> int | None:
        """None if another thread has paused or halted the run meanwhile."""
        with self.store() as db:
            payer = Payer(self.run, purpose, self.model.name, self._caller, self.limit, self.held_back)
            return Ledger(db, self.workspace.settings).reserve(payer, amount) if self.pacer.ready() else None

    @cached_property
    def _caller(self) -> str:
        return self._resources.enter_context(callers.hold(self.workspace))
