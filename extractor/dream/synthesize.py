"""Finds patterns that facts of several subjects support."""

from collections.abc import Sequence
from itertools import chain, zip_longest

from extractor.collect.transcripts import Transcripts
from extractor.core.records import Fact
from extractor.core.terminal import one_line
from extractor.core.words import likeness, terms
from extractor.dream.asking import TRIPLE, Asker, Item, Question, entry
from extractor.dream.night import EARLY_REM, LATE_REM, LUCID, Night, recent_questions
from extractor.llm.prompts import TEXT, TEXTS, closed, list_of
from extractor.llm.protocol import Answer, RequestFailed
from extractor.memory import standings, store, word_index

STEP = "synthesize"
_KEY, _QUERIES = "patterns", "queries"
_SCHEMA = list_of(_KEY, closed({"ids": TEXTS, **TRIPLE, "reason": TEXT}))
_ANSWER_TOKENS, _QUERY_TOKENS = 3000, 1000  # on some models these include their thinking
_MOST_QUERIES = 6
_MOST_OF_A_SIGNAL = 10
_SIGNAL_CHARACTERS = 200
_NOT_EMBEDDED = "the embedded model finds no patterns"

# In maximal marginal relevance, the weight of relevance against variety.
_RELEVANCE, _RELEVANCE_FAR_APART = 0.7, 0.3
_POOL_PER_PICK = 3
_MOST_JOURNALS = 20


def synthesize(night: Night, asker: Asker) -> str | None:
    if not (answer := asker.stored(STEP)):
        if asker.is_embedded:
            return _NOT_EMBEDDED
        if night.is_joined:
            return "patterns were looked for in the same request as merges"
        if not (own := _facts_of_the_mode(night)):
            return "no fact is about the topic" if night.plan.topic else "there is no current fact"
        if store.count_subjects(night.db) < 2:
            return "a pattern takes facts of two subjects"
        answer = _ask(night, asker, _pick(night, own, _queries(night, asker, own)))
    if answer:
        _apply(night, asker, answer)
    return None


def _ask(night: Night, asker: Asker, facts: Sequence[Fact]) -> Answer | None:
    heading = f"Tonight's mode: {night.report.mode}\n"
    patterns = [fact.statement for fact in store.syntheses(night.db) if fact.id not in night.excluded]
    heading += _listed("Known patterns", patterns)
    heading += _listed("Topic", [night.plan.topic] if night.plan.topic else [])
    return asker.ask_about(STEP, map(entry, facts), _SCHEMA, _ANSWER_TOKENS, heading)


def _apply(night: Night, asker: Asker, answer: Answer) -> None:
    shown, drafts = asker.shown(answer), asker.drafts()
    for item in (Item(each, shown) for each in asker.read(answer, _KEY)):
        drafts.synthesize(item.facts("ids"), item.triple, item.reason)
    with asker.applying(answer, *filter(None, [asker.stored(_QUERIES)]), drafts=drafts):
        standings.note_replayed(night.db, shown, night.signals.now)


def _queries(night: Night, asker: Asker, own: Sequence[Fact]) -> list[str]:
    """If this small call fails, that is an error, and the mode's own facts serve."""
    try:
        answer = asker.stored(_QUERIES) or asker.ask(_queries_question(night, own))
        found = asker.read(answer, _QUERIES, lambda query: isinstance(query, str)) if answer else []
    except RequestFailed as error:
        night.report.errors.append(f"{STEP}, its queries: {error}")
        return []
    return [query[:_SIGNAL_CHARACTERS] for query in found[:_MOST_QUERIES]]


def _queries_question(night: Night, own: Sequence[Fact]) -> Question:
    db, signals = night.db, night.signals
    new = filter(None, (store.get(db, id) for id in signals.changed[:_MOST_OF_A_SIGNAL] if id not in night.excluded))
    text = (
        f"Mode: {night.report.mode}\nDays since the memory changed: {signals.quiet_days}\n"
        f"Facts never replayed: {standings.count_never_replayed(db)}\n"
        + _listed("Topic", [night.plan.topic] if night.plan.topic else [])
        + _listed("New facts", [fact.statement for fact in new])
        + _listed("New journal entries", _journal_texts(night))
        + _listed("Recent questions", recent_questions(night.workspace, db, night.today))
        + _listed("Facts that the mode points to", [fact.statement for fact in own])
    )
    return Question(_QUERIES, text, list_of(_QUERIES, TEXT), _QUERY_TOKENS)


def _listed(title: str, texts: Sequence[str]) -> str:
    lines = "".join(f"- {one_line(text)[:_SIGNAL_CHARACTERS]}\n" for text in texts[:_MOST_OF_A_SIGNAL])
    return lines and f"{title}:\n{lines}"


# What it looks at: the mode's own facts and the queries' results, picked for variety.


def _facts_of_the_mode(night: Night) -> list[Fact]:
    """The facts that the mode itself points to, the most fitting first."""
    mode, limit = night.report.mode, night.settings.synthesis_facts
    if mode == LUCID:
        return _found(night, [night.plan.topic or ""])
    if mode == EARLY_REM and (near := _found(night, _journal_texts(night))):
        return near
    least = standings.least_replayed(night.db, limit + len(night.excluded), across_subjects=mode == LATE_REM)
    return [fact for fact in least if fact.id not in night.excluded][:limit]


def _journal_texts(night: Night) -> list[str]:
    return [
        turn.text for turn in Transcripts(night.workspace, night.db).turns(night.signals.journals[-_MOST_JOURNALS:])
    ]


def _pick(night: Night, own: Sequence[Fact], queries: Sequence[str]) -> list[Fact]:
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


def _found(night: Night, texts: Sequence[str]) -> list[Fact]:
    limit = night.settings.synthesis_facts
    scopes = store.all_scopes(night.db)
    results = _in_turn([word_index.nearest(night.db, text, scopes, limit) for text in texts])
    return [fact for fact in results if fact.origin != "synthesis" and fact.id not in night.excluded]


def _in_turn(rankings: Sequence[Sequence[Fact]]) -> list[Fact]:
    """The first of each ranking, then the second of each, and so on, with no fact twice."""
    return list(dict.fromkeys(filter(None, chain(*zip_longest(*rankings)))))
