"""A query to the running MCP server, beside a bare FTS5 query and one embedding: python benchmarks/recall_speed.py

Embedding 100,000 facts takes minutes, so by default a sample is embedded and the others get copies of its vectors.
That changes which facts are returned, but not the work that a query does. --embed-all does without the shortcut.
"""

import argparse
import asyncio
import os
import random
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from datetime import date, timedelta
from itertools import accumulate

from mcp import Client, StdioServerParameters
from spellchecker import SpellChecker

from extractor.core import database
from extractor.core.workspace import Workspace
from extractor.memory.embeddings import load_embedder
from extractor.memory.memory import Memory
from extractor.recall import meaning

SAMPLE = 1000
QUERIES = 100
VERBS = ["listens on", "was moved to", "depends on", "was fixed by", "is owned by", "uses", "was set to", "replaced"]


def make_facts(count: int) -> list[tuple[str, str, str]]:
    """English words, drawn as unevenly as in real text."""
    chance, by_use = random.Random(1), SpellChecker().word_frequency.dictionary.most_common(20_000)
    words = [word for word, _ in by_use[200:] if word.isalpha()]
    weights = list(accumulate(1 / (rank + 20) for rank in range(len(words))))

    def some(number: int) -> str:
        return " ".join(chance.choices(words, cum_weights=weights, k=number))

    return [(f"the {some(2)}", chance.choice(VERBS), f"{some(2)} for the {some(2)} {n}") for n in range(count)]


def build(workspace: Workspace, facts: list[tuple[str, str, str]], *, embed_all: bool) -> None:
    workspace.learned.parent.mkdir(parents=True)
    with workspace.learned.open("w", encoding="utf-8") as file:
        for number, triple in enumerate(facts):
            if number % 200 == 0:
                print(f"\n## Learned — {date(2024, 1, 1) + timedelta(days=number // 200)}", file=file)
            print("[{}] [{}] [{}]".format(*triple), f"| confidence: 0.90 | source: [s:{number + 1}]", file=file)
    with closing(database.connect(workspace)) as db:
        Memory(workspace, db).sync()
        numbers, embedder = range(1, (len(facts) if embed_all else SAMPLE) + 1), load_embedder(workspace.settings)
        wall, cpu = time.perf_counter(), time.process_time()
        meaning.embed_facts(db, embedder, list(numbers))
        print(f"Embedded {len(numbers):,}: {time.perf_counter() - wall:.1f} s, CPU {time.process_time() - cpu:.1f} s")
        db.execute(
            "INSERT OR IGNORE INTO fact_vectors (number, signs, vectors) SELECT facts.number, signs, vectors "
            f"FROM facts JOIN fact_vectors ON fact_vectors.number = facts.number % {SAMPLE} + 1"
        )
    print(f"Store: {workspace.store.stat().st_size / 1e6:.0f} MB")


async def measure(workspace: Workspace, facts: list[tuple[str, str, str]]) -> None:
    bare, embedder = sqlite3.connect(":memory:"), load_embedder(workspace.settings)
    bare.execute("CREATE VIRTUAL TABLE words USING fts5(text, tokenize = 'porter unicode61')")
    bare.executemany("INSERT INTO words VALUES (?)", ((" ".join(triple),) for triple in facts))
    picked = random.Random(2).sample(facts, QUERIES)
    kinds = {
        "Questions": [f"What is it that {subject} {verb}" for subject, verb, _ in picked],
        "Subject and verb": [f"{subject.removeprefix('the ')} {verb.split()[-2:][0]}" for subject, verb, _ in picked],
        "Two rare words": [subject.removeprefix("the ") for subject, _, _ in picked],
    }
    arguments = ["-m", "extractor", "mcp", "--workspace", str(workspace.root)]
    async with Client(StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))) as client:
        await client.call_tool("recall", {"query": "warming up"})
        for kind, queries in kinds.items():
            times = []
            for query in queries:
                any_word, start = " OR ".join(f'"{word}"' for word in query.split()), time.perf_counter()
                bare.execute("SELECT text FROM words WHERE words MATCH ? ORDER BY rank LIMIT 10", [any_word]).fetchall()
                searched = time.perf_counter()
                embedder.embed([query])
                embedded = time.perf_counter()
                answer = await client.call_tool("recall", {"query": query})
                times.append((searched - start, embedded - searched, time.perf_counter() - embedded))
                assert answer.structured_content["facts"], query
            fts, embedding, served = (1000 * statistics.median(column) for column in zip(*times, strict=True))
            print(
                f"{kind:17} FTS5 {fts:.1f} ms, embedding {embedding:.1f} ms, MCP {served:.1f} ms: "
                f"{served / (fts + embedding):.2f} times their sum (medians)"
            )
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "extractor", "recall", queries[0], *arguments[3:]], check=True, capture_output=True
    )
    print(f"One `extractor recall` process: {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--facts", type=int, default=100_000)
    parser.add_argument("--embed-all", action="store_true")
    parser.add_argument("--workspace", help="where to keep the memory for another run; default: a temporary folder")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        workspace, facts = Workspace.open(args.workspace or folder), make_facts(args.facts)
        if not workspace.learned.exists():
            build(workspace, facts, embed_all=args.embed_all)
        asyncio.run(measure(workspace, facts))
