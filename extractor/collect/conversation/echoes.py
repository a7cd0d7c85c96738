"""Our own words coming back in a transcript, which must not be paid for or learned from.

They are runs of this product, the blocks that our hooks gave, a printed memory, or an assistant's saying again what a
memory handed to it. The bookmark must hold no text, so a memory is known by the checksums of its words.
"""

import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import takewhile, zip_longest

from extractor import agents
from extractor.agents.shared.names import MEMORY_TAG, SKILL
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

# Also as JSON and HTML escape it.
_OUR_TAG = rf"(?:<|&lt;|\\{{1,4}}u003[cC])(?P<closes>\\{{0,4}}/)?{MEMORY_TAG}(?:>|&gt;|\\{{1,4}}u003[eE])"
_LINE_END = r"[ \t]*+(?:\r?\n|\\+[rn])"
# How a block's lines begin, perhaps behind a line number or a quotation mark.
_OUR_LINE = (
    r"[ \t>]*+(?:\d++[-:|→\t] ?)?(?:\s*$|- |##? (?:Memory|Facts|How the user)|From the user's earlier|No facts yet"
    r"|(?:Correction: the fact with id|Warning:|Waiting for review:|Not shown:|Tell the user that) )"
)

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


def take_out_our_blocks(text: str) -> tuple[str, list[str]]:
    """The text without what our hooks gave, wherever an agent has stored or quoted that; and those blocks."""
    if MEMORY_TAG not in text:
        return text, []
    kept, blocks, position = [], [], 0
    for start, end in _our_spans(text):
        kept.append(text[position:start])
        blocks.append(text[start:end].strip())
        position = end
    if not blocks:
        return text, []
    return "\n".join(filter(None, (piece.strip() for piece in (*kept, text[position:])))), blocks


def _our_spans(text: str) -> Iterator[tuple[int, int]]:
    """A block that has lost one end reaches as far as its lines look like ours. A tag in a sentence is only named."""
    tags = [tag for tag in re.finditer(_OUR_TAG, text) if text[tag.end() : tag.end() + 1] != "`" or tag["closes"]]
    done = 0
    for tag, following in zip_longest(tags, tags[1:]):
        if tag.start() < done:
            continue
        start, end = tag.span()
        if tag["closes"]:
            *before, own_line = text[done:start].split("\n")
            if own_line.endswith("\\n"):  # a whole block on one line, in JSON
                start -= len(own_line)
            elif before and re.match(_OUR_LINE, own_line):
                start -= len(own_line) + _length_of_ours(reversed(before))
            else:
                continue
        elif following and following["closes"]:
            end = following.end()
        elif re.compile(_LINE_END).match(text, end):
            limit = following.start() if following else len(text)
            own_line, *after = text[end:limit].split("\n")
            end += len(own_line) + _length_of_ours(after)
        else:
            continue
        yield start, (done := end)


def _length_of_ours(lines: Iterable[str]) -> int:
    return sum(len(line) + 1 for line in takewhile(re.compile(_OUR_LINE).match, lines))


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
