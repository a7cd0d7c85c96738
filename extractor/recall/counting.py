"""Counting recalls in transcripts. A fact is surfaced once and cited once at most in one reply, however long."""

import functools
import os
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from extractor.collect.messages import UNASKED
from extractor.collect.transcripts import Transcripts
from extractor.core import clock
from extractor.core.database import transaction
from extractor.core.records import Fact, Turn
from extractor.core.words import in_order
from extractor.core.workspace import Workspace
from extractor.memory import offers, store, usage
from extractor.memory.markdown.escaping import unescape
from extractor.memory.offers import Offer
from extractor.recall.cited import cited_facts

_MOST_SOUGHT = 25  # a result with more facts than this is a read of the file, and not a search for any of them
_HOOK_SLACK = timedelta(seconds=30)  # a prompt may be recorded only after all its hooks have run
_CONTEXT_TURNS = 12  # for a reply that runs past midnight


class Sighting(NamedTuple):
    fact: Fact
    by_id: bool  # only our own answers show ids


class FactSpotter:
    """Finds facts by their words in order, so brackets, bars, bullets and line numbers make no difference."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._ids: defaultdict[str, list[str]] = defaultdict(list)  # by the statement's words
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)  # of the statements that begin with a word
        for id, statement in usage.statements(db):
            if words := in_order(statement):
                self._ids[" ".join(words)].append(id)
                self._lengths[words[0]].add(len(words))

    def in_text(self, text: str, turn: Turn) -> list[Sighting]:
        """The facts in a text that the assistant read before `turn`, each once."""
        found: dict[str, Sighting] = {}
        for line in text.splitlines():
            for ids in self._statements(in_order(unescape(line))):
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


def _likelihood(fact: Fact, line: str, turn: Turn) -> tuple[bool, ...]:
    """Tells apart facts that say the same, in two projects or at two times."""
    return fact.id in line, bool(fact.source) and fact.source in line, fact.scope == turn.scope, fact.status == "active"


@dataclass(slots=True)
class _Exchange:
    question: list[Turn] = field(default_factory=list)
    reply: list[Turn] = field(default_factory=list)


def count_day(db: sqlite3.Connection, turns: Sequence[Turn]) -> None:
    """`turns` are grouped by session, in line order. Counting them again changes nothing."""
    _count(db, turns, functools.cache(lambda: FactSpotter(db)))


def bring_up_to_date(workspace: Workspace, db: sqlite3.Connection) -> list[str]:
    """Count the transcripts that are new or have grown, whatever was extracted. Returns what could not be read."""
    offers.take_in(workspace, db)
    if (earliest := usage.earliest_day(db)) is None:
        return []
    transcripts, today = Transcripts(workspace, db), clock.today(workspace.settings.timezone)
    scan = transcripts.scan(today, today)  # this also notes which days each transcript has
    due = _uncounted(db, earliest, today, scan.looked_in)
    if days := sorted({date.fromordinal(day) for _, _, day in due}):
        scan = transcripts.scan(days[0], today)
    spotter = functools.cache(lambda: FactSpotter(db))
    for day in days:
        _count(db, _with_context(transcripts, day), spotter)
    with transaction(db):
        db.executemany("INSERT OR REPLACE INTO recalls_counted SELECT id, ?2, ?3 FROM copies WHERE id = ?1", due)
    transcripts.prune()
    return scan.warnings + scan.errors


def _uncounted(db: sqlite3.Connection, first: date, last: date, roots: list[Path]) -> list[tuple[int, bytes, int]]:
    """Each copy, with its bookmark, and each of its days that may hold something new; oldest first."""
    rows = db.execute(
        "SELECT copies.id, copies.bookmark, day, path FROM copy_days JOIN copies ON copy_days.copy = copies.id "
        "JOIN sources ON source = sources.id LEFT JOIN recalls_counted AS counted ON counted.copy = copies.id "
        "WHERE day BETWEEN ? AND ? "
        "AND (last_day IS NULL OR day > last_day OR day = last_day AND counted.bookmark IS NOT copies.bookmark) "
        "ORDER BY day",
        (first.toordinal(), last.toordinal()),
    )
    folders = [os.path.normpath(root) for root in roots]  # a source of another run's --sessions is not read now
    return [row[:3] for row in rows if any(map(Path(os.fsdecode(row["path"])).is_relative_to, folders))]


def _with_context(transcripts: Transcripts, day: date) -> Iterator[Turn]:
    session = None
    for turn in transcripts.stream(day):
        if turn.session != session and turn.role == "assistant":
            yield from transcripts.before(turn, _CONTEXT_TURNS)
        session = turn.session
        yield turn


def _count(db: sqlite3.Connection, turns: Iterable[Turn], spotter: Callable[[], FactSpotter]) -> None:
    """Making the spotter reads every fact, so that is done only if something was recalled."""
    offered = functools.cache(functools.partial(offers.made_to, db))
    recalling = [
        each for each in _exchanges(turns) if any(_recalled(turn) or offered(turn.session) for turn in each.reply)
    ]
    for exchange in recalling:
        if any(map(_recalled, exchange.reply)):
            _count_exchange(db, exchange, spotter())
        _count_offers(db, exchange, offered(exchange.reply[0].session))


def _count_offers(db: sqlite3.Connection, exchange: _Exchange, offered: Sequence[Offer]) -> None:
    """A fact that came with a prompt is used if the reply to that prompt cites it."""
    if not exchange.question:
        return
    first, last = exchange.question[0].at - _HOOK_SLACK, exchange.reply[0].at
    due = {offer.fact: offer for offer in offered if not offer.in_brief and first <= offer.at <= last}
    question, said = "\n".join(turn.text for turn in exchange.question), ""
    for turn in exchange.reply if due else ():
        for fact in cited_facts(due, question, turn.text, said):
            with transaction(db):
                offers.mark_used(db, turn.session, due.pop(fact), turn.at)
                usage.add(db, fact, "cited", turn, sought=True)
        said = turn.text


def _exchanges(turns: Iterable[Turn]) -> Iterator[_Exchange]:
    for _, session in groupby(turns, key=lambda turn: turn.session):
        exchange = _Exchange()
        for turn in session:
            if turn.role != "assistant" and exchange.reply:
                yield exchange
                exchange = _Exchange()
            (exchange.reply if turn.role == "assistant" else exchange.question).append(turn)
        yield exchange


def _recalled(turn: Turn) -> list[str]:
    return [each.text for each in turn.excerpts if each.kind == "memory" and not each.text.startswith(UNASKED)]


def _count_exchange(db: sqlite3.Connection, exchange: _Exchange, spotter: FactSpotter) -> None:
    surfaced: dict[Fact, Turn] = {}
    cited: dict[Fact, Turn] = {}
    sought, calls = set[Fact](), Counter[Fact]()
    question, said = "\n".join(turn.text for turn in exchange.question), ""
    for turn in exchange.reply:
        for text in _recalled(turn):
            seen = spotter.in_text(text, turn)
            surfaced |= {fact: turn for fact, _ in seen if fact not in surfaced}
            sought.update(fact for fact, _ in seen if len(seen) <= _MOST_SOUGHT)
            calls.update(fact for fact, by_id in seen if by_id)
        if surfaced:
            cited |= {fact: turn for fact in cited_facts(surfaced, question, turn.text, said) if fact not in cited}
            said = turn.text
        else:  # what the assistant said before it looked did not come from the memory
            question += f"\n{turn.text}"
    with transaction(db):
        for fact, turn in surfaced.items():
            if usage.add(db, fact, "surfaced", turn, sought=fact in sought) and calls[fact]:
                usage.drop_answers(db, fact, turn.at, calls[fact])
        for fact, turn in cited.items():
            usage.add(db, fact, "cited", turn, sought=True)
