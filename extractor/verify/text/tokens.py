"""Splitting text into tokens, with or without spaces between its words."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal, NamedTuple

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
_PIECE = re.compile(r".{1,500}\S{0,500}", re.DOTALL)  # ends where a word does
_PLAIN = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "„": '"', "«": '"', "»": '"', "‑": "-", "−": "-"})


class Token(NamedTuple):
    text: str
    word: str  # folded
    start: int
    end: int


def normalize(text: str) -> str:
    """One spelling for full-width signs, ligatures and typographic quotes. Offsets refer to this form."""
    return unicode_form("NFKC", text).translate(_PLAIN)


def unicode_form(form: Literal["NFC", "NFKC"], text: str) -> str:
    """Piece by piece, because `unicodedata` takes quadratic time to order a long run of combining marks."""
    return "".join(unicodedata.normalize(form, piece) for piece in _PIECE.findall(text))


@lru_cache(maxsize=100_000)
def fold(word: str) -> str:
    """Lower case, without Latin accents or a possessive; "don't" and "dont" are one word."""
    word = word.casefold().removesuffix("'s").replace("n't", "nt")
    if word.isascii():
        return word
    return "".join(unicodedata.normalize("NFD", letter)[0] if letter < "\u0250" else letter for letter in word)


def tokenize(text: str) -> list[Token]:
    """The tokens of normalized text. In a script without spaces, each character is one."""
    return [Token(match[0], fold(match[0]), *match.span()) for match in _TOKEN.finditer(text)]


def is_unspaced(word: str) -> bool:
    return _IS_UNSPACED.match(word) is not None


def squash(text: str) -> str:
    """Only the letters and digits, so that `pool_size`, `pool-size` and "Pool size" compare equal."""
    return "".join(re.findall(r"[^\W_]+", text.casefold()))
