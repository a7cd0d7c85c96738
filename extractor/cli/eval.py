"""`extractor eval`"""

import argparse
from typing import Any

from extractor.cli.command import OVER_BUDGET, Output, open_workspace
from extractor.core.errors import UsageError
from extractor.core.settings import Settings
from extractor.reports.evaluation import labelled as labelled_sets
from extractor.reports.evaluation.records import LabelledSet

EXAMPLES = """\
  extractor eval --gates-only
  extractor eval --model claude-sonnet-5-6
  extractor eval --model local --limit 3
  extractor eval --set my-conversations.json --format json"""

BLANK: dict[str, Any] = {
    **dict.fromkeys(("set", "model", "outcome", "recall", "precision", "trap_rate", "citation_accuracy")),
    **dict.fromkeys(("counts", "confidence", "seconds", "gates", "reconcile")),
    "sessions": 0,
    "sessions_processed": 0,
    "misses": [],
    "waiting": [],
    "spent_usd": 0.0,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", metavar="M", help="the model to measure; what it costs counts against the cap")
    parser.add_argument(
        "--set", metavar="FILE", help="your own labelled set, or a shipped one: conversations (default), diagnoses"
    )
    parser.add_argument("--gates-only", action="store_true", help="measure the gates and reconciling, with no model")
    parser.add_argument("--limit", type=int, metavar="N", help="only the first N sessions")


def run(args: argparse.Namespace) -> Output:
    if args.limit is not None and args.limit < 1:
        raise UsageError(f"--limit {args.limit} leaves nothing to measure. Give 1 or more.")
    if args.gates_only and args.model:
        raise UsageError("--gates-only calls no model, so it cannot go with --model.")
    workspace = open_workspace(args)
    labelled = labelled_sets.load(labelled_sets.find(args.set) if args.set else None).first(args.limit)
    if args.gates_only:
        return _gates_only(labelled, workspace.settings)

    from extractor.reports.evaluation.model_run import measure_model

    result = measure_model(labelled, workspace)
    code = OVER_BUDGET if result.report.outcome == "budget-exceeded" else None
    return Output(result.render(), result.to_json(), result.report.errors, code)


def _gates_only(labelled: LabelledSet, settings: Settings) -> Output:
    from extractor.reports.evaluation.gates import measure_gates
    from extractor.reports.evaluation.reconciling import measure_reconciling

    gates, reconciling = measure_gates(labelled, settings), measure_reconciling(labelled, settings)
    about = {"set": labelled.name, "outcome": "complete", "sessions": len(labelled.sessions)}
    data = {**about, "gates": gates.to_json(), "reconcile": reconciling.to_json()}
    return Output(f"{gates.render()}\n\n{reconciling.render()}", data)
