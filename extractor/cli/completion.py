"""`extractor completion`"""

import argparse
from dataclasses import dataclass

import shtab

from extractor.cli.command import Output
from extractor.cli.dispatch import overview
from extractor.core.shapes import Record

EXAMPLES = """\
  extractor completion bash > ~/.local/share/bash-completion/completions/extractor
  extractor completion zsh > ~/.zfunc/_extractor"""
_PATHS = {"DIR": shtab.DIRECTORY, "PATH": shtab.FILE, "FILE": shtab.FILE}


@dataclass(frozen=True, slots=True)
class Result(Record):
    script: str | None = None


BLANK = Result()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=shtab.SUPPORTED_SHELLS)


def run(args: argparse.Namespace) -> Output:
    parser = overview(whole=True)
    _mark_paths(parser)
    script = shtab.complete(parser, args.shell)
    return Output(script, Result(script))


def _mark_paths(parser: argparse.ArgumentParser) -> None:
    for action in parser._actions:  # argparse has no public way to them
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                _mark_paths(command)
        elif action.metavar in _PATHS:
            vars(action)["complete"] = _PATHS[str(action.metavar)]
