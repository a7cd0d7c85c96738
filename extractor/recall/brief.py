"""What an agent should know as it starts, in a bounded number of characters.

Loading it is a start-up read, so it counts as no recall.
"""

import sqlite3
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path

from extractor.core import clock, runs
from extractor.core.errors import UsageError
from extractor.core.records import Fact
from extractor.core.terminal import count
from extractor.core.workspace import Workspace
from extractor.memory import selection
from extractor.recall.answers import describe
from extractor.recall.scopes import visible_from

DEFAULT_LIMIT = 6000  # some agents load only 10,000 characters of a start-up text
_LEAST_LIMIT = 200
_RULES_SHARE = 2 / 3  # of the room, at most, so that a long list of rules leaves some for facts
_SHORTEST_LINE = 30
_LONGEST_LINE = 600
_SILENCE = timedelta(hours=48)


def brief(workspace: Workspace, db: sqlite3.Connection, *, folder: Path, limit: int, scope: str | None = None) -> str:
    """The rules, then the most useful current facts for `scope` or else the project that holds `folder`."""
    if limit < _LEAST_LIMIT:
        raise UsageError(
            f"A brief of {limit} characters has no room for a fact. Give a limit of {_LEAST_LIMIT} or more."
        )
    visible, today = visible_from(workspace, db, folder, scope), clock.today(workspace.settings.timezone)
    total = selection.count_current(db, visible, today)
    if not total and runs.first_start(db, "extract") is None:
        return "# Memory\nNo facts yet: no extraction has run."
    lines = ["# Memory", *_warning(db)]
    room = limit - _size([*lines, _the_rest(total)])
    most = limit // _SHORTEST_LINE
    rules, facts = (selection.most_useful(db, visible, today, rules=rules, limit=most) for rules in (True, False))
    rule_lines = _section("How the user wants you to work", rules, int(room * _RULES_SHARE))
    lines += rule_lines + _section("Facts", facts, room - _size(rule_lines))
    if left := total - sum(line.startswith("- ") for line in lines):
        lines.append(_the_rest(left))
    return "\n".join(lines if total else [*lines, "No facts yet."])


def _warning(db: sqlite3.Connection) -> list[str]:
    last = db.execute(
        "SELECT max(finished_at) FROM runs WHERE command = 'extract' AND outcome NOT IN ('failed', 'budget-exceeded') "
        "AND finished_at <= ?",  # a later time comes from a wrong clock, and would silence this until then
        (clock.stamp(clock.now() + _SILENCE),),
    ).fetchone()[0]
    if last and clock.now() - datetime.fromisoformat(last) <= _SILENCE:
        return []
    when = f"the last was on {last[:10]}" if last else "none ever has"
    return [f"Warning: no run has succeeded for 48 hours ({when}). See `extractor status`."]


def _section(title: str, facts: Iterable[Fact], room: int) -> list[str]:
    """Whole lines only: half a fact could say the opposite."""
    lines = [f"\n## {title}"]
    room -= _size(lines)
    for fact in facts:
        line = f"- {describe(fact)}"
        if len(line) < min(room, _LONGEST_LINE):
            lines.append(line)
            room -= _size([line])
    return lines if len(lines) > 1 else []


def _the_rest(facts: int) -> str:
    return f"\nNot shown: {count(facts, 'fact')}. Search with `extractor recall QUERY`."


def _size(lines: list[str]) -> int:
    return sum(len(line) + 1 for line in lines)
