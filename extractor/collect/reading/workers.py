"""Worker processes that read sources and send back what they find.

Workers are fresh interpreters that run this module. `multiprocessing` would either fork a caller's threads or import
a caller's script again, and neither is safe in a library.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, suppress

from extractor.collect.messages import Message, Portion, Task

_BUNDLE = 200  # turns and files in one message
_WAITING_BUNDLES = 16  # enough that workers go on while a transaction is stored

Bundles = queue.Queue[list[Message] | None]


def read_in_workers(shares: list[list[Task]]) -> Iterator[Message]:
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


def _start_worker() -> subprocess.Popen[bytes]:
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    pipe = subprocess.PIPE
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment
    )


def _relay(worker: subprocess.Popen[bytes], share: list[Task], bundles: Bundles) -> None:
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
    from extractor.collect.reading.source import read_source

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
