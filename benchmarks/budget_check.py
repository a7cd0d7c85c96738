"""Start-up of `budget --check` against a bare Python, with a year of calls in the ledger.

python benchmarks/budget_check.py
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
from unittest import mock

from extractor.budget.ledger import Ledger, Payer
from extractor.budget.rates import Usage
from extractor.core import clock, database
from extractor.core.workspace import Workspace

ROUNDS = 21
CALLS_A_DAY = 50
MODELS = ("claude-sonnet-5-6", "openai/gpt-4o-mini")  # priced by our table, and by LiteLLM's


def fill_ledger(workspace: Workspace) -> None:
    now = clock.now()
    with closing(database.connect(workspace)) as db, database.transaction(db):
        ledger = Ledger(db, workspace.settings)
        for age in range(364, -1, -1):
            with mock.patch.object(clock, "now", return_value=now - timedelta(days=age)):
                for _ in range(CALLS_A_DAY):
                    ledger.settle(ledger.reserve(Payer("run", "extract", MODELS[0]), 50_000), 9_000, Usage(2000, 500))


def timed(command: list[str], model: str) -> tuple[float, float]:
    """Wall and CPU seconds."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command, env=os.environ | {"EXTRACTOR_MODEL": model}, check=True, stdout=subprocess.DEVNULL)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        fill_ledger(Workspace.open(folder))
        check = [str(Path(sys.executable).with_name("budget")), "--check", "--workspace", folder]
        cases = {"bare Python": ([sys.executable, "-c", "import json, sqlite3, tomllib, argparse"], "")}
        cases |= {f"budget --check, {model}": (check, model) for model in MODELS}
        rounds = [[timed(*case) for case in cases.values()] for _ in range(ROUNDS)]
    medians = [[statistics.median(each) for each in zip(*runs, strict=True)] for runs in zip(*rounds, strict=True)]
    for name, (wall, cpu) in zip(cases, medians, strict=True):
        ratios = f"{wall / medians[0][0]:.1f}x wall, {cpu / medians[0][1]:.1f}x CPU"
        print(f"{name:38} {wall * 1000:5.0f} ms wall {cpu * 1000:5.0f} ms CPU   {ratios}")


if __name__ == "__main__":
    main()
