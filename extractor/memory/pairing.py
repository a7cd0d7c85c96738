"""Tells which new lines of learned.md are edits of which vanished ones."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from extractor.core.records import Fact

_ALIKE = 0.6  # the share of words that an edit in place keeps, at least
_WORDS_COMPARED = 200


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    """A fact's line in the old or the new file."""

    fact: Fact
    line: str
    after: int | None  # the checksum of the line above


# What an edit leaves alone, surest first. A key of None matches nothing.
_KEYS: tuple[Callable[[Fact], Hashable], ...] = (
    lambda fact: (fact.statement, fact.source, fact.scope),
    lambda fact: fact.statement,
    lambda fact: (fact.source, fact.subject, fact.predicate),
    lambda fact: (fact.source, fact.subject, fact.object) if fact.object else None,
    lambda fact: (fact.source, fact.predicate, fact.object) if fact.object else None,
    lambda fact: (fact.scope, fact.subject, fact.predicate),
)


def pair(gone: Sequence[Entry], new: Sequence[Entry]) -> dict[Entry, Entry]:
    """Maps each new entry that is an edit to the entry that it was."""
    pairs: dict[Entry, Entry] = {}
    if gone:
        for key in _KEYS:
            _match(gone, new, pairs, lambda entry: key(entry.fact))  # noqa: B023 (used at once)
        _match(gone, new, pairs, lambda entry: (entry.after, entry.fact.source) if entry.fact.source else None)
        _match(gone, new, pairs, lambda entry: entry.fact.source or None, _are_alike)
        _match(gone, new, pairs, lambda entry: (entry.after,), _are_alike)
    return pairs


def _match(
    gone: Sequence[Entry],
    new: Sequence[Entry],
    pairs: dict[Entry, Entry],
    key: Callable[[Entry], Hashable],
    fits: Callable[[Fact, Fact], bool] = lambda old, new: True,
) -> None:
    taken = set(pairs.values())
    waiting: dict[Hashable, deque[Entry]] = defaultdict(deque)
    for entry in gone:
        if entry not in taken and (value := key(entry)) is not None:
            waiting[value].append(entry)
    for entry in new:
        if entry not in pairs and (queue := waiting.get(key(entry))) and fits(queue[0].fact, entry.fact):
            pairs[entry] = queue.popleft()


def _are_alike(old: Fact, new: Fact) -> bool:
    one, other = (fact.statement.casefold().split()[:_WORDS_COMPARED] for fact in (old, new))
    return SequenceMatcher(None, one, other).ratio() >= _ALIKE
