"""How a backfill's time grows with its days, against a scripted model.

python -m benchmarks.backfill
"""

import os
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

from tests.support.judge import judging
from tests.support.nights import Nights, port_facts, told
from tests.support.scripted_server import KEY, ScriptedServer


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
        for days in (91, 182, 365):
            backfill(Nights(Path(scratch) / str(days)), days)


if __name__ == "__main__":
    main()
