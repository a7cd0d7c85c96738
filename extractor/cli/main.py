"""The entry points. They import next to nothing until Ctrl-C is taken care of."""

import os
import sys
from typing import NoReturn

from extractor.cli import ctrl_c, streams


def main() -> NoReturn:
    _exit_with(sys.argv[1:])


def extract() -> NoReturn:
    _exit_with(["extract", *sys.argv[1:]])


def budget() -> NoReturn:
    _exit_with(["budget", *sys.argv[1:]])


def _exit_with(argv: list[str]) -> NoReturn:
    ctrl_c.take_over()
    streams.prepare()
    from extractor.cli.dispatch import run

    code = run(argv)
    if code == ctrl_c.EXIT_CODE:
        os._exit(code)  # a plain exit would wait for the calls that are still open
    sys.exit(code)
