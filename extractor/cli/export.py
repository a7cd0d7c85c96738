"""`extractor export`"""

import argparse
import json
from contextlib import closing

from extractor.cli.command import Output, open_workspace
from extractor.core import database
from extractor.core.errors import UsageError
from extractor.memory.memory import Memory
from extractor.reports.export import export, to_csv

EXAMPLES = "  extractor export > facts.json\n  extractor export --csv > facts.csv"
BLANK: dict[str, object] = {"facts": []}
_BYTE_ORDER_MARK = "\ufeff"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--csv", action="store_true", help="CSV that is safe to open in a spreadsheet, not JSON")


def run(args: argparse.Namespace) -> Output:
    if args.csv and args.format == "json":
        raise UsageError("Give --csv or --format json, not both.")
    workspace = open_workspace(args)
    with closing(database.connect(workspace)) as db:
        Memory(workspace, db).sync()
        data = {"facts": export(db)}
    if args.csv:
        table = to_csv(data["facts"]).removesuffix("\n")
        return Output(table if table.isascii() else _BYTE_ORDER_MARK + table, data)  # or Excel guesses the encoding
    return Output("" if args.format == "json" else json.dumps(data | {"errors": []}, indent=2), data)
