"""One fact as one line of learned.md: written in one style, read in several."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from extractor.core import clock
from extractor.core.records import KINDS, MAIN_SCOPE, Fact
from extractor.memory import store
from extractor.memory.escaping import escape, storable, unescape

OWN_WORD = 1.0  # the confidence of a line that states none
STATED = ("subject", "predicate", "object", "confidence", "source", "scope", "date", "until", "because", "rule")

_BULLET = re.compile(r"(?P<mark>(?:[-*+•]|\d{1,6}[.)])\s++)(?P<checkbox>\[[ xX]\]\s++)?")
_WORD = re.compile(r"\w")
_TEMPLATE = ["subject", "predicate", "object"]  # a line that explains the format
_COMMENT = re.compile(r"<!--[^<>]*+(?<=--)>")
_PASTED = re.compile(r"\x1b\[[\d;]*+m|\ufeff")  # a terminal's colours; the BOM of a file that was joined on
_BRACKETED = r"\[((?:\\.|[^\[\]\\]|\[[^\[\]]*+\])*+)\]"
_TRIPLE = re.compile(rf"{_BRACKETED}\s*+{_BRACKETED}\s*+{_BRACKETED}(?!\()")
_CELL = re.compile(r"(?:\\.?|[^|\\])++")
_FIELD = re.compile(r"\s*+\**+([^\W\d][\w -]{0,30}+)\**+[:=](?:\*\*)?(.*)")
_SOURCE_ASIDE = re.compile(r"\(source:([^()|]*+)\)", re.IGNORECASE)
_MARK = re.compile(r" ?(?<!\\)\|\s*+\**+superseded\**+(?:\s*+[:=](?:(?! ?(?:\||<!--)).)*+|(?=\s*+(?:\||$)))", re.I)
_CONFIDENCE_WORDS = {"high": 0.9, "medium": 0.7, "low": 0.5}


@dataclass(frozen=True, slots=True)
class Reading:
    fact: Fact
    unknown: tuple[str, ...]  # the fields that `render` would not write, as they stand
    problems: tuple[str, ...]  # our fields whose values could not be read


def render(fact: Fact) -> str:
    fields = {
        "confidence": _two_places_or_exact(fact.confidence),
        "source": fact.source and f"[{escape(fact.source)}]",
        "scope": fact.scope != MAIN_SCOPE and escape(fact.scope),
        "date": fact.date != fact.day and fact.date,
        "until": fact.until,
        "because": fact.because and escape(fact.because),
        "rule": fact.rule and "yes",
        "origin": fact.origin == "synthesis" and fact.origin,
        "superseded": fact.superseded_on,
    }
    triple = " ".join(f"[{escape(part)}]" for part in (fact.subject, fact.predicate, fact.object))
    return " | ".join([triple, *(f"{key}: {value}" for key, value in fields.items() if value)])


def amend(line: str, old: Fact, new: Fact) -> str:
    """The line of `old`, changed as little as possible to state `new`."""
    unmarked = render(replace(new, superseded_on=None))
    if unmarked != render(replace(old, superseded_on=None)):
        reading = read(line, old.day, old.day)
        line = " | ".join([unmarked, *(reading.unknown if reading else ()), *_COMMENT.findall(line)])
    elif new.superseded_on == old.superseded_on:
        return line
    line = _MARK.sub("", line)
    return f"{line} | superseded: {new.superseded_on}" if new.superseded_on else line


def read(line: str, heading: date | None, undated: date) -> Reading | None:
    """The fact that a line states, or None for prose. `undated` is the day of one that no heading or field dates."""
    text = _COMMENT.sub("", _PASTED.sub("", storable(line))).replace("\u00a0", " ").strip()
    if bullet := _BULLET.match(text):
        text = text[bullet.end() :] if _TRIPLE.match(text, bullet.end()) else text[bullet.end("mark") :]
    if not text or text.startswith(("#", "|", ">", "<!--")):
        return None
    triple = _TRIPLE.match(text)
    parts, cells = (list(triple.groups()), _cells(text[triple.end() :])) if triple else _split_plain(_cells(text))
    values, unknown, problems = _read_fields(cells)
    # Without brackets, a line needs some other sign that it is more than prose.
    signs = (bullet is not None and not bullet["checkbox"], heading is not None, len(parts) == 3)
    is_fact = triple or (_WORD.search("".join(parts)) and (values or problems or sum(signs) >= 2))
    if not is_fact or not "".join(parts).strip() or [part.lower() for part in parts] == _TEMPLATE:
        return None
    subject, predicate, object = (unescape(part.strip()) for part in [*parts, "", ""][:3])
    day = heading or values.get("date") or undated
    values = {"date": day, "confidence": OWN_WORD, "source": "", "scope": MAIN_SCOPE, "origin": "user"} | values
    if "superseded" in values:
        values |= {"status": "superseded", "superseded_on": values.pop("superseded") or undated}
    id = store.fact_id(values["scope"], subject, predicate, object, values["source"])
    return Reading(Fact(id, subject, predicate, object, day=day, **values), unknown, problems)


def _two_places_or_exact(number: float) -> str:
    return f"{number:.2f}" if round(number, 2) == number else repr(number)


def _cells(text: str) -> list[str]:
    """Split at bars. A source in parentheses, in the part before our own fields, becomes a cell too."""
    cells = [cell.strip() for cell in _CELL.findall(text)]
    for index, cell in enumerate(cells):
        if _key(cell) in _READERS:
            break
        if aside := _SOURCE_ASIDE.search(cell):
            cells[index : index + 1] = [
                cell[: aside.start()].strip(),
                f"source:{aside[1]}",
                cell[aside.end() :].strip(),
            ]
            break
    return [cell for cell in cells if cell]


def _split_plain(cells: list[str]) -> tuple[list[str], list[str]]:
    """The statement's one to three parts, and the cells after them."""
    ours = (index for index, cell in enumerate(cells) if index and _key(cell) in _READERS)
    end = min(next(ours, 3), 3)
    return cells[:end], cells[end:]


def _key(cell: str) -> str | None:
    if field := _FIELD.match(cell):
        return field[1].strip().lower()
    return "superseded" if cell.lower() == "superseded" else None


def _read_fields(cells: list[str]) -> tuple[dict[str, Any], tuple[str, ...], tuple[str, ...]]:
    values: dict[str, Any] = {}
    unknown, problems = [], []
    for cell in cells:
        key, field = _key(cell), _FIELD.match(cell)
        if key is None or key not in _READERS:
            unknown.append(cell)
            continue
        if key == "kind":
            unknown.append(cell)
        try:
            values[key] = _READERS[key](field[2].strip() if field else "")
        except ValueError as error:
            problems.append(f"`{cell}`: {error}")
    return values, tuple(unknown), tuple(problems)


def _confidence(text: str) -> float:
    try:
        number = _CONFIDENCE_WORDS.get(text.lower()) or float(text.replace(",", ".").removesuffix("%"))
    except ValueError:
        number = -1
    number /= 100 if text.endswith("%") else 1
    if not 0 <= number <= 1:
        raise ValueError("it is not a number from 0 to 1")
    return number


def _source(text: str) -> str:
    return unescape(text[1:-1] if text.startswith("[") and text.endswith("]") else text)


def _superseded(text: str) -> date | None:
    """The mark counts with or without a date."""
    try:
        return clock.read_date(text)
    except ValueError:
        return None


def _one_of(*choices: str) -> Callable[[str], str]:
    def choose(text: str) -> str:
        if text.lower() not in choices:
            raise ValueError(f"it is none of {', '.join(choices)}")
        return text.lower()

    return choose


_READERS: dict[str, Callable[[str], Any]] = {
    "confidence": _confidence,
    "source": _source,
    "scope": lambda text: unescape(text) or MAIN_SCOPE,
    "date": clock.read_date,
    "until": clock.read_date,
    "because": lambda text: unescape(text) or None,
    "kind": _one_of(*KINDS),
    "rule": lambda text: _one_of("yes", "true", "no", "false")(text) in ("yes", "true"),
    "origin": _one_of("extracted", "user", "synthesis"),
    "superseded": _superseded,
}
