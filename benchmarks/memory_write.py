"""How the cost of keeping learned.md grows with the memory: `python benchmarks/memory_write.py [FACTS...]`."""

import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from datetime import date, timedelta
from statistics import median

from extractor.core import database, runs
from extractor.core.records import Fact
from extractor.core.workspace import Workspace
from extractor.memory import store
from extractor.memory.memory import Memory
from extractor.memory.undo import undo

FACTS_A_DAY = 50
FACTS_A_NIGHT = 20
REPEATS = 5


def made_up(number: int) -> Fact:
    day = date(2020, 1, 1) + timedelta(days=number // FACTS_A_DAY)
    triple = (f"service {number}", "was moved to", f"cluster {number % 97} on port {number % 9000}")
    source = f"5d5bb07a-e5bb-4207-ac93-68da7ef894b6:{number + 1}"
    return Fact(store.fact_id("main", *triple, source), *triple, day, day, 0.9, source)


def learn(memory: Memory, numbers: range, *, replacing: int | None = None) -> None:
    with memory.change(runs.start(memory.db, "extract")) as editor:
        added = [editor.insert(made_up(number)) for number in numbers]
        if replacing is not None:
            editor.supersede(made_up(replacing).id, by=added[0].id, on=added[0].day)


def edit_one_line(memory: Memory, number: int) -> None:
    path = memory.workspace.learned
    path.write_bytes(path.read_bytes().replace(b"[service %d]" % number, b"[job %d]" % number))
    memory.sync()


def restyle_every_line(memory: Memory) -> None:
    path = memory.workspace.learned
    path.write_bytes(path.read_bytes().replace(b"\n", b" \n"))
    memory.sync()


def report(label: str, step: Callable[[int], object], repeats: int = REPEATS) -> None:
    walls, cpus = [], []
    for repeat in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        step(repeat)
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    print(f"  {label:<34}{median(walls) * 1000:9.2f} ms wall{median(cpus) * 1000:9.2f} ms CPU")


def measure(size: int) -> None:
    with tempfile.TemporaryDirectory() as folder, closing(database.connect(Workspace.open(folder))) as db:
        memory = Memory(Workspace.open(folder), db)
        learn(memory, range(size))
        print(f"{size:,} facts, {memory.workspace.learned.stat().st_size / 1e6:.1f} MB")
        nights = [range(size + each * FACTS_A_NIGHT, size + (each + 1) * FACTS_A_NIGHT) for each in range(REPEATS)]
        report(f"add {FACTS_A_NIGHT} facts and mark one", lambda each: learn(memory, nights[each], replacing=each))
        report("undo that", lambda each: undo(memory))
        report("take in one edited line", lambda each: edit_one_line(memory, each))
        report("find no change, in a new process", lambda each: Memory(memory.workspace, db).sync())
        time.sleep(2.1)  # until the file's timestamps can be trusted
        report("find no change, in a server", lambda each: memory.sync())
        report("take in a change to every line", lambda each: restyle_every_line(memory), repeats=1)


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or ["10000", "100000"]):
        measure(size)
