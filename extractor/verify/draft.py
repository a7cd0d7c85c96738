"""One raw item becomes a Draft, however a person or a model spelled it."""

import datetime as dt
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from extractor.collect.redact import redact
from extractor.core import clock
from extractor.core.records import KINDS, Kind, Reach
from extractor.core.words import unicode_form

# A fact is one line that somebody greps for; anything longer is a pasted paragraph.
MAX_SUBJECT = 200
MAX_PREDICATE = 200
MAX_OBJECT = 600
MAX_QUOTE = 10_000
_MAX_SHOWN = 60  # characters of a wrong value that a reason repeats

_INVISIBLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\U000e0000-\U000e007f]")
_NOTHING = frozenset({"", "null", "none", "n/a", "-"})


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
