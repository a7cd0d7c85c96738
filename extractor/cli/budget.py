"""`budget`: show, check or log spend against the daily cap."""

import argparse
import datetime as dt
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from sqlite3 import Connection

from extractor.budget.ledger import Ledger, describe_stages
from extractor.cli.command import OVER_BUDGET, Output, open_workspace
from extractor.core import clock, database, money
from extractor.core.errors import UsageError
from extractor.core.shapes import Record
from extractor.core.terminal import count
from extractor.core.workspace import Workspace
from extractor.llm.metering import is_exceeded

EXAMPLES = """\
  budget                                     today's and recent spend, and the monthly projection
  budget --check                             exit code 3 if nothing more can be paid for today
  budget --log --facts-count 7               record a host agent's extraction, at an estimate
  budget --log --facts-count 7 --usd 0.04    the same, at its known cost"""
_MOST_FACTS = 1_000_000


@dataclass(frozen=True, slots=True)
class Result(Record):
    date: dt.date | None = None
    cap_usd: float | None = None
    spent_usd: float | None = None
    remaining_usd: float | None = None
    exceeded: bool | None = None
    workspace: Path | None = None
    logged_usd: float | None = None
    unsettled_usd: float | None = None
    monthly_projection_usd: float | None = None
    stages_usd: Mapping[str, float] = field(default_factory=dict)
    cost_per_used_fact_usd: float | None = None
    recent: Sequence[Mapping[str, object]] = ()
    machines: Sequence[Record] = ()


BLANK = Result()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--check", action="store_true", help="print what is left, or BUDGET EXCEEDED with exit code 3")
    action.add_argument("--log", action="store_true", help="record an extraction that a host agent did itself")
    parser.add_argument("--facts-count", type=int, metavar="N", help="with --log: how many facts it stated")
    parser.add_argument("--usd", metavar="X", help="with --log: what it cost (default: an estimate from the text)")
    parser.add_argument("--date", metavar="D", help="with --log: the day whose text it read; today's cap still pays")


def run(args: argparse.Namespace) -> Output:
    _check_log_arguments(args)
    workspace = open_workspace(args)
    day = clock.parse_day(args.date, workspace.settings.timezone) if args.date else None
    with closing(
        database.connect(workspace) if args.log or workspace.root.exists() else database.connect_to_blank()
    ) as db:
        ledger = Ledger(db, workspace.settings)
        exceeded = is_exceeded(
            ledger, workspace.settings
        )  # a model with no price fails here, before anything is recorded
        if args.check:
            text = "BUDGET EXCEEDED" if exceeded else _remaining_line(workspace, ledger)
            return Output(text, _state(workspace, ledger), code=OVER_BUDGET if exceeded else None)
        return _log(workspace, db, args.facts_count, args.usd, day) if args.log else _show(workspace, db, ledger)


def _check_log_arguments(args: argparse.Namespace) -> None:
    if not args.log and (args.facts_count, args.usd, args.date) != (None, None, None):
        raise UsageError("--facts-count, --usd and --date go with --log, as in `budget --log --facts-count 7`.")
    if args.log and (args.facts_count is None or not 0 <= args.facts_count <= _MOST_FACTS):
        raise UsageError(
            f"--log needs --facts-count N, from 0 to {_MOST_FACTS:,}, as in `budget --log --facts-count 7`."
        )


def _log(workspace: Workspace, db: Connection, facts: int, usd: str | None, day: dt.date | None) -> Output:
    from extractor.jobs.host_spend import log_spend

    try:
        amount = None if usd is None else money.to_micros(money.read_dollars(usd))
    except ValueError as error:
        raise UsageError(f"--usd {usd!r} is wrong: {error}.") from error
    logged = log_spend(workspace, db, facts, amount, day)
    line = f"Logged {count(facts, 'fact')} at {money.show(logged.amount, 4)}"
    if amount is None and logged.day:
        line += f", estimated from the text of {logged.day}"
    elif amount is None:
        line += ": no collected text is waiting to be charged. Give the cost with --usd"
    ledger = Ledger(db, workspace.settings)
    data = replace(_state(workspace, ledger), logged_usd=money.to_dollars(logged.amount))
    return Output(f"{line}.\n{_remaining_line(workspace, ledger)}", data)


def _show(workspace: Workspace, db: Connection, ledger: Ledger) -> Output:
    from extractor.budget.ledger import MONTH_DAYS, summarize
    from extractor.memory import usage
    from extractor.sync.machines import machines

    summary, today, cap = summarize(ledger), ledger.today(), workspace.settings.cap
    used = usage.count_used(db, clock.now() - dt.timedelta(days=MONTH_DAYS))
    per_used_fact = summary.month // used if used else None
    lines = [
        f"Budget of {workspace.root} for {today} ({workspace.settings.timezone}):",
        f"Spent today: {money.show(ledger.spent_today(), 4)}",
    ]
    if summary.unsettled:
        lines.append(f"  of which {money.show(summary.unsettled, 4)} is held for calls whose bill is not known")
    lines.append(_remaining_line(workspace, ledger))
    if is_exceeded(ledger, workspace.settings):
        lines.append("BUDGET EXCEEDED")
    lines += ["", "Recent days:", *(f"  {day}  {money.show(spent, 4)}" for day, spent in summary.recent.items())]
    lines += [
        f"Last {MONTH_DAYS} days: {money.show(summary.month)}",
        *([f"  by stage: {describe_stages(summary.stages)}"] if summary.stages else []),
        *([f"  for each fact that was used: {money.show(per_used_fact, 4)}"] if per_used_fact else []),
        f"Monthly projection: {money.show(summary.projection)} (the cap allows {money.show(cap * MONTH_DAYS)})",
    ]
    if sharing := machines(workspace, db):
        lines += ["", f"The cap is for each machine. Today, and in the last {MONTH_DAYS} days:"]
        lines += [f"  {money.show(each.spent_today, 4)}  {money.show(each.spent_30_days)}  {each}" for each in sharing]
        today_in_all, in_all = sum(each.spent_today for each in sharing), sum(each.spent_30_days for each in sharing)
        lines.append(f"  {money.show(today_in_all, 4)}  {money.show(in_all)}  in all")
    data = replace(
        _state(workspace, ledger),
        machines=sharing,
        stages_usd={stage: money.to_dollars(spent) for stage, spent in summary.stages.items()},
        cost_per_used_fact_usd=per_used_fact and money.to_dollars(per_used_fact),
        unsettled_usd=money.to_dollars(summary.unsettled),
        recent=[{"date": day, "spent_usd": money.to_dollars(spent)} for day, spent in summary.recent.items()],
        monthly_projection_usd=money.to_dollars(summary.projection),
    )
    return Output("\n".join(lines), data)


def _remaining_line(workspace: Workspace, ledger: Ledger) -> str:
    return f"Budget remaining: {money.show(ledger.remaining())} / {money.show(workspace.settings.cap)}"


def _state(workspace: Workspace, ledger: Ledger) -> Result:
    cap, spent, remaining = map(money.to_dollars, (workspace.settings.cap, ledger.spent_today(), ledger.remaining()))
    return Result(ledger.today(), cap, spent, remaining, is_exceeded(ledger, workspace.settings), workspace.root)
