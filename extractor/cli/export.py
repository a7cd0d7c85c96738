"""`extractor export`"""

import argparse
import json

from extractor.cli.command import Output, open_workspace
from extractor.core.errors import UsageError
from extractor.recall.answers import open_memory
from extractor.reports.export import export, to_csv

EXAMPLES = "  extractor export > facts.json\n  extractor export --csv > facts.csv"
BLANK: dict[str, object] = {"facts": []}
_BYTE_ORDER_MARK = "\ufeff"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--csv", action="store_true", help="CSV that is safe in a spreadsheet; otherwise it is JSON")


def run(args: argparse.Namespace) -> Output:
    if args.csv and args.format == "json":
        raise UsageError("Give --csv or --format json, not both.")
    with open_memory(open_workspace(args)) as memory:
        data = {"facts": export(memory.db)}
    if args.csv:
        table = to_csv(data["facts"]).removesuffix("\n")
        return Output(table if table.isascii() else _BYTE_ORDER_MARK + table, data)  # or Excel guesses the encoding
    return Output("" if args.format == "json" else json.dumps(data | {"errors": []}, indent=2), data)
