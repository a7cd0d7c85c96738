"""Notices when the assistant says again what a memory handed to it, however much later in the session.

The bookmark must hold no text, so a memory is known by the checksums of its words.
"""

import re
import zlib

from extractor.collect.conversation.bookmark import Given

UNASKED = "Given unasked:\n"  # opens such an excerpt, which counts as no recall
_MOST_LINES = 200
_FEWEST_WORDS = 2
_STEM = 5  # characters, so that "listens" is "listening"
_SHARE = 2 / 3
_WORD = re.compile(r"\d+|[^\W\d_]{4,}")
_NOTES = re.compile(r"; because: | \(\d{4}-\d\d-\d\d, confidence ")  # what our brief puts after a statement
_SENTENCE_END = re.compile(r"(?<=[.!?。])\s+|\n")


def remember(earlier: tuple[Given, ...], memories: str) -> tuple[Given, ...]:
    given = list(earlier)
    for line in memories.splitlines()[:_MOST_LINES]:
        words = _WORD.findall(_NOTES.split(line, maxsplit=1)[0])
        if len(words) >= _FEWEST_WORDS and not line.startswith(("#", "<", "Not shown: ", "Warning: ")):
            # A statement ends in its value. With another value or number, it is news.
            values = [*filter(str.isdigit, words), words[-1]]
            given.append(Given(_checksums(words), _checksums(values)))
    return tuple(dict.fromkeys(given))[-_MOST_LINES:]


def repeated_in(reply: str, given: tuple[Given, ...]) -> str:
    """The sentences of the reply that say one of the memories."""
    return "\n".join(sentence for sentence in _SENTENCE_END.split(reply) if _repeats(sentence, given))


def _repeats(sentence: str, given: tuple[Given, ...]) -> bool:
    said = _checksums(_WORD.findall(sentence))
    return any(each.values <= said and len(each.words & said) >= _SHARE * len(each.words) for each in given)


def _checksums(words: list[str]) -> frozenset[int]:
    return frozenset(zlib.crc32((word if word.isdigit() else word.casefold()[:_STEM]).encode()) for word in words)
