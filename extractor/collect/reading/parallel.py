"""Shares a reading among the cores, when it is large enough to pay for starting them."""

import os
import sys
from collections.abc import Iterator, Sequence

from extractor.collect.messages import Job, Message, Outcome

WORTH_SHARING = 48 * 2**20  # bytes; less is read sooner than an interpreter starts
_MOST_WORKERS = 4  # one process stores what they read, and more would wait for it
_COST_OF_A_FILE = 40_000  # opening one takes as long as reading this many bytes


def read_all(jobs: Sequence[Job]) -> Iterator[Message]:
    unread = {job.path: job for job in jobs}
    count = min(_cores(), _MOST_WORKERS, len(jobs))
    if count > 1 and sum(map(_weight, jobs)) >= WORTH_SHARING and sys.executable and not hasattr(sys, "frozen"):
        from extractor.collect.reading.workers import read_in_workers

        for message in read_in_workers(_share(jobs, count)):
            if isinstance(message, Outcome):
                del unread[message.path]
            yield message
    for job in unread.values():  # and whatever a worker that died or never started has left
        from extractor.collect.reading.source import read_source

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
