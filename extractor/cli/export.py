"""`extractor export`"""

import argparse
import json
from collections.abc import Sequence
from dataclasses import dataclass

from extractor.cli.command import Output, open_workspace
from extractor.core.errors import UsageError
from extractor.core.shapes import Record
from extractor.recall.answers import open_memory
from extractor.reports.export import Exported, export, to_csv

EXAMPLES = "  extractor export > facts.json\n  extractor export --csv > facts.csv"


@dataclass(frozen=True, slots=True)
class Result(Record):
    facts: Sequence[Exported] = ()


BLANK = Result()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--csv", action="store_true", help="CSV that is safe in a spreadsheet; otherwise it is JSON")


def run(args: argparse.Namespace) -> Output:
    if args.csv and args.format == "json":
        raise UsageError("Give --csv or --format json, not both.")
    with open_memory(open_workspace(args)) as memory:
        result = Result(export(memory.db))
    if args.format == "json":
        return Output("", result)
    return Output(to_csv(result.facts) if args.csv else json.dumps(result.to_json() | {"errors": []}, indent=2))
