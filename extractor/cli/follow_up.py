"""What follows a command that may have changed the memory."""

import argparse
from contextlib import closing
from dataclasses import replace

from extractor.cli.command import Output, open_workspace
from extractor.core import database
from extractor.forget.job import finish_interrupted
from extractor.memory.memory import Memory


def follow_up(args: argparse.Namespace, output: Output) -> Output:
    """Finish a `forget` that ran beside it, and tell MemPalace, whose being down never changes the exit code."""
    if getattr(args, "dry_run", False) or getattr(args, "detach", False):
        return output
    workspace = open_workspace(args)
    if not output.errors:  # the store may be what failed
        with closing(database.connect(workspace)) as db:
            finish_interrupted(Memory(workspace, db))
    if not workspace.settings.mempalace:
        return output
    from extractor.integrations.mempalace import follow

    return replace(output, data=output.data | {"degraded": [] if follow.update_palace(workspace) else [follow.NAME]})
