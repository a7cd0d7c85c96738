"""Merges near-duplicates, amends outdated facts and ties related ones together."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice

from extractor.core.records import Fact
from extractor.core.settings import MERGE, SYNTHESIS, TEMPORAL_UPDATE
from extractor.core.terminal import count
from extractor.core.words import likeness, terms
from extractor.dream.asking import TRIPLE, Asker, Item, entry
from extractor.dream.night import Night
from extractor.llm.prompts import TEXT, TEXTS, closed, list_of, one_of
from extractor.llm.protocol import Answer
from extractor.memory import proposals, store, word_index
from extractor.memory.proposals import CROSS_REFERENCE
from extractor.verify.values import brings_new_values

STEP = "consolidate"
_KEY = "operations"
_KINDS = MERGE, TEMPORAL_UPDATE, CROSS_REFERENCE
_FIELDS = {"ids": TEXTS, **TRIPLE, "reason": TEXT}
_SCHEMA = list_of(_KEY, closed({"kind": one_of(_KINDS), **_FIELDS}))
_JOINED_SCHEMA = list_of(_KEY, closed({"kind": one_of([*_KINDS, SYNTHESIS]), **_FIELDS}))
_RELATED = 0.25  # the cosine of two facts' words. The judge has seen each new fact's nearest already
_ANSWER_TOKENS = 6000
_NEIGHBOURS = 5
_MOST_LOOKED_UP = 200  # changed facts whose neighbours go ahead of the rest

_ALIKE = 0.5  # the cosine of two facts' words
_PAIR_NEIGHBOURS = 4
_MOST_PAIRED = 500
_MOST_PAIRS = 20  # about a minute on one core
_ONLY_MERGES = "with the embedded model, only merges are looked for"


Drafting = Callable[[Sequence[Fact], tuple[str, str, str] | None, str], None]


def consolidate(night: Night, asker: Asker) -> str | None:
    """Returns why the step, or a part of it, was skipped. So do the other steps."""
    if not (answer := asker.stored(STEP)):
        suggested = [[step.fact for step in item.steps] for item in proposals.suggested_merges(night.db)]
        suggested = [group for group in suggested if night.excluded.isdisjoint(fact.id for fact in group)]
        if not (set(night.signals.changed) - night.excluded or suggested or night.plan.force):
            return "no fact has changed since the last dream"
        if len(list(islice(_newest_first(night), 2))) < 2:
            return "there are fewer than two current facts"
        if asker.is_embedded:
            return _merge_pairs(night, asker, suggested, _newest_first(night) if night.plan.force else _changed(night))
        answer = _ask(night, asker, suggested)
    if answer:
        _apply(asker, answer)
    return None


def _ask(night: Night, asker: Asker, suggested: Sequence[Sequence[Fact]]) -> Answer | None:
    near = (other for fact in islice(_changed(night), _MOST_LOOKED_UP) for other in _near(night, fact))
    the_rest = _newest_first(night) if night.plan.force else ()
    changed = set(night.signals.changed)
    entries = (
        entry(fact, fact.id in changed and "new", fact.origin == "user" and "the user's own")
        for fact in chain(*suggested, _changed(night), near, the_rest)
        if _is_current(fact)
    )
    heading = "".join(f"Suggested for a merge: {' '.join(fact.id for fact in group)}\n" for group in suggested)
    if night.is_joined:
        return asker.ask_about(STEP, entries, _JOINED_SCHEMA, _ANSWER_TOKENS, heading, prompt="joined")
    return asker.ask_about(STEP, entries, _SCHEMA, _ANSWER_TOKENS, heading)


def _near(night: Night, fact: Fact) -> list[Fact]:
    own, found = set(terms(fact.statement)), word_index.nearest(night.db, fact.statement, [fact.scope], _NEIGHBOURS)
    return [other for other in found if likeness(own, set(terms(other.statement))) >= _RELATED]


def _apply(asker: Asker, answer: Answer) -> None:
    shown, drafts = asker.shown(answer), asker.drafts()
    items = [Item(each, shown) for each in asker.read(answer, _KEY)]
    kinds = [(item.word("kind") or item.word("type"), item) for item in items]
    drafting: dict[str, Drafting] = {MERGE: drafts.merge, TEMPORAL_UPDATE: drafts.update, SYNTHESIS: drafts.synthesize}
    for kind, item in kinds:
        if kind in drafting:
            drafting[kind](item.facts("ids"), item.triple, item.reason)
    with asker.applying(answer, drafts=drafts) as operations:
        for suggestion in proposals.suggested_merges(operations.editor.db):
            if any(step.fact.id in shown for step in suggestion.steps):
                proposals.take_up(operations.editor.db, operations.editor.run, suggestion)
        for item in (item for kind, item in kinds if kind == CROSS_REFERENCE):
            facts = [fact for fact in item.facts("ids") if store.get(operations.editor.db, fact.id)]
            operations.link(CROSS_REFERENCE, facts, item.reason)


def _changed(night: Night) -> Iterator[Fact]:
    ids = (id for id in night.signals.changed if id not in night.excluded)
    return (fact for id in ids if (fact := store.get(night.db, id)) and _is_current(fact))


def _newest_first(night: Night) -> Iterator[Fact]:
    return (fact for fact in store.newest_current(night.db) if fact.id not in night.excluded)


def _is_current(fact: Fact) -> bool:
    return fact.status == "active" and fact.origin != "synthesis"


# The embedded model cannot read a memory, so with it code finds likely pairs, and the judge decides.


def _merge_pairs(night: Night, asker: Asker, suggested: Sequence[Sequence[Fact]], facts: Iterable[Fact]) -> str:
    chosen = list(islice(chain(suggested, _likely_pairs(night, facts)), _MOST_PAIRS))
    if night.plan.dry_run:
        night.report.would_send.append(f"consolidate, {count(len(chosen), 'pair')} of facts, to the judge")
        return _ONLY_MERGES
    drafts = asker.drafts()
    for pair in chosen:
        drafts.merge(pair, None, "the judge reads them as saying the same", needs_proof=True)
    with asker.applying(drafts=drafts) as operations:
        for suggestion in proposals.suggested_merges(night.db):
            if [step.fact for step in suggestion.steps] in chosen:
                proposals.take_up(operations.editor.db, operations.editor.run, suggestion)
    return _ONLY_MERGES


def _likely_pairs(night: Night, facts: Iterable[Fact]) -> Iterator[list[Fact]]:
    """The most alike first, less those that code would not merge anyway."""
    found: dict[str, tuple[float, list[Fact]]] = {}
    for fact in islice(facts, _MOST_PAIRED):
        for other in word_index.nearest(night.db, fact.statement, [fact.scope], _PAIR_NEIGHBOURS):
            if other.id in night.excluded:
                continue
            pair = sorted((fact, other), key=lambda each: (each.day, each.id))
            score = likeness(*(set(terms(each.statement)) for each in pair))
            if other.id != fact.id and other.origin != "synthesis" and score >= _ALIKE and _could_merge(pair):
                found[proposals.item_id(MERGE, (each.id for each in pair))] = score, pair
    ranked = sorted(found.items(), key=lambda item: -item[1][0])
    return (pair for item, (_, pair) in ranked if not proposals.was_made(night.db, item))


def _could_merge(pair: Sequence[Fact]) -> bool:
    shorter, fuller = sorted(pair, key=lambda fact: len(fact.statement))
    return any(fact.origin != "user" for fact in pair) and not brings_new_values(shorter, fuller)
