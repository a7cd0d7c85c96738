"""The embedded model on labelled real days: the whole run's CPU time, the must-know facts found, and every line.

python -m benchmarks.embedded LABELS CLONES DAY... [--program EXTRACTOR] [--keep FOLDER]

LABELS and CLONES are as for real_days, and a DAY is a label file's name, such as 16. --program measures another
installation, for a comparison. --keep saves each run's JSON, so that its lines can be labelled.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.real_days import saved_transcript


def extract(program: Path, day: dict[str, Any], clones: Path) -> dict[str, Any]:
    with TemporaryDirectory() as folder:
        command = [program, "extract", "--workspace", Path(folder, "workspace"), "--model", "local", "--format", "json"]
        command += ["--date", day["day"], "--sessions", saved_transcript(day, clones, Path(folder))]
        began = _cpu_seconds()
        done = subprocess.run(
            command, env={**os.environ, "EXTRACTOR_LOCAL_MINUTES": "600"}, stdout=subprocess.PIPE, check=True
        )
        return {**json.loads(done.stdout), "cpu_seconds": _cpu_seconds() - began}


def _cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def is_found(label: dict[str, Any], lines: list[str]) -> bool:
    """One line must have a keyword of each of the label's groups."""
    return any(all(any(word.lower() in line.lower() for word in group) for group in label["match"]) for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("labels", type=Path)
    parser.add_argument("clones", type=Path)
    parser.add_argument("days", nargs="+")
    parser.add_argument("--program", type=Path, default=Path(sys.executable).with_name("extractor"))
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    for name in arguments.days:
        day = json.loads((arguments.labels / f"{name}.json").read_bytes())
        report = extract(arguments.program, day, arguments.clones)
        if arguments.keep:
            arguments.keep.mkdir(parents=True, exist_ok=True)
            (arguments.keep / f"{name}.json").write_text(json.dumps(report), encoding="utf-8")
        parts = ("subject", "predicate", "object", "because")
        lines = [" ".join(fact[part] or "" for part in parts) for fact in report["facts"]]
        must = [is_found(label, lines) for label in day["true"] if label["must"]]
        print(
            f"Day {name}: {report['cpu_seconds']:.0f} CPU seconds, must-know {sum(must)} of {len(must)}, "
            f"{len(lines)} lines, {len(report['waiting'])} waiting, {len(report['rejected'])} rejected",
            *lines,
            sep="\n  ",
            flush=True,
        )


if __name__ == "__main__":
    main()
