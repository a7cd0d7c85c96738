"""Words, in any script: the one way to split a text into them, and to compare their spellings."""

import math
import re
import unicodedata
from collections.abc import Iterator, Set
from functools import cache, lru_cache
from itertools import groupby, pairwise
from typing import Literal

# For a pattern that is kept as text until it is needed. One with whole scripts in it takes milliseconds to compile.
compiled = cache(re.compile)

_UNSPACED = (
    "([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f"
    "\U00020000-\U000323af]+)"
)
# Full-width Latin letters and digits, and half-width kana, by their usual forms.
_OTHER_WIDTH = {ord(unicodedata.normalize("NFKC", chr(code))): chr(code) for code in range(0xFF10, 0xFFA0)}
_LONGEST_TERM = 100
_RUN = re.compile(r"[^\W_]+")

MOSTLY = 0.5  # of a text's words
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_STEM_LETTERS = 5  # serves as a stemmer for any language

_PIECE = re.compile(r".{1,500}\S{0,500}", re.DOTALL)  # ends where a word does
_PLAIN = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "„": '"', "«": '"', "»": '"', "‑": "-", "−": "-"})


def terms(text: str) -> list[str]:
    """The distinct words of any text. Where there are no spaces, each two neighbouring characters are a word."""
    found: list[str] = []
    for inside, letters in groupby(text.lower(), key=lambda letter: unicodedata.category(letter)[0] in "LNM"):
        for piece in compiled(_UNSPACED).split("".join(letters)) if inside else ():
            pairs = map(" ".join, pairwise(piece)) if compiled(_UNSPACED).match(piece) else ()
            found += list(pairs) or [piece]
    return [term for term in dict.fromkeys(found) if 0 < len(term) <= _LONGEST_TERM]


def in_order(text: str) -> list[str]:
    """Each run of letters and digits, in lower case, as often as it comes."""
    return _RUN.findall(text.casefold())


def spans(text: str) -> Iterator[tuple[int, int]]:
    """Where each word begins and ends. Where there are no spaces, each character is one."""
    for run in _RUN.finditer(text):
        start = run.start()
        for piece in compiled(_UNSPACED).split(run[0]):
            for word in piece if compiled(_UNSPACED).match(piece) else filter(None, [piece]):
                yield start, start + len(word)
                start += len(word)


def other_width(term: str) -> str:
    """The term as East Asian keyboards may also write it. The index holds a fact in the width that it came in."""
    parts = (
        unicodedata.normalize("NFD", term) if re.search("[\u30a0-\u30ff]", term) else term
    )  # a voicing mark is apart
    return " ".join(compiled(_UNSPACED).sub(lambda run: " ".join(run[0]), parts.translate(_OTHER_WIDTH)).split())


def with_parts(text: str) -> str:
    """The text, and after it the words that its camelCase names are made of."""
    return " ".join([text, *(_CAMEL_HUMP.sub(" ", word) for word in text.split() if _CAMEL_HUMP.search(word))])


def stems(text: str) -> frozenset[str]:
    found = terms(with_parts(text))
    return frozenset(word[:_STEM_LETTERS] if word.isalpha() else word for word in found)


def share(text: str, among: Set[str]) -> float:
    """How many of the text's stems are among these."""
    own = stems(text)
    return len(own & among) / max(len(own), 1)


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


def squash(text: str) -> str:
    """Only the letters and digits, so that `pool_size`, `pool-size` and "Pool size" compare equal."""
    return "".join(in_order(text))


def likeness(one: Set[str], other: Set[str]) -> float:
    return len(one & other) / math.sqrt(len(one) * len(other) or 1)
