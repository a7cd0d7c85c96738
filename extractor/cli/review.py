"""`extractor review`"""

import argparse
import sqlite3
from contextlib import closing
from typing import Any

from extractor.cli.command import Output, open_workspace
from extractor.core import database
from extractor.core.errors import UsageError
from extractor.core.records import Fact
from extractor.core.terminal import count
from extractor.memory import accidents, review, store
from extractor.memory.editor import Editor
from extractor.memory.memory import Memory
from extractor.memory.proposals import WAITING_FACT, Item, Step

EXAMPLES = """\
  extractor review                         what waits, with its evidence
  extractor review approve 3f9a1c07b2de    take one into the memory
  extractor review reject all              turn down every proposal"""
BLANK: dict[str, object] = {"pending": [], "approved": [], "rejected": [], "run": None}
_MOST_FACTS_SHOWN = 10
_QUOTE_WIDTH = 300


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=("pending", "approve", "reject"), default="pending")
    parser.add_argument("ids", nargs="*", default=[], metavar="ID", help="items' ids, or `all`")


def run(args: argparse.Namespace) -> Output:
    if args.action != "pending" and not args.ids:
        raise UsageError(f"Say what to {args.action}: `extractor review {args.action} ID`, or `all` for the ID.")
    if args.action == "pending" and args.ids:
        raise UsageError("`extractor review pending` takes no id: it lists everything that waits.")
    workspace = open_workspace(args)
    with closing(database.connect(workspace)) as db:
        memory = Memory(workspace, db)
        if args.action != "pending":
            return _answer(memory, args.action, [id.strip().lower() for id in args.ids])
        memory.sync()
        items = review.pending(db)
        return Output(_listing(db, items), {"pending": [_to_json(db, item) for item in items]})


def _answer(memory: Memory, action: str, ids: list[str]) -> Output:
    def reconcile(editor: Editor, fact: Fact) -> None:
        from extractor.verify import admit

        admit.reconcile(editor, fact, memory.workspace.settings)

    if action == "approve":
        done, answered = "approved", review.approve(memory, ids, reconcile)
    else:
        done, answered = "rejected", review.reject(memory, ids)
    left = review.pending(memory.db)
    lines = [_outcome(done, item) for item in answered.items] or [f"Nothing was {done}."]
    lines.append(f"Still waiting: {len(left):,}")
    data = {
        "pending": [_to_json(memory.db, item) for item in left],
        done: [item.id for item in answered.items],
        "run": answered.run,
    }
    return Output("\n".join(lines), data, answered.errors)


def _outcome(done: str, item: Item) -> str:
    if item.id == accidents.ITEM:
        return f"{'Restored' if done == 'approved' else 'Gave up'} the lines of {count(len(item.steps), 'fact')}."
    what = _one_line(item.steps[0].fact.statement) if item.kind == WAITING_FACT else item.kind
    return f"{done.capitalize()} {item.id}: {what}"


def _listing(db: sqlite3.Connection, items: list[Item]) -> str:
    if not items:
        return "Nothing waits for review."
    blocks = []
    for item in items:
        lines = [f"{item.id} ({item.kind}): {_one_line(item.reason)}"]
        for step in item.steps[:_MOST_FACTS_SHOWN]:
            lines += _describe(db, step)
        if len(item.steps) > _MOST_FACTS_SHOWN:
            lines.append(f"  and {len(item.steps) - _MOST_FACTS_SHOWN:,} more")
        blocks.append("\n".join(lines))
    return "\n\n".join([*blocks, "Answer with `extractor review approve ID` or `extractor review reject ID`."])


def _describe(db: sqlite3.Connection, step: Step) -> list[str]:
    lines = [f"  {_one_line(store.line(db, step.fact.id))}"]
    if step.fact.status != "pending":
        lines += [f"    {name} becomes {_one_line(str(value))}" for name, value in step.fields.items()]
    if step.fields:
        evidence = store.evidence(db, step.fact.id)
        lines += [f"    {each.source} {each.role}: {_one_line(each.quote, _QUOTE_WIDTH)}" for each in evidence]
    return lines


def _one_line(text: str, width: int | None = None) -> str:
    text = " ".join(text.split())
    return f"{text[:width]}…" if width and len(text) > width else text


def _to_json(db: sqlite3.Connection, item: Item) -> dict[str, Any]:
    changes = [
        {
            "fact": step.fact.to_json(),
            "becomes": store.to_columns(step.fields),
            "evidence": [{"source": each.source, "quote": each.quote} for each in store.evidence(db, step.fact.id)],
        }
        for step in item.steps
    ]
    return {"id": item.id, "kind": item.kind, "reason": item.reason, "changes": changes}
