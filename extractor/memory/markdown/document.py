"""learned.md as a list of lines that gives back the very bytes it was read from."""

import json
import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate, chain, pairwise

from extractor.memory.markdown import lists
from extractor.memory.markdown.escaping import has_stray_bytes, storable
from extractor.memory.markdown.lines import BRACKETED, BULLET

_LINE_ENDS = ("\n", "\r\n", "\r")
_LINE_END = re.compile(r"(\r\n|\n|\r)")
_PLAIN_WORD = re.compile(r"[ -~]{4}")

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
_ITEM_START = re.compile(rf"[ \t]*+{BULLET}")
_OPEN_REASON = re.compile(r"\| because:(?:\\.|[^|])*+(?<![.!?])$")
_GOES_ON = re.compile(r"[ \t]*+[a-z\d][^|]*+(?:$|\| \w++:)")

_MARKED = ("utf-32-le", "utf-32-be", "utf-8", "utf-16-le", "utf-16-be")  # the first mark begins like the fourth


class Document:
    """Every line has an end here; `open_ended` says whether the file leaves out the last one.

    Where a formatter has wrapped facts or list items, each still counts as one line: it may hold line breaks, and its
    end may be a space, or nothing. Only UTF-8 that was appended to UTF-16 comes back in other bytes: as UTF-16.
    """

    def __init__(self, data: bytes) -> None:
        """Raises UnicodeDecodeError for broken UTF-32, the one thing that cannot be kept as it is."""
        self._data = data
        self._encoding, self._mark = _encoding_and_mark(data)
        self._errors = "surrogateescape" if self._encoding == "utf-8" else "surrogatepass"
        if self._encoding.startswith("utf-16"):
            data = _in_one_encoding(data, self._encoding)
        whole = len(data) - len(data) % len(" ".encode(self._encoding))
        self._half_character = data[whole:]
        lines, ends = _split(data[len(self._mark) : whole].decode(self._encoding, self._errors))
        self.newline = max(_LINE_ENDS, key=ends.count)
        self.open_ended = lines[-1] != ""
        if self.open_ended:
            ends.append(self.newline)
        else:
            lines.pop()
        self.lines, self.ends = lists.one_item_a_line(*_one_fact_a_line(lines, ends))

    def to_bytes(self) -> bytes:
        ends = [*self.ends[:-1], ""] if self.open_ended and self.ends else self.ends
        text = "".join(chain.from_iterable(zip(self.lines, ends, strict=True)))
        return self._mark + text.encode(self._encoding, self._errors) + self._half_character

    def spell(self, line: str) -> str:
        """The line as this file's encoding holds it. What Windows-1252 lacks becomes an entity."""
        if line.isascii():
            return line
        if self._encoding != "utf-8":
            return storable(line)
        if not self._is_windows_1252 or has_stray_bytes(line):
            return line
        spelled = line.encode("cp1252", "xmlcharrefreplace")
        if _holds_utf_8(spelled):  # by chance, as with "É”"
            spelled = line.encode("ascii", "xmlcharrefreplace")
        return spelled.decode(self._encoding, self._errors)

    def line_numbers(self) -> list[int]:
        """Of each line, as an editor counts them."""
        breaks = (len(_LINE_END.findall(line + end)) for line, end in zip(self.lines, self.ends, strict=True))
        return list(accumulate(breaks, initial=1))[:-1]

    def missing_line_end(self) -> bytes:
        """What has to come before anything that is appended to the file."""
        return self.newline.encode(self._encoding) if self.open_ended else b""

    def insert(self, index: int, lines: Sequence[str], end: str | None = None) -> None:
        if lines:
            self._end_line_above(index)
        self.lines[index:index] = lines
        self.ends[index:index] = [end if end in _LINE_ENDS else self.newline] * len(lines)

    def delete(self, indexes: Collection[int]) -> None:
        for index in sorted(indexes, reverse=True):
            self._end_line_above(index)
            del self.lines[index], self.ends[index]

    def is_blank(self, index: int) -> bool:
        return 0 <= index < len(self.lines) and not self.lines[index].strip()

    @cached_property
    def _is_windows_1252(self) -> bool:
        return not self._data.isascii() and not _holds_utf_8(self._data)

    def _end_line_above(self, index: int) -> None:
        """So that it does not run on into whatever comes to stand below it."""
        if 0 < index <= len(self.ends) and self.ends[index - 1] not in _LINE_ENDS:
            self.ends[index - 1] = self.newline


def _encoding_and_mark(data: bytes) -> tuple[str, bytes]:
    """With the byte order, which new lines must follow and which `files.decode` drops."""
    for encoding in _MARKED:
        if data.startswith(mark := "\ufeff".encode(encoding)):
            return encoding, mark
    has_every_other_nul = data[:4].count(0) == 2 and b"\0\0" not in data[:4]  # a power cut leaves NULs in a row
    return json.detect_encoding(data) if has_every_other_nul else "utf-8", b""


def _in_one_encoding(data: bytes, utf_16: str) -> bytes:
    """`echo >>` appends UTF-8 whatever the file holds. That has no NUL, where UTF-16 has one in each line end."""
    start = data.rfind(b"\0") // 2 * 2 + 2
    if not data.endswith(tuple(last.encode(utf_16) for last in "\n\r]"), 0, start):
        return data
    try:
        appended = data[start:].decode()
    except UnicodeDecodeError:
        return data
    is_text = appended.endswith("\n") and (appended.isspace() or _PLAIN_WORD.search(appended))
    return data[:start] + appended.encode(utf_16) if is_text else data


def _holds_utf_8(data: bytes) -> bool:
    """Whether any of it, beyond ASCII, is valid as UTF-8."""
    return not data.decode(errors="ignore").isascii()


def _split(text: str) -> tuple[list[str], list[str]]:
    """The lines, and the one fewer line ends between them."""
    end = "\r\n" if "\r" in text else "\n"
    lines = text.split(end)
    if end == "\n" or text.count("\r") == text.count("\n") == len(lines) - 1:
        return lines, [end] * (len(lines) - 1)
    parts = _LINE_END.split(text)  # many times slower, so only for mixed line ends
    return parts[::2], parts[1::2]


# To Markdown a day's facts are one paragraph, so a formatter may break it anywhere. This finds the facts again.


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


def _one_fact_a_line(lines: list[str], ends: list[str]) -> tuple[list[str], list[str]]:
    """The same text, cut into lines and their ends so that no fact is split and no two share a line."""
    cut_lines: list[str] = []
    cut_ends: list[str] = []
    done = 0
    for start, stop in _doubtful_paragraphs(lines):
        parts = _cut(lines[start:stop], ends[start:stop])
        cut_lines += [*lines[done:start], *(line for line, _ in parts)]
        cut_ends += [*ends[done:start], *(end for _, end in parts)]
        done = stop
    return cut_lines + lines[done:], cut_ends + ends[done:]


def _doubtful_paragraphs(lines: list[str]) -> Iterator[tuple[int, int]]:
    """The ranges of those that have a line other than one whole fact."""
    odd = [index for index, line in enumerate(lines) if not _is_one_whole_fact(line)]
    outside = {index for index in odd if _OUTSIDE_PARAGRAPHS.match(lines[index])}
    items = {index for index in odd if _ITEM_START.match(lines[index])}
    for start, stop in pairwise(sorted({0, len(lines), *items, *outside, *(index + 1 for index in outside)})):
        if start not in outside and bisect_left(odd, start) < bisect_left(odd, stop):
            yield start, stop


def _is_one_whole_fact(line: str) -> bool:
    return line[:1] == "[" and line.count("] [") == 2 and "] | confidence: " in line and line[-1] not in "|: "


def _cut(lines: list[str], ends: list[str]) -> list[tuple[str, str]]:
    as_they_are = list(zip(lines, ends, strict=True))
    text = "".join(map("".join, as_they_are)).removesuffix(ends[-1])
    if [line for line, _ in _lines_and_ends(text, is_reflowed=False)] == lines and not _has_wrapped_reason(lines):
        return as_they_are
    *parts, (last, _) = _lines_and_ends(text, is_reflowed=True)
    return [*parts, (last, ends[-1])]


def _has_wrapped_reason(lines: list[str]) -> bool:
    """A line that goes on in lower case below a reason is more of it."""
    return any(_OPEN_REASON.search(line) and _GOES_ON.match(below) for line, below in pairwise(lines))


def _lines_and_ends(text: str, *, is_reflowed: bool) -> list[tuple[str, str]]:
    return [(match[1], match[2]) for match in _line_pattern(is_reflowed=is_reflowed).finditer(text) if match[0]]
