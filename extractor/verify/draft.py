"""Reads one proposed fact and its citation, however a person or a model spelled them."""

import datetime as dt
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from extractor.collect.redact import redact
from extractor.core import clock
from extractor.core.records import KINDS, MIN_SESSION_PREFIX, Citation, Kind, Reach, Turn
from extractor.core.words import unicode_form
from extractor.verify.passages import without_narration

# A fact is one line that somebody greps for; anything longer is a pasted paragraph.
MAX_SUBJECT = 200
MAX_PREDICATE = 200
MAX_OBJECT = 600
MAX_QUOTE = 10_000
_MAX_SHOWN = 60  # characters of a wrong value that a reason repeats

_INVISIBLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\U000e0000-\U000e007f]")
_NOTHING = frozenset({"", "null", "none", "n/a", "-"})

MAX_CITED = 12  # turns. Narration does not count, as a model is not shown it
_MOST_WITH_NARRATION = 60
MAX_SOURCE = 5000  # characters

_FORM = "SESSION:LINE or SESSION:FIRST-LAST"
_BETWEEN_PIECES = re.compile(r"[,;]|\] ?\[| and (?=\[?L?\d)")
_WRAPPING = " []()<>`'\""
_BEFORE_LINES = re.compile(r"(?i)#(?=L\d)|：| (?=lines? \d)")  # what is written in place of the colon
_AROUND_LINES = re.compile(r"(?i)[\[\]]|lines?|\.$")
_DASH = re.compile(r"[\u2010-\u2015\u2212]| to ")


def one_line(value: object) -> str:
    """The value as text with no control characters, fit to store and to print."""
    return " ".join(_INVISIBLE.sub(" ", unicode_form("NFC", str(value))).split())


def shown(value: object) -> str:
    """A wrong value, as a reason repeats it. It is redacted before it is cut, since half a secret goes unnoticed."""
    text = redact(one_line(value))
    return repr(text if len(text) <= _MAX_SHOWN else f"{text[:_MAX_SHOWN]}…")


def _text(value: object) -> str:
    if isinstance(value, list) and all(isinstance(item, str | int | float) for item in value):
        return ", ".join(map(one_line, value))
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str | int | float):
        raise ValueError("must be text or a number")
    return one_line(value)


def _part(value: object) -> str:
    text = _text(value)
    if not any(character.isalnum() for character in text):
        raise ValueError("has no words")
    return text


def _confidence(value: object) -> float:
    """A bare 90 is refused, since a bare 9 could be out of 10 or out of 100."""
    text = one_line(value).replace(",", ".")
    with suppress(ValueError):
        number = round(float(text[:-1]) / 100, 6) if text.endswith("%") else float(text)
        if 0 <= number <= 1:
            return number
    raise ValueError(f'is {shown(value)}, but must be a number from 0 to 1, like 0.9 or "90%"')


def _date(value: object) -> dt.date | None:
    if isinstance(value, dt.date):
        return value.date() if isinstance(value, dt.datetime) else value
    text = _text(value)
    if text.lower() in ("today", "yesterday"):  # the cited turns settle what that means
        return None
    try:
        return clock.read_date(text)
    except ValueError as error:
        raise ValueError(
            f"is {shown(text)}, which cannot be read as a date ({error}); write it as YYYY-MM-DD"
        ) from None


def _kind(value: object) -> Kind | None:
    """A kind that we do not know is no reason to lose the fact."""
    written = str(value).strip().lower()
    return next((kind for kind in KINDS if written.startswith(kind)), None)


def _yes_or_no(value: object) -> bool:
    return str(value).strip().lower() in ("true", "yes", "1")


def _reach(value: object) -> Reach:
    written = str(value).strip().lower()
    return "everywhere" if written == "everywhere" else "project" if written == "project" or _yes_or_no(value) else "no"


_Part = Annotated[str, BeforeValidator(_part)]


_Text = Annotated[str | None, BeforeValidator(_text)]


_Date = Annotated[dt.date | None, BeforeValidator(_date)]


class Draft(BaseModel, frozen=True):
    """An item whose shape is right. Its source is read later."""

    subject: _Part = Field(max_length=MAX_SUBJECT)
    predicate: _Part = Field(max_length=MAX_PREDICATE)
    object: _Part = Field(max_length=MAX_OBJECT)
    confidence: Annotated[float, BeforeValidator(_confidence)]
    source: Any = None
    date: _Date = None
    kind: Annotated[Kind | None, BeforeValidator(_kind)] = None
    because: _Text = Field(None, max_length=MAX_OBJECT)
    quote: _Text = Field(None, max_length=MAX_QUOTE)
    until: _Date = None
    repeats: _Text = None
    replaces: _Text = None
    rule: Annotated[Reach, BeforeValidator(_reach)] = "no"
    unsure: Annotated[bool, BeforeValidator(_yes_or_no)] = False


def given_fields(raw: object) -> dict[str, Any]:
    """The item's keys in lower case, without those that say nothing."""
    if not isinstance(raw, Mapping):
        return {}
    named = {str(key).strip().lower(): value for key, value in raw.items()}
    if "source" not in named:
        named["source"] = named.get("sources")
    return {key: value for key, value in named.items() if not _says_nothing(key, value)}


def _says_nothing(key: str, value: object) -> bool:
    if isinstance(value, str):
        return not value.strip() if key == "object" else value.strip().lower() in _NOTHING
    return value is None or value == []


def read_draft(raw: object) -> Draft:
    """Raises ValueError, naming each key that is wrong."""
    if not isinstance(raw, Mapping):
        raise ValueError("a fact must be a JSON object with subject, predicate, object, confidence and source")
    try:
        return Draft.model_validate(given_fields(raw))
    except ValidationError as error:
        raise ValueError("; ".join(map(_describe, error.errors()))) from None


def _describe(error: Mapping[str, Any]) -> str:
    key, details = error["loc"][0], error.get("ctx", {})
    if error["type"] == "missing":
        return f"`{key}` is missing"
    if "max_length" in details:
        return f"`{key}` is longer than {details['max_length']} characters; shorten it"
    return f"`{key}` {details.get('error', error['msg'])}"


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
    counted = turns
    if MAX_CITED < len(turns) <= _MOST_WITH_NARRATION:
        counted = [turn for turn in without_narration(sessions[session]) if source.covers(turn.line)]
    if (number := len({turn.line for turn in counted})) > MAX_CITED:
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
