"""Checks of the two places where the facts are kept."""

import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from extractor.core.database import transaction
from extractor.core.terminal import count
from extractor.core.workspace import Workspace
from extractor.memory import learned_file, lost_lines
from extractor.memory import store as fact_store
from extractor.memory.difference import CONFLICT
from extractor.memory.user_edits import UserEdits
from extractor.setup.doctor import repairs, store_health
from extractor.setup.doctor.finding import Finding


def store(workspace: Workspace, db: sqlite3.Connection) -> Iterator[Finding]:
    path = workspace.store
    fix = "`extractor doctor --fix` rebuilds it from learned.md"
    if store_health.is_lost(workspace):
        message = f"{path} is missing. {fix}, and counts today's cap as spent."
        yield Finding("store", "problem", message, repairs.rebuild_store)
    elif sign := store_health.damage(workspace):
        message = f"{path} is damaged ({sign}). {fix} and what can still be read, and keeps the damaged file."
        yield Finding("store", "problem", message, repairs.rebuild_store)
    elif unwritable := _unwritable(path):
        yield Finding("store", "problem", unwritable)
    else:
        yield Finding("store", "ok", f"{path} is whole." if path.exists() else "None yet; the first run makes it.")
    for aside in sorted(workspace.private.glob(f"{repairs.ASIDE}*.db")):
        yield Finding("store", "note", f"{aside} still holds old text. Delete it when you no longer need it.")


def learned(workspace: Workspace, db: sqlite3.Connection) -> Iterator[Finding]:
    path, intake = workspace.learned, UserEdits(workspace, db)
    content = learned_file.read(path)
    with transaction(db):
        intake.take(learned_file.last_seen(db), content)
    if lost := lost_lines.count(db):
        message = (
            f"{path} has lost {count(lost, 'fact')}. "
            f"If you meant that, run `extractor review reject {lost_lines.ITEM}`."
            " Otherwise `extractor doctor --fix` restores the lines from the store."
        )
        yield Finding("learned.md", "problem", message, repairs.restore_learned)
    elif unwritable := _unwritable(path):
        yield Finding("learned.md", "problem", unwritable)
    elif content is None:
        yield Finding("learned.md", "ok", "None yet; the first fact makes it.")
    else:
        yield Finding("learned.md", "ok", f"{path} has {count(len(fact_store.facts(db)), 'current fact')}.")
    for each in (each for each in intake.warnings if each.startswith(f"{path}, line")):
        yield Finding("learned.md", "problem" if CONFLICT in each else "note", each)


def _unwritable(path: Path) -> str | None:
    """Both files are written through others beside them, so the folder counts too."""
    path = path.resolve()
    folder = next(each for each in path.parents if each.exists())
    for place in (path, folder):
        if place.exists() and not (os.access(place, os.W_OK) and place.stat().st_mode & 0o222):
            return f"{place} is read-only. Give yourself permission to write to it (chmod u+w)."
    return None
