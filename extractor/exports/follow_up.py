"""What follows any job that may have changed the memory. Its failures are warnings, for the job's result stands."""

import logging
from contextlib import closing

from extractor.core import database
from extractor.core.errors import FAILURES, explain
from extractor.core.workspace import Workspace
from extractor.memory import erasure
from extractor.memory.memory import Memory
from extractor.sync import job as sync

log = logging.getLogger(__name__)


def follow_up(workspace: Workspace) -> list[str]:
    """Finish a `forget` that ran beside the job or elsewhere, and tell MemPalace. Returns the exports left behind."""
    try:
        with closing(database.connect(workspace)) as db:
            memory = Memory(workspace, db)
            if erasure.unfinished_runs(db):
                from extractor.jobs.forget.job import finish_interrupted  # a usual night is spared this import

                finish_interrupted(memory)
            if workspace.settings.sync:
                sync.take_in(memory)
    except FAILURES as error:
        log.warning("%s", explain(error, workspace))
    if not workspace.settings.mempalace:
        return []
    from extractor.exports import mempalace

    try:
        return [] if mempalace.update_palace(workspace) else [mempalace.NAME]
    except FAILURES as error:
        log.warning("degraded: %s (%s)", mempalace.NAME, explain(error, workspace))
        return [mempalace.NAME]
