"""`extractor recall`"""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from extractor.cli.command import Output, open_workspace
from extractor.core import clock
from extractor.core.errors import ExtractorError
from extractor.core.records import Fact
from extractor.core.shapes import Record
from extractor.core.terminal import count
from extractor.core.workspace import Workspace
from extractor.memory.selection import Selection
from extractor.recall import meaning
from extractor.recall.answers import DEFAULT_LIMIT, listing, open_memory
from extractor.recall.scopes import visible_from
from extractor.recall.search import Search

EXAMPLES = """\
  extractor recall "which port does staging use?"
  extractor recall staging port --as-of 2026-04-14    what was true on that day
  extractor recall deploys --scope acme/shop --all    one project's facts, old ones too"""


@dataclass(frozen=True, slots=True)
class Result(Record):
    facts: Sequence[Fact] = ()
    indexed: int | None = None


BLANK = Result()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("query", nargs="*", metavar="QUERY", help="words or a question; after `--` if it starts with -")
    parser.add_argument(
        "--scope", metavar="S", help="a project or agent, or `all`; default: the current folder's project"
    )
    parser.add_argument("--limit", type=int, default=DEFAULT_LIMIT, metavar="N", help="default: %(default)s")
    parser.add_argument("--as-of", metavar="D", help="what was true on this day")
    parser.add_argument("--all", action="store_true", help="superseded, expired and archived facts too")
    parser.add_argument("--index", action="store_true", help="embed every new fact now, in place of a search")


def run(args: argparse.Namespace) -> Output:
    workspace = open_workspace(args)
    if args.index:
        return _index(workspace)
    as_of = None if args.as_of is None else clock.parse_day(args.as_of, workspace.settings.timezone, future=True)
    with open_memory(workspace) as memory:
        selection = Selection(visible_from(workspace, memory.db, Path.cwd(), args.scope), as_of, args.all)
        facts = Search(memory).recall(" ".join(args.query), selection, args.limit)
    text = listing(facts)
    if not facts and selection.visible.own and not args.scope:
        text += f" Only {selection.visible.own[0]} was searched; `--scope all` searches everything."
    return Output(text, Result(facts))


def _index(workspace: Workspace) -> Output:
    indexed = meaning.index_all(workspace)
    if indexed is None:
        raise ExtractorError("Nothing was indexed: the embedding model is missing, or `small_models` is off.")
    return Output(f"Indexed {count(indexed, 'fact')}.", Result(indexed=indexed))
