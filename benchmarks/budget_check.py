"""Start-up of `budget --check` against a bare Python, with a year of calls in the ledger.

python -m benchmarks.budget_check
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from extractor.budget.ledger import Ledger, Payer
from extractor.budget.prices import Usage
from extractor.core import clock, database
from extractor.core.workspace import Workspace

MOST_TIMES_BARE = 6
ROUNDS = 21
CALLS_A_DAY = 50
MODELS = ("claude-sonnet-5-6", "openai/gpt-4o-mini")  # priced by our table, and by LiteLLM's


class Seconds(NamedTuple):
    wall: float
    cpu: float


def fill_ledger(workspace: Workspace) -> None:
    now = clock.now()
    with closing(database.connect(workspace)) as db, database.transaction(db):
        ledger = Ledger(db, workspace.settings)
        for age in range(364, -1, -1):
            with mock.patch.object(clock, "now", return_value=now - timedelta(days=age)):
                for _ in range(CALLS_A_DAY):
                    ledger.settle(ledger.reserve(Payer("run", "extract", MODELS[0]), 50_000), 9_000, Usage(2000, 500))


def timed(command: list[str], model: str) -> Seconds:
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command, env=os.environ | {"EXTRACTOR_MODEL": model}, check=True, stdout=subprocess.DEVNULL)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return Seconds(wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def median_times(workspace: str) -> list[Seconds]:
    """Of the bare Python, then of the check with each model. They take turns, so a busy moment slows all alike."""
    bare = [sys.executable, "-c", "import json, sqlite3, tomllib, argparse"]
    check = [str(Path(sys.executable).with_name("budget")), "--check", "--workspace", workspace]
    rounds = [[timed(bare, ""), *(timed(check, model) for model in MODELS)] for _ in range(ROUNDS)]
    return [
        Seconds(statistics.median(run.wall for run in runs), statistics.median(run.cpu for run in runs))
        for runs in zip(*rounds, strict=True)
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        fill_ledger(Workspace.open(folder))
        bare, *checks = median_times(folder)
    names = ["bare Python", *(f"budget --check, {model}" for model in MODELS)]
    for name, (wall, cpu) in zip(names, [bare, *checks], strict=True):
        ratios = f"{wall / bare.wall:.1f}x wall, {cpu / bare.cpu:.1f}x CPU"
        print(f"{name:38} {wall * 1000:5.0f} ms wall {cpu * 1000:5.0f} ms CPU   {ratios}")
    if any(check.cpu > MOST_TIMES_BARE * bare.cpu for check in checks):
        sys.exit(f"`budget --check` takes more than {MOST_TIMES_BARE} times the CPU time of a bare Python.")


if __name__ == "__main__":
    main()
