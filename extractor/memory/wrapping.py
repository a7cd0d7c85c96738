"""To Markdown a day's facts are one paragraph, so a formatter may break it anywhere. This finds the facts again."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

from extractor.memory.lines import BRACKETED, BULLET

_BREAK = r"(?:\r\n|\n|\r)"
_SPACES = r"[ \t]++"
_GAP = r"[ \t\r\n]*+"
_TRIPLE = rf"{BRACKETED}{_GAP}{BRACKETED}{_GAP}{BRACKETED}"
_CLEAR_START = rf"{_TRIPLE}{_GAP}\|{_GAP}confidence:"  # which no prose has
_COMMENT = r"<!--[^<>\r\n]*+>"
_WORD = rf"{_COMMENT}|[^ \t\r\n]"
_NEXT_FIELD = rf"{_GAP}\|{_GAP}"

# What may follow a fact's triple, up to a line's end or the next triple. A line may break around a field's name.
_FIELDS = rf"""
      {_NEXT_FIELD}source:{_GAP}(?!{_CLEAR_START}){BRACKETED}
    | {_NEXT_FIELD}\w++:(?:{_GAP}(?!{_TRIPLE})(?=[^|]))?+
    | {_SPACES}(?!{_TRIPLE}) | {_WORD}"""
_REASON_THAT_RUNS_ON = rf"{_NEXT_FIELD}because:(?:{_GAP}(?!{_TRIPLE})(?:\\\||[^|]))*+"
_PROSE = rf"(?:\|[ \t]*+|{_SPACES}(?!{_CLEAR_START})|{_WORD})*+"
_OUTSIDE_PARAGRAPHS = re.compile(r"[ \t]*+(?:$|[#>]|```|~~~|<!--)")
_LIST_ITEM = re.compile(rf"[ \t]*+{BULLET}")


def _line_pattern(fields: str) -> re.Pattern[str]:
    fact = rf"[ \t]*+(?:{BULLET})?+{_TRIPLE}(?:{fields})*+"
    return re.compile(rf"({fact}|{_PROSE})({_BREAK}|{_SPACES}|\Z)", re.VERBOSE | re.IGNORECASE)


_LINE = _line_pattern(_FIELDS)
_REFLOWED_LINE = _line_pattern(f"{_REASON_THAT_RUNS_ON}|{_FIELDS}")


def one_fact_a_line(lines: list[str], ends: list[str]) -> tuple[list[str], list[str]]:
    """The same text, cut into lines and their ends so that no fact is split and no two share a line."""
    cut_lines: list[str] = []
    cut_ends: list[str] = []
    done = 0
    for start, stop in _doubtful_paragraphs(lines):
        pieces = _cut(lines[start:stop], ends[start:stop])
        cut_lines += [*lines[done:start], *(line for line, _ in pieces)]
        cut_ends += [*ends[done:start], *(end for _, end in pieces)]
        done = stop
    return cut_lines + lines[done:], cut_ends + ends[done:]


def _doubtful_paragraphs(lines: list[str]) -> Iterator[tuple[int, int]]:
    """The ranges of those that have a line other than one whole fact."""
    odd = [index for index, line in enumerate(lines) if not _is_one_whole_fact(line)]
    outside = {index for index in odd if _OUTSIDE_PARAGRAPHS.match(lines[index])}
    items = {index for index in odd if _LIST_ITEM.match(lines[index])}
    for start, stop in pairwise(sorted({0, len(lines), *items, *outside, *(index + 1 for index in outside)})):
        if start not in outside and bisect_left(odd, start) < bisect_left(odd, stop):
            yield start, stop


def _is_one_whole_fact(line: str) -> bool:
    return line[:1] == "[" and line.count("] [") == 2 and "] | confidence: " in line and line[-1] not in "|: "


def _cut(lines: list[str], ends: list[str]) -> list[tuple[str, str]]:
    as_they_are = list(zip(lines, ends, strict=True))
    text = "".join(map("".join, as_they_are)).removesuffix(ends[-1])
    # Only in a paragraph that was plainly reflowed is the line after a reason taken to be more of it.
    if [line for line, _ in _pieces(_LINE, text)] == lines:
        return as_they_are
    *pieces, (last, _) = _pieces(_REFLOWED_LINE, text)
    return [*pieces, (last, ends[-1])]


def _pieces(pattern: re.Pattern[str], text: str) -> list[tuple[str, str]]:
    return [(match[1], match[2]) for match in pattern.finditer(text) if match[0]]
