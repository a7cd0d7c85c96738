"""`extractor metrics`"""

import argparse
import logging

from extractor.cli.command import Output, add_sessions, blank, open_workspace
from extractor.core import clock
from extractor.core.files import user_path
from extractor.recall.answers import open_memory
from extractor.reports.metrics import report

log = logging.getLogger(__name__)

EXAMPLES = """\
  extractor metrics
  extractor metrics --as-of 2026-05-31     as they stood at the end of that day
  extractor metrics --html metrics.html    also write a page with charts and every fact"""
BLANK = blank(report.Figures)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--as-of", default="today", metavar="D", help="stands in for today")
    parser.add_argument("--html", metavar="FILE", help="write a self-contained page here")
    add_sessions(parser)


def run(args: argparse.Namespace) -> Output:
    workspace = open_workspace(args)
    as_of = clock.parse_day(args.as_of, workspace.settings.timezone, future=True)
    with open_memory(workspace, patient=True) as memory:
        metrics, problems = report.read_metrics(workspace, memory.db, as_of)
        for problem in problems:
            log.warning("Citations may be missing: %s", problem)
        if args.html is None:
            return Output(report.render(metrics), report.figures(metrics))
        from extractor.reports.metrics.page import write_page  # jinja2

        path = user_path(args.html).absolute()
        write_page(workspace, memory.db, metrics, problems, path)
    return Output(f"{report.render(metrics)}\nPage: {path}", report.figures(metrics, path))
