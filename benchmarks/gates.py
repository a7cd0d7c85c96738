"""The miss rates of the exact checks and the workspace's judge on short conversations, and the CPU time for each fact.

python -m benchmarks.gates [--misses] [SET ...]

A SET is `shipped` (the labelled set of `extractor eval`) or the name of a file in tests/verify/cases,
or several joined by "+". Never tune on `unseen`: its misses are not listed.
"""

import argparse
import time

from extractor.core.workspace import Workspace
from extractor.llm.choice import choose_judge
from extractor.reports.evaluation import labelled
from extractor.reports.evaluation.gates import TRUE, Case, GateResults, corrupted, measure_gates, offer
from extractor.reports.evaluation.trial import Trial, open_trial
from tests.verify import written_cases

_SETS = ["shipped", "work+life+later", "trades", "developers+teams+shops", "unseen"]


def measure(name: str, trial: Trial) -> GateResults:
    if name == "shipped":
        return measure_gates(labelled.load(), trial)
    written = written_cases.read(*name.split("+"))
    cases = [Case(TRUE if label in written_cases.KEPT else label, fact) for label, fact in written.facts]
    true = [case.fact for case in cases if case.kind == TRUE]
    # The other corruptions are written out in these files, and are harder than the systematic ones.
    cases += [case for case in corrupted(true, written.turns) if case.kind == "miscited"]
    return offer(cases, written.turns, trial)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="*", default=_SETS, metavar="SET")
    parser.add_argument("--misses", action="store_true", help="list them")
    arguments, workspace = parser.parse_args(), Workspace.open()
    with open_trial(workspace, choose_judge(workspace.settings, None)) as trial:
        for name in arguments.sets:
            began = time.process_time()
            results = measure(name, trial)
            each = (time.process_time() - began) / len(results.outcomes)
            print(f"\n{name}, judged by {trial.judge.name}: {len(results.outcomes)} facts, {each:.3f} CPU seconds each")
            listed = arguments.misses and "unseen" not in name
            print(results.render() if listed else "\n".join(rate.render() for rate in results.rates))


if __name__ == "__main__":
    main()
