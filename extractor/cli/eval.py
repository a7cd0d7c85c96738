"""`extractor eval`"""

import argparse

from extractor.cli.command import Output, exit_code, open_workspace
from extractor.core.errors import UsageError
from extractor.reports.evaluation import labelled as labelled_sets
from extractor.reports.evaluation.scoring import Evaluation

EXAMPLES = """\
  extractor eval --gates-only
  extractor eval --model claude-sonnet-5-6
  extractor eval --model local --limit 3
  extractor eval --set my-conversations.json --format json"""

BLANK = Evaluation()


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
        from extractor.reports.evaluation.gates import evaluate_gates

        return Output(*evaluate_gates(labelled, workspace, args.limit))

    from extractor.reports.evaluation.model_run import measure_model

    result = measure_model(labelled, workspace)
    return Output(result.render(), result.evaluation(), result.report.errors, exit_code(result.report.outcome))
