"""Repeats and replacements: how often the workspace's judge is right, and how finding neighbours scales.

python -m benchmarks.reconcile [--parts held-out unseen] [--hints right] [--sizes 1000 100000]
"""

import argparse
import random
import time
from contextlib import closing
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

from extractor.core import database
from extractor.core.records import MAIN_SCOPE, Fact
from extractor.core.settings import Settings
from extractor.core.workspace import Workspace
from extractor.llm.choice import choose_judge
from extractor.memory import word_index
from extractor.memory.editor import Editor
from extractor.reports.evaluation import labelled
from extractor.reports.evaluation.reconciling import Pair, Tally, load_pairs, measure_pairs
from extractor.reports.evaluation.trial import open_trial
from extractor.verify.judge import Neighbours
from tests.verify import written_cases


def row(name: str, tally: Tally) -> None:
    print(f"{name:<38}", *(f"{share!s:<22}" for share in tally.shares.values()), flush=True)


def quality(pairs: list[Pair], parts: list[str], hints: str, misses: bool) -> None:
    print(f"{'':<38}", *(f"{title:<22}" for title in ("marked", "folded", "wrongly marked", "wrongly folded")))
    workspace, pairs = (
        Workspace.open(),
        [*pairs, *written_cases.read_pairs("trades"), *written_cases.read_pairs("unseen")],
    )
    with open_trial(workspace, choose_judge(workspace.settings, None)) as trial:
        for part in parts:
            tally = measure_pairs([pair for pair in pairs if pair.part == part], trial, hints)
            row(f"{part}, {hints} hints", tally)
            if misses and part not in ("unseen", "held-out"):
                print(*tally.misses, sep="\n")


def fill(editor: Editor, pairs: list[Pair], size: int) -> None:
    """With the pairs' own subjects, predicates and objects shuffled together, so that each look-up finds many."""
    pick, day = random.Random(0).choice, date(2026, 1, 1)
    claims = [pair.old.fact for pair in pairs]
    for number in range(size):
        triple = (f"unit{number} {pick(claims).subject}", pick(claims).predicate, pick(claims).object)
        editor.insert(Fact(f"f{number}", *triple, day, day, 0.9, f"filler:{number + 1}"))


def cost(pairs: list[Pair], size: int) -> None:
    arriving = [pair.new for pair in pairs[::3]]
    long_text = " ".join(turn.text for turn in labelled.load().turns)
    with (
        TemporaryDirectory() as folder,
        closing(database.connect(Workspace(Path(folder), Settings()))) as db,
        database.transaction(db),
    ):
        editor = Editor(db, "benchmark")
        fill(editor, pairs, size)
        began, wall = time.process_time(), time.monotonic()
        for case in arriving:
            Neighbours(db).of(case.candidate)
        admitted, wall = time.process_time(), time.monotonic() - wall
        word_index.nearest(db, long_text, [MAIN_SCOPE], 20)
        print(
            f"{size:>7,} facts known: {(admitted - began) / len(arriving) * 1000:.0f} ms of CPU for each new fact "
            f"({wall / len(arriving) * 1000:.0f} ms wall); {(time.process_time() - admitted) * 1000:.0f} ms of CPU "
            f"to find the nearest to {len(long_text):,} characters",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", default=[1000, 10_000, 100_000])
    parser.add_argument("--parts", nargs="*", default=["held-out", "unseen"], help="also: tuning, later, trades")
    parser.add_argument("--hints", choices=("none", "right", "wrong"), default="none")
    parser.add_argument("--misses", action="store_true", help="list them, but not those of the parts never tuned on")
    arguments, pairs = parser.parse_args(), load_pairs()
    quality(pairs, arguments.parts, arguments.hints, arguments.misses)
    for size in arguments.sizes:
        cost(pairs, size)


if __name__ == "__main__":
    main()
