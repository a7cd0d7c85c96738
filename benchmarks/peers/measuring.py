"""Runs one tool over a conversation, and counts what it sent and what it kept.

The true facts and each kind of invention get a run of their own in a fresh home. Offered together, a fact and its
altered twin would be merged by a tool that looks for repeats, and one of the two would pass for dropped.
"""

import statistics
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.peers.conversation import Conversation, one_exchange
from benchmarks.peers.offers import Offer, true_offers, words_of
from benchmarks.peers.processes import Sandbox
from benchmarks.peers.server import CountingServer, Traffic
from benchmarks.peers.tools import Tool

_START_UP_ROUNDS = 3


@dataclass(frozen=True)
class Run:
    traffic: Traffic
    kept: set[str]  # as `words_of` gives them
    never_offered: int
    cpu_seconds: float
    peak_mb: float


def run_twice(tool: Tool, conversation: Conversation) -> tuple[Run, Run]:
    """With the true facts; then the same commands again, in the same home."""
    with _set_up(tool, conversation, true_offers(conversation)) as run:
        return run(), run()


def run_with_inventions(tool: Tool, conversation: Conversation, inventions: Sequence[Offer]) -> Run:
    """An invention that the tool cut back to the start of a true fact is no longer one, and does not count as kept."""
    with _set_up(tool, conversation, inventions) as run:
        result = run()
    true = [f"{words_of(fact.statement)} " for fact in conversation.facts]
    mended = {kept for kept in result.kept if any(fact.startswith(f"{kept} ") for fact in true)}
    return replace(result, kept=result.kept - mended)


def start_up_seconds(tool: Tool) -> float:
    """The median CPU time of a whole run on one exchange, so that late imports and the loading of models count."""
    conversation, seconds = one_exchange(), []
    for _ in range(_START_UP_ROUNDS):
        with _set_up(tool, conversation, true_offers(conversation)) as run:
            seconds.append(run().cpu_seconds)
    return statistics.median(seconds)


@contextmanager
def _set_up(tool: Tool, conversation: Conversation, offers: Sequence[Offer]) -> Iterator[Callable[[], Run]]:
    """A fresh home and server, and a function that runs the tool over the whole conversation there."""
    with tempfile.TemporaryDirectory() as home, CountingServer(tool, offers) as server:
        sandbox = Sandbox(Path(home), server.url)
        commands = tool.prepare(conversation, sandbox.home)

        def run() -> Run:
            processes = [sandbox.run(command) for command in commands]
            return Run(
                traffic=server.take_traffic(),
                kept=set(map(words_of, tool.kept(sandbox))),
                never_offered=server.never_offered,
                cpu_seconds=sum(process.cpu_seconds for process in processes),
                peak_mb=max(process.peak_mb for process in processes),
            )

        yield run
