"""Finds the JSON in a text that a model or a person wrote, in linear time.

Words and fences around it, comments and trailing commas are forgiven. Nothing is guessed: a repair could change a fact.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple

MAX_DEPTH = 32  # a list of facts needs 4
MAX_ITEMS = 50_000
TOO_MANY = f"it has more than the limit of {MAX_ITEMS:,} items; split it"
_MOST_CONTAINERS = 3 * MAX_ITEMS  # a fact may hold a list, and stand in one of its own
_LONGEST_INTEGER = 100  # Python refuses to convert very long ones

# An object's first key, a list of objects, or a list that begins a line and is no label such as "[8]".
OPENING = re.compile(
    r"""\{(?=\s*+(?:["'“”„‘]|/[/*])) | \[(?=\s*+\{) | (?<![^\n])[ \t]*+\[(?![^\[\]{}"\n]++\])""", re.VERBOSE
)
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_COMMENT = r"//[^\n]*+|/\*.*?(?:\*/|\Z)"
_BRACKET = re.compile(rf"{_STRING}|{_COMMENT}|(?P<opens>[\[{{])|(?P<closes>[\]}}])|(?P<comma>,)", re.DOTALL)
_FORGIVEN = re.compile(rf"(?P<string>{_STRING})|{_COMMENT}|,(?=(?:\s|{_COMMENT})*+[\]}}])|[^\S\n ]", re.DOTALL)
_THOUGHT = r"(?:\w{1,12}:)?(?:think|thinking|thought|reasoning)"
_START_OF_THINKING = re.compile(rf"\s*+(?:[<\[◁]{_THOUGHT}[>\]▷]|<\|channel\|>analysis)", re.IGNORECASE)
# A mark inside a JSON string is a fact's own text, so such strings are passed over.
_END_OF_THINKING = re.compile(
    rf"""[:\[,]\s*+"(?:[^"\\\n]++|\\.)*+"(?=\s*+(?:[,}}\]/]|\Z))
    | (?P<end>[<\[◁]/{_THOUGHT}[>\]▷]|<\|channel\|>final)""",
    re.IGNORECASE | re.VERBOSE,
)
_WRONG_QUOTES = tuple("'‘’“”„")


class Found(NamedTuple):
    value: Any  # an object is a `Members`
    start: int
    end: int


class Members(dict[str, Any]):
    """An object that remembers its keys as they were written, repeated ones too."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.written_keys = [key for key, _ in pairs]


def values(text: str, start: int = 0) -> Iterator[Found]:
    """Each object or list from `start` on. Raises ValueError, with the place and the cause, at a broken one."""
    containers = count(1)
    while opening := OPENING.search(text, start):
        first = opening.end() - 1
        start = _end_of_value(text, first, containers)
        yield Found(_decode(text, first, start), first, start)


def whole_values(text: str, start: int = 0) -> Iterator[Found]:
    """Those before the first one that is broken or cut off."""
    with suppress(ValueError):
        yield from values(text, start)


def after_thinking(text: str) -> int:
    """Where a reasoning model's answer begins. The opening mark may be missing: some servers put it in the prompt."""
    ends = [mark.end() for mark in _END_OF_THINKING.finditer(text) if mark["end"]]
    return ends[-1] if ends else len(text) if _START_OF_THINKING.match(text) else 0


def place(text: str, position: int) -> str:
    line, column = text.count("\n", 0, position) + 1, position - text.rfind("\n", 0, position)
    return f"line {line}, column {column}"


def _end_of_value(text: str, start: int, containers: Iterator[int]) -> int:
    """Where its brackets close, or else the end of the text. Too much is refused here, before any of it is built."""
    commas: list[int] = []  # in each bracket that is open
    for token in _BRACKET.finditer(text, start):
        if token["opens"]:
            commas.append(0)
            if next(containers) > _MOST_CONTAINERS:
                raise ValueError(TOO_MANY)
            if len(commas) > MAX_DEPTH:
                raise ValueError(f"it is nested more than {MAX_DEPTH} deep ({place(text, token.start())})")
        elif token["comma"]:
            commas[-1] += 1
            if commas[-1] > MAX_ITEMS:
                raise ValueError(TOO_MANY)
        elif token["closes"]:
            commas.pop()
            if not commas:
                return token.end()
    return len(text)


def _decode(text: str, start: int, end: int) -> Any:
    plain = _FORGIVEN.sub(lambda match: match["string"] or " " * len(match[0]), text[start:end])
    try:
        # Not strict, because models leave raw newlines in strings.
        return json.loads(plain, strict=False, object_pairs_hook=Members, parse_int=_integer)
    except json.JSONDecodeError as error:
        raise ValueError(_fault(error, place(text, start + error.pos))) from error


def _integer(digits: str) -> int | str:
    return int(digits) if len(digits) <= _LONGEST_INTEGER else digits


def _fault(error: json.JSONDecodeError, where: str) -> str:
    rest = error.doc[error.pos :]
    if not rest.strip() or error.msg.startswith("Unterminated"):
        return f"it is cut off, or lacks a closing quote or bracket ({where})"
    if rest.startswith(_WRONG_QUOTES):
        return f'it has the quote {rest[0]} where JSON needs a straight " ({where})'
    return f"it is not JSON ({error.msg.removesuffix(' at')}: {where})"
