"""Values as sets of readings, and numbers with their units: "300s" is "5 minutes", and "twenty-five" is 25."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Context, Decimal
from typing import Literal, NamedTuple

from extractor.core.language import Found, Token, is_unspaced

Reading = tuple[str, object]  # a dimension and an amount: ("seconds", 300), ("date", date(2026, 7, 15))
ValueKind = Literal["number", "identifier", "date", "time", "weekday", "month"]

_ONE_SIDED = ("unitless", "day of month")  # readings that only a vaguer value can bear out

_DAY = 86_400
_CURRENCIES = ("dollar", "euro", "pound", "yen", "rupee")
# Each unit's dimension and size. A year is both 365 days and 12 months; a kilobyte both 1000 and 1024 bytes.
_UNITS: dict[str, tuple[str, tuple[int | str, ...]]] = {
    "millisecond": ("seconds", ("0.001",)),
    "second": ("seconds", (1,)),
    "minute": ("seconds", (60,)),
    "hour": ("seconds", (3600,)),
    "day": ("seconds", (_DAY,)),
    "week": ("seconds", (7 * _DAY,)),
    "fortnight": ("seconds", (14 * _DAY,)),
    "month": ("seconds", (30 * _DAY,)),
    "year": ("seconds", (365 * _DAY, 360 * _DAY)),
    **{f"{prefix}byte": ("bytes", (1000**n, 1024**n)) for n, prefix in enumerate(("", "kilo", "mega", "giga", "tera"))},
    **{f"{prefix}bit": ("bits", (1000**n,)) for n, prefix in enumerate(("kilo", "mega", "giga"), 1)},
    "percent": ("share", ("0.01",)),
    "milligram": ("grams", ("0.001",)),
    "gram": ("grams", (1,)),
    "kilogram": ("grams", (1000,)),
    "millimetre": ("metres", ("0.001",)),
    "centimetre": ("metres", ("0.01",)),
    "metre": ("metres", (1,)),
    "kilometre": ("metres", (1000,)),
    "mile": ("metres", ("1609.344",)),
    "millilitre": ("litres", ("0.001",)),
    "litre": ("litres", (1,)),
    **{currency: (currency, (1,)) for currency in _CURRENCIES},
    "cent": ("cent", ("0.01",)),
}
_SYMBOLS = {"$": "dollar", "€": "euro", "£": "pound", "¥": "yen", "₹": "rupee"}
_GROUPED = re.compile(r"[1-9]\d{0,2}([., '])\d{2,3}(?:\1\d{2,3})*(?<=\d{3})(?:(?!\1)[.,](\d+))?")
_MAX_SPELLED = 10**12
_MAX_DIGITS = 24  # longer runs are serial numbers, compared as text


@dataclass(frozen=True, slots=True)
class Value:
    kind: ValueKind
    text: str
    start: int
    end: int
    means: frozenset[Reading]  # any one of these bears it out
    implies: frozenset[Reading] = frozenset()  # what else it bears out: a date implies its weekday
    unit: str = ""  # the dimension of a quantity
    loose: bool = False  # "one", "second", "today": often a manner of speaking, so never demanded

    def bears_out(self, claimed: "Value") -> bool:
        if self.loose and not self.unit and claimed.unit:  # "the second line" is not "two weeks"
            return False
        # Two quantities that both have units must agree in them: 5 minutes is not 5 seconds.
        agreed = any(dimension not in _ONE_SIDED for dimension, _ in claimed.means & self.means)
        return agreed or not claimed.means.isdisjoint(self.implies)


class _Word(NamedTuple):
    """One step of a quantity: a token, or a phrase from the lexicon."""

    text: str
    start: int
    end: int
    labels: frozenset[str]

    def labelled(self, label: str) -> list[str]:
        return sorted(each.partition(" ")[2] for each in self.labels if each.partition(" ")[0] == label)


def read_quantities(text: str, tokens: Sequence[Token], labelled: Sequence[Found]) -> Iterator[Value]:
    words = _words(text, tokens, labelled)
    index = 0
    while index < len(words):
        amounts, after = _amounts(text, words, index)
        if after > index:
            value, after = _quantity(text, words, index, after, amounts)
            yield value
        index = max(after, index + 1)


def _words(text: str, tokens: Sequence[Token], labelled: Sequence[Found]) -> list[_Word]:
    phrases = {found.first: found for found in labelled}
    words, index = [], 0
    while index < len(tokens):
        labels, _, last = phrases.get(index, Found(frozenset(), index, index + 1))
        start, end = tokens[index].start, tokens[last - 1].end
        if text[start:end] in _SYMBOLS:
            labels = frozenset({f"unit {_SYMBOLS[text[start:end]]}"})
        words.append(_Word(text[start:end], start, end, labels))
        index = last
    return words


def _next_to(text: str, words: Sequence[_Word], index: int) -> bool:
    """Whether the word at `index` follows the one before it with no punctuation between."""
    return 0 < index < len(words) and not text[words[index - 1].end : words[index].start].strip(" -*`")


def _amounts(text: str, words: Sequence[_Word], first: int) -> tuple[set[Decimal], int]:
    """What the number that begins at `first` may be, and the index after it."""
    if words[first].text[0].isdecimal():
        amounts = _written_amounts(words[first].text)
        if _next_to(text, words, first + 1) and (scale := words[first + 1].labelled("times")):
            scaled = {amount * Decimal(scale[0]) for amount in amounts}
            if not words[first + 1].labelled("unit"):
                return scaled, first + 2
        return amounts, first + 1
    total, group, index = Decimal(0), Decimal(0), first
    while index < len(words) and (index == first or _next_to(text, words, index)):
        number, scale = words[index].labelled("number"), words[index].labelled("times")
        if number and (not group or (group % 10 == 0 and Decimal(number[0]) < group)):
            group += Decimal(number[0])
        elif scale and (len(words[index].text) > 2 or is_unspaced(words[index].text)) and total < _MAX_SPELLED:
            size = Decimal(scale[0])
            total = (total + group or 1) * size if size > total else total + (group or 1) * size
            group = Decimal(0)
        else:
            break
        index += 1
    return {total + group}, index


def _written_amounts(digits: str) -> set[Decimal]:
    """Both readings: "1,900" may be nineteen hundred or 1.9. A version such as 1.2.3 is no amount."""
    amounts = set()
    if len(digits) > _MAX_DIGITS:
        return set()
    if grouped := _GROUPED.fullmatch(digits):
        whole = digits[: grouped.start(2)] if grouped[2] else digits
        amounts.add(Decimal(f"{re.sub(r'[^0-9]', '', whole) or 0}.{grouped[2] or 0}"))
    if re.fullmatch(r"\d+(?:[.,]\d+)?", digits) and not (grouped and digits.endswith("000")):
        amounts.add(Decimal(digits.replace(",", ".")))
    return amounts


def bare_number(digits: str) -> tuple[frozenset[Reading], frozenset[Reading]]:
    """What digits with no unit mean and imply."""
    return _bare(_written_amounts(digits), digits)


def _bare(amounts: set[Decimal], written: str) -> tuple[frozenset[Reading], frozenset[Reading]]:
    # Python 3.10 is not Python 3.1, so a decimal with no unit is compared as it was written.
    dotted = re.fullmatch(r"\d+(?:\.\d+){2,}|\d+\.\d0", written)
    means: set[Reading] = {("number", amount) for amount in amounts if not dotted or written.count(".") > 1}
    means |= {("digits", written)} if dotted or not amounts else set()
    implies: set[Reading] = {("unitless", amount) for amount in amounts}
    implies |= {("clock", (hour + half) % 24 * 60) for hour in amounts if hour <= 24 for half in (0, 12)}
    if re.fullmatch(r"\d+(?:[ ,]\d+)+", written):  # may be a list: "80,443"
        implies |= {("number", amount) for part in re.split("[ ,]", written) for amount in _written_amounts(part)}
    if version := re.fullmatch(r"(\d+\.\d+)\.\d+", written):
        implies |= bare_number(version[1])[0]
    if clock := re.fullmatch(r"(\d\d?)\.(\d\d)", written):
        implies |= {("clock", (int(clock[1]) + half) % 24 * 60 + int(clock[2])) for half in (0, 12)}
    return frozenset(means), frozenset(implies)


def _quantity(text: str, words: Sequence[_Word], first: int, after: int, amounts: set[Decimal]) -> tuple[Value, int]:
    number = words[first]
    units = words[after].labelled("unit") if _next_to(text, words, after) else []
    start, spelled = number.start, not number.text[0].isdecimal()
    if _next_to(text, words, first) and (before := [u for u in words[first - 1].labelled("unit") if u in _CURRENCIES]):
        scale = words[after].labelled("times") if units else []  # "$2m"
        amounts, after = {amount * Decimal(scale[0] if scale else 1) for amount in amounts}, after + bool(scale)
        units = before
    elif units:
        after += 1
    written = text[start : words[after - 1].end]
    vague = bool(number.labelled("loosely")) or (spelled and is_unspaced(written) and not units)
    if not units or not amounts:
        means, implies = _bare(amounts, written)
        return Value("number", written, start, words[after - 1].end, means, implies, loose=vague), after
    means, implies = _measured(amounts, units)
    if scale := words[after - 1].labelled("times"):  # "5m" is also five million
        means |= {("number", amount * Decimal(scale[0])) for amount in amounts}
    loose = spelled and amounts == {1}
    return Value("number", written, start, words[after - 1].end, means, implies, _UNITS[units[0]][0], loose), after


def _measured(amounts: set[Decimal], units: Sequence[str]) -> tuple[frozenset[Reading], frozenset[Reading]]:
    means: set[Reading] = set()
    implies: set[Reading] = set()
    for amount in amounts:
        for dimension, sizes in (_UNITS[unit] for unit in units):
            for size in map(Decimal, sizes):
                whole = amount * size
                means |= {(name, whole) for name in (_CURRENCIES if dimension == "cent" else (dimension,))}
                means |= {("unitless", amount), ("unitless", whole)}  # `timeout = 300` bears out "5 minutes"
                implies |= {("number", amount), ("number", whole)}
                if dimension == "seconds":
                    means.add(("unitless", whole * 1000))
                    implies.add(("clock", whole / 60))  # "14h"
                if amount % 1:  # "2.8 s" is a fair account of 2810 ms
                    means.add((f"about {dimension}", whole))
                if amount >= 1000:
                    implies |= {(f"about {dimension}", Context(digits).plus(whole)) for digits in (2, 3)}
    return frozenset(means), frozenset(implies)
