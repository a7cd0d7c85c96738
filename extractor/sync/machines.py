"""What the logs tell of each machine, and of the files that cannot be used yet."""

import platform
import sqlite3
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from extractor.budget.ledger import MONTH_DAYS, Ledger
from extractor.core import clock, money, runs
from extractor.core.shapes import Record
from extractor.core.terminal import count, one_line
from extractor.core.workspace import Workspace
from extractor.memory.shared import exchange, log

GIT = "git"  # the command of the runs that record when git began to fail, and when it worked again


@dataclass(frozen=True, slots=True)
class Machine(Record):
    JSON_KEYS = ("id", "name", "is_this", "last_change", "spent_today_usd", "spent_30_days_usd")

    id: str
    name: str
    is_this: bool
    last_change: datetime | None
    spent_today: int
    spent_30_days: int

    @property
    def spent_today_usd(self) -> float:
        return money.to_dollars(self.spent_today)

    @property
    def spent_30_days_usd(self) -> float:
        return money.to_dollars(self.spent_30_days)

    def __str__(self) -> str:
        as_of = f"last change {self.last_change:%Y-%m-%d %H:%M} UTC" if self.last_change else ""
        return f"{one_line(self.name)} ({self.id}, {'this machine' if self.is_this else as_of})"


def own_spend(workspace: Workspace, db: sqlite3.Connection) -> dict[date, int]:
    ledger = Ledger(db, workspace.settings)
    today = ledger.today()
    return {day: ledger.spent(day) for day in clock.days_between(today - timedelta(days=MONTH_DAYS - 1), today)}


def machines(workspace: Workspace, db: sqlite3.Connection) -> list[Machine]:
    """This one first. Empty unless the memory is shared."""
    if not workspace.settings.sync:
        return []
    entries, _ = _entries(workspace, db)
    ours, spent = exchange.machine_id(db) or "new", own_spend(workspace, db)
    last = {entry.machine: entry for entry in sorted(entries, key=lambda entry: (entry.machine, entry.number))}
    own, today = last.pop(ours, None), max(spent)
    found = [Machine(ours, platform.node(), True, own.at if own else None, spent[today], sum(spent.values()))]
    for id, entry in last.items():
        theirs = exchange.spend_of(entries, id)
        month = sum(amount for day, amount in theirs.items() if day >= str(min(spent)))
        found.append(Machine(id, entry.host, False, entry.at, theirs.get(str(today), 0), month))
    return found


def problems(workspace: Workspace, db: sqlite3.Connection) -> list[str]:
    """All that keeps this machine from sharing, or shares too much."""
    if not workspace.settings.sync:
        return []
    found = [*last_failure(db), *waiting(workspace, db)]
    if workspace.private == workspace.private_inside:
        found.append(f"Nothing is shared until `extractor sync` has moved {workspace.private} out of the workspace.")
    elif workspace.private_inside.exists():
        found.append(
            f"{workspace.private_inside} is not in use here, and a synced folder would pass on its transcripts. "
            "Delete it once every machine has run `extractor sync`."
        )
    return found


def last_failure(db: sqlite3.Connection) -> list[str]:
    return next((run.errors for run in runs.history(db, GIT, 1)), [])


def waiting(workspace: Workspace, db: sqlite3.Connection) -> list[str]:
    """Why files in the folder of logs cannot be applied, with the fix."""
    entries, arrivals = _entries(workspace, db)
    folder, known = workspace.logs, {entry.key for entry in entries}
    problems = []
    if arrivals.too_new:
        problems.append(
            f"{arrivals.too_new[0]} was written by a newer Dreaming Extractor. That machine's changes wait until you "
            "upgrade this one."
        )
    elif early := [entry for entry in arrivals.whole.values() if entry.key not in known]:
        problems.append(
            f"{count(len(early), 'change')} in {folder} came before an earlier one from {one_line(early[0].host)}. "
            "If that lasts, run `extractor sync` on that machine."
        )
    if partial := [path for path in arrivals.partial if log.key_in(path) not in known]:
        problems.append(
            f"{partial[0]} has arrived only in part, or is damaged. If that lasts, run `extractor sync` on the other "
            "machines, which write it again."
        )
    return problems


def _entries(workspace: Workspace, db: sqlite3.Connection) -> tuple[list[log.Entry], log.Arrivals]:
    """Those in the store, and those that the next exchange will apply."""
    held = exchange.held_entries(db)
    entries, arrivals = list(map(log.decode, held.values())), log.read_arrivals(workspace.logs, held)
    return entries + arrivals.following(entries), arrivals
