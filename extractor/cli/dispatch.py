"""Runs a command line. Only the chosen command's module is imported, so that start-up stays short."""

import argparse
import json
import logging
import sqlite3
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from importlib import import_module
from itertools import pairwise
from types import ModuleType
from typing import NoReturn

from extractor.cli import process
from extractor.cli.command import (
    DONE,
    FAILED,
    OVER_BUDGET,
    WRONG_CALL,
    Output,
    absence_of_named,
    open_existing,
    open_workspace,
)
from extractor.core.errors import FAILURES, BudgetExceeded, ExtractorError, UsageError, explain
from extractor.core.keys import load_keys
from extractor.core.shapes import as_json
from extractor.core.terminal import printable
from extractor.serve import unseen_warnings

log = logging.getLogger(__name__)

COMMANDS = {
    "extract": "turn a day's transcripts into cited facts in memory/learned.md",
    "collect": "write a day's clean text, without a model",
    "budget": "show, check or log spend against the daily cap",
    "status": "the last run, pending work and totals",
    "review": "list, approve or reject what waits for you",
    "undo": "reverse a run's changes to the memory",
    "recall": "search the current facts",
    "why": "show a fact's cited turns and history",
    "brief": "print what an agent should know as it starts",
    "remember": "add or correct a fact at once",
    "forget": "erase a fact or a session everywhere, for good",
    "dream": "upkeep: decay, consolidate, synthesize and prune",
    "sync": "share the memory with your other machines",
    "metrics": "is the memory used? four measures and a verdict",
    "export": "every fact, as JSON or CSV",
    "init": "set up the schedule and your agents, or take it all out again",
    "hook": "the entry for Claude Code's hooks",
    "mcp": "serve recall, why, the brief and remember to an agent",
    "eval": "measure a model or the gates on a labelled set",
    "doctor": "check the set-up, and repair the store or learned.md",
    "completion": "print a shell's completion script",
}
# They change the memory; for `extract` the API does it.
_FOLLOWED_UP = ("dream", "undo", "review", "forget", "remember", "sync")
_STARTING_A_MEMORY = ("extract", "collect", "budget")  # a first night may begin with any of them
_SHOWING_UNSEEN_WARNINGS = ("status", "review", "undo", "forget")  # `forget` must leave none, as they quote facts


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        label = "warning: " if record.levelno >= logging.WARNING else ""
        process.tell(printable(label + record.getMessage()))


def run(argv: Sequence[str]) -> int:
    """Run one command line, print its result and return its exit code."""
    logger = logging.getLogger("extractor")
    logger.handlers, logger.propagate = [_Stderr()], False
    logger.setLevel(logging.INFO)
    try:
        output = _attempt(argv)
    except Exception as error:  # a bug: its traceback follows, but a script still gets its JSON
        _show(argv, Output("", {}, [f"Dreaming Extractor has a bug: {error!r}. Please report it."]))
        raise
    was_shown = _show(argv, output)
    code = output.code if output.code is not None else FAILED if output.errors else DONE
    return code if was_shown else code or FAILED


def _show(argv: Sequence[str], output: Output) -> bool:
    """False if the result could not be written."""
    for error in output.errors:
        process.tell(printable(f"error: {error}"))
    text = _json_text(argv, output) if _wants_json(argv) else printable(output.text)
    try:
        process.print_result(text)
    except OSError as error:
        process.tell(f"error: The command ran, but its output cannot be written: {error.strerror}. Send it elsewhere.")
        return False
    return True


def _json_text(argv: Sequence[str], output: Output) -> str:
    blank = json_keys(command) if (command := _command_in(argv)) else {}
    return json.dumps({**blank, **as_json(output.data), "errors": output.errors}, indent=2)


def _command_in(argv: Sequence[str]) -> str | None:
    return argv[0] if argv and argv[0] in COMMANDS else None


def _attempt(argv: Sequence[str]) -> Output:
    try:
        with process.interrupting():
            command = _command_in(argv)
            return _run_command(command, argv[1:]) if command else _without_command(argv)
    except UsageError as error:
        return Output("", {}, [str(error)], WRONG_CALL)
    except BudgetExceeded as error:
        return Output("BUDGET EXCEEDED", {}, [str(error)], OVER_BUDGET)
    except FAILURES as error:
        return Output("", {}, [explain(error, None)])
    except KeyboardInterrupt:
        return Output("", {}, ["Interrupted. Finished work is kept; run it again to go on."], process.INTERRUPTED)


def _run_command(command: str, words: Sequence[str]) -> Output:
    load_keys(under_an_agent=command in ("hook", "mcp") and "--nightly" not in words)
    args = parser_for(command).parse_intermixed_args(words)
    if command in _FOLLOWED_UP:
        open_existing(args)
    elif command in _STARTING_A_MEMORY and (absence := absence_of_named(args)):
        log.warning("%s", absence)
    try:
        with _minding_warnings(command, args):
            output: Output = module_of(command).run(args)
            return _follow_up(args, output) if command in _FOLLOWED_UP else output
    except sqlite3.Error as error:
        raise ExtractorError(explain(error, open_workspace(args))) from error


def _minding_warnings(command: str, args: argparse.Namespace) -> AbstractContextManager[None]:
    """Saves those of a job that nobody watches, for the next command that the user gives."""
    if getattr(args, "dry_run", False):
        return nullcontext()
    if command in _SHOWING_UNSEEN_WARNINGS:
        unseen_warnings.show(open_workspace(args))
    elif command == "mcp" or (_may_be_scheduled(command, args) and not sys.stderr.isatty()):
        return unseen_warnings.saving(open_workspace(args))
    return nullcontext()


def _may_be_scheduled(command: str, args: argparse.Namespace) -> bool:
    """`hook` is too, and saves its own warnings."""
    return command == "dream" or (command == "extract" and not (args.date or args.since or args.facts))


def _without_command(argv: Sequence[str]) -> Output:
    if argv and argv[0].startswith(("--workspace", "--format")):
        raise UsageError("The command's name comes first, as in `extractor status --workspace DIR --format json`.")
    commands = overview()
    commands.parse_args(argv)
    return Output(commands.format_help().rstrip())


def _follow_up(args: argparse.Namespace, output: Output) -> Output:
    if getattr(args, "dry_run", False) or getattr(args, "detach", False):
        return output
    from extractor.exports.follow_up import follow_up

    return replace(output, data=as_json(output.data) | {"degraded": follow_up(open_workspace(args))})


def parser_for(command: str) -> argparse.ArgumentParser:
    module = module_of(command)
    parser = _Parser(
        prog=f"extractor {command}",
        description=COMMANDS[command],
        epilog=f"examples:\n{module.EXAMPLES}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    _add_arguments(parser, module)
    return parser


def module_of(command: str) -> ModuleType:
    return import_module(f"extractor.cli.{command}")


def json_keys(command: str) -> dict[str, object]:
    """What a command's JSON holds when it has failed. On success it has the same keys."""
    return {**as_json(module_of(command).BLANK), **({"degraded": []} if command in _FOLLOWED_UP else {}), "errors": []}


def _add_arguments(parser: argparse.ArgumentParser, module: ModuleType) -> None:
    module.add_arguments(parser)
    parser.add_argument("--workspace", metavar="DIR", help="the folder that holds memory/ and extractor.toml")
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")


def overview(*, whole: bool = False) -> argparse.ArgumentParser:
    """The list of commands. `whole` adds their arguments, and so imports every one."""
    from importlib.metadata import version

    parser = _Parser(prog="extractor", description="Turns AI agents' transcripts into checked, cited facts.")
    parser.add_argument("--version", action="version", version=f"dreaming-extractor {version('dreaming-extractor')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary)
        if whole:
            _add_arguments(command, module_of(name))
    return parser


def _wants_json(argv: Sequence[str]) -> bool:
    # Read from the raw words, because a call that does not parse still owes its caller JSON.
    return "--format=json" in argv or ("--format", "json") in pairwise(argv)
