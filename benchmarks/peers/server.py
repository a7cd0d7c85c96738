"""The scripted server as one tool's model: it makes the offers, serves embeddings, and counts what it is sent."""

import json
import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from benchmarks.peers.offers import Offer, words_of
from benchmarks.peers.tools import Tool
from tests.support.judge import is_for_the_judge, verdicts
from tests.support.scripted_server import Say, ScriptedServer, Seen

_CHARACTERS_PER_TOKEN = 4
_DIMENSIONS = 1536  # of mem0's default embedding model


@dataclass(frozen=True)
class Traffic:
    chat_calls: int
    embedding_calls: int
    prompt_characters: int  # of the chat calls


class CountingServer(ScriptedServer):
    def __init__(self, tool: Tool, offers: Sequence[Offer]) -> None:
        super().__init__(self._answer)
        self._tool, self._offers = tool, offers
        self._embedding_calls = 0
        self._stated: set[str] = set()

    @property
    def never_offered(self) -> int:
        """How many offers had their evidence in no request."""
        return len(self._offers) - len(self._stated)

    def take_traffic(self) -> Traffic:
        """What has arrived since this was last called."""
        traffic = Traffic(len(self.requests), self._embedding_calls, sum(map(prompt_characters, self.requests)))
        self.requests.clear()
        self._embedding_calls = 0
        return traffic

    def _answer(self, prompt: str) -> Say:
        shown = [offer for offer in self._offers if self._tool.shows(prompt, offer)]
        self._stated.update(offer.fact.statement for offer in shown)
        # A token count is given because the server's own needs an output limit, which LangExtract does not send.
        answer = json.dumps(_all_passed(prompt) if is_for_the_judge(prompt) else self._tool.answer(shown))
        return Say(answer, tokens=(len(prompt) // _CHARACTERS_PER_TOKEN, len(answer) // _CHARACTERS_PER_TOKEN))

    def _post(self, seen: Seen) -> Any:
        if not seen.path.endswith("/embeddings"):
            return super()._post(seen)
        self._embedding_calls += 1
        data = [{"index": index, "embedding": _embed(text)} for index, text in enumerate(seen.body["input"])]
        return {"object": "list", "model": seen.body["model"], "data": data}


def prompt_characters(seen: Seen) -> int:
    """The system prompt, every message, and the answer's schema as JSON, in Anthropic's format or OpenAI's."""
    contents = [seen.body.get("system", ""), *(message["content"] for message in seen.body["messages"])]
    texts = [each if isinstance(each, str) else "".join(block["text"] for block in each) for each in contents]
    schemas = [json.dumps(seen.body[key]) for key in ("output_config", "response_format", "tools") if key in seen.body]
    return sum(map(len, texts + schemas))


def _all_passed(prompt: str) -> Any:
    return verdicts(prompt, same=[], replaces=[])


def _embed(text: str) -> list[float]:
    """A hashed set of words, so that a search finds the memories that share words with the query."""
    places = {zlib.crc32(word.encode()) % _DIMENSIONS for word in words_of(text).split()}
    return [1 / math.sqrt(len(places)) if place in places else 0.0 for place in range(_DIMENSIONS)]
