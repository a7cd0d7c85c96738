"""Anthropic's Message Batches, at half price: submitting them.

A batch and its reservations are recorded before it is sent, so whatever a crash interrupts, `collect` can finish.
"""

import json
import logging
import os
import sqlite3
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

from extractor.budget.ledger import Ledger, Payer, Shortfall
from extractor.core import clock, locks
from extractor.core.database import transaction
from extractor.llm import answers, metering
from extractor.llm.ask import Client
from extractor.llm.batch_results import close_batch
from extractor.llm.batch_results import collect as collect
from extractor.llm.failures import CallFailed
from extractor.llm.protocol import Request

if TYPE_CHECKING:
    from extractor.llm.backends.anthropic_api import AnthropicBackend

log = logging.getLogger(__name__)

_MOST_REQUESTS = 250  # keeps even the largest requests under the provider's 256 MB a batch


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
