"""The two questions that the model is asked about a claim: what it is, and how it reads as a triple."""

import json
import tomllib
from functools import cache
from typing import Any

from extractor.core.prompts import load_prompt
from extractor.core.records import Kind
from extractor.llm.ask import Client
from extractor.llm.protocol import Answer, Request
from extractor.propose.local.claims import Claim

PURPOSE = "extract-locally"
# The labels that the model chooses from: those worth keeping, each with its kind of fact, and those soon forgotten.
LASTING: dict[str, Kind] = {
    "decision": "decision",
    "fix": "solution",
    "setting": "config",
    "rule": "decision",
    "news": "external",
}
PASSING = ("chat", "status", "problem", "task", "opinion")
_TRIPLE_TOKENS = 96


class Questions:
    """Remembers which stored answers it has used."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self.answers: list[int] = []

    def labels(self, claim: Claim) -> dict[str, float]:
        """Each label's share of the probability."""
        answer = self._ask(claim, 1, labels=[*LASTING, *PASSING])
        return dict(json.loads(answer.text))

    def triple(self, claim: Claim, label: str) -> tuple[str, str, str] | None:
        """Asked straight after `labels`, this finds the whole prompt in llama.cpp's cache."""
        grammar = f'root ::= "{label}: " part "| " part "| " part\npart ::= [^|\\n]+'
        answer = self._ask(claim, _TRIPLE_TOKENS, grammar=grammar)
        parts = [part.strip() for part in answer.text.removeprefix(f"{label}:").split("|")]
        return (parts[0], parts[1], parts[2]) if answer.stop == "complete" and len(parts) == 3 and all(parts) else None

    def _ask(self, claim: Claim, max_tokens: int, **options: object) -> Answer:
        prompt = _prompt()
        request = Request(
            purpose=PURPOSE,
            system=prompt["system"],
            text=_shown(claim),
            max_tokens=max_tokens,
            examples=tuple((question, answer) for question, answer in prompt["examples"]),
            options=options,
            covers=tuple(turn.key for turn in claim.turns),
        )
        answer = self._client.ask(request)
        self.answers.append(answer.id)
        return answer


@cache
def _prompt() -> dict[str, Any]:
    return tomllib.loads(load_prompt("local.toml"))


def _shown(claim: Claim) -> str:
    speaker = "Agreed" if claim.agreed else "User" if claim.sentence.by_person else "Agent"
    before = f"Before: {claim.before.text}\n" if claim.before else ""
    return f"{before}{speaker}: {claim.text}"
