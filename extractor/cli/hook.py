"""`extractor hook`: the entry for Claude Code's hooks, and for schedulers that call each hour."""

import argparse
import logging
import os
import sys
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from extractor.cli.command import Output, exit_code, open_existing
from extractor.core.errors import explain
from extractor.core.shapes import Record
from extractor.core.workspace import Workspace
from extractor.serve import hooks, nightly_clock, unseen_warnings

log = logging.getLogger(__name__)

EXAMPLES = """\
  extractor hook < event.json      as Claude Code calls it; the exit code is 0 whatever happens
  extractor hook SessionStart      the same, by hand
  extractor hook --nightly         a plain `extract`, unless one has succeeded this way since 03:03"""


@dataclass(frozen=True, slots=True)
class Result(Record):
    output: str = ""
    extraction: Mapping[str, object] | None = None


BLANK = Result()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("event", nargs="?", help=f"{', '.join(hooks.EVENTS)} (default: as standard input says)")
    parser.add_argument("--agent", metavar="NAME", help="whose hook this is, if its events are not as Claude Code's")
    parser.add_argument(
        "--idle-seconds",
        type=float,
        default=hooks.IDLE_SECONDS,
        metavar="S",
        help="how long after the last turn a dream may start (default: %(default).0f)",
    )
    parser.add_argument("--nightly", action="store_true", help="run the nightly job if it is due")
    parser.add_argument("--added-by", help=argparse.SUPPRESS)  # how `init` knows its hooks on Windows
    parser.add_argument("--after-stop", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--ended", action="append", metavar="SESSION", help=argparse.SUPPRESS)
    parser.add_argument("--compacting", metavar="TRANSCRIPT", help=argparse.SUPPRESS)


def run(args: argparse.Namespace) -> Output:
    if args.nightly:
        return _nightly(args)
    if os.environ.get("EXTRACTOR_INSIDE"):  # the agent is serving as our own model
        return Output("")
    event: dict[str, Any] = {}
    workspace = None
    with ExitStack() as stack:
        try:
            if not (args.after_stop or args.ended) and args.compacting is None:
                event = hooks.read_event(b"" if sys.stdin.isatty() else sys.stdin.buffer.read(), args.event, args.agent)
            workspace = open_existing(args)
            stack.enter_context(unseen_warnings.saving(workspace))
            text = _act(workspace, args, event)
        except Exception as error:  # noqa: BLE001  (exit code 2 would block the agent's turn, and any other mar it)
            log.warning("The hook did nothing: %s", explain(error, workspace))
            text = hooks.answer_when_broken(event, explain(error, workspace))
    text = hooks.printed(event, text, args.agent)
    return Output(text, Result(text))


def _act(workspace: Workspace, args: argparse.Namespace, event: dict[str, Any]) -> str:
    if args.after_stop:
        hooks.after_stop(workspace, args.idle_seconds)
    elif args.ended:
        hooks.read_same_day(workspace, args.idle_seconds, args.ended)
    elif args.compacting is not None:
        hooks.before_compaction(workspace, args.compacting)
    else:
        return hooks.answer(workspace, event, args.idle_seconds)
    return ""


def _nightly(args: argparse.Namespace) -> Output:
    workspace = open_existing(args)
    with unseen_warnings.saving(workspace):
        report = nightly_clock.run_if_due(workspace)
    if report is None:
        return Output("Tonight's run has been started already.")
    return Output(report.render(), Result(extraction=report.to_json()), report.errors, exit_code(report.outcome))
