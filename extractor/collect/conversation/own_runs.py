"""Recognises this product's own work in a transcript, which must not be paid for or learned from."""

import re

from extractor.agents.shared.names import SKILL
from extractor.collect.conversation.vocabulary import VOCABULARY

_LONGEST_REQUEST = 600
_LONGEST_INTRODUCTION = 300  # what an assistant says around a file that it prints

_INVOCATION = rf"\s*(?:{'|'.join(VOCABULARY.skill_calls)})skill.dreaming.extractor"
_REQUEST = (
    r"(?i)\W*(?:(?:hi|hey|ok|okay|now|please|can you|could you|time to),? )*+"
    r"(?:run|rerun|start|do|use|extract|show|print|cat|display|read|open|list|dump|check|give|tell|what|how|did)\b"
)
_TOPIC = r"(?i)extract|dream|learn|memor|\bfacts?\b|budget|nightly|instincts"
_OUR_NAMES = rf"{SKILL}|(?i:\b(?:show|print|cat|display|dump)\b.{{0,40}}learned\.md)"
_SENTENCE_END = r"[.!?;]\s+|\n"
# A heading or a fact of learned.md, perhaps behind a line number.
_PRINTED_LINE = r"\W*(?:\d+\W+)?Learned\s[—–-]\s\d{4}-\d\d-\d\d\W*$|.*\|\sconfidence:\s[\d.]+\s\|\ssource:"


def invokes_us(prompt: str) -> bool:
    """The prompt starts our skill, or only asks to see what we wrote."""
    if "extractor" not in prompt and "learned.md" not in prompt:
        return False
    return bool(re.match(_INVOCATION, prompt) or (only_asks_for_us(prompt) and re.search(_OUR_NAMES, prompt)))


def only_asks_for_us(prompt: str) -> bool:
    """It is a request about the memory, with no sentence on anything else that could be worth keeping."""
    if len(prompt) > _LONGEST_REQUEST or not re.match(_REQUEST, prompt) or not re.search(_TOPIC, prompt):
        return False
    return all(re.search(_TOPIC, sentence) or sentence.count(" ") < 3 for sentence in re.split(_SENTENCE_END, prompt))


def without_printed_memory(text: str) -> str:
    """Without the lines of a printed learned.md. One fact quoted in an answer is a use of the memory, and stays."""
    if "| confidence: " not in text:
        return text
    lines = text.split("\n")
    others = [line for line in lines if not re.match(_PRINTED_LINE, line)]
    rest = "\n".join(others).strip()
    return rest if len(lines) - len(others) > 1 or not rest.strip("`\n") else text


def only_introduces(rest: str) -> bool:
    """What is left of a reply without the memory that it printed is too short to say anything of its own."""
    return len(rest) <= _LONGEST_INTRODUCTION
