"""A learned judge of a fact's own wording, for scaffolding that no cue phrase names.

It is a logistic regression, which `python -m benchmarks.fit_wording` fits and writes to classifier.json.
"""

import json
import math
from collections.abc import Sequence
from functools import cache
from importlib import resources
from itertools import pairwise
from typing import NamedTuple

from extractor.core.settings import Settings
from extractor.search.embeddings import load_embedder
from extractor.verify.gates.scaffolding.kinds import is_explained, is_standing_wish
from extractor.verify.reading.support import Support
from extractor.verify.reading.vouching import is_by_person
from extractor.verify.rules import is_rule
from extractor.verify.text import words
from extractor.verify.text.language import ENGLISH
from extractor.verify.text.tokens import normalize, tokenize

WEIGHTS = "classifier.json"
BY_WORDS, WITH_EMBEDDING = "by_words", "with_embedding"

THRESHOLD = 1.0  # the log-odds above which a fact is scaffolding
_BENEFIT_OF_DOUBT = 1.0  # added for what a person states, and for what comes with its cause or cure


class Regression(NamedTuple):
    bias: float
    words: dict[str, float]
    embedding: Sequence[float]  # empty if it judges by words alone

    def log_odds(self, text: str, vector: Sequence[float] = ()) -> float:
        worded = sum(self.words.get(name, 0.0) * value for name, value in features(text).items())
        return self.bias + worded + sum(weight * value for weight, value in zip(self.embedding, vector, strict=True))


def features(text: str) -> dict[str, float]:
    """Its words, stems and word pairs, as a vector of unit length. All numbers count as the same word."""
    said = ["0" if token.word[:1].isdigit() else token.word for token in tokenize(normalize(text))]
    said = said[said[:1] == ["the"] :]
    names = {*said, *(f"{words.stem(word)}-" for word in said), *map(" ".join, pairwise(["^", *said]))}
    if any(one in ("is", "are") and other.endswith("ing") for one, other in pairwise(said)):
        names.add("is -ing")
    return {name: 1 / math.sqrt(len(names)) for name in sorted(names)}


@cache
def _regressions() -> dict[str, Regression]:
    stored = json.loads(resources.files(__package__).joinpath(WEIGHTS).read_text(encoding="utf-8"))
    return {name: Regression(**weights) for name, weights in stored.items()}


def _log_odds(text: str, settings: Settings) -> float:
    embedder = load_embedder(settings)
    name, vector = (WITH_EMBEDDING, embedder.embed([text])[0].tolist()) if embedder else (BY_WORDS, [])
    return _regressions()[name].log_odds(text, vector)


def worded_as_scaffolding(support: Support, settings: Settings) -> str | None:
    """It has learned only English."""
    if support.claim.language.code != ENGLISH or support.foreign or _may_be_a_rule(support):
        return None
    if "adoption" in support.claim.predicate_reports and is_by_person(support):  # a choice, however tersely put
        return None
    benefit = _BENEFIT_OF_DOUBT if is_by_person(support) or is_explained(support) else 0.0
    if _log_odds(support.claim.text, settings) > THRESHOLD + benefit:
        return "it is worded like a passing remark, status or errand, not like a lasting fact"
    return None


def _may_be_a_rule(support: Support) -> bool:
    """A rule may well be about greetings, progress or costs, and so be worded like them."""
    offered_as_one = support.claim.draft.kind == "correction" and is_by_person(support)
    return offered_as_one or is_rule(support) or is_standing_wish(support)
