"""`extractor forget`"""

import argparse
from collections.abc import Iterable

from extractor.cli.command import Output, add_sessions, agrees, blank, can_ask, open_workspace
from extractor.core.errors import UsageError
from extractor.core.records import Fact
from extractor.core.terminal import count
from extractor.jobs.forget import job
from extractor.jobs.forget.reach import Reach

EXAMPLES = """\
  extractor forget 3f9a1c07b2de            shows what would go, and asks
  extractor forget home address --yes      words that pick one fact; no question
  extractor forget --session 5d5bb07a      a whole session, and the facts learned in it"""
BLANK = blank(job.Forgotten)
_MOST_LISTED = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("fact", nargs="*", default=[], metavar="FACT", help="an id, or words that pick one fact")
    parser.add_argument("--session", metavar="ID", help="forget this whole session instead")
    parser.add_argument("--yes", "-y", action="store_true", help="do not ask; needed without a terminal")
    add_sessions(parser)


def run(args: argparse.Namespace) -> Output:
    if bool(args.fact) == (args.session is not None):
        raise UsageError("Name one thing to forget: `extractor forget FACT`, or `extractor forget --session ID`.")
    workspace, confirm = open_workspace(args), (lambda _: True) if args.yes else _ask
    if args.fact:
        forgotten = job.forget_fact(workspace, " ".join(args.fact), confirm)
    else:
        forgotten = job.forget_session(workspace, args.session, confirm)
    if forgotten is None:
        return Output("Nothing was forgotten.")
    if (reach := forgotten.reach) is None:
        return Output(f"That was forgotten before, in run {forgotten.run}.", forgotten)
    # Ids only: an agent that ran this would put the words into a new transcript.
    lines = [f"Forgot {_summary(reach)}.", *_listing("Facts", reach.facts), *_listing("Turns", reach.sources)]
    lines += _listing("Kept, though they have some of the same words", forgotten.similar)
    lines += _listing(f"Lines of {workspace.learned} that still have them", map(str, forgotten.lines_left))
    if workspace.settings.sync:
        lines.append("Your other machines forget it once this reaches them. With git, run `extractor sync` now.")
    return Output("\n".join([*lines, job.UNTOUCHED]), forgotten)


def _ask(reach: Reach) -> bool:
    if not can_ask():
        raise UsageError(f"This would erase {_summary(reach)} for good, and there is no terminal to ask on. Add --yes.")
    facts = [_describe(fact) for fact in reach.facts.values()]
    lines = [f"This erases {_summary(reach)} for good.", *facts[:_MOST_LISTED], *_listing("Turns", reach.sources)]
    return agrees("\n".join(lines), "Forget?")


def _summary(reach: Reach) -> str:
    numbers = f"{count(len(reach.facts), 'fact')} and {count(len(reach.turns), 'turn')}"
    return f"session {reach.session}, with {numbers}" if reach.session else numbers


def _describe(fact: Fact) -> str:
    return f"  {fact.id}  {' '.join(fact.statement.split())} ({fact.status})"


def _listing(title: str, entries: Iterable[str]) -> list[str]:
    entries = list(entries)
    more = f" and {len(entries) - _MOST_LISTED:,} more" if len(entries) > _MOST_LISTED else ""
    return [f"{title}: {', '.join(entries[:_MOST_LISTED])}{more}"] if entries else []
