"""The embedded model's recall and time on a long day, beside a baseline recipe's.

    python benchmarks/embedded.py [--model M] [--baseline FOLDER --baseline-model Q8_0.gguf] [--keep FOLDER]

The day is the shipped labelled conversations and embedded_day.json. The baseline labels every sentence and writes a
JSON triple for each one that it keeps; FOLDER holds its final.py, extract.py and rt.py. It takes about an hour, so
its result is kept in --keep and read from there the next time. Both use the same number of threads.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from extractor.core.records import Fact
from extractor.core.workspace import Workspace
from extractor.llm.providers.embedded import thread_count
from extractor.reports.evaluation import labelled, model_run, scoring

_RUN_BASELINE = """
import json, runpy, time
began = time.time()
facts = runpy.run_path("final.py", run_name="__main__")["res"]
result = {"cpu_seconds": time.process_time(), "wall_seconds": time.time() - began, "facts": facts}
json.dump(result, open("answer.json", "w"))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="local")
    parser.add_argument("--baseline", type=Path, metavar="FOLDER")
    parser.add_argument("--baseline-model", type=Path, metavar="GGUF")
    parser.add_argument("--keep", type=Path, metavar="FOLDER")
    args = parser.parse_args()
    if bool(args.baseline) != bool(args.baseline_model):
        parser.error("--baseline and --baseline-model go together")
    more = labelled.load(Path(__file__).with_name("embedded_day.json"))
    sessions = [*labelled.load().sessions, *more.sessions]
    size = sum(len(turn.text) for session in sessions for turn in session.turns)
    print(f"{len(sessions)} sessions, {size:,} characters, threads: {thread_count()}")
    with tempfile.TemporaryDirectory() as scratch:
        ours = measure_ours(sessions, Workspace.open(scratch, model=args.model, local_minutes=600))
        if args.baseline:
            theirs = measure_baseline(sessions, args.baseline, args.baseline_model, args.keep or Path(scratch, "base"))
            print(f"CPU time against the baseline's: {ours / theirs:.0%}")


def measure_ours(sessions: list[labelled.Session], workspace: Workspace) -> float:
    began = time.process_time()
    run = model_run.measure_model(labelled.LabelledSet("a long day", sessions, []), workspace)
    seconds = time.process_time() - began
    if run.report.outcome != "complete":
        sys.exit(f"The run did not finish: {run.report.errors}")
    show(run.report.model, run.score, seconds, run.seconds)
    return seconds


def measure_baseline(sessions: list[labelled.Session], source: Path, model: Path, folder: Path) -> float:
    if not (folder / "answer.json").exists():
        prepare_baseline(sessions, source, folder)
        command = [sys.executable, "-c", _RUN_BASELINE, str(model.absolute())]
        environment = {**os.environ, "THREADS": str(thread_count())}
        subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)
    result = json.loads((folder / "answer.json").read_text(encoding="utf-8"))
    facts = [as_fact(raw, session) for session in sessions for raw in result["facts"][session.id]]
    show("baseline", scoring.score(sessions, facts, []), result["cpu_seconds"], result["wall_seconds"])
    return result["cpu_seconds"]


def prepare_baseline(sessions: list[labelled.Session], source: Path, folder: Path) -> None:
    """Its scripts, with our conversations in place of its own, and without an entailment score that it only prints."""
    (folder / "results").mkdir(parents=True, exist_ok=True)
    for memo in (folder / "results").glob("*-memo.json"):  # calls that it remembered would not be timed
        memo.unlink()
    for name in ("final.py", "extract.py", "rt.py"):
        shutil.copyfile(source / name, folder / name)
    day = {each.id: {"lines": [f"{turn.role}: {turn.text}" for turn in each.turns], "gold": []} for each in sessions}
    (folder / "sessions.py").write_text(f"S = {day!r}\n", encoding="utf-8")
    (folder / "holdout.py").write_text("S = {}\n", encoding="utf-8")
    (folder / "nli.py").write_text("def nli(premise, claim): return {'entailment': 0}\n", encoding="utf-8")


def as_fact(raw: dict, session: labelled.Session) -> Fact:
    source = f"{session.id}:{session.turns[raw['line'] - 1].line}"
    return Fact("", raw["subject"], raw["predicate"], raw["object"], session.day, session.day, 1.0, source)


def show(name: str, score: scoring.Score, cpu: float, wall: float) -> None:
    print(f"{name}: {cpu:.0f} CPU seconds, {wall:.0f} s on the clock")
    print(f"  recall {score.recall}, precision {score.precision}, traps {score.trap_rate}", flush=True)


if __name__ == "__main__":
    main()
