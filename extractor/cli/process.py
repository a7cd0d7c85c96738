"""What can happen to the process: Ctrl-C at any moment, and streams that are closed, full or no longer read."""

import errno
import gc
import io
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

INTERRUPTED = 130
_GRACE_SECONDS = 1  # a press within this time is the same one: wrappers pass on what the terminal has sent us too
_RETRY_SECONDS = 0.01
_OBJECTS_BETWEEN_COLLECTIONS = 100_000

_pressed_at: float | None = None
_may_interrupt = False


def take_over_ctrl_c() -> None:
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
        os._exit(INTERRUPTED)  # as safe as any crash


def _on_lost_error(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops what is raised in a finalizer or a weak reference's callback, so such a press is made again."""
    global _pressed_at
    if isinstance(lost.exc_value, KeyboardInterrupt):
        import threading

        _pressed_at = None
        threading.Timer(_RETRY_SECONDS, _press).start()
    elif _pressed_at is None:  # after a press, half-built objects fail as they go
        sys.__unraisablehook__(lost)


def _press() -> None:
    if sys.platform == "win32":  # there `os.kill` would end the process on the spot
        signal.raise_signal(signal.SIGINT)
    else:
        os.kill(os.getpid(), signal.SIGINT)


def collect_garbage_rarely() -> None:
    """What imports make is never garbage, and looking through it again and again is a tenth of a short command."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def take_variables(argv: list[str]) -> list[str]:
    """Sets each leading `--env NAME=VALUE`, and returns the rest. It stands in for /usr/bin/env on Windows."""
    while argv[:1] == ["--env"] and argv[1:] and argv[1].find("=") > 0:
        name, _, value = argv[1].partition("=")
        os.environ[name] = value
        argv = argv[2:]
    return argv


def prepare_streams() -> None:
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):  # in this order each gets its own number
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode, errors="replace"))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal's locale may be ASCII
    for stream in sys.stdout, sys.stderr:  # agents and files expect UTF-8 and plain newlines, whatever the system
        is_plain = (stream.encoding, os.linesep) == ("utf-8", "\n")
        if isinstance(stream, io.TextIOWrapper) and not (is_plain or stream.isatty()):
            stream.reconfigure(encoding="utf-8", errors=stream.errors, newline="\n")


def tell(line: str) -> None:
    """On stderr. The work goes on if it cannot be said, as when a log's disk is full."""
    try:
        print(line, file=sys.stderr, flush=True)
    except OSError:
        _discard(sys.stderr.fileno())


def print_result(text: str) -> None:
    """Raises OSError, unless it is only that the reader, such as `head`, has seen enough."""
    try:
        print(text, end="\n" if text else "", flush=True)
    except OSError as error:
        _discard(sys.stdout.fileno())
        if error.errno != errno.EPIPE and not (sys.platform == "win32" and error.errno == errno.EINVAL):
            raise


def _discard(descriptor: int) -> None:
    """Or Python would try what is left in its buffer again as it exits, and change the exit code."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
