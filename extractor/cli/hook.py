"""`extractor hook`: the entry for Claude Code's hooks, and for schedulers that call each hour."""

import argparse
import json
import logging
import os
import sys
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from extractor.cli.command import Output, open_existing
from extractor.core import locks
from extractor.core.errors import UsageError, explain
from extractor.core.setting_values import suggest
from extractor.core.workspace import Workspace
from extractor.serve import hooks, nightly_clock, unseen_warnings

log = logging.getLogger(__name__)

EXAMPLES = """\
  extractor hook < event.json      as Claude Code calls it; the exit code is 0 whatever happens
  extractor hook SessionStart      the same, by hand
  extractor hook --nightly         a plain `extract`, unless one has succeeded this way since 03:03"""
BLANK: dict[str, object] = {"output": "", "extraction": None}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("event", nargs="?", help=f"{', '.join(hooks.EVENTS)} (default: as standard input says)")
    parser.add_argument(
        "--idle-seconds",
        type=float,
        default=hooks.IDLE_SECONDS,
        metavar="S",
        help="how long after the last turn a dream may start (default: %(default).0f)",
    )
    parser.add_argument("--nightly", action="store_true", help="run the nightly job if it is due")
    parser.add_argument("--after-stop", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--compacting", metavar="TRANSCRIPT", help=argparse.SUPPRESS)


def run(args: argparse.Namespace) -> Output:
    if args.nightly:
        return _nightly(args)
    if os.environ.get("EXTRACTOR_INSIDE"):  # the agent is serving as our own model
        return Output("", {})
    event: dict[str, Any] = {}
    with ExitStack() as stack:
        try:
            event = {} if args.after_stop or args.compacting is not None else _event(args.event)
            workspace = open_existing(args)
            stack.enter_context(unseen_warnings.keeping(workspace))
            text = _act(workspace, args, event)
        except Exception as error:  # noqa: BLE001  (exit code 2 would block the agent's turn, and any other mar it)
            log.warning("The hook did nothing: %s", explain(error))
            text = hooks.answer_when_broken(event, explain(error))
    return Output(text, {"output": text})


def _act(workspace: Workspace, args: argparse.Namespace, event: dict[str, Any]) -> str:
    if args.after_stop:
        hooks.after_stop(workspace, args.idle_seconds)
    elif args.compacting is not None:
        hooks.before_compaction(workspace, args.compacting)
    else:
        return hooks.answer(workspace, event, args.idle_seconds)
    return ""


def _event(name: str | None) -> dict[str, Any]:
    data = b"" if sys.stdin.isatty() else sys.stdin.buffer.read()
    try:
        event = json.loads(data) if data.strip() else {}
    except (ValueError, RecursionError):
        event = None
    if not isinstance(event, dict) or not (name or event.get("hook_event_name")):
        raise UsageError("Standard input must hold a JSON object with `hook_event_name`.")
    if name and name not in hooks.EVENTS:
        raise UsageError(f"{name!r} is no event of ours. {suggest(name, hooks.EVENTS)}")
    return event | {"hook_event_name": name} if name else event


def _nightly(args: argparse.Namespace) -> Output:
    """The night counts as done only once its run has ended well, so the next call takes up a failed or killed one."""
    workspace = open_existing(args)
    with locks.if_free(workspace, nightly_clock.LOCK) as alone, unseen_warnings.keeping(workspace):
        night = nightly_clock.tonight(workspace)
        if not alone or nightly_clock.is_done(workspace, night):
            return Output("Tonight's run has been started already.", {})
        from extractor.cli import extract
        from extractor.cli.dispatch import parser_for

        output = extract.run(parser_for("extract").parse_args([], argparse.Namespace(workspace=args.workspace)))
        if not output.errors or nightly_clock.only_bad_answers_are_left(workspace):
            nightly_clock.mark_done(workspace, night)
    return replace(output, data={"extraction": output.data})
