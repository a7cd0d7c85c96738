"""instincts.md: the user's standing corrections of how the agent works, short enough to load in every session."""

import sqlite3
import stat
from pathlib import Path

from extractor.core import files
from extractor.core.records import EVERYWHERE, MAIN_SCOPE, Fact
from extractor.core.workspace import Workspace
from extractor.memory import store
from extractor.memory.exclusion import excluded
from extractor.memory.markdown.escaping import escape

_NOTICE = "Generated from the lines of learned.md that say `rule: yes`. Make your changes there."
_HEADER = f"# Instincts\n\nHow the user wants the agent to behave, newest first.\n{_NOTICE}\n\n"
_MOST_CHARACTERS = 4000


def is_current(db: sqlite3.Connection, workspace: Workspace) -> bool:
    found = files.read_if_present(workspace.instincts)
    is_too_open = _mode(workspace.instincts, 0) & ~widest_mode(workspace)
    return _is_foreign(found) or (found == _render(db, workspace) and not is_too_open)


def write(db: sqlite3.Connection, workspace: Workspace) -> bool:
    """Returns False if there are rules, but the path holds a file of someone else's, which is left alone."""
    path, widest = workspace.instincts, widest_mode(workspace)
    found, wanted = files.read_if_present(path), _render(db, workspace)
    if _is_foreign(found):
        return wanted is None
    if _mode(path, 0) & ~widest:
        path.chmod(_mode(path, 0) & widest)
    if wanted == found:
        return True
    if wanted is None:
        path.unlink()
    else:
        files.replace_file(path, wanted, mode=widest & 0o666)
    return True


def discard_copies(workspace: Workspace) -> None:
    """Those that a sync tool has made in a conflict. They may hold a rule that is forgotten since."""
    for path in workspace.instincts.parent.glob("instincts?*conflict*.md"):
        if not _is_foreign(files.read_if_present(path)):
            path.unlink(missing_ok=True)


def widest_mode(workspace: Workspace) -> int:
    """Nobody else may do more with the rules, or the logs, than with learned.md."""
    return _mode(workspace.learned, 0o666) | stat.S_IRWXU


def _mode(path: Path, if_missing: int) -> int:
    try:
        return stat.S_IMODE(path.stat().st_mode)
    except FileNotFoundError:
        return if_missing


def _is_foreign(content: bytes | None) -> bool:
    return content is not None and bool(content.strip()) and _NOTICE.encode() not in content


def _render(db: sqlite3.Connection, workspace: Workspace) -> bytes | None:
    order = "id" if workspace.settings.sync else "number DESC"  # every machine has to write the same bytes
    rows = db.execute(f"SELECT * FROM facts WHERE rule AND status = 'active' ORDER BY date DESC, {order}").fetchall()
    hidden = excluded(workspace, db).facts if rows else ()
    if not (rows := [row for row in rows if row["id"] not in hidden]):
        return None
    text = _HEADER
    for shown, row in enumerate(rows):
        line = _line(store.fact_from_row(row))
        if shown and len(text) + len(line) > _MOST_CHARACTERS:
            text += f"\nOlder rules in learned.md: {len(rows) - shown:,}\n"
            break
        text += line
    return text.encode()


def _line(fact: Fact) -> str:
    because = f" (because: {escape(fact.because)})" if fact.because else ""
    scope = f" (only in {escape(fact.scope)})" if fact.scope not in (MAIN_SCOPE, EVERYWHERE) else ""
    until = f" (until {fact.until})" if fact.until else ""
    return f"- {fact.date}: {escape(fact.statement)}{because}{scope}{until}\n"
