"""Anthropic's Message Batches, at half price.

A batch and its reservations are recorded before it is sent, and each result is settled and stored in one transaction,
so whatever a crash interrupts, `collect` can finish.
"""

import json
import logging
import os
import sqlite3
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, cast

from extractor.budget.ledger import Ledger, Payer, Shortfall
from extractor.core import clock, locks
from extractor.core.database import transaction
from extractor.core.errors import UsageError
from extractor.core.settings import Settings
from extractor.core.terminal import count
from extractor.core.workspace import Workspace
from extractor.llm import answers, choice, metering
from extractor.llm.ask import Client
from extractor.llm.failures import CallFailed
from extractor.llm.protocol import Reply, Request
from extractor.llm.provider import Model, open_backend

if TYPE_CHECKING:
    from extractor.llm.providers.anthropic import AnthropicBackend, BatchResult


log = logging.getLogger(__name__)

_MOST_REQUESTS = 250  # keeps even the largest requests under the provider's 256 MB a batch

FIRST_POLL_SECONDS = 0.5  # doubles with each poll
_LONGEST_POLL_SECONDS = 60
_FAILED_POLLS_IN_A_ROW = 4
_LIFETIME = timedelta(hours=25)  # the provider ends every batch within 24
_LISTING_DELAY = timedelta(minutes=10)  # a batch that is still not listed after this long never arrived
# Stored as the answer, so that its turns or facts count a failure and are given up in the end, as after a bad answer.
_FAILED = Reply("", "failed", None)


def submit(client: Client, requests: Sequence[Request]) -> list[Request]:
    """Reserve and submit, in order. Returns the requests that the cap left out.

    The client's model is a `claude-*` one. Raises RequestFailed or ModelUnavailable.
    """
    left_out: list[Request] = []
    with locks.named_lock(client.workspace, "batch"):
        for start in range(0, len(requests), _MOST_REQUESTS):
            left_out += _submit(client, requests[start : start + _MOST_REQUESTS])
    return left_out


def in_flight(db: sqlite3.Connection, purpose: str | None = None) -> set[str]:
    """The keys of the turns that open batches cover."""
    query = "SELECT value FROM batch_items, json_each(covers) WHERE ?1 IS NULL OR purpose = ?1"
    return {row[0] for row in db.execute(query, (purpose,))}


def is_any_open(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM batches").fetchone() is not None


def notes(db: sqlite3.Connection, purpose: str) -> list[Any]:
    """Those of the requests in open batches."""
    return [json.loads(note) for (note,) in db.execute("SELECT note FROM batch_items WHERE purpose = ?", (purpose,))]


def _submit(client: Client, requests: Sequence[Request]) -> list[Request]:
    backend = cast("AnthropicBackend", client.backend())

    def attempt() -> list[Request]:
        batch = os.urandom(8).hex()
        with client.store() as db, transaction(db):
            items, left_out = _record(client, db, batch, requests)
        if items:
            _create(client, backend, batch, items)
        return left_out

    return client.pacer.persist(attempt)


def _record(
    client: Client, db: sqlite3.Connection, batch: str, requests: Sequence[Request]
) -> tuple[dict[str, Request], list[Request]]:
    """Reserve for the requests that fit. Returns them by their ids, and the others."""
    model, ledger = client.model, Ledger(db, client.workspace.settings)
    row = (batch, model.name, model.address, clock.stamp(clock.now()))
    db.execute("INSERT INTO batches (id, model, address, created_at) VALUES (?, ?, ?, ?)", row)
    items: dict[str, Request] = {}
    left_out = []
    for request in requests:
        label = answers.Label.of(model.name, request)
        asked = db.execute("SELECT 1 FROM batch_items WHERE digest = ?", (label.digest,)).fetchone()
        if asked or answers.find(db, label):
            continue
        payer = Payer(client.run, request.purpose, model.name, limit=client.limit)
        try:
            call = None if model.free else ledger.reserve(payer, metering.worst_case(model, request, batch=True))
        except Shortfall:
            left_out.append(request)
            continue
        items[custom_id := f"{batch}-{len(items)}"] = request
        db.execute("INSERT INTO batch_items VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (custom_id, batch, call, *label))
    if not items:
        db.execute("DELETE FROM batches WHERE id = ?", (batch,))
    return items, left_out


def _create(client: Client, backend: "AnthropicBackend", batch: str, items: dict[str, Request]) -> None:
    try:
        remote_id = backend.create_batch(items)
    except CallFailed as failure:
        if failure.kind == "unknown":  # sending it again could buy it twice
            message = f"{failure} The batch may have arrived: its money stays reserved, and the next run looks for it."
            raise CallFailed("fatal", message) from None
        with client.store() as db:
            close_batch(db, client.workspace.settings, batch, billed=False)
        raise
    with client.store() as db:
        db.execute("UPDATE batches SET remote_id = ? WHERE id = ?", (remote_id, batch))
    log.info("Submitted batch %s.", remote_id)


def collect(workspace: Workspace, db: sqlite3.Connection, *, wait: bool) -> list[str]:
    """Turn ended batches into stored answers; with `wait`, until none is open. Returns the problems."""
    problems: list[str] = []
    failed_polls, pause = 0, FIRST_POLL_SECONDS
    while is_any_open(db):
        with locks.named_lock(workspace, "batch"):  # a batch that is being submitted would look lost
            obstacles = _poll(workspace.settings, db, problems)
        failed_polls = failed_polls + 1 if obstacles else 0
        running = [row["created_at"] for row in db.execute("SELECT created_at FROM batches")]
        if not wait or not running or failed_polls >= _FAILED_POLLS_IN_A_ROW:
            return problems + obstacles
        if max(running) < clock.stamp(clock.now() - _LIFETIME) and not obstacles:
            return [*problems, "A batch is still running after more than a day. Look at it in Anthropic's console."]
        if pause == FIRST_POLL_SECONDS:
            log.info("Waiting for the batch, which can take up to a day. If you interrupt, the next run collects it.")
        time.sleep(pause)
        pause = min(pause * 2, _LONGEST_POLL_SECONDS)
    return problems


def close_batch(db: sqlite3.Connection, settings: Settings, batch: str, *, billed: bool) -> None:
    """Give up the batch's unanswered items, whose turns are then pending again."""
    ledger = Ledger(db, settings)
    with transaction(db):
        for (call,) in db.execute(
            "SELECT call FROM batch_items WHERE batch = ? AND call NOT NULL", (batch,)
        ).fetchall():
            (ledger.keep_charged if billed else ledger.release)(call)
        db.execute("DELETE FROM batches WHERE id = ?", (batch,))


def _poll(settings: Settings, db: sqlite3.Connection, problems: list[str]) -> list[str]:
    """Look at each open batch once. Returns what kept us from looking."""
    obstacles = []
    for row in db.execute("SELECT * FROM batches ORDER BY rowid").fetchall():
        try:
            model = replace(choice.describe(row["model"], settings, "an open batch"), address=row["address"])
            model.provider.require_access(model)
            with closing(cast("AnthropicBackend", open_backend(model, settings))) as backend:
                _OpenBatch(db, settings, model, backend, row, problems).advance()
        except (CallFailed, UsageError) as error:
            obstacles.append(f"Cannot collect batch {row['remote_id'] or row['id']}; it stays open. {error}")
    return obstacles


class _OpenBatch:
    def __init__(
        self,
        db: sqlite3.Connection,
        settings: Settings,
        model: Model,
        backend: "AnthropicBackend",
        row: sqlite3.Row,
        problems: list[str],
    ) -> None:
        self._db, self._settings, self._model, self._backend, self._problems = db, settings, model, backend, problems
        self._id: str = row["id"]
        self._remote_id: str | None = row["remote_id"]
        self._created_at = datetime.fromisoformat(row["created_at"])

    def advance(self) -> None:
        try:
            remote_id = self._remote_id or self._find()
            if remote_id and (state := self._backend.batch(remote_id)).ended:
                self._take_results(remote_id, self._backend.batch_results(remote_id) if state.has_results else ())
        except CallFailed as failure:
            if failure.status not in (404, 405):
                raise
            close_batch(self._db, self._settings, self._id, billed=True)
            self._problems.append(
                f"The provider cannot find batch {self._remote_id or self._id}: it is too old, was deleted, or "
                "belongs to another key. It stays charged, and its turns are pending again."
            )

    def _find(self) -> str | None:
        """The id of a batch whose creation we never heard of. Only its results, once it ends, can tell it apart."""
        size, age = self._waiting(), clock.now() - self._created_at
        known = {row[0] for row in self._db.execute("SELECT remote_id FROM batches")}
        may_be_running = False
        for other in self._backend.batches_since(self._created_at - _LIFETIME):
            if other.size != size or other.id in known:
                continue
            if not other.ended:
                may_be_running = age < _LIFETIME
            elif other.has_results and self._is_ours(other.id):
                self._db.execute("UPDATE batches SET remote_id = ? WHERE id = ?", (other.id, self._id))
                return other.id
        if not may_be_running:
            close_batch(self._db, self._settings, self._id, billed=age < _LISTING_DELAY)
            log.warning("An interrupted batch never reached the provider. Its turns are pending again.")
        return None

    def _is_ours(self, remote_id: str) -> bool:
        first = next(self._backend.batch_results(remote_id), None)
        return first is not None and first.custom_id.startswith(f"{self._id}-")

    def _take_results(self, remote_id: str, results: Iterable["BatchResult"]) -> None:
        unanswered: Counter[tuple[str, str]] = Counter()
        for result in results:
            if self._take(result) and result.reply is None:
                unanswered[result.outcome, result.reason] += 1
        for (outcome, reason), number in unanswered.items():
            message = f"Batch {remote_id}: {count(number, 'request')} {outcome}{reason and f' ({reason})'}."
            report = self._problems.append if outcome == "errored" else log.warning
            report(f"{message} Nothing was billed for that.")
        with transaction(self._db):
            missing = self._db.execute("SELECT * FROM batch_items WHERE batch = ?", (self._id,)).fetchall()
            for item in missing:
                self._store(item, _FAILED)
            close_batch(self._db, self._settings, self._id, billed=True)
        if missing:
            requests = count(len(missing), "request")
            self._problems.append(f"Batch {remote_id} has no result for {requests}. That stays charged.")

    def _take(self, result: "BatchResult") -> bool:
        """False if an earlier run took this result."""
        db = self._db
        with transaction(db):
            item = db.execute("SELECT * FROM batch_items WHERE custom_id = ?", (result.custom_id,)).fetchone()
            if item is None:
                return False
            db.execute("DELETE FROM batch_items WHERE custom_id = ?", (result.custom_id,))
            if result.reply or result.is_at_fault:
                self._store(item, result.reply or _FAILED)
            if item["call"] is not None:
                self._book(item["call"], result)
        return True

    def _store(self, item: sqlite3.Row, reply: Reply) -> None:
        answers.store(self._db, answers.Label(*(item[name] for name in answers.Label._fields)), reply)

    def _book(self, call: int, result: "BatchResult") -> None:
        if result.reply is None:
            Ledger(self._db, self._settings).release(call)
        elif overrun := metering.book(self._db, self._settings, self._model, call, result.reply.usage, batch=True):
            self._problems.append(overrun)

    def _waiting(self) -> int:
        number: int = self._db.execute("SELECT count(*) FROM batch_items WHERE batch = ?", (self._id,)).fetchone()[0]
        return number
