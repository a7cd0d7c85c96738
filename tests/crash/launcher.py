"""Runs command lines as real processes, with a fault at a chosen step.

A matrix takes thousands of processes, so they are forked from one that has imported everything already.
"""

import faulthandler
import gc
import itertools
import json
import os
import signal
import subprocess
import sys
import threading
import traceback
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from extractor.cli import main
from extractor.core import clock
from tests.crash import faults, scenes, steps
from tests.dream.support import Dreamer
from tests.support.scripted_server import KEY, ScriptedServer

_HUNG_SECONDS = 120


@dataclass
class Ended:
    code: int
    out: str
    err: str
    steps: list[str]  # those that it reached


class Launcher:
    def __init__(self, home):
        self._home = home

    def __enter__(self):
        self._parent = subprocess.Popen(
            [sys.executable, "-m", __name__],
            cwd=Path(__file__).parents[2],
            env={"HOME": str(self._home), "EXTRACTOR_SMALL_MODELS": "false"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        return self

    def __exit__(self, *error):
        self._parent.communicate()

    def run(self, root, words, now, fault=None, at=0):
        order = {"root": str(root), "words": [*map(str, words)], "now": now.isoformat(), "at": at}
        order |= {"fault": fault and fault.__name__, "environment": dict(os.environ)}
        print(json.dumps(order), file=self._parent.stdin, flush=True)
        return Ended(**json.loads(self._parent.stdout.readline()))


def _serve():
    _warm_up()
    for line in sys.stdin:
        print(json.dumps(_fork(json.loads(line))), flush=True)


def _warm_up():
    """Load the modules and word lists that take most of a short run's time."""
    model = scenes.Model()
    with ScriptedServer(model) as server:
        os.environ.update(ANTHROPIC_BASE_URL=server.url, ANTHROPIC_API_KEY=KEY)
        for scene in (scenes.extract, scenes.dream, scenes.forget):
            workspace = Dreamer(Path.home() / scene.__name__)
            workspace.run(*scene(workspace, model))
    gc.freeze()  # or each child's first collection would copy every page


def _fork(order):
    pipes = {name: os.pipe() for name in ("out", "err", "steps")}
    if not (child := os.fork()):
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(pipes["out"][1], 1)
        os.dup2(pipes["err"][1], 2)
        os._exit(_be_the_command(order, pipes["steps"][1]))
    said = {}
    for _, writing in pipes.values():
        os.close(writing)
    for name, (reading, _) in pipes.items():  # the commands say less than a pipe holds
        with os.fdopen(reading) as pipe:
            said[name] = pipe.read()
    return said | {"steps": said["steps"].splitlines(), "code": os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])}


def _be_the_command(order, step_pipe):
    faulthandler.dump_traceback_later(_HUNG_SECONDS, exit=True)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs ignore it
    root, numbers = Path(order["root"]), itertools.count()
    os.environ.clear()
    os.environ.update(order["environment"])
    real_now = clock.now
    offset = datetime.fromisoformat(order["now"]) - real_now()
    clock.now = lambda: real_now() + offset

    def on_step(name):
        os.write(step_pipe, f"{name}\n".encode())
        if next(numbers) == order["at"] and order["fault"]:
            getattr(faults, order["fault"])(root)

    if order["fault"] == "read_only":
        faults.obey_permissions()
    steps.watch(root, on_step)
    sys.argv[1:] = [*order["words"], "--workspace", str(root)]
    try:
        main.main()
    except SystemExit as end:
        for thread in threading.enumerate():  # as Python does when it exits
            if not thread.daemon and thread is not threading.current_thread():
                thread.join()
        return end.code
    except BaseException:  # noqa: BLE001  (as Python does with it)
        traceback.print_exc()
        return 1


if __name__ == "__main__":
    _serve()
