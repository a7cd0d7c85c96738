"""How decay's cost grows with the memory: `python benchmarks/dream_decay.py [FACTS...]`.

It times whole calls of `dream --no-model`, maps and log included. The facts are spread over one year.
"""

import sys
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from statistics import median

from extractor.core import database, runs
from extractor.core.records import Evidence, Fact
from extractor.core.workspace import Workspace
from extractor.dream.job import run_dream
from extractor.dream.plan import Plan
from extractor.memory import store
from extractor.memory.memory import Memory

START = datetime(2025, 1, 1, 9, tzinfo=UTC)
DAYS = 365
REPEATS = 3


def fill(workspace: Workspace, size: int) -> None:
    with closing(database.connect(workspace)) as db, Memory(workspace, db).change(runs.start(db, "extract")) as editor:
        for number in range(size):
            at = START + timedelta(days=number * DAYS // size)
            triple, source = (
                (f"service {number // 3}", "was moved to", f"cluster {number}"),
                f"{at.date()}:{number + 1}",
            )
            fact = editor.insert(
                Fact(store.fact_id("main", *triple, source), *triple, at.date(), at.date(), 0.9, source)
            )
            editor.add_evidence(fact.id, [Evidence(source, source, "user", at, fact.statement)])


def timed(workspace: Workspace, day: int) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    assert not run_dream(workspace, Plan(no_model=True, as_of=(START + timedelta(days=DAYS + day)).date())).errors
    return time.perf_counter() - wall, time.process_time() - cpu


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or ["1000", "10000", "100000"]):
        with tempfile.TemporaryDirectory() as folder:
            workspace = Workspace.open(folder)
            fill(workspace, size)
            timed(workspace, 0)
            for label, days in (("a day's first", range(1, REPEATS + 1)), ("a later call", [REPEATS] * REPEATS)):
                wall, cpu = map(median, zip(*(timed(workspace, day) for day in days), strict=True))
                print(f"{size:>7,} facts, {label:<14}{wall * 1000:8.0f} ms wall{cpu * 1000:8.0f} ms CPU", flush=True)
