"""What an agent should know as it starts, in a bounded number of characters.

Loading it is a start-up read, so it counts as no recall.
"""

import sqlite3
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from extractor.core import clock, runs
from extractor.core.errors import UsageError
from extractor.core.records import Fact
from extractor.core.terminal import count
from extractor.core.workspace import Workspace
from extractor.memory import proposals, selection
from extractor.memory.selection import Visible
from extractor.recall.handout import line_of
from extractor.recall.scopes import visible_from

DEFAULT_LIMIT = 6000  # some agents load only 10,000 characters of a start-up text
_LEAST_LIMIT = 200
# Each title, whether it is of rules, and its share of the room: a long list of rules must leave some for facts.
_SECTIONS = (("\n## How the user wants you to work", True, 2 / 3), ("\n## Facts", False, 1))
_SHORTEST_LINE = 30
_LONGEST_LINE = 600
_SILENCE = timedelta(hours=48)


class Brief(NamedTuple):
    text: str
    facts: list[Fact]  # those that it shows


def brief(workspace: Workspace, db: sqlite3.Connection, *, folder: Path, limit: int, scope: str | None = None) -> str:
    """For `scope`, or else the project that holds `folder`."""
    if limit < _LEAST_LIMIT:
        raise UsageError(
            f"A brief of {limit} characters has no room for a fact. Give a limit of {_LEAST_LIMIT} or more."
        )
    return compose(workspace, db, visible_from(workspace, db, folder, scope), limit).text


def compose(workspace: Workspace, db: sqlite3.Connection, visible: Visible, limit: int) -> Brief:
    """The rules, then the current facts that matter most."""
    today = clock.today(workspace.settings.timezone)
    total = selection.count_current(db, visible, today)
    if not total and runs.first_start(db, "extract") is None:
        return Brief("# Memory\nNo facts yet: no extraction has run.", [])
    lines = ["# Memory"]
    room = limit - _size([*lines, _the_rest(total)])
    for needs in (" ".join(filter(None, (_failure(db), _waiting(db, visible)))), _failure(db)):
        if 0 < len(needs) < room:
            lines.append(needs)
            room -= _size([needs])
            break
    shown: list[Fact] = []
    for title, are_rules, share in _SECTIONS:
        facts = list(selection.most_useful(db, visible, today, rules=are_rules, limit=limit // _SHORTEST_LINE))
        if section := _fitting(facts, visible, int(room * share) - _size([title])):
            lines += [title, *section.values()]
            room -= _size([title, *section.values()])
            shown += section
    if left := total - len(shown):
        lines.append(_the_rest(left))
    return Brief("\n".join(lines if total else [*lines, "No facts yet."]), shown)


def _failure(db: sqlite3.Connection) -> str:
    last = db.execute(
        "SELECT max(finished_at) FROM runs WHERE command = 'extract' AND outcome NOT IN ('failed', 'budget-exceeded') "
        "AND finished_at <= ?",  # a later time comes from a wrong clock, and would silence this until then
        (clock.stamp(clock.now() + _SILENCE),),
    ).fetchone()[0]
    if not last or clock.now() - datetime.fromisoformat(last) > _SILENCE:
        when = f"the last was on {last[:10]}" if last else "none ever has"
        return f"Warning: no run has succeeded for 48 hours ({when}). See `extractor status`."
    # A same-day or urgent reading takes up a few sessions, so its success says nothing of what failed in the night.
    for name, which in ("run", "1"), ("full run", "json_extract(details, '$.urgent') IS NOT 1"):
        query = f"SELECT outcome FROM runs WHERE command = 'extract' AND outcome NOT NULL AND {which}"
        if (row := db.execute(f"{query} ORDER BY rowid DESC LIMIT 1").fetchone()) and row[0] == "failed":
            return f"Warning: the last {name} failed. See `extractor status`."
    return ""


def _waiting(db: sqlite3.Connection, visible: Visible) -> str:
    """Only what `review` lists: an item that has lapsed or is withheld could never be answered."""
    withheld = visible.hidden.quoting
    if not (items := sum(withheld.isdisjoint(step.fact.id for step in item.steps) for item in proposals.pending(db))):
        return ""
    return (
        f"Waiting for review: {count(items, 'item')}. At a good moment, put `extractor review pending` to the user, "
        "and `extractor review approve ID` or `reject ID` as they say."
    )


def _fitting(facts: Sequence[Fact], visible: Visible, room: int) -> dict[Fact, str]:
    """Whole lines only: half a fact could say the opposite. Where room is short, another fact beats a reason."""
    has_room = _size([line_of(fact, visible) for fact in facts]) < room
    lines = {}
    for fact in facts:
        line = line_of(fact, visible, with_reason=has_room)
        if len(line) < min(room, _LONGEST_LINE):
            lines[fact] = line
            room -= _size([line])
    return lines


def _the_rest(facts: int) -> str:
    return f"\nNot shown: {count(facts, 'fact')}. Search with `extractor recall QUERY`."


def _size(lines: list[str]) -> int:
    return sum(len(line) + 1 for line in lines)
