"""Values in text: quantities, versions, identifiers, dates and times, and when one bears out another."""

import datetime as dt
import re
from collections.abc import Iterator, Sequence

from extractor.core.words import squash
from extractor.verify.text import dates, quantities
from extractor.verify.text.language import Language
from extractor.verify.text.tokens import Token
from extractor.verify.text.value import Value

_CHUNK = re.compile(r"[A-Za-z0-9_]+(?:[-./@:+]{1,3}[A-Za-z0-9_]+)*")
_HEX = re.compile(r"\A(?=\D*\d)(?=[^a-f]*[a-f]\D*\d|.*[a-f]{3})[0-9a-f-]{7,}")
# An underscore, a host or file name, an address, a path of three parts, or letters run into a digit.
_CODE_LIKE = re.compile(r"[^_]_[^_]|[A-Za-z]{2}\.[A-Za-z]{2}|@|[A-Za-z]/\w{1,40}/|^[A-Za-z][A-Za-z-]*\d")
_VERSION = re.compile(r"[vV]\d+(?:\.\d+)*")


def read_values(text: str, tokens: Sequence[Token], language: Language, day: dt.date) -> list[Value]:
    """The values in normalized text that was said on `day`, in order. No two overlap."""
    labelled = language.values.find(tokens)
    found: list[Value] = []
    taken = bytearray(len(text))
    for value in (
        *_identifiers(text),
        *dates.read_dates(text, tokens, labelled, day),
        *quantities.read_quantities(text, tokens, labelled),
        *dates.read_bare_names(tokens, labelled, day),
    ):
        if not any(taken[value.start : value.end]):
            taken[value.start : value.end] = b"\1" * (value.end - value.start)
            found.append(value)
    return sorted(found, key=lambda value: value.start)


def _identifiers(text: str) -> Iterator[Value]:
    for match in _CHUNK.finditer(text):
        chunk = match[0]
        if _VERSION.fullmatch(chunk):
            yield Value("number", chunk, *match.span(), *quantities.bare_number(chunk[1:]))
        elif _CODE_LIKE.search(chunk) or _HEX.fullmatch(chunk):
            numbers = (quantities.bare_number(number)[0] for number in re.findall(r"\d+(?:\.\d+)*", chunk))
            implied = frozenset[tuple[str, object]]().union(*numbers)
            implied |= {("identifier", squash(part)) for part in (chunk.removesuffix("s"), *re.split("[/:@]", chunk))}
            yield Value("identifier", chunk, *match.span(), frozenset({("identifier", squash(chunk))}), implied)
