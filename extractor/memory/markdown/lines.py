"""One fact as one line of learned.md: written in one style, read in several."""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from extractor.core import clock
from extractor.core.records import KINDS, MAIN_SCOPE, REDACTED, Fact
from extractor.memory import store
from extractor.memory.markdown.escaping import escape, storable, unescape

OWN_WORD = 1.0  # the confidence of a line that states none
WORDS = ("subject", "predicate", "object", "because")
STATED = ("subject", "predicate", "object", "confidence", "source", "scope", "date", "until", "because", "rule")
_YEARS = range(1970, 9000)  # sums of days must stay within the calendar

BULLET = r"(?:[-*+•]|\d{1,6}[.)])[ \t\u00a0]++"
# We escape the brackets inside a part. A formatter may escape those around it instead; a part that it has
# wrapped ends before a line that opens with a bracket, since that may be the next fact.
_AS_WE_WRITE = r"(?<!\\)\[(?:\\[\s\S]|[^\[\]\\]|\[(?:\\[\s\S]|[^\[\]\\])*+\])*+\]"
_AS_FORMATTED = r"\\\[(?:\\[^\[\]]|(?![\r\n]\[)[^\[\]\\]|\\?\[[^\[\]]*+\])*+\\?\]"
BRACKETED = rf"(?:{_AS_WE_WRITE}|{_AS_FORMATTED})"

_LIST_ITEM = re.compile(rf"(?P<mark>{BULLET})(?P<checkbox>\[[ xX]\]\s++)?")
_WORD = re.compile(r"\w")
_TEMPLATE = ["subject", "predicate", "object"]  # a line that explains the format
_COMMENT = re.compile(r"<!--[^<>]*+(?<=--)>")
_PASTED = re.compile(r"\x1b\[[\d;]*+m|[\0\ufeff]")  # a terminal's colours; the BOM and NULs of appended UTF-16
_HARD_BREAK = re.compile(r"(?:(?<!\\)\\|<br ?/?>)$")
_PART = re.compile(BRACKETED)
_TRIPLE = re.compile(rf"({BRACKETED})\s*+({BRACKETED})\s*+({BRACKETED})(?!\()")
_EXAMPLE = re.compile(rf"[^`|\[]*+`{_TRIPLE.pattern}[^`]*+`")  # a fact's line, quoted as code
_STRUCK_OUT = re.compile(r"~~(?!~).*~~")
_CELL = re.compile(r"(?:\\.?|[^|\\])++")
_CODE = re.compile(r"((?<!`)(?:`[^`]++`|``(?:[^`]|`(?!`))++``)(?!`))")
# Between two bars, a predicate is a few words; a flag, a path or a filter shows a pipeline.
_PREDICATE = re.compile(r"(?!(?:[ef]?grep|rg|sort|uniq|awk|sed|cut|tr|wc|tee|jq|xargs|head|tail)\b)(?!.* -)[^/$<>=*]++")
_LEAD_IN = re.compile(r".*[:：][*_]*+|(\*\*|__)[^*]++\1")
_FIELD = re.compile(r"\s*+\**+([^\W\d][\w -]{0,30}+)\**+[:=](?:\*\*)?(.*)")
_SOURCE_ASIDE = re.compile(r"\(source:([^()|]*+)\)", re.IGNORECASE)
_MARK = re.compile(
    r"""(?:(?:\r\n?|\n)[ \t]*+|[ ])?(?<!\\)\|\s*+\**+superseded\**+
        (?:\s*+[:=](?:(?![ ]?(?:\||<!--)).)*+|(?=\s*+(?:\||$)))""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_CONFIDENCE_WORDS = {"high": 0.9, "medium": 0.7, "low": 0.5}
_YES, _NO = ("yes", "true"), ("no", "false")


@dataclass(frozen=True, slots=True)
class Reading:
    fact: Fact
    extras: tuple[str, ...]  # the fields and comments that `render` would not write, as they stand
    problems: Mapping[str, str]  # by the name of a field of ours, why its value could not be read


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
    return " | ".join([render_triple(fact), *(f"{key}: {value}" for key, value in fields.items() if value)])


def render_triple(fact: Fact) -> str:
    return " ".join(f"[{escape(part)}]" for part in (fact.subject, fact.predicate, fact.object))


def amend(line: str, old: Fact, new: Fact) -> str:
    """The line of `old`, changed as little as possible to state `new`."""
    unmarked = render(replace(new, superseded_on=None))
    if unmarked != render(replace(old, superseded_on=None)):
        line = " | ".join([render(replace(_with_what_it_hides(line, old, new), superseded_on=None)), *extras(line)])
    elif new.superseded_on == old.superseded_on:
        return line
    line = _MARK.sub("", line)
    return f"{line} | superseded: {new.superseded_on}" if new.superseded_on else line


def _with_what_it_hides(line: str, old: Fact, new: Fact) -> Fact:
    """The store has a user's line without its secrets and private spans, which must stay in their file."""
    reading = read(line, old.day, old.day)
    written = {name: getattr(reading.fact, name) for name in WORDS} if reading else {}
    hidden = {
        name: text
        for name, text in written.items()
        if (kept := getattr(old, name)) == getattr(new, name)
        and (REDACTED in (kept or "") or "private" in str(text).lower())
    }
    return replace(new, **hidden)


def extras(line: str) -> tuple[str, ...]:
    """What the user has put on a fact's line besides the fact."""
    reading = read(line, date.min, date.min)
    return reading.extras if reading else ()


def has_our_form(line: str) -> bool:
    """Whether it could be a line of ours that was only saved or formatted since."""
    return bool(_TRIPLE.match(_without_bullet(visible_text(line)))) and not extras(line)


def opens_with_triple(line: str) -> bool:
    return "[" in line and bool(_TRIPLE.match(_without_bullet(visible_text(line))))


def stands_alone(line: str) -> bool:
    """Whether its bars make it a fact of its own. The mark that we add to the end of a wrapped line does not."""
    return "|" in line and read(_MARK.sub("", line), date.min, date.min) is not None


def is_lead_in(line: str) -> bool:
    """Whether it only announces what follows: it ends in a colon, or is all in bold."""
    return bool(_LEAD_IN.fullmatch(_without_bullet(visible_text(line))))


def under(fact: Fact, leads: Sequence[str]) -> Fact | None:
    """A list item with the headings, lead-ins and items above it, which may turn its sense round. Its id stays.

    None below a task or a struck-out item, which are no facts either.
    """
    titles, inherited = [], dict[str, Any]()
    for lead in leads:
        reading = read(lead, fact.day, fact.day)
        if not reading and _LIST_ITEM.match(visible_text(lead)):
            return None
        titles.append((reading.fact.statement if reading else visible_text(lead)).strip("#*_:： "))
        if reading:
            inherited |= {"rule": True} if reading.fact.rule else {}
            inherited |= {"scope": reading.fact.scope} if fact.scope == MAIN_SCOPE != reading.fact.scope else {}
    return replace(fact, subject=": ".join([*filter(None, titles), fact.subject]), **inherited)


def read(line: str, heading: date | None, undated: date) -> Reading | None:
    """The fact that a line states, or None for prose. `undated` is the day of one that no heading or field dates."""
    whole = visible_text(line)
    text = _without_bullet(whole)
    if not text or text.startswith(("#", "|", ">", "<!--")) or _STRUCK_OUT.match(text) or _EXAMPLE.match(text):
        return None
    if triple := _TRIPLE.match(text):
        parts, cells = [_inside(part) for part in triple.groups()], _cells(text[triple.end() :])
    else:
        parts, cells = _split_plain(text)
    values, unknown, problems = _read_fields(cells)
    is_marked_as_fact = triple or values or problems or _looks_like_a_fact(whole, heading, parts)
    has_words = "".join(parts).strip() if triple else _WORD.search("".join(parts))
    if not is_marked_as_fact or not has_words or [part.lower() for part in parts] == _TEMPLATE:
        return None
    comments = (" ".join(comment.split()) for comment in _COMMENT.findall(storable(line)))
    return Reading(_fact(parts, values, heading, undated), (*unknown, *comments), problems)


def visible_text(line: str) -> str:
    """Without comments, and without what saving, pasting or wrapping adds."""
    text = _COMMENT.sub("", _PASTED.sub("", storable(line))).replace("\u00a0", " ")
    text = " ".join(part.strip() for part in text.replace("\r", "\n").split("\n") if part)
    return unicodedata.normalize("NFC", _HARD_BREAK.sub("", text)).strip()


def read_day(text: str) -> date:
    """Raises ValueError with the cause."""
    day = clock.read_date(text)
    if day.year not in _YEARS:
        raise ValueError(f"its year is not from {_YEARS[0]} to {_YEARS[-1]}")
    return day


def _without_bullet(text: str) -> str:
    """A checkbox goes too if a triple follows it."""
    if item := _LIST_ITEM.match(text):
        return text[item.end() :] if _TRIPLE.match(text, item.end()) else text[item.end("mark") :]
    return text


def _looks_like_a_fact(text: str, heading: date | None, parts: list[str]) -> bool:
    """With neither brackets nor fields, it takes two signs that a line is more than prose."""
    item = _LIST_ITEM.match(text)
    has_columns = len(parts) == 3 or _CODE.sub("", text).count(" | ") >= 3
    return sum([item is not None and not item["checkbox"], heading is not None, has_columns]) >= 2


def _fact(parts: list[str], values: dict[str, Any], heading: date | None, undated: date) -> Fact:
    subject, predicate, object = (unescape(part.strip()) for part in [*parts, "", ""][:3])
    day = heading or values.get("date") or undated
    values = {"date": day, "confidence": OWN_WORD, "source": "", "scope": MAIN_SCOPE, "origin": "user"} | values
    if mark := values.pop("superseded", False):
        values |= {"status": "superseded", "superseded_on": undated if mark is True else mark}
    id = store.fact_id(values["scope"], subject, predicate, object, values["source"])
    return Fact(id, subject, predicate, object, day=day, **values)


def _inside(bracketed: str) -> str:
    if bracketed.startswith("["):
        return bracketed[1:-1]
    text = bracketed[2:-1]
    backslashes = len(text) - len(text.rstrip("\\"))
    return text[:-1] if backslashes % 2 else text  # the odd one escaped the closing bracket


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


def _split_plain(text: str) -> tuple[list[str], list[str]]:
    """The statement, as a triple or as one part that keeps its bars, and the cells after it."""
    parts = _CODE.split(text)
    parts[1::2] = map(escape, parts[1::2])  # in code, a bar or a backslash is only itself
    text = "".join(parts)
    cells = _cells(text)
    end = next(
        (at for at, cell in enumerate(cells) if at and (_key(cell) in _READERS or (at > 2 and _key(cell)))), len(cells)
    )
    is_spaced = " |" in text or "| " in text or " " not in text
    if end < 2 or (end == 3 and is_spaced and "||" not in text and _PREDICATE.fullmatch(cells[1])):
        return cells[:end], cells[end:]
    stop = 0
    for cell in cells[:end]:
        stop = text.index(cell, stop) + len(cell)
    return [text[:stop]], cells[end:]


def _key(cell: str) -> str:
    if field := _FIELD.match(cell):
        return field[1].strip().lower()
    return "superseded" if cell.lower() == "superseded" else ""


def _read_fields(cells: list[str]) -> tuple[dict[str, Any], list[str], dict[str, str]]:
    """The values of our fields, the cells that `render` would not write, and the problems by field."""
    values: dict[str, Any] = {}
    unknown, problems = [], {}
    for cell in cells:
        key, field = _key(cell), _FIELD.match(cell)
        if key not in _READERS or key == "kind":
            unknown.append(cell)
        if key in _READERS:
            try:
                values[key] = _READERS[key](field[2].strip() if field else "")
            except ValueError as error:
                problems[key] = f"ignored `{cell}`: {error}"
                if key == "superseded":
                    values[key], problems[key] = True, f"ignored the date in `{cell}`: {error}"
    return values, unknown, problems


def _confidence(text: str) -> float:
    try:
        number = _CONFIDENCE_WORDS.get(text.lower()) or float(text.replace(",", ".").removesuffix("%"))
    except ValueError:
        number = math.nan
    if text.endswith("%"):
        number = round(number / 100, 12)
    if not 0 <= number <= 1:
        raise ValueError("it is not a number from 0 to 1")
    return number


def _source(text: str) -> str:
    return unescape(_inside(text) if _PART.fullmatch(text) else text)


def _superseded(text: str) -> date | bool:
    """The mark counts with or without a date."""
    if text.lower() in ("", *_YES, *_NO):
        return text.lower() not in _NO
    return read_day(text)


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
    "date": read_day,
    "until": clock.read_date,
    "because": lambda text: unescape(text) or None,
    "kind": _one_of(*KINDS),
    "rule": lambda text: _one_of(*_YES, *_NO)(text) in _YES,
    "origin": _one_of("extracted", "user", "synthesis"),
    "superseded": _superseded,
}
