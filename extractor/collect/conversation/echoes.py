"""Our own words coming back in a transcript, which must not be paid for or learned from.

They are runs of this product, a printed memory, or an assistant's saying again what a memory handed to it. The bookmark
must hold no text, so a memory is known by the checksums of its words.
"""

import re
import zlib

from extractor import agents
from extractor.agents.shared.names import SKILL
from extractor.collect.conversation.bookmark import Given

_LONGEST_REQUEST = 600
_LONGEST_INTRODUCTION = 300  # what an assistant says around a file that it prints

_INVOCATION = rf"\s*(?:{'|'.join(agents.vocabulary().skill_calls)})skill.dreaming.extractor"
_REQUEST = (
    r"(?i)\W*(?:(?:hi|hey|ok|okay|now|please|can you|could you|time to),? )*+"
    r"(?:run|rerun|start|do|use|extract|show|print|cat|display|read|open|list|dump|check|give|tell|what|how|did)\b"
)
_TOPIC = r"(?i)extract|dream|learn|memor|\bfacts?\b|budget|nightly|instincts"
_OUR_NAMES = rf"{SKILL}|(?i:\b(?:show|print|cat|display|dump)\b.{{0,40}}learned\.md)"
_SENTENCE_END = r"[.!?;]\s+|\n"
# A heading or a fact of learned.md, perhaps behind a line number.
_PRINTED_LINE = r"\W*(?:\d+\W+)?Learned\s[—–-]\s\d{4}-\d\d-\d\d\W*$|.*\|\sconfidence:\s[\d.]+\s\|\ssource:"

_MOST_LINES = 200
_FEWEST_WORDS = 2
_STEM = 5  # characters, so that "listens" is "listening"
_SHARE = 2 / 3
_WORD = re.compile(r"\d+|[^\W\d_]{4,}")
_NOTES = re.compile(r"; because: | \(\d{4}-\d\d-\d\d, (?:id|confidence) ")  # what our brief puts after a statement
_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?。])\s+|\n")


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


def remember(earlier: tuple[Given, ...], memories: str) -> tuple[Given, ...]:
    given = list(earlier)
    for line in memories.splitlines()[:_MOST_LINES]:
        words = _WORD.findall(_NOTES.split(line, maxsplit=1)[0])
        if len(words) >= _FEWEST_WORDS and not line.startswith(
            ("#", "<", "Not shown: ", "Warning: ", "Waiting for review: ")
        ):
            # A statement ends in its value. With another value or number, it is news.
            values = [*filter(str.isdigit, words), words[-1]]
            given.append(Given(_checksums(words), _checksums(values)))
    return tuple(dict.fromkeys(given))[-_MOST_LINES:]


def repeated_in(reply: str, given: tuple[Given, ...]) -> str:
    """The sentences of the reply that say one of the memories."""
    return "\n".join(sentence for sentence in _BETWEEN_SENTENCES.split(reply) if _repeats(sentence, given))


def _repeats(sentence: str, given: tuple[Given, ...]) -> bool:
    said = _checksums(_WORD.findall(sentence))
    return any(each.values <= said and len(each.words & said) >= _SHARE * len(each.words) for each in given)


def _checksums(words: list[str]) -> frozenset[int]:
    return frozenset(zlib.crc32((word if word.isdigit() else word.casefold()[:_STEM]).encode()) for word in words)
