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


# What an edit leaves alone, surest first, given a fact and the line above it. A key of None matches nothing.
Key = Callable[[Fact, int | None], Hashable]
_SURE_KEYS: tuple[Key, ...] = (
    lambda fact, _: (fact.statement, fact.source, fact.scope),
    lambda fact, _: fact.statement,
    lambda fact, _: (fact.source, fact.subject, fact.predicate),
    lambda fact, _: (fact.source, fact.subject, fact.object) if fact.object else None,
    lambda fact, _: (fact.source, fact.predicate, fact.object) if fact.object else None,
    lambda fact, _: (fact.scope, fact.subject, fact.predicate),
    lambda fact, above: (above, fact.source) if fact.source else None,
)
_WEAK_KEYS: tuple[Key, ...] = (lambda fact, _: fact.source or None, lambda _, above: (above,))


def pair(gone: Sequence[Entry], new: Sequence[Entry]) -> dict[Entry, Entry]:
    """Maps each new entry that is an edit to the entry that it was."""
    pairs: dict[Entry, Entry] = {}
    if gone:
        by_line = {entry.line: entry for entry in gone}  # an item that has only gained lines
        pairs = {each: by_line.pop(first) for each in new if (first := each.line.splitlines()[0]) in by_line}
        for key in _SURE_KEYS:
            pairs |= _match(gone, new, pairs, key, must_be_alike=False)
        for key in _WEAK_KEYS:
            pairs |= _match(gone, new, pairs, key, must_be_alike=True)
    return pairs


def _match(
    gone: Sequence[Entry], new: Sequence[Entry], paired: dict[Entry, Entry], key: Key, *, must_be_alike: bool
) -> dict[Entry, Entry]:
    """More pairs, of entries that have the same key. Several with one key are paired in order."""
    taken, pairs = set(paired.values()), {}
    waiting: dict[Hashable, deque[Entry]] = defaultdict(deque)
    for entry in gone:
        if entry not in taken and (value := key(entry.fact, entry.after)) is not None:
            waiting[value].append(entry)
    for entry in new:
        queue = entry not in paired and waiting.get(key(entry.fact, entry.after))
        if queue and (not must_be_alike or _are_alike(queue[0].fact, entry.fact)):
            pairs[entry] = queue.popleft()
    return pairs


def _are_alike(old: Fact, new: Fact) -> bool:
    one, other = (fact.statement.casefold().split()[:_WORDS_COMPARED] for fact in (old, new))
    return SequenceMatcher(None, one, other).ratio() >= _ALIKE
