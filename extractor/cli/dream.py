"""`extractor dream`"""

import argparse
import logging
from contextlib import closing
from pathlib import Path

from extractor.cli import undo
from extractor.cli.command import Output, add_sessions, exit_code, open_workspace
from extractor.core import clock, database, setting_values
from extractor.core.errors import UsageError
from extractor.core.workspace import Workspace
from extractor.dream.job import run_dream
from extractor.dream.night import LUCID, MODES, Plan
from extractor.dream.report import Report
from extractor.memory.memory import Memory
from extractor.memory.undo import undo_dream
from extractor.serve.hooks import detach

log = logging.getLogger(__name__)

EXAMPLES = """\
  extractor dream                                  decay, then the model steps if they are due
  extractor dream --no-model                       decay only; quick enough for a hook
  extractor dream --force --dry-run                what a dream would send now, and its cost
  extractor dream --force --topic "the billing"    a lucid dream
  extractor dream --undo                           take back the last dream"""
BLANK: dict[str, object] = Report(Path()).to_json() | {
    "outcome": "failed",
    "not_activity_reason": "The dream could not start",
    "pid": None,
    "undone": None,
    "kept": [],
}
_SWITCHES = {
    "force": "pass the gates and hibernation, though not the lock or the budget",
    "dry_run": "show what would be done and sent; send and write nothing",
    "no_model": "decay only",
}
_HANDED_ON = ("mode", "topic", "as_of", "timeout", "model")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for name, meaning in _SWITCHES.items():
        parser.add_argument(_flag(name), action="store_true", help=meaning)
    parser.add_argument(
        "--mode", type=str.lower, choices=MODES, help="what synthesis looks at (default: by the signals)"
    )
    parser.add_argument("--topic", metavar="WORDS", help="what a lucid dream is about")
    parser.add_argument("--as-of", metavar="D", help="stands in for today")
    parser.add_argument("--timeout", metavar="S", help="seconds (default: 300); finished work is kept")
    parser.add_argument("--model", metavar="M", help="claude-*, provider/name, local, or a .gguf file")
    add_sessions(parser)
    parser.add_argument("--detach", action="store_true", help="return at once; `extractor status` shows the result")
    parser.add_argument(
        "--undo", action="store_true", help="reverse the last dream, and your approvals of its proposals"
    )


def run(args: argparse.Namespace) -> Output:
    if args.dry_run and (args.undo or args.detach):
        raise UsageError("--dry-run cannot go with --undo or --detach.")
    workspace = open_workspace(args)
    if args.undo:
        return _undo(workspace)
    plan = Plan(
        **{name: getattr(args, name) for name in _SWITCHES},
        mode=args.mode,
        topic=args.topic and args.topic.strip(),
        as_of=None if args.as_of is None else clock.parse_day(args.as_of, workspace.settings.timezone, future=True),
        timeout=None if args.timeout is None else _seconds(args.timeout),
    )
    if plan.mode == LUCID and not plan.topic:
        log.warning('A lucid dream needs a topic, as in --topic "billing". Without one, the signals choose the mode.')
    if args.detach:
        return _detach(workspace, args)
    report = run_dream(workspace, plan)
    return Output(report.render(), report.to_json(), report.errors, exit_code(report.outcome))


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _seconds(text: str) -> float:
    try:
        return setting_values.positive_number(text.removesuffix("s"))
    except ValueError as error:
        raise UsageError(f"--timeout {text!r} is wrong: {error}, in seconds.") from error


def _detach(workspace: Workspace, args: argparse.Namespace) -> Output:
    words = [f"--sessions={path}" for path in args.sessions or ()]
    words += [_flag(name) for name in _SWITCHES if getattr(args, name)]
    words += [f"{_flag(name)}={value}" for name in _HANDED_ON if (value := getattr(args, name)) is not None]
    pid = detach(workspace, "dream", *words).pid
    text = f"Dreaming in the background (process {pid}). `extractor status` will show the result."
    return Output(text, {"outcome": "detached", "not_activity_reason": None, "pid": pid})


def _undo(workspace: Workspace) -> Output:
    with closing(database.connect(workspace)) as db:
        undone = undo_dream(Memory(workspace, db))
    if not undone:
        reason = "no dream's changes are left"
        return Output(f"Nothing to undo: {reason}.", {"outcome": "idle", "not_activity_reason": reason})
    kept = [kept.to_json() for each in undone for kept in each.kept]
    data = {"outcome": "undone", "not_activity_reason": None, "undone": undone[-1].run, "kept": kept}
    return Output("\n".join(map(undo.render, undone)), data)
