"""Finds patterns that facts of several subjects support."""

import sqlite3
from collections.abc import Iterable, Sequence
from itertools import chain, islice, zip_longest

from extractor.collect.transcripts import Transcripts
from extractor.core import clock
from extractor.core.records import Fact
from extractor.core.terminal import one_line
from extractor.core.words import likeness, terms
from extractor.dream.asking import TRIPLE, Asker, Item, entry, prompt
from extractor.dream.night import EARLY_REM, LATE_REM, LUCID, Night, recent_questions
from extractor.dream.report import COMMAND
from extractor.llm.prompts import TEXT, TEXTS, closed, list_of
from extractor.llm.protocol import Answer, Request, RequestFailed
from extractor.memory import store, word_index

STEP = "synthesize"
_KEY, _QUERIES = "patterns", "queries"
_SCHEMA = list_of(_KEY, closed({"ids": TEXTS, **TRIPLE, "reason": TEXT}))
_ANSWER_TOKENS, _QUERY_TOKENS = 3000, 1000  # on some models these include their thinking
_MOST_QUERIES = 6
_MOST_OF_A_SIGNAL = 10
_SIGNAL_CHARACTERS = 200
_SUBJECTS = "SELECT count(DISTINCT lower(subject)) FROM facts WHERE status = 'active' AND origin != 'synthesis'"
_NOT_EMBEDDED = "the embedded model finds no patterns"

# In maximal marginal relevance, the weight of relevance against variety.
_RELEVANCE, _RELEVANCE_FAR_APART = 0.7, 0.3
_POOL_PER_PICK = 3
_MOST_JOURNALS = 20

_LEAST_REPLAYED = """
    SELECT facts.*, coalesce(consolidation_count, 0) AS replayed,
        row_number() OVER (PARTITION BY scope, lower(subject) ORDER BY consolidation_count, number) AS in_subject
    FROM facts LEFT JOIN replays ON fact_id = id WHERE status = 'active' AND origin != 'synthesis'"""


def synthesize(night: Night, asker: Asker) -> str | None:
    if not (answer := asker.stored(STEP)):
        if asker.is_embedded:
            return _NOT_EMBEDDED
        if not (own := seeds(night)):
            return "no fact is about the topic" if night.plan.topic else "there is no current fact"
        if night.db.execute(_SUBJECTS).fetchone()[0] < 2:
            return "a pattern takes facts of two subjects"
        answer = ask(night, asker, pick(night, own, _queries(night, asker, own)))
    if answer:
        apply(night, asker, answer)
    return None


def ask(night: Night, asker: Asker, facts: Sequence[Fact]) -> Answer | None:
    known = night.db.execute(
        "SELECT * FROM facts WHERE origin = 'synthesis' AND status != 'archived' ORDER BY number DESC"
    )
    heading = f"Tonight's mode: {night.report.mode}\n"
    patterns = [store.fact_from_row(row).statement for row in known if row["id"] not in night.hidden]
    heading += _listed("Known patterns", patterns)
    heading += _listed("Topic", [night.plan.topic] if night.plan.topic else [])
    return asker.ask_about(STEP, map(entry, facts), _SCHEMA, _ANSWER_TOKENS, heading)


def apply(night: Night, asker: Asker, answer: Answer) -> None:
    shown, drafts = asker.shown(answer), asker.drafts()
    for item in (Item(each, shown) for each in asker.read(answer, _KEY)):
        drafts.synthesize(item.facts("ids"), item.triple, item.reason)
    with asker.applying(answer, *filter(None, [asker.stored(_QUERIES)]), drafts=drafts):
        note_replayed(night, shown)


def _queries(night: Night, asker: Asker, own: Sequence[Fact]) -> list[str]:
    """If this small call fails, that is an error, and the mode's own facts serve."""
    try:
        answer = asker.stored(_QUERIES) or asker.ask(_queries_request(night, own))
        found = asker.read(answer, _QUERIES, lambda query: isinstance(query, str)) if answer else []
    except RequestFailed as error:
        night.report.errors.append(f"{STEP}, its queries: {error}")
        return []
    return [query[:_SIGNAL_CHARACTERS] for query in found[:_MOST_QUERIES]]


def _queries_request(night: Night, own: Sequence[Fact]) -> Request:
    db, signals = night.db, night.signals
    new = filter(None, (store.get(db, id) for id in signals.changed[:_MOST_OF_A_SIGNAL] if id not in night.hidden))
    text = (
        f"Mode: {night.report.mode}\nDays since the memory changed: {signals.quiet_days}\n"
        f"Facts never replayed: {seldom_replayed(db)}\n"
        + _listed("Topic", [night.plan.topic] if night.plan.topic else [])
        + _listed("New facts", [fact.statement for fact in new])
        + _listed("New journal entries", journal_texts(night))
        + _listed("Recent questions", recent_questions(night.workspace, db, night.today))
        + _listed("Facts that the mode points to", [fact.statement for fact in own])
    )
    return Request(COMMAND, prompt(_QUERIES), text, _QUERY_TOKENS, list_of(_QUERIES, TEXT), note={"step": _QUERIES})


def _listed(title: str, texts: Sequence[str]) -> str:
    lines = "".join(f"- {one_line(text)[:_SIGNAL_CHARACTERS]}\n" for text in texts[:_MOST_OF_A_SIGNAL])
    return lines and f"{title}:\n{lines}"


def seeds(night: Night) -> list[Fact]:
    """The facts that the mode itself points to, the most fitting first."""
    mode, limit = night.report.mode, night.settings.synthesis_facts
    if mode == LUCID:
        return _found(night, [night.plan.topic or ""])
    if mode == EARLY_REM and (near := _found(night, journal_texts(night))):
        return near
    order = "in_subject, replayed, id" if mode == LATE_REM else "replayed, number"  # ids are as good as a shuffle
    rows = night.db.execute(f"{_LEAST_REPLAYED} ORDER BY {order} LIMIT ?", (limit + len(night.hidden),)).fetchall()
    return list(islice((store.fact_from_row(row) for row in rows if row["id"] not in night.hidden), limit))


def journal_texts(night: Night) -> list[str]:
    return [
        turn.text for turn in Transcripts(night.workspace, night.db).turns(night.signals.journals[-_MOST_JOURNALS:])
    ]


def seldom_replayed(db: sqlite3.Connection) -> int:
    query = "SELECT count(*) FROM facts WHERE status = 'active' AND id NOT IN (SELECT fact_id FROM replays)"
    number: int = db.execute(query).fetchone()[0]
    return number


def pick(night: Night, own: Sequence[Fact], queries: Sequence[str]) -> list[Fact]:
    limit = night.settings.synthesis_facts
    pool = _in_turn([own, _found(night, queries)])[: limit * _POOL_PER_PICK]
    return diverse(pool, limit, _RELEVANCE_FAR_APART if night.report.mode == LATE_REM else _RELEVANCE)


def diverse(best_first: Sequence[Fact], limit: int, relevance: float) -> list[Fact]:
    """Maximal marginal relevance: each pick is the best of the rest, less its likeness to what was picked."""
    words = [set(terms(fact.statement)) for fact in best_first]
    closest = dict.fromkeys(range(len(best_first)), 0.0)
    picked: list[Fact] = []
    while closest and len(picked) < limit:
        best = max(closest, key=lambda rank: relevance * (1 - rank / len(words)) - (1 - relevance) * closest[rank])
        picked.append(best_first[best])
        closest = {rank: max(was, likeness(words[rank], words[best])) for rank, was in closest.items() if rank != best}
    return picked


def note_replayed(night: Night, ids: Iterable[str]) -> None:
    night.db.executemany(
        """INSERT INTO replays VALUES (?, 1, ?) ON CONFLICT DO UPDATE
           SET consolidation_count = consolidation_count + 1, last_consolidated_at = excluded.last_consolidated_at""",
        [(id, clock.stamp(night.signals.now)) for id in ids],
    )


def _found(night: Night, texts: Sequence[str]) -> list[Fact]:
    limit = night.settings.synthesis_facts
    scopes = [scope for (scope,) in night.db.execute("SELECT DISTINCT scope FROM facts")]
    results = _in_turn([word_index.nearest(night.db, text, scopes, limit) for text in texts])
    return [fact for fact in results if fact.origin != "synthesis" and fact.id not in night.hidden]


def _in_turn(rankings: Sequence[Sequence[Fact]]) -> list[Fact]:
    """The first of each ranking, then the second of each, and so on, with no fact twice."""
    return list(dict.fromkeys(filter(None, chain(*zip_longest(*rankings)))))
