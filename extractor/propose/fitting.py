"""Shrinks requests until they fit the model's context, or the money that is left."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from extractor.budget.ledger import ways_to_go_on
from extractor.budget.tokens import estimate_tokens
from extractor.core.errors import BudgetExceeded
from extractor.core.settings import Settings
from extractor.llm.choice import Model
from extractor.llm.metering import worst_case
from extractor.llm.protocol import Request
from extractor.propose.packing import Piece
from extractor.propose.requests import RequestWriter


def fitted(piece: Piece, writer: RequestWriter, model: Model) -> Iterator[tuple[Piece, Request]]:
    """The piece with its request, split until each fits the model's context."""
    for lean in (False, True):
        request = writer.write(piece, lean=lean)
        if fits_context(request, model):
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
            elif worst_case(model, replace(request, text=""), batch=True) > money:  # no text is short enough
                return requests, False
            else:
                enough = False
    return requests, enough


def out_of_money(settings: Settings) -> BudgetExceeded:
    return BudgetExceeded(f"What is left of the cap cannot pay for the remaining turns. {ways_to_go_on(settings)}")


def fits_context(request: Request, model: Model) -> bool:
    text, room = request.system + request.text, model.context_tokens - request.max_tokens
    return len(text.encode()) <= room or estimate_tokens(text) <= room
