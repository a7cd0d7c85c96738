"""The gates' miss rates, with and without the small models.

python -m benchmarks.gates [--misses] [--words-only] [SET ...]

A SET is `shipped` (the labelled set of `extractor eval`) or the name of a file in tests/verify/cases,
or several joined by "+". Never tune on `unseen`: its misses are not listed.
"""

import argparse
import time

from extractor.core.settings import Settings
from extractor.reports.evaluation import labelled
from extractor.reports.evaluation.gates import TRUE, Case, GateResults, corrupted, measure_gates, offer
from tests.verify import written_cases

_SETS = ["shipped", "work+life+later", "trades", "developers+teams+shops", "unseen"]


def measure(name: str, settings: Settings) -> GateResults:
    if name == "shipped":
        return measure_gates(labelled.load(), settings)
    written = written_cases.read(*name.split("+"))
    cases = [Case(TRUE if label in written_cases.KEPT else label, fact) for label, fact in written.facts]
    true = [case.fact for case in cases if case.kind == TRUE]
    # The other corruptions are written out in these files, and are harder than the systematic ones.
    cases += [case for case in corrupted(true, written.turns) if case.kind == "miscited"]
    return offer(cases, written.turns, settings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="*", default=_SETS, metavar="SET")
    parser.add_argument("--misses", action="store_true", help="list them")
    parser.add_argument("--words-only", action="store_true", help="leave out the small models")
    arguments = parser.parse_args()
    for name in arguments.sets:
        for small_models in (False,) if arguments.words_only else (False, True):
            wall, cpu = time.perf_counter(), time.process_time()
            results = measure(name, Settings(small_models=small_models))
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            print(f"\n{name}, small_models {'on' if small_models else 'off'}: ", end="")
            print(f"{len(results.outcomes)} candidates in {wall:.1f} s ({cpu:.1f} s of CPU)")
            listed = arguments.misses and "unseen" not in name
            print(results.render() if listed else "\n".join(rate.render() for rate in results.rates))


if __name__ == "__main__":
    main()
