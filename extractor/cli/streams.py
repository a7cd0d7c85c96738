"""Standard streams that may be closed, full, or no longer read."""

import io
import os
import sys
from typing import TextIO


def prepare() -> None:
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):  # in this order each gets its own number
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode, errors="replace"))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal's locale may be ASCII
    for stream in sys.stdout, sys.stderr:  # agents and files expect UTF-8, whatever the locale
        if isinstance(stream, io.TextIOWrapper) and stream.encoding != "utf-8" and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors=stream.errors)


def tell(line: str) -> None:
    """On stderr. The work goes on if it cannot be said, as when a log's disk is full."""
    try:
        print(line, file=sys.stderr, flush=True)
    except OSError:
        _discard(sys.stderr)


def print_result(text: str) -> None:
    """Raises OSError, unless it is only that the reader, such as `head`, has seen enough."""
    try:
        print(text, end="\n" if text else "", flush=True)
    except OSError as error:
        _discard(sys.stdout)
        if not isinstance(error, BrokenPipeError):
            raise


def _discard(stream: TextIO) -> None:
    """Or Python would try what is left in its buffer again as it exits, and change the exit code."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
