"""`extractor review`"""

import argparse
import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, dataclass

from extractor.cli.command import Output, open_workspace
from extractor.core import clock, database
from extractor.core.errors import UsageError
from extractor.core.records import Fact
from extractor.core.shapes import Record
from extractor.core.terminal import count, one_line, printable
from extractor.jobs import review_queue
from extractor.memory import lost_lines, review
from extractor.memory.memory import Memory
from extractor.memory.proposals import WAITING_FACT, Item
from extractor.memory.rejections import Stopped
from extractor.memory.review import describe, to_json

EXAMPLES = """\
  extractor review                         on a terminal, answer each item in turn; elsewhere, list them
  extractor review pending                 what waits, before and after, with its evidence
  extractor review rejected --date today   what was rejected or folded, and why
  extractor review approve 3f9a1c07b2de    take one into the memory
  extractor review reject all              turn down every proposal
  extractor review confirm 81d2c6e05a47    clear the gap map's doubt about a fact
  extractor review archive 81d2c6e05a47    or take it out of learned.md"""
_DONE = {"approve": "approved", "reject": "rejected", "confirm": "confirmed", "archive": "archived"}
_KEYS = {"a": "approve", "y": "approve", "r": "reject", "s": "skip", "": "skip", "q": "quit"}


@dataclass(frozen=True, slots=True)
class Result(Record):
    pending: Sequence[object] = ()
    approved: Sequence[str] = ()
    rejected: Sequence[object] = ()  # the ids that were just turned down, or the candidates that are listed
    confirmed: Sequence[str] = ()
    archived: Sequence[str] = ()
    run: str | None = None


BLANK = Result()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=("pending", "rejected", *_DONE))
    parser.add_argument("--date", metavar="D", help="with `rejected`: only those of this transcript day")
    parser.add_argument("ids", nargs="*", default=[], metavar="ID", help="items' ids, or `all`; else facts' ids")


def run(args: argparse.Namespace) -> Output:
    if args.action in _DONE and not args.ids:
        every = ", or `all` for the ID" if args.action in ("approve", "reject") else ""
        raise UsageError(f"Say what to {args.action}: `extractor review {args.action} ID`{every}.")
    if args.action in ("pending", "rejected") and args.ids:
        raise UsageError(f"`extractor review {args.action}` takes no id: it lists them all.")
    if args.date and args.action != "rejected":
        raise UsageError("--date goes only with `extractor review rejected`.")
    workspace, ids = open_workspace(args), [id.strip().lower() for id in args.ids]
    with closing(database.connect(workspace)) as db:
        memory = Memory(workspace, db)
        if args.action in ("approve", "reject"):  # an answer takes in the edits itself, and warns only of what is left
            return _answer(memory, args.action, ids)
        memory.sync()
        if args.action in ("confirm", "archive"):
            return _settle(memory, args.action, review_queue.facts_in_file(memory, ids, args.action))
        if args.action == "rejected":
            day = clock.parse_day(args.date, workspace.settings.timezone) if args.date else None
            return _list_stopped(review_queue.stopped(memory, day))
        items = review_queue.pending(memory)
        if items and not args.action and args.format == "text" and sys.stdin.isatty() and sys.stdout.isatty():
            return _go_through(memory, items)
        blocks = [describe(db, item) for item in items]
        advice = "Answer with `extractor review approve ID` or `extractor review reject ID`."
        text = "\n\n".join([*blocks, advice]) if items else "Nothing waits for review."
        return Output(text, Result([to_json(db, item) for item in items]))


def _list_stopped(stopped: Sequence[Stopped]) -> Output:
    blocks = [
        f"{each.id}  {each.day}  {one_line(f'{each.subject} {each.predicate} {each.object}')}\n"
        f"    {one_line(f'{each.source} ({each.gate}: {each.reason})')}"
        for each in stopped
    ]
    advice = "Take one in, as your own word, with `extractor review approve ID`."
    text = "\n".join([*blocks, advice]) if stopped else "Nothing was rejected or folded."
    return Output(text, Result(rejected=[asdict(each) for each in stopped]))


def _answer(memory: Memory, action: str, ids: Sequence[str]) -> Output:
    done, answered = _DONE[action], review_queue.answer(memory, ids, approve=action == "approve")
    left = review_queue.pending(memory)
    lines = [_outcome(done, item) for item in answered.items]
    lines += [
        "No lost lines wait for an answer." if id == lost_lines.ITEM else f"{id} was {done} already."
        for id in answered.repeated
    ]
    lines = [*(lines or [f"Nothing was {done}."]), f"Still waiting: {len(left):,}"]
    ids = [*(item.id for item in answered.items), *answered.repeated]
    result = Result([to_json(memory.db, item) for item in left], **{done: ids}, run=answered.run)
    return Output("\n".join(lines), result, answered.errors)


def _go_through(memory: Memory, items: Sequence[Item]) -> Output:
    """Each answer takes effect at once, as a run of its own. No lock is held while the person thinks."""
    errors = []
    for number, item in enumerate(items, 1):
        if item.id not in {each.id for each in review.pending(memory.db)}:
            continue  # an earlier answer changed its facts
        print(printable(f"[{number}/{len(items)}] {describe(memory.db, item)}"))
        if (action := _ask()) == "quit":
            break
        if action != "skip":
            answered = review_queue.answer(memory, [item.id], approve=action == "approve")
            errors += answered.errors
            print(printable("".join(_outcome(_DONE[action], each) for each in answered.items)))
        print()
    return Output(f"Still waiting: {len(review_queue.pending(memory)):,}", {}, errors)


def _ask() -> str:
    while True:
        try:
            typed = input("(a)pprove, (r)eject, (s)kip, (q)uit? [s] ").strip().lower()
        except EOFError:
            print()
            return "quit"
        if typed in _KEYS or typed in _KEYS.values():
            return _KEYS.get(typed, typed)


def _settle(memory: Memory, action: str, facts: Sequence[Fact]) -> Output:
    """The answers to the gap map's findings."""
    run = review.archive(memory, facts) if action == "archive" else None
    if action == "confirm":
        review_queue.confirm(memory, facts)
    lines = [f"{_DONE[action].capitalize()} {fact.id}: {one_line(fact.statement)}" for fact in facts]
    pending = [to_json(memory.db, item) for item in review_queue.pending(memory)]
    return Output("\n".join(lines), Result(pending, **{_DONE[action]: [fact.id for fact in facts]}, run=run))


def _outcome(done: str, item: Item) -> str:
    if item.id == lost_lines.ITEM:
        return f"{'Restored' if done == 'approved' else 'Gave up'} the lines of {count(len(item.steps), 'fact')}."
    what = one_line(item.steps[-1].fact.statement)
    return f"{done.capitalize()} {item.id}: {what if item.kind == WAITING_FACT else f'{item.kind}, {what}'}"
