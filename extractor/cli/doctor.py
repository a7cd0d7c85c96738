"""`extractor doctor`"""

import argparse
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from extractor.cli.command import FAILED, Output, add_sessions, agrees, can_ask, open_workspace
from extractor.core.shapes import Record
from extractor.core.terminal import count
from extractor.setup.doctor import Finding, examine

EXAMPLES = """\
  extractor doctor          checks everything; on a terminal it offers the repairs
  extractor doctor --fix    restores a lost learned.md, and rebuilds a lost or damaged store"""


@dataclass(frozen=True, slots=True)
class Result(Record):
    workspace: Path | None = None
    checks: Sequence[Finding] = ()
    repairs: Sequence[str] = ()


BLANK = Result()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--fix", action="store_true", help="make the repairs without asking")
    parser.add_argument("--model", metavar="M", help="check this model in place of the configured one")
    add_sessions(parser)


def run(args: argparse.Namespace) -> Output:
    workspace = open_workspace(args)
    may_ask = args.format == "text" and can_ask()
    findings, repairs = examine(
        workspace, lambda found: args.fix or (may_ask and agrees(found.message, "Do that now?"))
    )
    problems = [f"{each.check}: {each.message}" for each in findings if each.state == "problem"]
    verdict = f"{count(len(problems), 'problem')}." if problems else "No problems."
    text = "\n".join([f"Workspace: {workspace.root}", *repairs, *map(_render, findings), verdict])
    result = Result(workspace.root, findings, repairs)
    # The text has them already, and errors would be printed a second time.
    return Output(text, result, problems if args.format == "json" else [], FAILED if problems else None)


def _render(finding: Finding) -> str:
    label = f"{finding.state:<9}{finding.check:<13}"
    return label + textwrap.indent(finding.message, " " * len(label)).lstrip()
