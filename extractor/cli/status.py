"""`extractor status`"""

import argparse

from extractor.cli.command import Output, blank, open_workspace
from extractor.recall.answers import open_memory
from extractor.reports.status import Status, read_status

EXAMPLES = "  extractor status\n  extractor status --format json"
BLANK = blank(Status)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none of its own."""


def run(args: argparse.Namespace) -> Output:
    workspace = open_workspace(args)
    with open_memory(workspace) as memory:
        status = read_status(workspace, memory.db)
    return Output(status.render(), status)
