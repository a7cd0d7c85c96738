"""The entry points. Only the chosen command's module is imported, so that start-up stays short."""

import argparse
import io
import json
import logging
import os
import sqlite3
import sys
from collections.abc import Sequence
from importlib import import_module
from itertools import pairwise
from types import ModuleType
from typing import NoReturn

from extractor.cli.command import DONE, FAILED, OVER_BUDGET, WRONG_CALL, Output
from extractor.core.errors import BudgetExceeded, ExtractorError, UsageError, explain
from extractor.core.keys import load_keys
from extractor.core.terminal import printable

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
    "forget": "erase a fact or a session everywhere, for good",
    "dream": "upkeep: decay, consolidate, synthesize and prune",
    "metrics": "is the memory used? four measures and a verdict",
    "export": "every fact, as JSON or CSV",
    "init": "set up the schedule and your agents, or take it all out again",
    "hook": "the entry for Claude Code's hooks",
    "mcp": "serve recall, why and the brief to an agent",
    "eval": "measure a model or the gates on a labelled set",
    "doctor": "check the set-up, and repair the store or learned.md",
    "completion": "print a shell's completion script",
}
_INTERRUPTED = 130
_CHANGE_THE_MEMORY = ("extract", "dream", "undo", "review", "forget")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        label = "warning: " if record.levelno >= logging.WARNING else ""
        print(printable(label + record.getMessage()), file=sys.stderr, flush=True)


def main() -> NoReturn:
    _exit_with(sys.argv[1:])


def extract() -> NoReturn:
    _exit_with(["extract", *sys.argv[1:]])


def budget() -> NoReturn:
    _exit_with(["budget", *sys.argv[1:]])


def _exit_with(argv: Sequence[str]) -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a scheduler's locale may be ASCII
    try:
        code = run(argv)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os._exit(DONE)
    if code == _INTERRUPTED:
        os._exit(code)  # a plain exit would wait for the calls that are still open
    sys.exit(code)


def run(argv: Sequence[str]) -> int:
    """Run one command line, print its result and return its exit code."""
    logger = logging.getLogger("extractor")
    logger.handlers, logger.propagate = [_Stderr()], False
    logger.setLevel(logging.INFO)
    load_keys()
    module = import_module(f"extractor.cli.{argv[0]}") if argv and argv[0] in COMMANDS else None
    output = _attempt(module, argv)
    for error in output.errors:
        print(printable(f"error: {error}"), file=sys.stderr)
    if _wants_json(argv):
        print(json.dumps({**(module.BLANK if module else {}), **output.data, "errors": output.errors}, indent=2))
    elif output.text:
        print(printable(output.text))
    sys.stdout.flush()
    return output.code if output.code is not None else FAILED if output.errors else DONE


def _attempt(module: ModuleType | None, argv: Sequence[str]) -> Output:
    try:
        if module is None:
            commands = overview()
            commands.parse_args(argv)
            return Output(commands.format_help().rstrip(), {})
        parser = _Parser(
            prog=f"extractor {argv[0]}",
            description=COMMANDS[argv[0]],
            epilog=f"examples:\n{module.EXAMPLES}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        _add_arguments(parser, module)
        args = parser.parse_intermixed_args(argv[1:])
        output: Output = module.run(args)
        if argv[0] not in _CHANGE_THE_MEMORY:
            return output
        from extractor.cli.follow_up import follow_up

        return follow_up(args, output)
    except UsageError as error:
        return Output("", {}, [str(error)], WRONG_CALL)
    except BudgetExceeded as error:
        return Output("BUDGET EXCEEDED", {}, [str(error)], OVER_BUDGET)
    except (ExtractorError, sqlite3.Error, OSError) as error:
        return Output("", {}, [explain(error)])
    except KeyboardInterrupt:
        return Output("", {}, ["Interrupted. Finished work is kept; run it again to go on."], _INTERRUPTED)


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
            _add_arguments(command, import_module(f"extractor.cli.{name}"))
    return parser


def _wants_json(argv: Sequence[str]) -> bool:
    # Read from the raw words, because a call that does not parse still owes its caller JSON.
    return "--format=json" in argv or ("--format", "json") in pairwise(argv)
