"""What a command's module gives back.

Each module has `EXAMPLES` (for --help), `BLANK` (its JSON keys as they are on failure), `add_arguments(parser)`
and `run(args) -> Output`.
"""

import argparse
import sys
from dataclasses import dataclass, field
from typing import Any

from extractor.core.terminal import printable
from extractor.core.workspace import Workspace

DONE, FAILED, WRONG_CALL, OVER_BUDGET = 0, 1, 2, 3


@dataclass(frozen=True, slots=True)
class Output:
    text: str
    data: dict[str, Any]
    errors: list[str] = field(default_factory=list)
    code: int | None = None  # by default FAILED if there are errors, else DONE


def add_sessions(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--sessions", action="append", metavar="PATH", help="a transcript file or folder to read; may be repeated"
    )


def open_workspace(args: argparse.Namespace) -> Workspace:
    return Workspace.open(args.workspace, sessions=getattr(args, "sessions", None), model=getattr(args, "model", None))


def can_ask() -> bool:
    return sys.stdin.isatty()


def agrees(explanation: str, question: str) -> bool:
    print(printable(explanation), f"{question} [y/N] ", sep="\n", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
