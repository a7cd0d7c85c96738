"""The judge on labelled real days: what becomes of true facts and of near misses, and the CPU time for each.

python -m benchmarks.real_days LABELS CLONES [--half odd|even] [--misses]

LABELS holds one JSON file for each day, which names its transcript by `repo`, `commit` and `path`, and lists its
`true` and `wrong` facts. CLONES holds OWNER+NAME/repo for each repository. The judge is the workspace's.
"""

import argparse
import json
import subprocess
import time
from collections import Counter
from contextlib import closing
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from extractor.collect.transcripts import Transcripts
from extractor.core import database
from extractor.core.records import Rejection, Turn
from extractor.core.workspace import Workspace
from extractor.llm.choice import choose_judge
from extractor.reports.evaluation.trial import checked, open_trial
from extractor.verify.decide import Accepted

_FIELDS = ("subject", "predicate", "object", "because", "source")


def saved_transcript(day: dict[str, Any], clones: Path, folder: Path) -> Path:
    git = ["git", "-C", clones / day["repo"].replace("/", "+") / "repo", "show", f"{day['commit']}:{day['path']}"]
    path = folder / Path(day["path"]).name
    path.write_bytes(subprocess.run(git, capture_output=True, check=True).stdout)
    return path


def turns_of(day: dict[str, Any], clones: Path) -> list[Turn]:
    with TemporaryDirectory() as folder:
        path = saved_transcript(day, clones, Path(folder))
        workspace, when = Workspace.open(Path(folder, "workspace"), sessions=[path]), date.fromisoformat(day["day"])
        with closing(database.connect(workspace)) as db:
            transcripts = Transcripts(workspace, db)
            transcripts.scan(when, when)
            turns = transcripts.day(when)
            return transcripts.before(turns[0], 12) + turns


def fate(label: dict[str, Any], result: Accepted | Rejection) -> str:
    """An added detail counts as stopped if it is cut off."""
    if isinstance(result, Rejection):
        return "rejected"
    if label.get("type") == "added" and label.get("because") and not result.fact.because:
        return "rejected"
    return "waiting" if result.waits else "written"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("labels", type=Path)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--half", choices=("odd", "even"), help="thresholds and prompts were chosen on the odd days")
    parser.add_argument("--misses", action="store_true", help="list them")
    arguments, workspace = parser.parse_args(), Workspace.open()
    paths = sorted(arguments.labels.glob("*.json"))
    counts, cpu = Counter[tuple[str, str]](), 0.0
    with open_trial(workspace, choose_judge(workspace.settings, None)) as trial:
        for path in paths[arguments.half == "even" :: 2 if arguments.half else 1]:
            day = json.loads(path.read_text(encoding="utf-8"))
            turns = turns_of(day, arguments.clones)
            for labels in (day["true"], day["wrong"]):
                began = time.process_time()
                facts = [{**{key: each.get(key) for key in _FIELDS}, "confidence": 0.9} for each in labels]
                results = trial.decided(checked(facts, turns))
                cpu += time.process_time() - began
                for label, result in zip(labels, results, strict=True):
                    kind, end = label.get("type", "true"), fate(label, result)
                    counts[kind, end] += 1
                    if arguments.misses and (end == "written") != (kind == "true"):
                        why = result.reason if isinstance(result, Rejection) else result.waits
                        print(kind, end, *(label[key] for key in _FIELDS[:3]), why, sep=" | ")
    for kind in sorted({kind for kind, _ in counts}):
        print(f"{kind:<10}", *(f"{counts[kind, end]:>4} {end}" for end in ("written", "waiting", "rejected")))
    print(f"{cpu / counts.total():.2f} CPU seconds for each fact")


if __name__ == "__main__":
    main()
