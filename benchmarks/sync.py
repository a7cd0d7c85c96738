"""What sharing adds to each change of the memory, in CPU time: `python -m benchmarks.sync [FACTS...]`."""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks.memory_write import FACTS_A_NIGHT, learn
from extractor.core import database
from extractor.core.workspace import Workspace
from extractor.memory.memory import Memory


@contextmanager
def timed(label: str) -> Iterator[None]:
    start = time.process_time()
    yield
    print(f"  {label:40}{(time.process_time() - start) * 1000:10,.0f} ms")


def measure(size: int, folder: Path) -> None:
    os.environ["XDG_STATE_HOME"] = str(folder / "state")
    desk, laptop = (Workspace.open(folder / name, sync=True) for name in ("desk", "laptop"))
    with closing(database.connect(desk)) as one, closing(database.connect(laptop)) as other:
        learn(Memory(desk, one), range(size))
        shutil.copytree(desk.logs, laptop.logs)
        with timed("a new machine takes in all of it"):
            Memory(laptop, other).sync()
        with timed(f"add {FACTS_A_NIGHT} facts and mark one"):
            learn(Memory(desk, one), range(size, size + FACTS_A_NIGHT), replacing=0)
        shutil.copytree(desk.logs, laptop.logs, dirs_exist_ok=True)
        with timed("take that in on the other machine"):
            Memory(laptop, other).sync()
        with timed("find no change"):
            Memory(laptop, other).sync()


if __name__ == "__main__":
    for facts in map(int, sys.argv[1:] or (1000, 10_000)):
        print(f"{facts:,} facts")
        with tempfile.TemporaryDirectory() as scratch:
            measure(facts, Path(scratch))
