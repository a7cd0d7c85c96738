"""The ways in which a person keeps words out of the memory."""

import re
from typing import Literal

from extractor.collect.cleaning.text import without_spans

Reach = Literal["this", "last", "onward", "back"]

_THIS = (
    r"\boff[ -]the[ -]record\b|[#/\[]off-?(?:the-)?record\b"
    r"|\b(?:don['’]?t|do not|never) (?:remember|record|memori[sz]e) (?:this|that)(?: one)?"
    r"\s{0,3}(?:[.,:;!—-]|$|but\b|please\b)"
)
_LAST = r"\b(?:that|the above|(?:my|the) last \w+|what i just \w+)(?: was| is|'s|’s)? off[ -]the[ -]record"
_ONWARD = (
    r"\b(?:go|going|from now on,?|from here on,?)(?: [\w'’]{1,20}){0,3} off[ -]the[ -]record"
    r"|off[ -]the[ -]record (?:from (?:now|here)|until|for (?:now|a while|the rest))"
)
_BACK = r"\bback on (?:the )?record\b|\bon the record again\b|^\W*on the record\b"


def reach(prompt: str) -> Reach | None:
    """Which exchanges a prompt takes off the record: its own, the last one too, or all until it is taken `back`."""
    words = prompt.lower()
    if "record" not in words and "t remember th" not in words and "t memori" not in words:
        return None
    if not re.search(_THIS, words):
        return "back" if re.search(_BACK, words) else None
    return "last" if re.search(_LAST, words) else "onward" if re.search(_ONWARD, words) else "this"


def without_private(text: str) -> str:
    return without_spans(text, "<private>", "</private>", unclosed=True) if "<private>" in text else text
