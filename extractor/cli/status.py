"""`extractor status`."""

import argparse
from contextlib import closing

from extractor.cli.command import Output, open_workspace
from extractor.core import database
from extractor.memory.memory import Memory
from extractor.reports.status import read_status

EXAMPLES = "  extractor status\n  extractor status --format json"
BLANK: dict[str, object] = {"last_run": None, "pending_days": []}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none of its own."""


def run(args: argparse.Namespace) -> Output:
    workspace = open_workspace(args)
    with closing(database.connect(workspace)) as db:
        Memory(workspace, db).sync()
        status = read_status(workspace, db)
    return Output(status.render(), status.to_json())
