"""Builds a workspace of generated facts, recalls and spend, then times `metrics --html`, `export` and `forget` on it.

    python benchmarks/metrics_page.py --picture docs/metrics.png     needs chromium on PATH
    python benchmarks/metrics_page.py --facts 20000 --transcripts-mb 500

Every number in the workspace is drawn at random. The picture shows the page, and measures nothing.
"""

import argparse
import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from datetime import UTC, date, timedelta
from pathlib import Path

from benchmarks.corpus import Corpus
from extractor.core import clock, database, runs
from extractor.core.records import Evidence, Fact, Rejection
from extractor.core.workspace import Workspace
from extractor.memory import rejections, store
from extractor.memory.memory import Memory

LAST_DAY, DAYS = date(2026, 5, 31), 75
TEAMS = ("billing", "search", "checkout", "staging", "analytics", "mobile", "admin", "reporting", "import", "login")
PARTS = ("API", "worker", "gateway", "scheduler", "cache", "indexer", "exporter")
CLAIMS = (
    ("listens on", "port {n}"),
    ("times out after", "{n} ms"),
    ("keeps at most", "{n} open connections"),
    ("is pinned to", "build {n}"),
    ("writes in batches of", "{n} rows"),
)
GATES = {"grounding": 9, "scaffolding": 14, "concrete": 5, "citation": 2, "echo": 3, "confidence": 2, "schema": 1}
CONFIDENCES = {0.95: 9, 0.9: 5, 0.85: 3, 0.8: 3, 0.75: 2, 0.7: 1, 0.65: 2, 0.6: 2, 0.55: 1}


def generate(workspace: Workspace, size: int) -> None:
    draw = random.Random(1)
    days = [LAST_DAY - timedelta(days=back) for back in range(DAYS)]
    worked = [day for day in days if day.weekday() < 5 or draw.random() < 0.4]
    with closing(database.connect(workspace)) as db, Memory(workspace, db).change(runs.start(db, "extract")) as editor:
        for line, day in enumerate(sorted(draw.choices(worked, k=size)), 1):
            (predicate, value), subject = draw.choice(CLAIMS), f"{draw.choice(TEAMS)} {draw.choice(PARTS)}"
            triple, source = (subject, predicate, value.format(n=draw.randrange(100, 9000))), f"generated:{line}"
            fact = Fact(store.fact_id("main", *triple, source), *triple, day, day, _pick(draw, CONFIDENCES), source)
            at = clock.start_of(day, UTC)
            editor.add(fact, [Evidence(source, source, "user", at, f"From today the {fact.statement}.")])
            if draw.random() < 0.03:
                editor.update(fact.id, status="retired")
            if draw.random() < 0.4:
                rejections.record(db, editor.run, day, [Rejection("", "", "", "", _pick(draw, GATES), "generated")])
            for number in range(draw.choice((0, 0, 0, 1, 2, 4))):
                later = clock.stamp(at + timedelta(days=draw.randrange(1, 30)))
                for kind in ("surfaced", "cited")[: 1 + (draw.random() < 0.25)]:
                    db.execute("INSERT INTO recalls VALUES (?, ?, ?, ?, 1)", (fact.id, kind, number, later))
        for day in worked:
            row = draw.randrange(40_000, 420_000), clock.stamp(clock.start_of(day, UTC))
            db.execute("INSERT INTO ledger (kind, amount, at, charged_at) VALUES ('log', ?1, ?2, ?2)", row)


def _pick(draw: random.Random, weights: dict):
    return draw.choices(list(weights), list(weights.values()))[0]


def timed(label: str, root: Path, *words: object) -> None:
    began, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-m", "extractor", *map(str, words), "--workspace", str(root)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used
    print(f"{label}: {time.perf_counter() - began:.1f} s ({cpu:.1f} s of CPU)")


def photograph(page: Path, picture: Path) -> None:
    flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--disable-component-update"]
    flags += ["--no-first-run", "--hide-scrollbars", f"--user-data-dir={page.parent / 'profile'}"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0) + ["--window-size=1150,1150", f"--screenshot={picture.absolute()}"]
    subprocess.run([shutil.which("chromium") or "chromium", *flags, page.as_uri()], check=True, capture_output=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--facts", type=int, default=320)
    parser.add_argument("--transcripts-mb", type=int, default=0, help="generated, for `forget` to search")
    parser.add_argument("--page", type=Path, help="keep the page here")
    parser.add_argument("--picture", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "sessions").mkdir()
        (root / "extractor.toml").write_text('sessions = ["sessions"]\n')
        generate(Workspace.open(root), args.facts)
        page = (args.page or root / "metrics.html").absolute()
        for label in ("metrics --html, first", "metrics --html, again"):
            timed(label, root, "metrics", "--as-of", LAST_DAY, "--html", page)
        print(f"page: {page.stat().st_size / 1e6:.1f} MB")
        if args.picture:
            photograph(page, args.picture)
        timed("export", root, "export")
        with closing(database.connect(Workspace.open(root))) as db:
            id = store.facts(db)[0].id
        if args.transcripts_mb:
            Corpus().write(root / "sessions", total_bytes=args.transcripts_mb * 10**6, file_bytes=10**6, days=DAYS)
        timed("forget", root, "forget", id, "--yes")


if __name__ == "__main__":
    main()
