"""What a command's module gives back.

Each module has `EXAMPLES` (for --help), `BLANK` (its result when it has failed, which has every JSON key),
`add_arguments(parser)` and `run(args) -> Output`.
"""

import argparse
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import get_origin

from extractor.core.errors import UsageError
from extractor.core.shapes import Record
from extractor.core.terminal import printable
from extractor.core.workspace import Workspace

DONE, FAILED, WRONG_CALL, OVER_BUDGET = 0, 1, 2, 3


@dataclass(frozen=True, slots=True)
class Output:
    text: str
    data: Record | Mapping[str, object] = field(default_factory=dict)  # a key that it lacks is as in BLANK
    errors: list[str] = field(default_factory=list)
    code: int | None = None  # by default FAILED if there are errors, else DONE


def blank(record: type[Record], **known: object) -> dict[str, object]:
    """The BLANK of a record that cannot be made without a result: its lists are empty, and the rest is null."""
    types = dict(record.__annotations__)
    types |= {
        name: each.fget.__annotations__["return"] for name, each in vars(record).items() if isinstance(each, property)
    }
    return {
        key: [] if get_origin(types[key]) is list else None for key in record.JSON_KEYS or record.__annotations__
    } | known


def exit_code(outcome: str) -> int | None:
    return OVER_BUDGET if outcome == "budget-exceeded" else None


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
