"""What a command's module gives back.

Each module has `EXAMPLES` (for --help), `BLANK` (its JSON keys as they are on failure), `add_arguments(parser)`
and `run(args) -> Output`.
"""

import argparse
import os
import sys
from dataclasses import dataclass, field
from typing import Any

from extractor.core.errors import UsageError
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


def open_existing(args: argparse.Namespace) -> Workspace:
    """For a command that has no use for a new memory. A slip in the folder's name must not start one."""
    if absence := absence_of_named(args):
        raise UsageError(f"{absence} Check its name, or start a memory there with `extractor init`.")
    return open_workspace(args)


def absence_of_named(args: argparse.Namespace) -> str | None:
    """That the default workspace is missing is no news on a new machine."""
    return open_workspace(args).absence() if args.workspace or os.environ.get("EXTRACTOR_WORKSPACE") else None


def can_ask() -> bool:
    return sys.stdin.isatty()


def agrees(explanation: str, question: str) -> bool:
    print(printable(explanation), f"{question} [y/N] ", sep="\n", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
