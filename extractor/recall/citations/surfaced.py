"""Recognising facts in what an agent read: lines of learned.md, search hits, and our own answers."""

import re
import sqlite3
from collections import defaultdict
from typing import NamedTuple

from extractor.core.records import Fact, Turn
from extractor.memory import store
from extractor.memory.markdown.escaping import unescape

_WORD = re.compile(r"[^\W_]+")


class Sighting(NamedTuple):
    fact: Fact
    by_id: bool  # only our own answers show ids


class FactSpotter:
    """Finds facts by their words in order, so brackets, bars, bullets and line numbers make no difference."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._ids: defaultdict[str, list[str]] = defaultdict(list)  # by the statement's words
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)  # of the statements that begin with a word
        query = "SELECT id, subject || ' ' || predicate || ' ' || object FROM facts WHERE status != 'pending'"
        for id, statement in db.execute(query):
            if words := _words(statement):
                self._ids[" ".join(words)].append(id)
                self._lengths[words[0]].add(len(words))

    def in_text(self, text: str, turn: Turn) -> list[Sighting]:
        """The facts in a text that the assistant read before `turn`, each once."""
        found: dict[str, Sighting] = {}
        for line in text.splitlines():
            for ids in self._statements(_words(unescape(line))):
                facts = (store.get(self._db, id) for id in ids)
                # A search may also hit the very conversation from which the fact was learned later.
                known = [fact for fact in facts if fact and (fact.origin == "user" or fact.day <= turn.day)]
                if fact := max(known, key=lambda fact: _likelihood(fact, line, turn), default=None):
                    found.setdefault(fact.id, Sighting(fact, fact.id in text))
        return list(found.values())

    def _statements(self, words: list[str]) -> list[list[str]]:
        """For each statement in a line, the ids of the facts that make it. The longest statement wins."""
        found, start = [], 0
        while start < len(words):
            lengths = sorted(self._lengths.get(words[start], ()), reverse=True)
            length = next((n for n in lengths if " ".join(words[start : start + n]) in self._ids), 0)
            if length:
                found.append(self._ids[" ".join(words[start : start + length])])
            start += length or 1
        return found


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _likelihood(fact: Fact, line: str, turn: Turn) -> tuple[bool, ...]:
    """Tells apart facts that say the same, in two projects or at two times."""
    return fact.id in line, bool(fact.source) and fact.source in line, fact.scope == turn.scope, fact.status == "active"
