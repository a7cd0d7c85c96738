"""`extractor init`"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from extractor.cli.command import OVER_BUDGET, WRONG_CALL, Output, can_ask
from extractor.core import money
from extractor.core.errors import UsageError
from extractor.core.files import user_path
from extractor.core.shapes import Record
from extractor.setup import receipt
from extractor.setup.dialogue import Dialogue
from extractor.setup.offers import PARTS
from extractor.setup.planning import PROGRAMS, Flags
from extractor.setup.receipt import Outcome
from extractor.setup.schedulers import SCHEDULERS
from extractor.setup.wizard import Wizard

EXAMPLES = """\
  extractor init                                  finds your agents, shows the plan and asks
  extractor init --dry-run                        only the plan
  extractor init --yes --agents codex --backfill  for a script
  extractor init --project . --skip schedule,mcp  Claude Code's hooks for this project alone
  extractor init --remove                         takes it all out, and leaves the memory"""
_NO_TERMINAL = "Nothing was changed, as there is no terminal to ask on. Add --yes to go ahead."
_SWITCHES = {
    "yes": "ask nothing; this alone downloads nothing and spends nothing",
    "dry_run": "show the plan and change nothing",
    "download": "fetch the models that run on this machine now",
    "backfill": "read the last 14 days now, under the cap",
    "sync": "share the memory with your other machines, by git or a synced folder",
    "remove": "take out all that init added (with --workspace, for that one alone)",
}


@dataclass(frozen=True, slots=True)
class Result(Record):
    memories: Sequence[Record] = ()
    offered: Sequence[str] = ()
    installed: Sequence[str] = ()
    removed: Sequence[str] = ()
    notes: Sequence[str] = ()


BLANK = Result()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for name, meaning in _SWITCHES.items():
        parser.add_argument(f"--{name.replace('_', '-')}", action="store_true", help=meaning)
    parser.add_argument("--model", metavar="M", help="the model to pin (default: Sonnet, else Ollama's, else local)")
    parser.add_argument("--timezone", metavar="ZONE", help="default: the system's")
    parser.add_argument("--budget", metavar="USD", help="the daily cap, shared among the memories (default: 2.00)")
    parser.add_argument("--agents", type=_some_of(PROGRAMS), action="extend", help=f"only: {', '.join(PROGRAMS)}")
    parser.add_argument("--skip", type=_some_of(PARTS), action="extend", help=f"any of: {', '.join(PARTS)}")
    parser.add_argument("--scheduler", choices=SCHEDULERS, help="default: the first of these that works")
    parser.add_argument("--project", metavar="DIR", help="put Claude Code's hooks into this project, not into all")


def run(args: argparse.Namespace) -> Output:
    dialogue = Dialogue(live=can_ask() and not (args.yes or args.dry_run))
    if args.remove:
        return _remove(args, dialogue)
    wizard = Wizard(_flags(args), dialogue)
    result = Result(wizard.summaries(), wizard.offered())
    if args.dry_run or not (args.yes or dialogue.live):
        text = "\n".join([wizard.plan(), *_listed("Would add:", wizard.offered()), *wizard.outcome.notes])
        return _unchanged(args, text, result)
    dialogue.tell(wizard.plan())
    if not dialogue.confirm("Write these settings?"):
        return Output("Nothing was changed.", result)
    wizard.carry_out()
    outcome = wizard.outcome
    lines = [*([] if dialogue.live else [wizard.plan()]), *_listed("In place:", outcome.done), *outcome.notes]
    code = OVER_BUDGET if outcome.over_budget and not outcome.errors else None
    return Output("\n".join(lines), replace(result, installed=outcome.done, notes=outcome.notes), outcome.errors, code)


def _remove(args: argparse.Namespace, dialogue: Dialogue) -> Output:
    root = user_path(args.workspace) if args.workspace else None
    listing = "\n".join(_listed("Would remove:", [addition.label for addition in receipt.installed(root)]))
    if args.dry_run or (listing and not (args.yes or dialogue.live)):
        return _unchanged(args, listing or "Nothing to remove.", BLANK)
    outcome = receipt.remove_all(root) if not listing or dialogue.confirm(f"{listing}\nGo ahead?") else Outcome()
    lines = [*(_listed("Removed:", outcome.done) or ["Nothing was removed."]), *outcome.notes]
    return Output("\n".join(lines), Result(removed=outcome.done, notes=outcome.notes), outcome.errors)


def _unchanged(args: argparse.Namespace, text: str, result: Result) -> Output:
    return Output(text, result) if args.dry_run else Output(text, result, [_NO_TERMINAL], WRONG_CALL)


def _flags(args: argparse.Namespace) -> Flags:
    project = user_path(args.project).resolve() if args.project else None
    if project and not project.is_dir():
        raise UsageError(f"--project {project} is not a folder. Give the project's top folder.")
    try:
        budget = None if args.budget is None else str(money.read_dollars(args.budget))
    except ValueError as error:
        raise UsageError(f"--budget {args.budget!r} is wrong: {error}.") from error
    plain = ("workspace", "model", "timezone", "agents", "scheduler", "download", "backfill", "sync")
    return Flags(**{name: getattr(args, name) for name in plain}, budget=budget, skip=args.skip or [], project=project)


def _listed(heading: str, items: list[str]) -> list[str]:
    return [heading, *(f"  {item}" for item in items)] if items else []


def _some_of(known: Sequence[str]) -> Callable[[str], list[str]]:
    def read(text: str) -> list[str]:
        names = [name.strip().lower() for name in text.split(",")]
        if unknown := [name for name in names if name not in known]:
            raise argparse.ArgumentTypeError(f"{unknown[0]!r} is none of {', '.join(known)}")
        return names

    return read
