"""`extractor metrics`"""

import argparse
import logging

from extractor.cli.command import Output, add_sessions, open_workspace
from extractor.core import clock
from extractor.core.files import user_path
from extractor.recall.answers import open_memory
from extractor.reports.metrics import report

log = logging.getLogger(__name__)

EXAMPLES = """\
  extractor metrics
  extractor metrics --as-of 2026-05-31     as they stood at the end of that day
  extractor metrics --html metrics.html    also write a page with charts and every fact"""
BLANK: dict[str, object] = {
    **dict.fromkeys(("facts_per_cycle", "confidence_std", "scaffolding_ratio", "citations_per_week", "targets")),
    **dict.fromkeys(("verdict", "reason", "retire_command", "as_of", "html")),
    **dict.fromkeys(("cycles", "facts_written", "confidence_bands", "rechecked", "thrown_out", "rejected_by_gate")),
    **dict.fromkeys(("citations", "surfaced", "surfaced_per_week", "days_without_citation", "never_cited_count")),
    **dict.fromkeys(("spent_usd", "cost_per_fact_usd", "cost_per_citation_usd")),
    "flagged": [],
    "most_cited": [],
    "never_cited": [],
}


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
        text, data = report.render(metrics), report.to_json(metrics)
        if args.html is None:
            return Output(text, data)
        from extractor.reports.metrics.page import write_page  # jinja2

        path = user_path(args.html).absolute()
        write_page(workspace, memory.db, metrics, problems, path)
    return Output(f"{text}\nPage: {path}", data | {"html": str(path)})
