"""When to try again and when to stop, decided for all of a run's threads together."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from typing import NoReturn, TypeVar

from extractor.llm.failures import CallFailed, Kind
from extractor.llm.protocol import ModelUnavailable, RequestFailed, RequestTooLarge

log = logging.getLogger(__name__)

FIRST_PAUSE_SECONDS = 0.5  # doubles with each attempt
LONGEST_PAUSE_SECONDS = 120  # a server that asks for more is left until the next run
ATTEMPTS: dict[Kind, int] = {"busy": 6, "unreachable": 3, "unknown": 3}
# One more than a request's attempts, so that a single request that breaks the server cannot end every run.
UNKNOWN_IN_A_ROW = 4

Result = TypeVar("Result")


class Pacer:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._probing = threading.Lock()
        self._halted = threading.Event()
        self.reason = ""  # why the run is halted
        self._resume_at = 0.0
        self._answered = 0
        self._unknown = 0
        self._answered_at_last_rejection = 0

    def persist(self, attempt: Callable[[], Result], probe: Callable[[], object] | None = None) -> Result:
        """Call `attempt` until it succeeds, or until its CallFailed is final.

        `probe` is the same attempt without the user's text. It tells whose fault a rejection is.
        """
        failures: Counter[Kind] = Counter()
        while True:
            self.wait()
            answered = self._answered
            try:
                return attempt()
            except CallFailed as error:
                failure = error  # handled below, or it would take the place of the cause of the probe's own error
            if self._answered > answered:  # a server that answers others is only asking us to slow down
                del failures["busy"]
            if failure.kind == "rejected" and probe:
                self._stop_if_all_is_rejected(probe)
            failures[failure.kind] += 1
            self._after(failure, failures[failure.kind])

    def wait(self, seconds: float = 0) -> None:
        """Sleep for `seconds` and through any pause. Raises ModelUnavailable once the run is halted."""
        earliest = time.monotonic() + seconds
        while not self._halted.is_set() and (left := max(earliest, self._resume_at) - time.monotonic()) > 0:
            self._halted.wait(left)
        if self._halted.is_set():
            raise ModelUnavailable(self.reason)

    def ready(self) -> bool:
        return not self._halted.is_set() and time.monotonic() >= self._resume_at

    def note_answer(self) -> None:
        with self._lock:
            self._answered += 1
            self._unknown = 0

    def note_unknown(self, cause: str) -> None:
        with self._lock:
            self._unknown += 1
            too_many = self._unknown >= UNKNOWN_IN_A_ROW
        if too_many:
            self.halt(f"{cause} Stopped after {UNKNOWN_IN_A_ROW} calls in a row whose outcome is unknown.")

    def halt(self, reason: str) -> None:
        """Let no further attempt begin. The first reason stands."""
        with self._lock:
            self.reason = self.reason or reason
            self._halted.set()

    def _stop_if_all_is_rejected(self, probe: Callable[[], object]) -> None:
        """An account's faults come in any words, so only an answer to something else puts the blame on the text."""
        with self._probing:
            is_answering = self._answered > self._answered_at_last_rejection
            self._answered_at_last_rejection = self._answered
            if is_answering:
                return
            try:
                self.persist(probe)
            except RequestFailed as failure:
                self._give_up(f"{failure} A request without your text fails too. Check the key, account and settings.")

    def _after(self, failure: CallFailed, count: int) -> None:
        if failure.kind == "too-large":
            raise RequestTooLarge(str(failure)) from failure
        if failure.kind == "rejected":
            raise RequestFailed(str(failure)) from failure
        if failure.kind == "unknown":
            self.note_unknown(str(failure))
        if failure.kind == "fatal" or self._halted.is_set():
            self._give_up(str(failure))
        pause = max(failure.retry_after or 0, FIRST_PAUSE_SECONDS * 2 ** (count - 1))
        if pause > LONGEST_PAUSE_SECONDS:
            self._give_up(f"{failure} It asks for a pause of {pause:,.0f} s. Run again later.")
        with self._lock:
            self._resume_at = max(self._resume_at, time.monotonic() + pause)
        if count < ATTEMPTS[failure.kind]:
            log.info("%s Trying again in %.1f s.", failure, pause)
        elif failure.kind == "unknown":
            raise RequestFailed(str(failure)) from failure
        else:
            self._give_up(f"{failure} Gave up after {count} attempts. Run again later.")

    def _give_up(self, reason: str) -> NoReturn:
        self.halt(reason)
        raise ModelUnavailable(self.reason)
