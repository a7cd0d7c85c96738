"""Measures `extractor collect` as a whole process, against what bare Python takes for the same files.

python -m benchmarks.collection first --megabytes 1000 --days 365 1
python -m benchmarks.collection night --files 12500 --agents 60
python -m benchmarks.collection long-line --megabytes 200
python -m benchmarks.collection start --against ../another-checkout

Needs Linux, as memory is read from /proc: the sum over the process and its workers.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from benchmarks.corpus import LAST_DAY, Corpus

_WALK = """import os, sys
for top, _, names in os.walk(sys.argv[1]):
 for name in names:
  path = os.path.join(top, name)
"""
_LOADS = f"import json\n{_WALK}  for line in open(path, 'rb'): json.loads(line)"
_STAT = f"{_WALK}  os.stat(path)"
_MB = 10**6


class Cost(NamedTuple):
    wall: float
    cpu: float

    def __str__(self) -> str:
        return f"{self.wall:7.3f} s wall {self.cpu:7.3f} s CPU"


def timed(command: list[str]) -> Cost:
    os.sync()  # or our commits would wait for the corpus to reach the disk
    began = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime)


def peak_megabytes(command: list[str]) -> float:
    """The sum of each process's own peak, which is more than they ever hold at once."""
    peaks: dict[str, int] = {}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(OSError, IndexError):
                workers = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
                for pid in (str(process.pid), *workers):
                    peaks[pid] = int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0])
            time.sleep(0.005)
    if process.returncode:
        sys.exit(f"failed: {command}")
    return sum(peaks.values()) * 1024 / _MB


def collect(folder: Path, *, fresh: bool) -> list[str]:
    if fresh:
        shutil.rmtree(folder / "workspace", ignore_errors=True)
    places = ["--sessions", str(folder / "corpus"), "--workspace", str(folder / "workspace")]
    return [sys.executable, "-m", "extractor", "collect", "--date", str(LAST_DAY), *places]


def written(folder: Path) -> str:
    size = (folder / f"workspace/memory/.dreams/extraction-input/{LAST_DAY}.txt").stat().st_size
    return f"{size:,} bytes of clean text"


def first(folder: Path, args: argparse.Namespace) -> None:
    for days in args.days:
        corpus, root = Corpus(), folder / "corpus"
        corpus.write(root, total_bytes=args.megabytes * _MB, file_bytes=args.file_kilobytes * 1000, days=days)
        paths = list(root.rglob("*.jsonl"))
        size = sum(path.stat().st_size for path in paths)
        print(f"{size / _MB:,.0f} MB, {len(paths):,} files, {days} days, {corpus.conversation_bytes / size:.1%} talk")
        if args.repeat:
            count = ["find", str(root), "-type", "f", "-exec", "wc", "-l", "{}", "+"]
            loads = [sys.executable, "-c", _LOADS, str(root)]
            rounds = [(timed(count), timed(loads), timed(collect(folder, fresh=True))) for _ in range(args.repeat)]
            limit, bare, ours = map(min, zip(*rounds, strict=True))
            print(f"  wc -l      {limit}\n  json.loads {bare}\n  collect    {ours}")
            print(f"  {bare.wall / ours.wall:.2f}x as fast as json.loads (target 1.5x)")
            print(f"  {ours.cpu / bare.cpu:.1f}x its CPU time")
        print(f"  peak {peak_megabytes(collect(folder, fresh=True)):.0f} MB (target under 200); {written(folder)}")
        shutil.rmtree(root)


def night(folder: Path, args: argparse.Namespace) -> None:
    corpus, root = Corpus(), folder / "corpus"
    for number in range(args.files):
        day = LAST_DAY - timedelta(days=1 + number % 365)
        corpus.write_session(root / f"agents/a{number % args.agents}/sessions/old-{number}.jsonl", day, 4_000)
    print(f"{args.files:,} files from {args.agents} agents\n  first night {timed(collect(folder, fresh=True))}")
    rounds = []
    for number in range(args.repeat):
        corpus.write_session(root / f"agents/a0/sessions/new-{number}.jsonl", LAST_DAY, 400_000)
        rounds.append((timed([sys.executable, "-c", _STAT, str(root)]), timed(collect(folder, fresh=False))))
    bare, ours = map(min, zip(*rounds, strict=True))
    print(f"  stat        {bare}\n  collect     {ours}")
    print(f"  {ours.wall / bare.wall:.2f}x the time of stat (target 3x at most); {written(folder)}")


def long_line(folder: Path, args: argparse.Namespace) -> None:
    path = folder / "corpus/long.jsonl"
    Corpus().write_session(path, LAST_DAY, 400_000)
    header, *rest = path.read_bytes().splitlines(keepends=True)
    with path.open("wb") as file:
        file.writelines([header, b'{"type":"message","message":{"role":"user","content":"'])
        file.writelines(b"A" * _MB for _ in range(args.megabytes))
        file.writelines([b'"}}\n', *rest])
    peak = peak_megabytes(collect(folder, fresh=True))
    print(f"one line of {args.megabytes} MB\n  peak {peak:.0f} MB (target under 200); {written(folder)}")


def start(folder: Path, args: argparse.Namespace) -> None:
    """Commands that have nothing to do. The trees take turns, so that a busy machine slows them alike."""
    Corpus().write_session(folder / "corpus/old.jsonl", LAST_DAY, 400_000)
    quiet = ["--date", str(LAST_DAY + timedelta(days=2)), "--sessions", str(folder / "corpus")]
    trees = [Path(__file__).parents[1], *(tree.resolve() for tree in args.against)]
    print(f"{'':15}", *trees, sep="  ")
    for words in ["extract", *quiet], ["collect", *quiet], ["budget", "--check"], ["mcp"]:
        commands = [_in_tree(tree, folder / f"home-{number}", words) for number, tree in enumerate(trees)]
        measure = cpu_until_greeted if words == ["mcp"] else lambda command: timed(command).cpu
        rounds = [[measure(command) for command in commands] for _ in range(args.repeat)]
        print(f"{words[0]:15}", *(f"{min(each):.3f} s CPU" for each in zip(*rounds, strict=True)), sep="  ")


def _in_tree(tree: Path, home: Path, words: list[str]) -> list[str]:
    """With no key, and none of the user's settings."""
    variables = [f"HOME={home}", f"PYTHONPATH={tree}", f"PYTHONPYCACHEPREFIX={os.environ['PYTHONPYCACHEPREFIX']}"]
    return [
        "env",
        "-i",
        *variables,
        sys.executable,
        "-P",
        "-m",
        "extractor",
        *words,
        "--workspace",
        f"{home}/workspace",
    ]


def cpu_until_greeted(command: list[str]) -> float:
    """That of an MCP server, when it answers `initialize`."""
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
        print(json.dumps(request), file=server.stdin, flush=True)
        if not server.stdout or '"result"' not in server.stdout.readline():
            sys.exit(f"failed: {command}")
        user, system = Path(f"/proc/{server.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cases = parser.add_subparsers(required=True)
    case = cases.add_parser("first", help="a first collection: speed and memory")
    case.add_argument("--megabytes", type=int, default=1000)
    case.add_argument("--file-kilobytes", type=int, default=1000)
    case.add_argument("--days", type=int, nargs="+", default=[365, 1], help="how many days the corpus spans")
    case.add_argument("--repeat", type=int, default=3, help="the best time counts; 0 measures only memory")
    case.set_defaults(measure=first)
    case = cases.add_parser("night", help="many old files and one new session")
    case.add_argument("--files", type=int, default=12_500)
    case.add_argument("--agents", type=int, default=60)
    case.add_argument("--repeat", type=int, default=9)
    case.set_defaults(measure=night)
    case = cases.add_parser("long-line", help="memory with one very long line")
    case.add_argument("--megabytes", type=int, default=200)
    case.set_defaults(measure=long_line)
    case = cases.add_parser("start", help="a quiet night, `budget --check`, and the MCP server's first answer")
    case.add_argument("--against", type=Path, nargs="*", default=[], metavar="TREE", help="other checkouts")
    case.add_argument("--repeat", type=int, default=7)
    case.set_defaults(measure=start)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        # An installed package has its bytecode, so one run that is not timed writes it.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = f"{folder}/bytecode"
        Corpus().write(Path(folder, "warm/corpus"), total_bytes=200_000, file_bytes=100_000, days=1)
        timed(collect(Path(folder, "warm"), fresh=True))
        args.measure(Path(folder), args)


if __name__ == "__main__":
    main()
