"""Carries out the tasks: in this process, or shared among the cores when that pays for starting them."""

import os
import sys
from collections.abc import Iterator, Sequence

from extractor.collect.journals import layout
from extractor.collect.messages import Message, Outcome, Task

WORTH_SHARING = 48 * 2**20  # bytes; less is read sooner than an interpreter starts
_MOST_WORKERS = 4  # one process stores what they read, and more would wait for it
_COST_OF_A_FILE = 40_000  # opening one takes as long as reading this many bytes


def read_all(tasks: Sequence[Task]) -> Iterator[Message]:
    unread = {task.source: task for task in tasks}
    transcripts = [task for task in tasks if not layout.skill_of(task.path)]  # journals are too small to send away
    if (workers := _workers_for(transcripts)) > 1:
        from extractor.collect.reading.workers import read_in_workers

        for message in read_in_workers(_share(transcripts, workers)):
            if isinstance(message, Outcome):
                del unread[message.source]
            yield message
    if unread:  # also what a worker that died or never started has left
        from extractor.collect.reading.source import read_source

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
