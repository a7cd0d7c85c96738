"""Merges near-duplicates, amends outdated facts and ties related ones together."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

from extractor.core.dream_settings import MERGE, TEMPORAL_UPDATE
from extractor.core.records import Fact
from extractor.dream import pairs
from extractor.dream.asking import Asker, entry
from extractor.dream.night import Night
from extractor.dream.reading import TRIPLE, Item
from extractor.llm.protocol import Answer
from extractor.llm.schemas import TEXT, TEXTS, closed, list_of, one_of
from extractor.memory import links, store, word_index
from extractor.memory.links import CROSS_REFERENCE

STEP = "consolidate"
_KEY = "operations"
_KINDS = one_of([MERGE, TEMPORAL_UPDATE, CROSS_REFERENCE])
_SCHEMA = list_of(_KEY, closed({"kind": _KINDS, "ids": TEXTS, **TRIPLE, "reason": TEXT}))
_ANSWER_TOKENS = 6000
_NEIGHBOURS = 5
_MOST_LOOKED_UP = 200  # changed facts whose neighbours go ahead of the rest


def consolidate(night: Night, asker: Asker) -> str | None:
    """Returns why the step, or a part of it, was skipped. So do the other steps."""
    if not (answer := asker.stored(STEP)):
        suggested = [[step.fact for step in item.steps] for item in links.suggestions(night.db)]
        suggested = [group for group in suggested if night.hidden.isdisjoint(fact.id for fact in group)]
        if not (set(night.signals.changed) - night.hidden or suggested or night.plan.force):
            return "no fact has changed since the last dream"
        if len(list(islice(_newest_first(night), 2))) < 2:
            return "there are fewer than two current facts"
        if asker.is_embedded:
            return pairs.merge_pairs(
                night, asker, suggested, _newest_first(night) if night.plan.force else _changed(night)
            )
        answer = _ask(night, asker, suggested)
    if answer:
        _apply(asker, answer)
    return None


def _ask(night: Night, asker: Asker, suggested: Sequence[Sequence[Fact]]) -> Answer | None:
    near = (
        other
        for fact in islice(_changed(night), _MOST_LOOKED_UP)
        for other in word_index.nearest(night.db, fact.statement, [fact.scope], _NEIGHBOURS)
    )
    changed = set(night.signals.changed)
    entries = (
        entry(fact, fact.id in changed and "new", fact.origin == "user" and "the user's own")
        for fact in chain(*suggested, _changed(night), near, _newest_first(night))
        if _is_current(fact)
    )
    heading = "".join(f"Suggested for a merge: {' '.join(fact.id for fact in group)}\n" for group in suggested)
    return asker.ask_about(STEP, entries, _SCHEMA, _ANSWER_TOKENS, heading)


def _apply(asker: Asker, answer: Answer) -> None:
    shown, drafts = asker.shown(answer), asker.drafts()
    items = [Item(each, shown) for each in asker.read(answer, _KEY)]
    kinds = [(item.word("kind") or item.word("type"), item) for item in items]
    for kind, item in kinds:
        if kind in (MERGE, TEMPORAL_UPDATE):
            (drafts.merge if kind == MERGE else drafts.update)(item.facts("ids"), item.triple, item.reason)
    with asker.applying(answer, drafts=drafts) as operations:
        for suggestion in links.suggestions(operations.editor.db):
            if any(step.fact.id in shown for step in suggestion.steps):
                links.take_up(operations.editor, suggestion)
        for item in (item for kind, item in kinds if kind == CROSS_REFERENCE):
            facts = [fact for fact in item.facts("ids") if store.get(operations.editor.db, fact.id)]
            operations.link(CROSS_REFERENCE, facts, item.reason)


def _changed(night: Night) -> Iterator[Fact]:
    ids = (id for id in night.signals.changed if id not in night.hidden)
    return (fact for id in ids if (fact := store.get(night.db, id)) and _is_current(fact))


def _newest_first(night: Night) -> Iterator[Fact]:
    query = "SELECT * FROM facts WHERE status = 'active' AND origin != 'synthesis' ORDER BY number DESC"
    return (store.fact_from_row(row) for row in night.db.execute(query).fetchall() if row["id"] not in night.hidden)


def _is_current(fact: Fact) -> bool:
    return fact.status == "active" and fact.origin != "synthesis"
