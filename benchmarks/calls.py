"""Prompt overhead on a 200,000-character day, and how a backfill's time grows. Uses a scripted server.

python -m benchmarks.calls
"""

import json
import os
import tempfile
import time
from datetime import date, timedelta
from itertools import cycle
from pathlib import Path

from benchmarks.peers.server import prompt_characters
from extractor.reports.evaluation.labelled import load
from tests.support.judge import judging
from tests.support.nights import Nights, fact, port_facts, told
from tests.support.scripted_server import KEY, ScriptedServer

DAY_CHARS = 200_000
KNOWN_FACTS = 500


def prompt_overhead(nights: Nights, server: ScriptedServer) -> None:
    """Short turns and short sessions, which cost the most in labels; the memory has facts to send along."""
    labelled = load()
    nights.talk(
        "known", [line for n in range(KNOWN_FACTS) for line in told(f"staging job{n} API", 20_000 + n)], "2026-04-13"
    )
    known = [
        fact(f"staging job{n} API", "listens on", f"port {20_000 + n}", f"known:{2 * n + 2}")
        for n in range(KNOWN_FACTS)
    ]
    (nights.root / "known.json").write_text(json.dumps(known))
    nights.run("extract", "--date", "2026-04-13", "--facts", nights.root / "known.json")

    characters = 0
    for number, session in enumerate(cycle(labelled.sessions)):
        nights.talk(f"{number:08}-0000-4000-8000-000000000000", [f"{turn.role}: {turn.text}" for turn in session.turns])
        if (characters := characters + sum(len(turn.text) for turn in session.turns)) >= DAY_CHARS:
            break
    report = nights.json("extract", "--date", "2026-04-14")
    assert report["outcome"] == "complete", report
    sent = sum(map(prompt_characters, server.requests))
    print(f"{characters:,} characters in {number + 1} sessions, {len(nights.ports)} known facts")
    print(f"{len(server.requests)} calls, {sent / characters:.2f} prompt characters per conversation character")


def backfill(nights: Nights, days: int) -> None:
    first = date(2025, 1, 1)
    for offset in range(days):
        lines = [line for n in range(5) for line in told(f"worker{offset}x{n} service", 10_000 + offset * 5 + n)]
        nights.talk(f"s{offset}", lines, str(first + timedelta(offset)))
    nights.configure("daily_budget_usd = 100")
    wall, cpu = time.perf_counter(), time.process_time()
    report = nights.json("extract", "--since", first, "--until", first + timedelta(days - 1))
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    assert len(report["facts"]) == days * 5, report["errors"]
    print(f"{days:4} days: {wall:5.1f} s, {cpu:5.1f} CPU s, {cpu / days * 1000:.0f} CPU ms a day")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, ScriptedServer(judging(port_facts)) as server:
        os.environ.update(ANTHROPIC_BASE_URL=server.url, ANTHROPIC_API_KEY=KEY, EXTRACTOR_SMALL_MODELS="false")
        prompt_overhead(Nights(Path(scratch) / "day"), server)
        for days in (91, 182, 365):
            backfill(Nights(Path(scratch) / str(days)), days)


if __name__ == "__main__":
    main()
