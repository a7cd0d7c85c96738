"""Splitting text into tokens, with or without spaces between its words."""

import re
from typing import NamedTuple

from extractor.core.words import fold

# Scripts whose words are not set apart by spaces, or run into their endings: Thai, Lao, Khmer, kana, Han, Hangul.
UNSPACED = r"\u0e00-\u0eff\u1780-\u17ff\u3040-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"(?:[^\W\d_{UNSPACED}]|[\u0900-\u0963\u0971-\u0dff])"  # Indic vowel signs are not \w
_TOKEN = re.compile(
    rf"""\d{{1,3}}(?:[ ']\d{{3}}){{1,4}}(?![\d:])(?:[.,]\d+)?   # 10 000
      | \d+(?:[.,]\d+)*
      | (?i:w/o\b)
      | {_LETTER}(?:{_LETTER}|\d|(?<=\d)\.\d)*(?:'(?i:s|t|d|m|ll|re|ve)(?!{_LETTER}))?
      | [{UNSPACED}%$€£¥₹°👍✅👌👎❌]""",
    re.VERBOSE,
)
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")


class Token(NamedTuple):
    text: str
    word: str  # folded
    start: int
    end: int


def tokenize(text: str) -> list[Token]:
    """The tokens of normalized text. In a script without spaces, each character is one."""
    return [Token(match[0], fold(match[0]), *match.span()) for match in _TOKEN.finditer(text)]


def is_unspaced(word: str) -> bool:
    return _IS_UNSPACED.match(word) is not None
