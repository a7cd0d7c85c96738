"""Keeps the job's time for schedulers that can only call once an hour."""

from datetime import time, timedelta

from extractor.core import clock, files
from extractor.core.workspace import Workspace

START = time(3, 3)


def claim_night(workspace: Workspace) -> bool:
    """True once for each day, at the first call after START in the workspace's zone."""
    now = clock.now().astimezone(workspace.settings.timezone)
    night = str(now.date() if now.time() >= START else now.date() - timedelta(days=1)).encode()
    record = files.make_private_folder(workspace.private) / "last-night"
    if files.read_if_present(record) == night:
        return False
    files.replace_file(record, night)
    return True
