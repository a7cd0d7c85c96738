"""Consolidation with the embedded model, which cannot read a memory: code finds likely pairs for the judge."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from extractor.core.dream_settings import MERGE
from extractor.core.records import Fact
from extractor.core.terminal import count
from extractor.core.words import terms
from extractor.dream.asking import Asker
from extractor.dream.material import likeness
from extractor.dream.night import Night
from extractor.memory import links, proposals, word_index
from extractor.verify.values import brings_new_values

_ALIKE = 0.5  # the cosine of two facts' words
_NEIGHBOURS = 4
_MOST_LOOKED_UP = 500
_MOST_PAIRS = 20  # about a minute on one core
_ONLY_MERGES = "with the embedded model, only merges are looked for"


def merge_pairs(night: Night, asker: Asker, suggested: Sequence[Sequence[Fact]], facts: Iterable[Fact]) -> str:
    chosen = list(islice(chain(suggested, _likely_pairs(night, facts)), _MOST_PAIRS))
    if night.plan.dry_run:
        night.report.previews.append(f"consolidate, {count(len(chosen), 'pair')} of facts, to the judge")
        return _ONLY_MERGES
    drafts = asker.drafts()
    for pair in chosen:
        drafts.merge(pair, None, "the judge reads them as saying the same", needs_proof=True)
    with asker.applying(drafts=drafts) as operations:
        for suggestion in links.suggestions(night.db):
            if [step.fact for step in suggestion.steps] in chosen:
                links.take_up(operations.editor, suggestion)
    return _ONLY_MERGES


def _likely_pairs(night: Night, facts: Iterable[Fact]) -> Iterator[list[Fact]]:
    """The most alike first, less those that code would not merge anyway."""
    found: dict[str, tuple[float, list[Fact]]] = {}
    for fact in islice(facts, _MOST_LOOKED_UP):
        for other in word_index.nearest(night.db, fact.statement, [fact.scope], _NEIGHBOURS):
            if other.id in night.hidden:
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
