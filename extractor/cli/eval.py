"""`extractor eval`"""

import argparse
from typing import Any

from extractor.cli.command import OVER_BUDGET, Output, open_workspace
from extractor.core import money
from extractor.core.errors import UsageError
from extractor.core.workspace import Workspace
from extractor.llm.choice import choose_judge
from extractor.reports.evaluation import labelled as labelled_sets
from extractor.reports.evaluation.labelled import LabelledSet

EXAMPLES = """\
  extractor eval --gates-only
  extractor eval --model claude-sonnet-5-6
  extractor eval --model local --limit 3
  extractor eval --set my-conversations.json --format json"""

BLANK: dict[str, Any] = {
    **dict.fromkeys(("judge", "true_kept", "wrong_passed")),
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
    parser.add_argument("--gates-only", action="store_true", help="measure the checks and the judge; no model proposes")
    parser.add_argument("--limit", type=int, metavar="N", help="only the first N sessions")


def run(args: argparse.Namespace) -> Output:
    if args.limit is not None and args.limit < 1:
        raise UsageError(f"--limit {args.limit} leaves nothing to measure. Give 1 or more.")
    if args.gates_only and args.model:
        raise UsageError("With --gates-only no model proposes, so it cannot go with --model. Set `judge` instead.")
    workspace = open_workspace(args)
    labelled = labelled_sets.load(labelled_sets.find(args.set) if args.set else None).first(args.limit)
    if args.gates_only:
        return _gates_only(labelled, workspace, args.limit)

    from extractor.reports.evaluation.model_run import measure_model

    result = measure_model(labelled, workspace)
    code = OVER_BUDGET if result.report.outcome == "budget-exceeded" else None
    return Output(result.render(), result.to_json(), result.report.errors, code)


def _gates_only(labelled: LabelledSet, workspace: Workspace, limit: int | None) -> Output:
    from extractor.reports.evaluation.gates import measure_gates
    from extractor.reports.evaluation.reconciling import measure_reconciling
    from extractor.reports.evaluation.trial import open_trial

    with open_trial(workspace, choose_judge(workspace.settings, None)) as trial:
        gates, reconciling = measure_gates(labelled, trial), measure_reconciling(labelled, trial, limit)
        judge, spent = trial.judge.name, trial.spent
    about = {"set": labelled.name, "judge": judge, "outcome": "complete", "sessions": len(labelled.sessions)}
    shares = {"true_kept": gates.true_kept.rate, "wrong_passed": gates.wrong_passed.rate}
    details = {"gates": gates.to_json(), "reconcile": reconciling.to_json(), "spent_usd": money.to_dollars(spent)}
    return Output(f"Judge: {judge}\n{gates.render()}\n\n{reconciling.render()}", about | shares | details)
