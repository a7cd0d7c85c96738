"""The prompt hook as a whole process, against a bare Python: python -m benchmarks.prompt_hook"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from extractor.core.workspace import Workspace
from extractor.recall.answers import open_memory

SIZES = 1000, 10_000
ROUNDS = 7
BARE = [sys.executable, "-c", "import sqlite3, json"]
HOOK = [str(Path(sys.executable).with_name("extractor")), "hook", "--workspace"]


def make_memory(root: Path, size: int) -> str:
    """Made-up words, as unevenly frequent as real ones. Returns a prompt on the oldest fact."""
    chance = random.Random(0)
    vocabulary = ["".join(chance.choices("bcdfgklmnprstvaeiou", k=7)) for _ in range(5000)]
    frequencies = [1 / rank for rank in range(1, len(vocabulary) + 1)]
    drawn = iter(chance.choices(vocabulary, frequencies, k=size * 14))
    facts = [[" ".join(next(drawn) for _ in range(length)) for length in (3, 1, 10)] for _ in range(size)]
    workspace = Workspace.open(root, small_models=False)
    workspace.learned.parent.mkdir(parents=True)
    lines = "".join("[{}] [{}] [{}] | scope: shop\n".format(*fact) for fact in facts)
    workspace.learned.write_text(f"## Learned — 2026-04-01\n{lines}", encoding="utf-8")
    with open_memory(workspace):
        return f"Why is the {facts[0][0]} not {facts[0][2]} when I run it?"


def timed(command: list[str], event: dict[str, str], home: Path) -> tuple[float, float, bytes]:
    """Wall and CPU milliseconds, and the output."""
    environment = {"HOME": str(home), "PATH": os.environ["PATH"], "PYTHONPYCACHEPREFIX": str(home / "bytecode")}
    start, pipe = time.perf_counter(), subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment) as process:
        process.stdin.write(json.dumps(event).encode())
        process.stdin.close()
        output, usage = process.stdout.read(), os.wait4(process.pid, 0)[2]
    return (time.perf_counter() - start) * 1000, (usage.ru_utime + usage.ru_stime) * 1000, output


def main(home: Path) -> None:
    (home / "shop" / ".git").mkdir(parents=True)
    cases = {"bare Python": (BARE, "")}
    for size in SIZES:
        cases[f"{size:,} facts"] = [*HOOK, str(home / str(size))], make_memory(home / str(size), size)
    times = {name: [] for name in cases}
    for session in range(ROUNDS + 1):
        for name, (command, prompt) in cases.items():
            event = {"hook_event_name": "UserPromptSubmit", "session_id": str(session), "cwd": str(home / "shop")}
            *spent, output = timed(command, event | {"prompt": prompt}, home)
            assert bool(output) == bool(prompt)
            times[name] += [spent] if session else []  # the first round compiles the bytecode
    medians = {name: [statistics.median(column) for column in zip(*rows, strict=True)] for name, rows in times.items()}
    bare_wall, bare_cpu = medians["bare Python"]
    for name, (wall, cpu) in medians.items():
        print(f"{name:13} wall {wall:5.0f} ms ({wall / bare_wall:.1f}x)  CPU {cpu:5.0f} ms ({cpu / bare_cpu:.1f}x)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
