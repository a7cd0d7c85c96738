"""What reaches a terminal: users' text made inert, and progress bars."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Without the characters that move a cursor, reorder a line or cannot be encoded."""
    return _CONTROL.sub("\ufffd", text)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


@contextmanager
def progress_bar(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yields a function that advances the bar. The bar is drawn on stderr, and only if that is a terminal."""
    if not sys.stderr.isatty():
        yield lambda steps: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(escape(label), total=total)
        yield lambda steps: progress.advance(task, steps)


def one_line(text: str, width: int | None = None) -> str:
    text = " ".join(text.split())
    return f"{text[:width]}…" if width and len(text) > width else text


def abridged(entries: Sequence[str], most: int) -> list[str]:
    more = [f"and {len(entries) - most:,} more"] if len(entries) > most else []
    return [*entries[:most], *more]
