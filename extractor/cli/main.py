"""The entry points. They import next to nothing until Ctrl-C is taken care of."""

import gc
import os
import sys

from extractor.cli import process


def main() -> None:
    _exit_with(process.take_variables(sys.argv[1:]))


def extract() -> None:
    _exit_with(["extract", *sys.argv[1:]])


def budget() -> None:
    _exit_with(["budget", *sys.argv[1:]])


def _exit_with(argv: list[str]) -> None:
    process.take_over_ctrl_c()
    process.collect_garbage_rarely()
    from extractor.cli import dispatch

    process.prepare_streams()
    code = dispatch.run(argv)
    if code == process.INTERRUPTED:
        os._exit(code)  # a plain exit would wait for the calls that are still open
    gc.freeze()  # or Python would go through every object several times as it exits
    sys.exit(code)
