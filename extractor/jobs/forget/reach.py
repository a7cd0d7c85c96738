"""Which fact or session a person means, and what has to go with it."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import get_args

from extractor.collect.transcripts import Transcripts
from extractor.core.errors import UsageError
from extractor.core.records import Citation, Fact, Status
from extractor.core.workspace import Workspace
from extractor.jobs.forget.traces import Traces, content_words
from extractor.memory import erasure, store
from extractor.recall.why import pick_fact

_SHORTEST_PREFIX = 6


@dataclass(slots=True)
class Reach:
    facts: dict[str, Fact]  # by id
    traces: Traces
    faint_traces: Traces  # also by the parts that other facts have: enough to tell the user, but not to erase
    session: str | None = None  # if it goes whole
    turns: dict[str, str] = field(default_factory=dict)  # by key, each one's SESSION:LINE
    citations: list[Citation] = field(default_factory=list)  # of facts that came with no evidence
    excerpts: set[str] = field(default_factory=set)  # keys of turns that stay, but saw a fact in a tool's result
    sessions: set[str] = field(default_factory=set)  # those that lose a turn, copies too
    similar: list[Fact] = field(default_factory=list)  # these stay, although they hold the same words

    @property
    def sources(self) -> list[str]:
        """Of its turns, by session and line."""
        return sorted(set(self.turns.values()), key=lambda source: (source.rpartition(":")[0], len(source), source))

    def include(self, other: "Reach") -> None:
        self.turns |= other.turns
        self.excerpts = (self.excerpts | other.excerpts) - self.turns.keys()
        self.sessions |= other.sessions


def named_fact(db: sqlite3.Connection, id_or_words: str) -> Fact:
    """An undone or reworded fact can be picked by its old words too, because the change log still has them."""
    try:
        return pick_fact(db, id_or_words)
    except UsageError:
        asked = set(content_words(id_or_words))

        def fits(fact: Fact) -> bool:
            return fact.id == id_or_words.strip() or (bool(asked) and asked <= set(content_words(fact.statement)))

        former = {fact.id: fact for fact in erasure.former_wordings(db) if fits(fact)}
        if len(former) != 1 or any(map(fits, store.facts(db, statuses=get_args(Status)))):
            raise
        id, fact = former.popitem()
        return store.get(db, id) or fact


def named_session(db: sqlite3.Connection, asked: str) -> str:
    asked, known = asked.strip(), _known_sessions(db)
    if asked in known:
        return asked
    fitting = sorted(each for each in known if len(asked) >= _SHORTEST_PREFIX and each.startswith(asked))
    if len(fitting) > 1:
        raise UsageError(f"{len(fitting)} sessions begin with {asked!r}, such as {fitting[0]}. Give the whole id.")
    if not fitting:
        raise UsageError(
            f"There is no session {asked!r} in the transcripts or the memory. A fact's `source` has the id before "
            "its colon; --sessions names transcripts that are kept elsewhere."
        )
    return fitting[0]


def reach_of_fact(db: sqlite3.Connection, fact: Fact) -> Reach:
    """The fact, what was made from it, and every turn that says it."""
    known = _AllFacts(db)
    merged = _merged_with(db, fact)
    stated = Traces(known.wordings(merged), known.shown_but(merged))
    sharing = _resting_on(db, _sources(store.quotes_of_facts(db, merged)))

    def goes_too(other: Fact) -> bool:
        if other.origin == "synthesis":
            return other.id in sharing or stated.are_in(_words(other))
        if known.is_shown(other):
            return False
        return stated.are_in(_words(other)) or (_is_merge(fact, other) and bool(stated.values_in(other.object)))

    ids = merged | store.ever_claiming(db, fact)
    others = [each for each in known.all if each.id in ids or (each.scope == fact.scope and goes_too(each))]
    reach = known.reach([fact, *others], Traces(known.wordings(ids), known.shown_but(ids)))
    reach.turns = _sources(store.quotes_of_facts(db, ids))
    reach.citations = [
        citation for each in known.wordings(ids) for citation in _citations(each) if not _has_any(citation, reach)
    ]
    for citation in reach.citations:
        reach.turns |= {key: source for key, source in _turns_of(db, citation.session) if cites(citation, source)}
    _add_replies(db, reach)
    _add_mentions(db, reach)
    return reach


def reach_of_session(workspace: Workspace, db: sqlite3.Connection, session: str) -> Reach:
    """Its turns, the facts that were first learned in it, and later turns that recalled those."""
    turns = dict(_turns_of(db, session))
    for turn in Transcripts(workspace, db).turns(turns):
        if turn.session != session:  # a fork or a resumed session begins with another's turns
            del turns[turn.key]
    turns |= _sources(store.quotes_of_sessions(db, [session]))
    known, sharing = _AllFacts(db), _resting_on(db, turns)
    facts = [
        fact
        for fact in known.all
        if any(citation.session == session for citation in _citations(fact))
        or (fact.id in sharing and fact.origin == "synthesis")
    ]
    ids = {fact.id for fact in facts}
    reach = known.reach(facts, Traces(known.wordings(ids), known.shown_but(ids)))
    reach.session, reach.turns = session, turns
    _add_mentions(db, reach)
    reach.sessions.add(session)
    return reach


def _known_sessions(db: sqlite3.Connection) -> set[str]:
    rows = db.execute("SELECT session FROM copies UNION SELECT key FROM forgotten WHERE kind = 'session'")
    cited = {citation.session for fact in _AllFacts(db).all for citation in _citations(fact)}
    return {session for (session,) in rows} | cited | store.quoted_sessions(db)


def cites(citation: Citation, source: str) -> bool:
    """`source` is one turn's SESSION:LINE."""
    session, _, line = source.rpartition(":")
    return session == citation.session and citation.covers(int(line))


class _AllFacts:
    """Every fact, in every wording that the store still has."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._current = {fact.id: fact for fact in store.facts(db, statuses=get_args(Status))}
        self._former = list(erasure.former_wordings(db))
        undone = {fact.id: fact for fact in reversed(self._former) if fact.id not in self._current}
        self.all = [*self._current.values(), *undone.values()]

    def wordings(self, ids: Collection[str]) -> list[Fact]:
        return [fact for fact in (*self._current.values(), *self._former) if fact.id in ids]

    def is_shown(self, fact: Fact) -> bool:
        return fact.id in self._current and fact.status in store.IN_FILE

    def shown_but(self, ids: Collection[str]) -> list[Fact]:
        return [f for f in self._current.values() if self.is_shown(f) and f.id not in ids and f.origin != "synthesis"]

    def reach(self, facts: list[Fact], traces: Traces) -> Reach:
        going = {fact.id: fact for fact in facts}
        faint = Traces(self.wordings(going))
        staying = (fact for fact in self._current.values() if fact.id not in going)
        return Reach(going, traces, faint, similar=[fact for fact in staying if faint.are_in(_words(fact))])


def _words(fact: Fact) -> str:
    return " ".join(f"{fact.statement} {fact.because or ''}".split())


def _citations(fact: Fact) -> Iterator[Citation]:
    for written in fact.source.split(";"):
        with suppress(ValueError):  # a person may give anything as a source
            yield Citation.parse(written)


def _merged_with(db: sqlite3.Connection, fact: Fact) -> set[str]:
    """Its id, and those of all that approved merges made one fact with it. A line of the user's goes only if named."""
    links = [
        {part, heir}
        for part, heir in store.merged(db).items()
        if heir == fact.id or ((taker := store.get(db, heir)) and taker.origin != "user")
    ]
    family = {fact.id}
    while more := {id for link in links if link & family for id in link} - family:
        family |= more
    return family


def _is_merge(one: Fact, other: Fact) -> bool:
    """A merged fact keeps the citations of those that it was made from."""
    ones, others = set(_citations(one)), set(_citations(other))
    return bool(ones and others) and (ones < others or others < ones)


def _has_any(citation: Citation, reach: Reach) -> bool:
    return any(cites(citation, source) for source in reach.turns.values())


def _sources(quotes: Iterable[store.Quote]) -> dict[str, str]:
    return {quote.turn_key: quote.source for quote in quotes}


def _resting_on(db: sqlite3.Connection, keys: Iterable[str]) -> set[str]:
    return {quote.fact_id for quote in store.quotes_of_turns(db, keys)}


def _turns_of(db: sqlite3.Connection, session: str) -> list[tuple[str, str]]:
    query = "SELECT key, session || ':' || line FROM copies JOIN turns ON copy = id WHERE session = ?"
    return [(key, source) for key, source in db.execute(query, (session,))]


def _add_replies(db: sqlite3.Connection, reach: Reach) -> None:
    """An assistant often says a part back."""
    rows = db.execute(
        f"""SELECT reply.key, session || ':' || reply.line, reply.text FROM turns AS cited
            JOIN copies ON id = cited.copy JOIN turns AS reply ON reply.copy = id AND reply.role = 'assistant'
            AND reply.line = (SELECT min(line) FROM turns WHERE copy = id AND line > cited.line)
            WHERE cited.key {store.AMONG} AND cited.role != 'assistant'""",
        (json.dumps([*reach.turns]),),
    )
    reach.turns |= {key: source for key, source, text in rows if reach.traces.values_in(text)}


def _add_mentions(db: sqlite3.Connection, reach: Reach) -> None:
    """What another session says by itself is no part of a forgotten session, unless it was recalled."""
    traces, recalled_in = reach.traces, None  # the copy in which a reply that saw the fact is going on
    rows = db.execute(
        "SELECT copy, key, session, line, role, text, excerpts FROM turns JOIN copies ON id = copy ORDER BY copy, line"
    )
    for copy, key, session, line, role, text, excerpts in rows:
        saw = bool(excerpts) and any(traces.are_in(seen) for _, seen in json.loads(excerpts))
        recalled = saw or (role == "assistant" and recalled_in == copy)
        recalled_in = copy if recalled else None
        says_it = (recalled or not reach.session) and traces.are_in(text)
        if key in reach.turns or says_it or (recalled and traces.answer_in(text)):
            reach.turns.setdefault(key, f"{session}:{line}")
        elif saw:
            reach.excerpts.add(key)
    if not reach.session:  # a quote outlives its transcript
        reach.turns |= _sources(quote for quote in store.all_quotes(db) if traces.are_in(quote.text))
    with_a_copy = db.execute(
        f"SELECT session FROM turns JOIN copies ON id = copy WHERE key {store.AMONG}", (json.dumps([*reach.turns]),)
    )
    reach.sessions = {session for (session,) in with_a_copy} | {citation.session for citation in reach.citations}
    reach.sessions |= {source.rpartition(":")[0] for source in reach.turns.values()}
