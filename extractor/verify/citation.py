"""A citation holds if its session exists, and the cited lines hold a few of its turns."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress

from extractor.core.records import MIN_SESSION_PREFIX, Citation, Turn
from extractor.verify.draft import one_line, shown

MAX_CITED = 12  # turns
MAX_SOURCE = 5000  # characters

_FORM = "SESSION:LINE or SESSION:FIRST-LAST"
_BETWEEN_PIECES = re.compile(r"[,;]|\] ?\[| and (?=\[?L?\d)")
_WRAPPING = " []()<>`'\""
_BEFORE_LINES = re.compile(r"(?i)#(?=L\d)|：| (?=lines? \d)")  # what is written in place of the colon
_AROUND_LINES = re.compile(r"(?i)[\[\]]|lines?|\.$")
_DASH = re.compile(r"[\u2010-\u2015\u2212]| to ")


def cited_turns(written: object, sessions: Mapping[str, Sequence[Turn]]) -> tuple[Citation, list[Turn]]:
    """The citation, with its session's whole id, and its turns. Raises ValueError."""
    pieces = _read_source(written)
    session, *others = {_session(name, sessions) for name in dict.fromkeys(piece.session for piece in pieces)}
    if others:
        raise ValueError("it cites more than one session; state one fact for each")
    source = Citation(session, tuple(lines for piece in pieces for lines in piece.ranges))
    turns = [turn for turn in sessions[session] if source.covers(turn.line)]
    if not turns:
        first, last = sessions[session][0].line, sessions[session][-1].line
        raise ValueError(f"those lines hold no turn; turns run from {first} to {last}")
    if (number := len({turn.line for turn in turns})) > MAX_CITED:
        raise ValueError(f"it cites {number} turns; cite at most {MAX_CITED}, those that support it")
    return source, turns


def mended(cited: Citation, turns: Sequence[Turn]) -> Citation:
    """The citation as given, with the lines of these turns, in order and with no overlap."""
    added = [(turn.line, turn.line) for turn in turns if not cited.covers(turn.line)]
    ranges: list[tuple[int, int]] = []
    for first, last in sorted([*cited.ranges, *added]):
        if ranges and first <= ranges[-1][1] + 1:
            first, last = ranges[-1][0], max(last, ranges.pop()[1])
        ranges.append((first, last))
    return Citation(cited.session, tuple(ranges))


def _session(name: str, sessions: Collection[str]) -> str:
    if name in sessions:
        return name
    prefix = name.casefold().removeprefix("session ").rstrip(".…")
    matching = [full for full in sessions if full.casefold().startswith(prefix)]
    if len(matching) > 1 and len(prefix) >= MIN_SESSION_PREFIX:
        raise ValueError(f"{len(matching)} sessions begin with {shown(name)}; give the whole id")
    if not matching or len(prefix) < min(MIN_SESSION_PREFIX, len(matching[0])):
        raise ValueError(f"there is no session {shown(name)} among the days that were read")
    return matching[0]


def _read_source(source: object) -> list[Citation]:
    """Read `id:3-5`, or several such, in a list or in one text. Raises ValueError."""
    if source is None:
        raise ValueError(f"it has no `source`; give {_FORM}")
    written = ",".join(map(one_line, source)) if isinstance(source, list) else one_line(source)
    if len(written) > MAX_SOURCE:
        raise ValueError(f"its `source` is longer than {MAX_SOURCE} characters; cite only the lines that support it")
    with suppress(ValueError):
        if pieces := list(_citations(written)):
            return pieces
    raise ValueError(f"its `source`, {shown(written)}, is not of the form {_FORM}")


def _citations(written: str) -> Iterator[Citation]:
    """One for each piece. A piece that gives only lines belongs to the session before it."""
    session = ""
    for piece in _BETWEEN_PIECES.split(written):
        if piece := piece.strip(_WRAPPING):
            name, _, lines = (piece if ":" in piece else _BEFORE_LINES.sub(":", piece)).rpartition(":")
            session = name.strip(" []") or session
            yield Citation.parse(f"{session}:{_DASH.sub('-', _AROUND_LINES.sub('', lines))}")
