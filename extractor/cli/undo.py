"""`extractor undo`"""

import argparse
from contextlib import closing

from extractor.cli.command import Output, blank, open_workspace
from extractor.core import database
from extractor.core.records import Fact
from extractor.core.terminal import abridged, one_line
from extractor.memory.memory import Memory
from extractor.memory.undo import Undone, undo

EXAMPLES = """\
  extractor undo                           the last run that changed the memory; again for the one before
  extractor undo 20260415-030300-5f1c2a    an older run"""
BLANK = blank(Undone)
_MOST_LISTED = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", nargs="?", metavar="RUN", help="default: the last run that changed the memory")


def run(args: argparse.Namespace) -> Output:
    workspace = open_workspace(args)
    with closing(database.connect(workspace)) as db:
        undone = undo(Memory(workspace, db), args.run)
    if undone is None:
        why = f"run {args.run} changed nothing, or was undone before" if args.run else "no run's changes are left"
        return Output(f"Nothing to undo: {why}.")
    return Output(render(undone), undone)


def render(undone: Undone) -> str:
    lines = [f"Undid run {undone.run} ({undone.command})."]
    if undone.was_interrupted:
        lines.append("That finishes an undo that was interrupted. To go further back, run it again.")
    lines += _section("Removed", [_name(fact) for fact in undone.removed])
    lines += _section("Restored", [f"{_name(fact)} ({fact.status})" for fact in undone.restored])
    lines += _section("Kept", [f"{_name(each.fact)} ({each.reason})" for each in undone.kept])
    if undone.command == "extract":
        lines.append("The spend stays. To read the day again: extract --redo --date DAY")
    return "\n".join(lines)


def _name(fact: Fact) -> str:
    return f"{fact.id}  {one_line(fact.statement)}"


def _section(title: str, entries: list[str]) -> list[str]:
    return [f"{title}:", *(f"  {entry}" for entry in abridged(entries, _MOST_LISTED))] if entries else []
