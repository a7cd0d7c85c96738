"""`extractor sync`"""

import argparse
import logging

from extractor.cli.command import Output, open_existing
from extractor.core.terminal import count
from extractor.sync.job import Synced, run_sync

log = logging.getLogger(__name__)

EXAMPLES = "  extractor sync    takes in what has arrived; in a git repository, also commits, pulls and pushes"
BLANK = Synced()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none of its own."""


def run(args: argparse.Namespace) -> Output:
    workspace = open_existing(args)
    synced = run_sync(workspace)
    for problem in synced.waiting:
        log.warning("%s", problem)
    lines = [f"Took in changes to {count(synced.changed, 'fact')}." if synced.changed else "Nothing new has arrived."]
    if synced.remote and not synced.errors:
        lines.append(f"Pushed to {synced.remote}." if synced.pushed else f"{synced.remote} has all of our changes.")
    elif not synced.errors:
        lines.append(f"No git remote carries {workspace.logs}, so that is left to your synced folder.")
    lines.append(f"Machines: {', '.join(map(str, synced.machines))}")
    return Output("\n".join(lines), synced, synced.errors)
