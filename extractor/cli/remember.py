"""`extractor remember`"""

import argparse
from contextlib import closing
from pathlib import Path

from extractor.cli.command import Output, open_workspace
from extractor.core import database
from extractor.core.records import EVERYWHERE
from extractor.jobs.remember import Remembered, remember
from extractor.memory.memory import Memory

EXAMPLES = """\
  extractor remember "Staging listens on port 8443"              for the project that you are in
  extractor remember "Never force-push" --rule --everywhere
  extractor remember "Staging listens on port 9443" --replaces "staging 8443\""""
BLANK = Remembered()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="+", metavar="TEXT", help="a sentence, or [subject] [predicate] [object]")
    place = parser.add_mutually_exclusive_group()
    place.add_argument("--scope", metavar="S", help="a project or agent; default: the current folder's project")
    place.add_argument("--everywhere", action="store_true", help="it holds in every project")
    parser.add_argument("--rule", action="store_true", help="it says how agents are to work")
    parser.add_argument("--replaces", metavar="FACT", help="the fact that it corrects: an id, or words only it has")


def run(args: argparse.Namespace) -> Output:
    workspace, scope = open_workspace(args), EVERYWHERE if args.everywhere else args.scope
    with closing(database.connect(workspace)) as db:
        text, memory = " ".join(args.text), Memory(workspace, db)
        done = remember(memory, text, Path.cwd(), scope=scope, rule=args.rule, replaces=args.replaces)
    return Output(done.render(), done)
