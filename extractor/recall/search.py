"""Recall: the facts that best answer a query."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from itertools import chain, zip_longest

from extractor.core import clock
from extractor.core.errors import UsageError
from extractor.core.records import Fact
from extractor.core.terminal import count
from extractor.memory import changes, store, vectors
from extractor.memory.embeddings import load_embedder
from extractor.memory.memory import Memory
from extractor.memory.selection import Selection, current_for, joined_numbers, last_number, with_id
from extractor.recall import meaning, ranking
from extractor.recall.answers import note_answer, unless_busy
from extractor.recall.keywords import LONGEST_QUERY, requests_in
from extractor.recall.ranking import Numbers

log = logging.getLogger(__name__)

_CANDIDATES = 48
_EMBEDDED_AT_ONCE = 2000  # some seconds' work. With more to do, a query does not wait
_MOST_SELECTIONS_KEPT = 16


class Search:
    """Keeps what it has loaded for the next query, until the facts change."""

    def __init__(self, memory: Memory) -> None:
        self._db, self._settings = memory.db, memory.workspace.settings
        self._signs = meaning.Signs(memory.db)
        self._last_change = -1
        self._end = 0  # above every fact's number, and so the length of the arrays
        self._eligible: dict[tuple[Selection, date], Numbers] = {}
        self._unembedded: list[int] = []

    def recall(self, query: str, selection: Selection, limit: int) -> list[Fact]:
        """Best first; none if nothing fits. They are counted as surfaced."""
        query = query.strip()
        if len(query) > LONGEST_QUERY:
            log.warning("Only the start and the last %s of the query are read.", count(LONGEST_QUERY, "character"))
        query = query.encode(errors="replace").decode()
        if not query:
            raise UsageError('The query is empty. Say what to look for, as in `extractor recall "staging port"`.')
        if limit < 1:
            raise UsageError(f"A limit of {limit} leaves no room for a fact. Give 1 or more.")
        self._reload_if_changed()
        if len(self._unembedded) <= _EMBEDDED_AT_ONCE:
            self.embed_some(_EMBEDDED_AT_ONCE)
        today = clock.today(self._settings.timezone)
        facts = with_id(self._db, query, selection, today) or self._answers(query, selection, today, limit)
        note_answer(self._db, facts)
        return facts

    def embed_some(self, most: int) -> bool:
        """Embed the newest facts that need it. Returns whether any were done."""
        self._reload_if_changed()
        if not self._unembedded or not (embedder := load_embedder(self._settings)):
            return False
        with unless_busy("The newest facts are matched by their words alone"):
            meaning.embed_facts(self._db, embedder, self._unembedded[:most])
            del self._unembedded[:most]
            return True
        return False

    def _reload_if_changed(self) -> None:
        if (latest := changes.latest(self._db)) == self._last_change:
            return
        is_first, self._last_change = self._last_change < 0, latest
        self._end = last_number(self._db) + 1
        self._eligible.clear()
        self._unembedded = vectors.missing(self._db) if self._settings.small_models else []
        if is_first and len(self._unembedded) > _EMBEDDED_AT_ONCE:
            log.warning(
                "%s are matched by their words alone until they are indexed. Run `extractor recall --index`.",
                count(len(self._unembedded), "fact"),
            )

    def _answers(self, query: str, selection: Selection, today: date, limit: int) -> list[Fact]:
        """The parts of a long query take turns, so that a pasted log does not drown the question beside it."""
        parts = dict.fromkeys([*requests_in(query), query[-LONGEST_QUERY:]])
        rankings = [self._best(part, selection, today, limit) for part in parts]
        return list(dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*rankings)))))[:limit]

    def _best(self, query: str, selection: Selection, today: date, limit: int) -> list[Fact]:
        """People ask in the words of what they last knew, so a replaced fact that fits leads to the current one."""
        if selection.as_of or selection.everything:
            return list(self._ranked(query, selection, today, limit))[:limit]
        found: dict[str, Fact] = {}
        for fact in self._ranked(query, replace(selection, with_replaced=True), today, limit):
            if current := current_for(self._db, fact, selection.visible, today):
                found.setdefault(current.id, current)
            if len(found) == limit:
                break
        return list(found.values())

    def _ranked(self, query: str, selection: Selection, today: date, limit: int) -> Iterable[Fact]:
        eligible = self._eligible_numbers(selection, today)
        if not len(eligible):
            return []
        matches = ranking.match(self._db, query, self._end)
        trusted = ranking.trust(query, matches)
        embedder = load_embedder(self._settings) if trusted else None
        query_meaning = meaning.embed(embedder, [query], [None])[0] if embedder else None
        rough = self._signs.cosines(query_meaning, self._end) * trusted if query_meaning else None
        numbers = ranking.shortlist(matches.coverage, rough, eligible, max(_CANDIDATES, 2 * limit))
        rows = vectors.facts_with_vectors(self._db, numbers, selection, today)
        return map(store.fact_from_row, ranking.rank(rows, matches, query_meaning, trusted))

    def _eligible_numbers(self, selection: Selection, today: date) -> Numbers:
        key = selection, today
        if key not in self._eligible:
            if len(self._eligible) >= _MOST_SELECTIONS_KEPT:
                self._eligible.clear()
            numbers = ranking.as_numbers(joined_numbers(self._db, selection, today))
            numbers.sort()
            self._eligible[key] = numbers[numbers < self._end]
        return self._eligible[key]
