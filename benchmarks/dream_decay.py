"""How decay's cost grows with the memory: `python benchmarks/dream_decay.py [FACTS...]`.

It times whole calls of `dream --no-model`, maps and log included. The facts are spread over one year.
"""

import sys
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import product
from statistics import median

from extractor.core import database, runs
from extractor.core.records import Evidence, Fact
from extractor.core.workspace import Workspace
from extractor.dream.job import run_dream
from extractor.dream.night import Plan
from extractor.memory import store
from extractor.memory.memory import Memory

START = datetime(2025, 1, 1, 9, tzinfo=UTC)
DAYS = 365
REPEATS = 7


def fill(workspace: Workspace, size: int) -> None:
    with closing(database.connect(workspace)) as db, Memory(workspace, db).change(runs.start(db, "extract")) as editor:
        for number in range(size):
            at = START + timedelta(days=number * DAYS // size)
            triple = (f"service {number // 3}", "was moved to", f"cluster {number}")
            source = f"{at.date()}:{number + 1}"
            fact = editor.insert(
                Fact(store.fact_id("main", *triple, source), *triple, at.date(), at.date(), 0.9, source)
            )
            editor.add_evidence(fact.id, [Evidence(source, source, "user", at, fact.statement)])


def timed(workspace: Workspace, day: int) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    assert not run_dream(workspace, Plan(no_model=True, as_of=(START + timedelta(days=DAYS + day)).date())).errors
    return time.perf_counter() - wall, time.process_time() - cpu


def main(sizes: list[int]) -> None:
    """The sizes take turns, so that a slow spell of the machine falls on all of them."""
    times: dict[tuple[int, str], list[tuple[float, float]]] = {}
    with tempfile.TemporaryDirectory() as folder:
        workspaces = {size: Workspace.open(f"{folder}/{size}") for size in sizes}
        for size, workspace in workspaces.items():
            fill(workspace, size)
            timed(workspace, 0)
        for day, label, size in product(range(1, REPEATS + 1), ("a day's first", "a later call"), sizes):
            times.setdefault((size, label), []).append(timed(workspaces[size], day))
    for (size, label), taken in times.items():
        wall, cpu = map(median, zip(*taken, strict=True))
        print(f"{size:>7,} facts, {label:<14}{wall * 1000:8.0f} ms wall{cpu * 1000:8.0f} ms CPU")


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [1_000, 10_000, 100_000])
