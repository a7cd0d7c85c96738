"""Reconciling: how often it is right, and whether its cost follows the size of the memory.

python -m benchmarks.reconcile [--sizes 1000 100000]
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
from extractor.memory.editor import Editor
from extractor.reports.evaluation import labelled
from extractor.reports.evaluation.reconciling import Pair, Tally, load_pairs, measure_conversations, measure_pairs
from extractor.search import words
from extractor.search.embeddings import load_embedder
from extractor.verify.admit import admit
from tests.verify import written_cases

WORDS_ALONE, WITH_EMBEDDINGS = Settings(small_models=False), Settings(small_models=True)


def row(name: str, tally: Tally) -> None:
    print(f"{name:<38}", *(f"{share!s:<22}" for share in tally.shares.values()), flush=True)


def quality(pairs: list[Pair]) -> None:
    print(f"{'':<38}", *(f"{title:<22}" for title in ("marked", "folded", "wrongly marked", "wrongly folded")))
    modes = {"words": WORDS_ALONE} | ({"embeddings": WITH_EMBEDDINGS} if load_embedder(WITH_EMBEDDINGS) else {})
    for mode, settings in modes.items():
        for part in dict.fromkeys(pair.part for pair in pairs):
            row(f"{part}, {mode}", measure_pairs([pair for pair in pairs if pair.part == part], settings))
        for name in ("trades", "unseen"):
            row(f"{name}, {mode}", measure_pairs(written_cases.read_pairs(name), settings))
        row(f"conversations, {mode}", measure_conversations(labelled.load(), settings))
        row(f"all pairs, {mode}, right hints", measure_pairs(pairs, settings, "right"))
        row(f"all pairs, {mode}, wrong hints", measure_pairs(pairs, settings, "wrong"))


def fill(editor: Editor, pairs: list[Pair], size: int) -> None:
    """With the pairs' own subjects, predicates and objects shuffled together, so that each look-up finds many."""
    pick, day = random.Random(0).choice, date(2026, 1, 1)
    claims = [pair.old.candidate for pair in pairs]
    for number in range(size):
        triple = (f"unit{number} {pick(claims).subject}", pick(claims).predicate, pick(claims).object)
        editor.insert(Fact(f"f{number}", *triple, day, day, 0.9, f"filler:{number + 1}"))


def cost(pairs: list[Pair], size: int) -> None:
    arriving = [pair.new for pair in pairs[::3]]
    long_text = " ".join(turn.text for turn in labelled.load().turns)
    with (
        TemporaryDirectory() as folder,
        closing(database.connect(Workspace(Path(folder), WORDS_ALONE))) as db,
        database.transaction(db),
    ):
        editor = Editor(db, "benchmark")
        fill(editor, pairs, size)
        began, wall = time.process_time(), time.monotonic()
        admit(editor, arriving, WORDS_ALONE)
        admitted, wall = time.process_time(), time.monotonic() - wall
        words.nearest(db, long_text, [MAIN_SCOPE], 20)
        print(
            f"{size:>7,} facts known: {(admitted - began) / len(arriving) * 1000:.0f} ms of CPU for each new fact "
            f"({wall / len(arriving) * 1000:.0f} ms wall); {(time.process_time() - admitted) * 1000:.0f} ms of CPU "
            f"to find the nearest to {len(long_text):,} characters",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", default=[1000, 10_000, 100_000])
    sizes, pairs = parser.parse_args().sizes, load_pairs()
    quality(pairs)
    for size in sizes:
        cost(pairs, size)


if __name__ == "__main__":
    main()
