"""`extractor collect`"""

import argparse
import logging
from contextlib import closing

from extractor.cli.command import Output, add_sessions, blank, open_workspace
from extractor.collect.job import Collected, collect_day
from extractor.core import clock, database

log = logging.getLogger(__name__)

EXAMPLES = """\
  extractor collect
  extractor collect --date today --sessions ~/.claude/projects"""
BLANK = blank(Collected, sessions=0, turns=0, skipped={})


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--date", metavar="D", default="yesterday", help="YYYY-MM-DD or today; default: yesterday")
    add_sessions(parser)


def run(args: argparse.Namespace) -> Output:
    workspace = open_workspace(args)
    day = clock.parse_day(args.date, workspace.settings.timezone)
    with closing(database.connect(workspace)) as db:
        if database.needs_redacting(db):
            from extractor.memory.memory import Memory

            Memory(workspace, db).sync()
    collected = collect_day(workspace, day, only_named=bool(args.sessions))
    scan, path = collected.scan, str(collected.path) if collected.path else None
    for warning in scan.warnings:
        log.warning("%s", warning)
    if scan.skipped or not path:
        log.info("%s", scan.describe())
    return Output(path or ("" if scan.errors else "No real sessions found"), collected, scan.errors)
