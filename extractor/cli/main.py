"""The entry points. They import next to nothing until Ctrl-C is taken care of."""

import os
import sys

from extractor.cli import ctrl_c


def main() -> None:
    _exit_with(sys.argv[1:])


def extract() -> None:
    _exit_with(["extract", *sys.argv[1:]])


def budget() -> None:
    _exit_with(["budget", *sys.argv[1:]])


def _exit_with(argv: list[str]) -> None:
    ctrl_c.take_over()
    from extractor.cli import dispatch, streams

    streams.prepare()
    code = dispatch.run(argv)
    if code == ctrl_c.EXIT_CODE:
        os._exit(code)  # a plain exit would wait for the calls that are still open
    sys.exit(code)
