"""`extractor status`"""

import argparse

from extractor.cli.command import Output, open_workspace
from extractor.recall.answers import open_memory
from extractor.reports.status import read_status

EXAMPLES = "  extractor status\n  extractor status --format json"
BLANK: dict[str, object] = {
    "workspace": None,
    "last_run": None,
    "failure": None,
    "last_dream": None,
    "decay": None,
    "pending_days": [],
    "missed_days": [],
    "set_aside": [],
    "turns_in_batches": None,
    "waiting_count": None,
    "totals": None,
    "spent_today_usd": None,
    "streak": None,
    "turns_covered": None,
    "nights_on_time": None,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none of its own."""


def run(args: argparse.Namespace) -> Output:
    workspace = open_workspace(args)
    with open_memory(workspace) as memory:
        status = read_status(workspace, memory.db)
    return Output(status.render(), status.to_json())
