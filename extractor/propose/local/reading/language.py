"""The phrases by which sentences are chosen in each language, read from lexicon/."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from extractor.verify.text import language as plain
from extractor.verify.text.language import ENGLISH as ENGLISH
from extractor.verify.text.language import Found as Found
from extractor.verify.text.language import Phrases
from extractor.verify.text.tokens import Token


@dataclass(frozen=True, slots=True, eq=False)
class Language(plain.Language):
    joints: Phrases  # where a new clause begins
    polarity: Phrases  # how a clause denies things
    cues: Phrases  # what a speaker is doing: proposing, accepting, guessing


def lexicons() -> dict[str, dict[str, Any]]:
    return plain.lexicons("extractor.propose.local.reading")


def detect(tokens: Sequence[Token], default: str = ENGLISH) -> Language:
    return _language(plain.detect(tokens, default))


@cache
def _language(base: plain.Language) -> Language:
    joints = Phrases([("joint", lexicons()[code]["joints"]) for code in {base.code, ENGLISH}])
    polarity, cues = (plain.phrases(lexicons(), base.code, table) for table in ("polarity", "cues"))
    return Language(base.code, base.function_words, base.values, joints, polarity, cues)
