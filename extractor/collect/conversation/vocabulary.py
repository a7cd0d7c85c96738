"""The tool names and set phrases of all agents together."""

from itertools import chain

from extractor import agents
from extractor.agents.shared.agent import Vocabulary

VOCABULARY = Vocabulary(
    *(tuple(chain(*field)) for field in zip(*(agent.vocabulary for agent in agents.every()), strict=True))
)
