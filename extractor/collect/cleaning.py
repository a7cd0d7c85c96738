"""What happens to text before it is stored: controls and secrets go, and code and pasted logs are shortened.

A cut says what it left out. Prose is never cut.
"""

import re
from collections.abc import Callable, Iterator
from itertools import groupby

from extractor.collect.redact import redact
from extractor.core.terminal import count

_TERMINAL_SEQUENCE = r"\x1b(?:\[[0-?]{0,40}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\))"
_LINE_BREAK = "\r\n?|[\x0b\x0c\x85\u2028\u2029]"
# Controls, and the invisible characters that reorder text, split a secret or smuggle instructions. Joiners stay.
_UNSEEN = (
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u202a-\u202e\u2060\u2066-\u2069\ufeff\ud800-\udfff\U000e0000-\U000e007f]"
)

LONG_BLOCK_LINES = 20  # a settings file or a short function stays whole
LONG_LINE = 1_000  # characters: minified code, encoded data
_HEAD_LINES, _TAIL_LINES, _ERROR_LINES = 6, 4, 3
_KEPT_CHARACTERS = 200
_LONGEST_WORD = 40
_PROSE_FENCES = ("", "text", "txt", "md", "markdown")

_MACHINE_LINE = r"""(?x)\s*+(?:
        [\[(]?(?:\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:|\d\d:\d\d:\d\d|[A-Z][a-z]{2}[ ]{1,2}\d\d?[ ]\d\d:\d\d:)  # a log's time
      | \[?(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL|PASS|FAIL|PASSED|FAILED|npm[ ](?:ERR|WARN))\b
      | \d{1,3}(?:\.\d{1,3}){3}[ ]
      | at[ ]\S++(?:[ ]\(|$) | File[ ]" | Traceback | @@ | diff[ ]-- | \$[ ] | \#include | //
      | (?:def|class|import|return|const|let|var|function|fn|func|pub|elif|export)[ ]
      | [\w.\[\]"'-]++[ ]?[-+:]?=[ ]?\S | "[^"]*+": | [\w.-]++:[ ]\S++$
      | [{}<\])] | [^\s:]++:\d+:
    )"""
_WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*+[.,;:!?]?")
_LIST_MARK = re.compile(r"\s*+(?:[-*•>]|\d{1,3}[.)])\s")
_NUMBER = re.compile(r"\d+")
_ERROR = re.compile(r"(?i)error|exception|fatal|panic|fail|denied|refused")


def clean(text: str, redact: Callable[[str], str] = redact) -> str:
    # Redaction comes first: a cut could leave part of a secret that is no longer recognisable.
    return shorten(redact(without_controls(text))).strip()


def without_controls(text: str) -> str:
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text
    return re.sub(_UNSEEN, "", re.sub(_LINE_BREAK, "\n", re.sub(_TERMINAL_SEQUENCE, "", text)))


def shorten(text: str) -> str:
    if len(text) <= LONG_LINE and text.count("\n") < LONG_BLOCK_LINES:
        return text
    lines = text.split("\n")
    if len(lines) > LONG_BLOCK_LINES:
        blocks = [_cut(block) if is_code else _cut_unfenced(block) for block, is_code in _fenced_blocks(lines)]
        lines = [line for block in blocks for line in block]
    return "\n".join(line if len(line) <= LONG_LINE else _cut_line(line) for line in lines)


def _fenced_blocks(lines: list[str]) -> Iterator[tuple[list[str], bool]]:
    """Runs of lines, each with whether it is fenced code. A fence that is never closed is not one."""
    start, fence, language = 0, "", ""
    for number, line in enumerate(lines):
        if "```" not in line and "~~~" not in line:
            continue
        mark = line.strip()
        if fence and mark.startswith(fence) and not mark.strip(fence[0]):
            block = lines[start:number]
            is_prose = language in _PROSE_FENCES and 2 * sum(map(_is_sentence, block)) >= len(block)
            yield block, not is_prose
            start, fence = number, ""
        elif not fence and mark.startswith(("```", "~~~")) and "`" not in (label := mark.lstrip(mark[0])):
            yield lines[start : number + 1], False
            start, fence, language = number + 1, mark[: len(mark) - len(label)], label.strip().lower()
    yield lines[start:], False


def _cut_unfenced(lines: list[str]) -> list[str]:
    if len(lines) <= LONG_BLOCK_LINES:
        return lines
    kept: list[str] = []
    for machine, run in groupby(zip(lines, _which_are_machine_lines(lines), strict=True), key=lambda pair: pair[1]):
        block = [line for line, _ in run]
        kept += _cut(block) if machine else block
    return kept


def _which_are_machine_lines(lines: list[str]) -> Iterator[bool]:
    """Whether a program wrote each line. A blank line is like the one before it."""
    machine = False
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if line.strip():
            machine = _is_machine_line(line, machine) or _differ_only_in_numbers(line, following, machine)
        yield machine


def _is_machine_line(line: str, after_machine_line: bool) -> bool:
    if re.match(_MACHINE_LINE, line):
        return not (line.endswith((".", "?", "!")) and line.lstrip()[0].islower() and _is_sentence(line))
    if _LIST_MARK.match(line) or _is_sentence(line):
        return False
    if line.rstrip().endswith(("{", "}", ";")) or (after_machine_line and line.startswith(("  ", "\t"))):
        return True
    return line.isascii() and not line.startswith("|") and _share_of_words(line) < 0.5


def _differ_only_in_numbers(line: str, following: str, after_machine_line: bool) -> bool:
    """Progress lines are made of words, but no person writes twenty of them alike without a full stop."""
    if line[:2] != following[:2] and not after_machine_line:
        return False
    return (
        not line.endswith((".", "。"))
        and not _LIST_MARK.match(line)
        and _NUMBER.sub("", line) == _NUMBER.sub("", following)
    )


def _share_of_words(line: str) -> float:
    pieces = line[:_KEPT_CHARACTERS].split()
    return sum(1 for piece in pieces if _WORD.fullmatch(piece)) / max(len(pieces), 1)


def _is_sentence(line: str) -> bool:
    if not line.isascii() and "。" in line:
        return True
    return line.rstrip().endswith((".", "?", "!")) and line.count(" ") >= 3 and _share_of_words(line) >= 0.5


def _cut(block: list[str]) -> list[str]:
    """Both ends, and the first errors between them, which are usually why a log was pasted."""
    if len(block) <= LONG_BLOCK_LINES:
        return block
    kept, start = block[:_HEAD_LINES], _HEAD_LINES
    end = len(block) - _TAIL_LINES
    for stop in [*_error_lines(block, start, end), end]:
        if left_out := stop - start:
            kept.append(f"[… {count(left_out, 'line')} omitted …]")
        kept.append(block[stop])
        start = stop + 1
    return kept + block[start:]


def _error_lines(block: list[str], start: int, end: int) -> list[int]:
    first_of_kind: dict[str, int] = {}
    for number in range(start, end):
        if _ERROR.search(block[number], 0, _KEPT_CHARACTERS):
            first_of_kind.setdefault(_NUMBER.sub("", block[number]), number)
            if len(first_of_kind) == _ERROR_LINES:
                break
    return list(first_of_kind.values())


def _cut_line(line: str) -> str:
    """Cuts each long stretch that holds no word, so the prose on either side of a pasted blob stays."""
    pieces = line.split(" ")
    is_mostly_words = 2 * sum(map(str.isalpha, pieces)) > len(pieces)
    if is_mostly_words and max(map(len, pieces)) <= LONG_LINE:
        return line
    stretches = ((is_prose, " ".join(run)) for is_prose, run in groupby(pieces, key=_is_prose_piece))
    return " ".join(stretch if is_prose else _cut_stretch(stretch) for is_prose, stretch in stretches)


def _cut_stretch(stretch: str) -> str:
    if len(stretch) <= LONG_LINE:
        return stretch
    return f"{stretch[:_KEPT_CHARACTERS]} [… {len(stretch) - _KEPT_CHARACTERS:,} characters omitted …]"


def _is_prose_piece(piece: str) -> bool:
    if piece.isascii():
        return len(piece) < _LONGEST_WORD and _WORD.fullmatch(piece) is not None
    is_mostly_not_ascii = 2 * len(piece.encode("ascii", "ignore")) < len(piece)  # a script without spaces
    return is_mostly_not_ascii or len(piece) < _LONGEST_WORD
