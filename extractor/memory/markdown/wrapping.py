"""To Markdown a day's facts are one paragraph, so a formatter may break it anywhere. This finds the facts again."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from extractor.memory.markdown.lines import BRACKETED, BULLET

_SPACES = r"[ \t]++"
_GAP = r"[ \t\r\n]*+"
_BAR = rf"{_GAP}\|{_GAP}"
_CHARACTER = r"<!--[^<>\r\n]*+>|[^ \t\r\n]"  # a comment counts as one
_TRIPLE = rf"{BRACKETED}[ \t]*+{BRACKETED}[ \t]*+{BRACKETED}"
# Prose has brackets too, so a triple that is broken, or that starts in mid-line, needs its confidence to prove it.
_PROVEN_TRIPLE = rf"{BRACKETED}{_GAP}{BRACKETED}{_GAP}{BRACKETED}(?={_BAR}confidence:)"
_ANY_TRIPLE = rf"(?:{_PROVEN_TRIPLE}|{_TRIPLE})"
# A fact that was appended to a file whose last line, which ended in a source, a number or a date, had no line end.
_RUN_ON = rf"(?<=[\]0-9])(?=\[){BRACKETED} {BRACKETED} {BRACKETED}"
_OUTSIDE_PARAGRAPHS = re.compile(r"[ \t]*+(?:$|[#>]|```|~~~|<!--)")
_LIST_ITEM = re.compile(rf"[ \t]*+{BULLET}")
_OPEN_REASON = re.compile(r"\| because:(?:\\.|[^|])*+(?<![.!?])$")
_GOES_ON = re.compile(r"[ \t]*+[a-z\d][^|]*+(?:$|\| \w++:)")


@cache
def _line_pattern(*, is_reflowed: bool) -> re.Pattern[str]:
    """One fact or one line of prose, and what ends it. A fact's line may break around the name of a field.

    Only in a paragraph that has plainly been reflowed does a reason run on into the next line, or a bare triple in
    mid-line start a fact.
    """
    next_fact = rf"(?:{_PROVEN_TRIPLE}|(?=\[){_TRIPLE})" if is_reflowed else _PROVEN_TRIPLE
    reason = [rf"{_BAR}because:(?:[ \t\r\n]++(?!{next_fact})|\\\||[^| \t\r\n])*+"] if is_reflowed else []
    source = rf"{_BAR}source:{_GAP}(?!{_PROVEN_TRIPLE}){BRACKETED}"
    field_name = rf"{_BAR}\w++:(?:{_GAP}(?!{_ANY_TRIPLE})(?=[^|]))?+"
    after_triple = "|".join([*reason, source, field_name, rf"{_SPACES}(?!{next_fact})", _CHARACTER])
    fact = rf"[ \t]*+(?:{BULLET})?+{_ANY_TRIPLE}(?:(?!{_RUN_ON})(?:{after_triple}))*+"
    prose = rf"(?:\|[ \t]*+|{_SPACES}(?!{_PROVEN_TRIPLE})|{_CHARACTER})*+"  # a table's cell starts no fact
    return re.compile(rf"({fact}|{prose})(\r\n|\n|\r|{_SPACES}|\Z|(?={_RUN_ON}))", re.IGNORECASE)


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
    if [line for line, _ in _pieces(text, is_reflowed=False)] == lines and not _has_wrapped_reason(lines):
        return as_they_are
    *pieces, (last, _) = _pieces(text, is_reflowed=True)
    return [*pieces, (last, ends[-1])]


def _has_wrapped_reason(lines: list[str]) -> bool:
    """A line that goes on in lower case below a reason is more of it."""
    return any(_OPEN_REASON.search(line) and _GOES_ON.match(below) for line, below in pairwise(lines))


def _pieces(text: str, *, is_reflowed: bool) -> list[tuple[str, str]]:
    return [(match[1], match[2]) for match in _line_pattern(is_reflowed=is_reflowed).finditer(text) if match[0]]
