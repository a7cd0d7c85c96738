"""Each file here is one agent: where its transcripts are, how to read them, and how `init` sets it up.

A file sets `AGENT` to a `shared.agent.Agent`, and is found by being here. `shared/` is what they are built from.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from itertools import chain
from pathlib import Path

from extractor.agents.shared.agent import Agent, Vocabulary


@cache
def every() -> tuple[Agent, ...]:
    agents = (_load(module) for module in _modules())
    return tuple(sorted(agents, key=lambda agent: (agent.order, agent.program)))


@cache
def named(program: str) -> Agent | None:
    """Imports that agent alone. None for what no agent wrote, such as a journal."""
    module = program.replace("-", "_")
    return _load(module) if module in _modules() else None


@cache
def vocabulary() -> Vocabulary:
    """That of all agents together."""
    by_field = zip(*(agent.vocabulary for agent in every()), strict=True)
    return Vocabulary(*(tuple(chain(*words)) for words in by_field))


def is_gateway(program: str) -> bool:
    """Whether its sessions belong to one of its own agents, where other programs' belong to a project."""
    agent = named(program)
    return agent is not None and agent.gateway is not None


def best(recognises: Callable[[Agent], bool]) -> Agent | None:
    """Of the agents that take something for their own, the one to believe."""
    found = [agent for agent in every() if recognises(agent)]
    mistaken = {program for agent in found for program in agent.mistaken_for}
    return next((agent for agent in found if agent.program not in mistaken), None)


@cache
def _modules() -> frozenset[str]:
    return frozenset(path.stem for folder in __path__ for path in Path(folder).glob("[a-z]*.py"))


def _load(module: str) -> Agent:
    agent: Agent = import_module(f"{__name__}.{module}").AGENT
    return agent
