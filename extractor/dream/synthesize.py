"""Finds patterns that facts of several subjects support."""

from collections.abc import Sequence

from extractor.core.records import Fact
from extractor.dream import material
from extractor.dream.asking import Asker, entry, prompt
from extractor.dream.night import Night
from extractor.dream.plan import COMMAND
from extractor.dream.reading import TRIPLE, Item
from extractor.dream.signals import recent_questions
from extractor.llm.protocol import Answer, Request, RequestFailed
from extractor.llm.schemas import TEXT, TEXTS, closed, list_of
from extractor.memory import store
from extractor.memory.listing import one_line

STEP = "synthesize"
_KEY, _QUERIES = "patterns", "queries"
_SCHEMA = list_of(_KEY, closed({"ids": TEXTS, **TRIPLE, "reason": TEXT}))
_ANSWER_TOKENS, _QUERY_TOKENS = 3000, 1000  # on some models these include their thinking
_MOST_QUERIES = 6
_MOST_OF_A_SIGNAL = 10
_SIGNAL_CHARACTERS = 200
_SUBJECTS = "SELECT count(DISTINCT lower(subject)) FROM facts WHERE status = 'active' AND origin != 'synthesis'"
_NOT_EMBEDDED = "the embedded model finds no patterns"


def synthesize(night: Night, asker: Asker) -> str | None:
    if not (answer := asker.stored(STEP)):
        if asker.is_embedded:
            return _NOT_EMBEDDED
        if not (own := material.seeds(night)):
            return "no fact is about the topic" if night.plan.topic else "there is no current fact"
        if night.db.execute(_SUBJECTS).fetchone()[0] < 2:
            return "a pattern takes facts of two subjects"
        answer = ask(night, asker, material.pick(night, own, _queries(night, asker, own)))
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
        material.note_replayed(night, shown)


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
        f"Facts never replayed: {material.seldom_replayed(db)}\n"
        + _listed("Topic", [night.plan.topic] if night.plan.topic else [])
        + _listed("New facts", [fact.statement for fact in new])
        + _listed("New journal entries", material.journal_texts(night))
        + _listed("Recent questions", recent_questions(night.workspace, db, night.today))
        + _listed("Facts that the mode points to", [fact.statement for fact in own])
    )
    return Request(COMMAND, prompt(_QUERIES), text, _QUERY_TOKENS, list_of(_QUERIES, TEXT), note={"step": _QUERIES})


def _listed(title: str, texts: Sequence[str]) -> str:
    lines = "".join(f"- {one_line(text)[:_SIGNAL_CHARACTERS]}\n" for text in texts[:_MOST_OF_A_SIGNAL])
    return lines and f"{title}:\n{lines}"
