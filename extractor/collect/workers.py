"""Shares a large reading among the cores.

Workers are fresh interpreters that run this module. `multiprocessing` would either fork a caller's threads or import
a caller's script again, and neither is safe in a library.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress

from extractor.collect.jobs import Job, Message, Outcome

WORTH_SHARING = 48 * 2**20  # bytes; less is read sooner than an interpreter starts
_MOST_WORKERS = 4  # one process stores what they read, and more would wait for it
_COST_OF_A_FILE = 40_000  # opening one takes as long as reading this many bytes
_BUNDLE = 100  # turns and files in one message; four wait in the queue at most

Bundles = queue.Queue[list[Message] | None]


def read_all(jobs: Sequence[Job]) -> Iterator[Message]:
    unread = {job.path: job for job in jobs}
    count = min(_cores(), _MOST_WORKERS, len(jobs))
    if count > 1 and sum(map(_weight, jobs)) >= WORTH_SHARING and sys.executable and not hasattr(sys, "frozen"):
        for message in _read_in_workers(_share(jobs, count)):
            if isinstance(message, Outcome):
                del unread[message.path]
            yield message
    for job in unread.values():  # and whatever a worker that died or never started has left
        from extractor.collect.source_reading import read_source

        yield from read_source(job)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _weight(job: Job) -> int:
    return job.size + _COST_OF_A_FILE


def _share(jobs: Sequence[Job], count: int) -> list[list[Job]]:
    shares: list[list[Job]] = [[] for _ in range(count)]
    loads = [0] * count
    for job in sorted(jobs, key=_weight, reverse=True):
        lightest = loads.index(min(loads))
        shares[lightest].append(job)
        loads[lightest] += _weight(job)
    return shares


def _read_in_workers(shares: list[list[Job]]) -> Iterator[Message]:
    bundles: Bundles = queue.Queue(maxsize=4)
    running = 0
    with ExitStack() as stack:
        for share in shares:
            with suppress(OSError):
                worker = stack.enter_context(_start_worker())
                threading.Thread(target=_relay, args=(worker, share, bundles), daemon=True).start()
                stack.callback(worker.kill)
                running += 1
        while running:
            if (bundle := bundles.get()) is None:
                running -= 1
            else:
                yield from bundle


def _start_worker() -> subprocess.Popen[bytes]:
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    pipe = subprocess.PIPE
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment
    )


def _relay(worker: subprocess.Popen[bytes], share: list[Job], bundles: Bundles) -> None:
    assert worker.stdin and worker.stdout
    try:
        with suppress(EOFError, OSError, ValueError, pickle.PickleError):
            with worker.stdin:
                pickle.dump(share, worker.stdin)
            while True:
                bundles.put(pickle.load(worker.stdout))
    finally:
        bundles.put(None)


def _work() -> None:
    from extractor.collect.source_reading import read_source

    bundle: list[Message] = []
    size = 0
    for job in pickle.load(sys.stdin.buffer):
        for message in read_source(job):
            bundle.append(message)
            size += 1 if isinstance(message, Outcome) else len(message.rows)
            if size >= _BUNDLE:
                pickle.dump(bundle, sys.stdout.buffer)
                bundle, size = [], 0
    pickle.dump(bundle, sys.stdout.buffer)


if __name__ == "__main__":
    _work()
