"""Carries out the tasks: in this process, or shared among the cores when that pays for starting them.

Workers are fresh interpreters that run this module. `multiprocessing` would either fork a caller's threads or import
a caller's script again, and neither is safe in a library.
"""

import gc
import os
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

from extractor.collect.journals import layout
from extractor.collect.messages import Message, Outcome, Portion, Task

if TYPE_CHECKING:  # a usual night starts no worker, and is spared these imports
    import queue
    import subprocess

    Bundles = queue.Queue[list[Message] | None]

WORTH_SHARING = 48 * 2**20  # bytes; less is read sooner than an interpreter starts
_MOST_WORKERS = 4  # one process stores what they read, and more would wait for it
_COST_OF_A_FILE = 40_000  # opening one takes as long as reading this many bytes

_BUNDLE = 200  # turns and files in one message
_WAITING_BUNDLES = 16  # enough that workers go on while a transaction is stored


def read_all(tasks: Sequence[Task]) -> Iterator[Message]:
    unread = {task.source: task for task in tasks}
    transcripts = [task for task in tasks if not layout.skill_of(task.path)]  # journals are too small to send away
    if (workers := _workers_for(transcripts)) > 1:
        for message in _read_in_workers(_share(transcripts, workers)):
            if isinstance(message, Outcome):
                del unread[message.source]
            yield message
    if unread:  # also what a worker that died or never started has left
        from extractor.collect.reading import read_source

        for task in unread.values():
            yield from read_source(task)


def _workers_for(tasks: Sequence[Task]) -> int:
    can_start_python = sys.executable and not hasattr(sys, "frozen")
    if not can_start_python or sum(map(_weight, tasks)) < WORTH_SHARING:
        return 0
    return min(_cores(), _MOST_WORKERS, len(tasks))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _weight(task: Task) -> int:
    return task.size + _COST_OF_A_FILE


def _share(tasks: Sequence[Task], workers: int) -> list[list[Task]]:
    shares: list[list[Task]] = [[] for _ in range(workers)]
    loads = [0] * workers
    for task in sorted(tasks, key=_weight, reverse=True):
        lightest = loads.index(min(loads))
        shares[lightest].append(task)
        loads[lightest] += _weight(task)
    return shares


def _read_in_workers(shares: list[list[Task]]) -> Iterator[Message]:
    import queue

    bundles: Bundles = queue.Queue(maxsize=_WAITING_BUNDLES)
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


def _start_worker() -> "subprocess.Popen[bytes]":
    import subprocess

    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    pipe = subprocess.PIPE
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment
    )


def _relay(worker: "subprocess.Popen[bytes]", share: list[Task], bundles: "Bundles") -> None:
    import pickle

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
    import pickle

    from extractor.collect.reading import read_source

    gc.freeze()  # what was imported is never garbage
    bundle: list[Message] = []
    size = 0
    for task in pickle.load(sys.stdin.buffer):
        for message in read_source(task):
            bundle.append(message)
            size += len(message.rows) if isinstance(message, Portion) else 1
            if size >= _BUNDLE:
                pickle.dump(bundle, sys.stdout.buffer)
                bundle, size = [], 0
    pickle.dump(bundle, sys.stdout.buffer)


if __name__ == "__main__":
    _work()
