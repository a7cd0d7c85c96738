"""Ctrl-C ends a command with a message and never a traceback, whenever and however often it is pressed."""

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

EXIT_CODE = 130
_GRACE_SECONDS = 1  # a press within this time is the same one: wrappers pass on what the terminal has sent us too
_RETRY_SECONDS = 0.01

_pressed_at: float | None = None
_may_interrupt = False


def take_over() -> None:
    """From now on a press interrupts only inside `interrupting`. An earlier one waits for it."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # a shell's background jobs ignore it
        signal.signal(signal.SIGINT, _on_press)
        sys.unraisablehook = _on_lost_error


@contextmanager
def interrupting() -> Iterator[None]:
    """Raises KeyboardInterrupt, once."""
    global _may_interrupt
    try:
        _may_interrupt = True
        if _pressed_at is not None:
            raise KeyboardInterrupt
        yield
    except Exception as error:
        if _pressed_at is None:
            raise
        raise KeyboardInterrupt from error  # an interrupted import can turn it into an error of any kind
    finally:
        _may_interrupt = False


def _on_press(number: int, frame: object) -> None:
    global _pressed_at
    if _pressed_at is None:
        _pressed_at = time.monotonic()
        if _may_interrupt:
            raise KeyboardInterrupt
    elif time.monotonic() - _pressed_at > _GRACE_SECONDS:
        os._exit(EXIT_CODE)  # as safe as any crash


def _on_lost_error(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops what is raised in a finalizer or a weak reference's callback, so such a press is made again."""
    global _pressed_at
    if isinstance(lost.exc_value, KeyboardInterrupt):
        import threading

        _pressed_at = None
        threading.Timer(_RETRY_SECONDS, os.kill, (os.getpid(), signal.SIGINT)).start()
    elif _pressed_at is None:  # after a press, half-built objects fail as they go
        sys.__unraisablehook__(lost)
