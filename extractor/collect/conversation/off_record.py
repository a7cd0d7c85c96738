"""The ways in which a person keeps words out of the memory."""

import re
from typing import Literal

Reach = Literal["this", "last", "onward", "back"]

_OFF = r"off[\s-]the[\s-]record"
_THIS = (
    rf"(?m)\b_?{_OFF}_?\b|[#/\[]off-?(?:the-)?record\b"
    r"|\b(?:don'?t|do not|never) (?:remember|record|memori[sz]e) (?:this|that)(?: one)?"
    r"\s{0,3}(?:[.,:;!—-]|$|but\b|please\b)"
)
_LAST = rf"\b(?:that|the above|(?:my|the) last \w+|what i just \w+)(?: was| is|'s)? {_OFF}"
_ONWARD = (
    rf"\b(?:go|going|from now on,?|from here on,?)(?: [\w']{{1,20}}){{0,3}} {_OFF}"
    rf"|{_OFF} (?:from (?:now|here)|until|for (?:now|a while|the rest))"
)
_BACK = r"\bback on (?:the )?record\b|\bon the record again\b|^\W*on the record\b"
_PRIVATE = re.compile(r"(?is)<private>.*?(?:</private>|\Z)")  # one that is never closed hides the rest


def reach(prompt: str) -> Reach | None:
    """Which exchanges a prompt takes off the record: its own, the last one too, or all until it is taken `back`."""
    words = prompt.lower()
    if "record" not in words and "remember" not in words and "memori" not in words:
        return None
    words = _as_typed(words)
    if not re.search(_THIS, words):
        return "back" if re.search(_BACK, words) else None
    if re.search(_LAST, words):
        return "last"
    return "onward" if re.search(_ONWARD, words) else "this"


def without_private(text: str) -> str:
    return _PRIVATE.sub("", text) if "<" in text else text


def _as_typed(words: str) -> str:
    """Without Markdown's emphasis, and with the plain apostrophes, hyphens and spaces that a phone may have changed."""
    for written, plain in ("*", ""), ("’", "'"), ("‑", "-"), ("–", "-"):
        words = words.replace(written, plain)
    return re.sub(r"[^\S\n]+", " ", words)
