"""A limit on a whole HTTP call. The libraries limit only each silence, which a trickle of bytes never reaches."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

GRACE_SECONDS = 5  # the library's own time-out goes first, as it knows whether anything was sent

Result = TypeVar("Result")


def within(seconds: float, call: Callable[[], Result]) -> Result:
    """Raises TimeoutError. The call is then left behind, and ends with its client or with the process."""
    outcome: Future[Result] = Future()

    def make_call() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:  # noqa: BLE001 (it is raised in the caller's thread)
            outcome.set_exception(error)

    threading.Thread(target=make_call, daemon=True).start()
    return outcome.result(seconds + GRACE_SECONDS)
