"""`extractor brief`"""

import argparse
from dataclasses import dataclass
from pathlib import Path

from extractor.cli.command import Output, open_workspace
from extractor.core.shapes import Record
from extractor.recall.answers import open_memory
from extractor.recall.brief import DEFAULT_LIMIT, brief

EXAMPLES = """\
  extractor brief                                  for the project that you are in
  extractor brief --scope acme/shop --limit 2000"""


@dataclass(frozen=True, slots=True)
class Result(Record):
    brief: str = ""


BLANK = Result()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scope", metavar="S", help="the project or agent; default: the current folder's project")
    parser.add_argument(
        "--limit", type=int, default=DEFAULT_LIMIT, metavar="N", help="characters; default: %(default)s"
    )


def run(args: argparse.Namespace) -> Output:
    workspace = open_workspace(args)
    with open_memory(workspace) as memory:
        text = brief(workspace, memory.db, folder=Path.cwd(), limit=args.limit, scope=args.scope)
    return Output(text, Result(text))
