"""Looks for a fact's numbers, versions, identifiers and names in the turns, by value: 300s is 5 minutes."""

import datetime as dt
import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property, lru_cache

from extractor.core.language import Language, Token, detect, tokenize
from extractor.core.records import Fact, Turn
from extractor.core.words import normalize, squash
from extractor.verify import dates, quantities
from extractor.verify.quantities import Value

_CHUNK = re.compile(r"[A-Za-z0-9_]+(?:[-./@:+]{1,3}[A-Za-z0-9_]+)*")
_HEX = re.compile(r"\A(?=\D*\d)(?=[^a-f]*[a-f]\D*\d|.*[a-f]{3})[0-9a-f-]{7,}")
# An underscore, a host or file name, an address, a path of three parts, or letters run into a digit.
_CODE_LIKE = re.compile(r"[^_]_[^_]|[A-Za-z]{2}\.[A-Za-z]{2}|@|[A-Za-z]/\w{1,40}/|^[A-Za-z][A-Za-z-]*\d")
_VERSION = re.compile(r"[vV]\d+(?:\.\d+)*")

_CAPITALISED = re.compile(r"\b(?=[a-z]{0,20}[A-Z])[A-Za-z]{3,60}\b", re.ASCII)
_PATH_PARTS = re.compile(r"[/:@]")
_COUNTABLE = 12  # a reader may have counted this many things in a list
_LANGUAGE_SAMPLE = 200  # tokens


def read_values(text: str, tokens: Sequence[Token], language: Language, day: dt.date) -> list[Value]:
    """The values in normalized text that was said on `day`, in order. No two overlap."""
    labelled = language.values.find(tokens)
    found: list[Value] = []
    taken = bytearray(len(text))
    for value in (
        *_identifiers(text),
        *dates.read_dates(text, tokens, labelled, day),
        *quantities.read_quantities(text, tokens, labelled),
        *dates.read_bare_names(tokens, labelled, day),
    ):
        if not any(taken[value.start : value.end]):
            taken[value.start : value.end] = b"\1" * (value.end - value.start)
            found.append(value)
    return sorted(found, key=lambda value: value.start)


def _identifiers(text: str) -> Iterator[Value]:
    for match in _CHUNK.finditer(text):
        chunk = match[0]
        if _VERSION.fullmatch(chunk):
            yield Value("number", chunk, *match.span(), *quantities.bare_number(chunk[1:]))
        elif _CODE_LIKE.search(chunk) or _HEX.fullmatch(chunk):
            numbers = (quantities.bare_number(number)[0] for number in re.findall(r"\d+(?:\.\d+)*", chunk))
            implied = frozenset[tuple[str, object]]().union(*numbers)
            implied |= {("identifier", squash(part)) for part in (chunk.removesuffix("s"), *re.split("[/:@]", chunk))}
            yield Value("identifier", chunk, *match.span(), frozenset({("identifier", squash(chunk))}), implied)


@lru_cache(maxsize=4096)
def values_in(text: str, day: dt.date) -> tuple[Value, ...]:
    """Their offsets are those in `normalize(text)`."""
    text = normalize(text)
    tokens = tokenize(text)
    return tuple(read_values(text, tokens, detect(tokens[:_LANGUAGE_SAMPLE]), day))


def stated_values(text: str, day: dt.date) -> list[Value]:
    """Without manners of speaking, such as "one" and "second"."""
    return [value for value in values_in(text, day) if not value.loose]


def names_in(text: str) -> list[str]:
    """Words with a capital. The first word may have one for being first."""
    return [match[0] for match in _CAPITALISED.finditer(text) if match.start() or not match[0].istitle()]


class Said:
    """What some turns and their tool results hold."""

    def __init__(self, turns: Sequence[Turn]) -> None:
        self._texts = [(text, turn.day) for turn in turns for text in (turn.text, *tool_results([turn]))]
        self._texts += {(turn.scope, turn.day) for turn in turns}

    @cached_property
    def values(self) -> list[Value]:
        return [value for text, day in self._texts for value in values_in(text, day)]

    @cached_property
    def _lower(self) -> str:
        return normalize("\n".join(text for text, _ in self._texts)).casefold()

    def has(self, value: Value) -> bool:
        if value.kind == "identifier":
            return all(map(self.spells, filter(squash, _PATH_PARTS.split(value.text))))
        implied = (dates.implied_days(text, day) for text, day in self._texts if value.kind == "date")
        return any(own.bears_out(value) for own in self.values) or any(value.means & days for days in implied)

    def spells(self, name: str) -> bool:
        """With any separators, or none: "Wi-Fi" for `wifi`, "pool size" for `pool_size`."""
        letters = r"[\W_]{0,3}".join(map(re.escape, squash(name).removesuffix("s") or squash(name)))
        return bool(re.search(rf"(?<![a-z0-9]){letters}s?(?![a-z0-9])", self._lower))

    def contradicts(self, value: Value) -> bool:
        """Whether a value that they lack is surely wrong: they give others of its kind, and none leads to it."""
        rivals = [own for own in self.values if own.kind == value.kind and not own.loose]
        if value.kind != "number" or not any(map(str.isdecimal, value.text)):
            return False
        amounts = list(_amounts([value]))
        counted = not value.unit and any(amount <= _COUNTABLE and amount % 1 == 0 for amount in amounts)
        rounded = any(_rounds_to(own, amount) for own in _amounts(rivals) for amount in amounts)
        return bool(rivals) and not counted and not rounded


def tool_results(turns: Iterable[Turn]) -> list[str]:
    return [excerpt.text for turn in turns for excerpt in turn.excerpts if excerpt.kind == "tool"]


def brings_new_values(new: Fact, known: Fact) -> bool:
    """Whether it has an amount, a date or a version that the known fact lacks. Then it is no repeat of that."""
    theirs = values_in(f"{known.statement} {known.because or ''}", known.day)
    ours = (value for value in stated_values(new.statement, new.day) if _is_numeric(value))
    return any(not any(own.bears_out(value) for own in theirs) for value in ours)


def has_other_values(new: Fact, known: Fact) -> bool:
    """Then it is never folded: it brings a new amount, or is the same words with another value or name in one place."""
    ours, theirs = spelled_as_in(new.object, known.object, new.day).split(), normalize(known.object).split()
    if len(ours) != len(theirs) or (squash(new.subject), squash(new.predicate)) != (
        squash(known.subject),
        squash(known.predicate),
    ):
        return brings_new_values(new, known)
    changed = [pair for pair in zip(ours, theirs, strict=True) if not _is_one_name(*pair)]
    are_values = all(stated_values(word, new.day) or names_in(f"- {word}") for pair in changed for word in pair)
    return (bool(changed) and are_values) or brings_new_values(new, known)


def spelled_as_in(text: str, other: str, day: dt.date) -> str:
    """With equal values spelled as the other text has them. To a small model, 300s contradicts 5 minutes."""
    theirs, spelled = stated_values(other, day), normalize(text)
    for value in reversed(stated_values(text, day)):
        equal = [own.text for own in theirs if own.kind == value.kind and own.bears_out(value)]
        if equal and value.text not in equal:
            spelled = spelled[: value.start] + equal[0] + spelled[value.end :]
    return spelled


def have_rival_values(one: Fact, other: Fact) -> bool:
    """Whether each has a value that the other lacks. Two days in the past are no rivals: things happen twice."""
    return brings_new_values(one, other) and brings_new_values(other, one) and not (_is_past(one) and _is_past(other))


def differ_only_in_a_value(one: Fact, other: Fact) -> bool:
    """As "port 8080" and "port 8443" do, said of the same subject in the same words."""
    return _without_values(one) == _without_values(other) and have_rival_values(one, other)


def _is_one_name(one: str, other: str) -> bool:
    """In any case and punctuation, or nearly so: Postgres is PostgreSQL."""
    shorter, longer = sorted((squash(one), squash(other)), key=len)
    return shorter == longer or (longer.isalpha() and longer.startswith(shorter) and len(shorter) >= 0.75 * len(longer))


def _is_past(fact: Fact) -> bool:
    readings = (reading for value in stated_values(fact.object, fact.day) for _, reading in value.means)
    days = [day for day in readings if isinstance(day, dt.date)]
    return bool(days) and min(days, key=lambda day: abs(day - fact.day)) <= fact.day


def _without_values(fact: Fact) -> tuple[str, ...]:
    rest = normalize(fact.object)
    for value in reversed(stated_values(fact.object, fact.day)):
        if value.kind != "identifier":
            rest = rest[: value.start] + rest[value.end :]
    return squash(fact.subject), squash(fact.predicate), squash(rest)


def _is_numeric(value: Value) -> bool:
    return value.kind != "identifier" or any(map(str.isdecimal, value.text))


def _amounts(values: Iterable[Value]) -> Iterator[Decimal]:
    readings = (reading for value in values for reading in value.means | value.implies)
    return (amount for name, amount in readings if name == "number" and isinstance(amount, Decimal))


def _rounds_to(exact: Decimal, rough: Decimal) -> bool:
    """35.2 does to 35, and 1,033 to 1,000. 450 does not to 300, nor 7003 to 7002."""
    last_digit = Decimal(1).scaleb(int(rough.normalize().as_tuple().exponent))
    return 0 < abs(exact - rough) < last_digit and abs(exact - rough) <= rough / 10
