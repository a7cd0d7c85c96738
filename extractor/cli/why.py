"""`extractor why`"""

import argparse
import os
import sys
from pathlib import Path

from extractor.cli.command import Output, blank, open_workspace
from extractor.core import system
from extractor.core.terminal import printable
from extractor.recall.answers import open_memory
from extractor.recall.scopes import visible_from
from extractor.recall.why import Explanation, why

EXAMPLES = """\
  extractor why 3f9a1c07b2de        by its id, as `extractor recall` shows it
  extractor why staging API port    by words that only one fact has"""
BLANK = blank(Explanation, surfaced=0, cited=0)
# Stand-ins that no line of ours holds, since real escape codes are stripped from text along with the user's.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
_COLOURS = str.maketrans({_OPEN: "\x1b[1;4m", _CLOSE: "\x1b[0m"})


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("fact", nargs="+", metavar="FACT", help="an id, or words that pick one fact")
    parser.add_argument("--scope", metavar="S", help="look for the words in this project, or in `all`")


def run(args: argparse.Namespace) -> Output:
    with open_memory(open_workspace(args)) as memory:
        explanation = why(
            memory.db, " ".join(args.fact), visible_from(memory.workspace, memory.db, Path.cwd(), args.scope)
        )
    is_old_console = system.WINDOWS and "WT_SESSION" not in os.environ  # it would show the escape codes
    if args.format == "text" and sys.stdout.isatty() and not is_old_console and not os.environ.get("NO_COLOR"):
        print(printable(explanation.render(lambda text: _OPEN + text + _CLOSE)).translate(_COLOURS))
        return Output("")
    return Output(explanation.render(), explanation)
