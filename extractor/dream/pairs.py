"""Consolidation in steps that the embedded model can manage: code finds likely pairs, and it says one word of each."""

import json
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from extractor.core.dream_settings import MERGE
from extractor.core.prompts import load_prompt
from extractor.core.records import Fact
from extractor.core.terminal import count
from extractor.dream import wording
from extractor.dream.asking import Asker
from extractor.dream.material import likeness
from extractor.dream.night import Night
from extractor.dream.plan import COMMAND
from extractor.llm.protocol import Request
from extractor.memory import links, proposals
from extractor.memory.listing import one_line
from extractor.search import words

_LABELS = ("same", "update", "both")
SURE_OF_SAME = 0.4  # of the probability
_ALIKE = 0.5  # the cosine of two facts' words
_NEIGHBOURS = 4
_MOST_LOOKED_UP = 500
_MOST_PAIRS = 20  # about a minute on one core
_ONLY_MERGES = "the embedded model only looks for merges, because it takes look-alikes for updates"


def question(earlier: str, later: str) -> Request:
    prompt = tomllib.loads(load_prompt("dream-local.toml"))
    examples = tuple((asked, said) for asked, said in prompt["examples"])
    text = f"A: {one_line(earlier)}\nB: {one_line(later)}"
    return Request(COMMAND, prompt["system"], text, 1, None, examples, {"labels": _LABELS}, note={"step": "pair"})


def merge_pairs(night: Night, asker: Asker, suggested: Sequence[Sequence[Fact]], facts: Iterable[Fact]) -> str:
    chosen = list(islice(chain(suggested, _likely_pairs(night, facts)), _MOST_PAIRS))
    if night.plan.dry_run:
        night.report.previews.append(f"consolidate, {count(len(chosen), 'pair')} of facts, to the embedded model")
        return _ONLY_MERGES
    for pair in chosen:
        if answer := asker.ask(question(pair[0].statement, pair[1].statement)):
            shares = json.loads(answer.text)  # the probability of each label
            with asker.applying(answer) as operations:
                for suggestion in links.suggestions(night.db):
                    if [step.fact for step in suggestion.steps] == pair:
                        links.take_up(operations.editor, suggestion)
                if shares["same"] >= max(SURE_OF_SAME, *shares.values()):
                    operations.merge(pair, None, "the embedded model reads them as saying the same")
    return _ONLY_MERGES


def _likely_pairs(night: Night, facts: Iterable[Fact]) -> Iterator[list[Fact]]:
    """The most alike first, less those that code would not merge anyway."""
    found: dict[str, tuple[float, list[Fact]]] = {}
    for fact in islice(facts, _MOST_LOOKED_UP):
        for other in words.nearest(night.db, fact.statement, [fact.scope], _NEIGHBOURS):
            pair = sorted((fact, other), key=lambda each: (each.day, each.id))
            score = likeness(*(set(words.terms(each.statement)) for each in pair))
            if other.id != fact.id and other.origin != "synthesis" and score >= _ALIKE and _could_merge(pair):
                found[proposals.item_id(MERGE, (each.id for each in pair))] = score, pair
    ranked = sorted(found.items(), key=lambda item: -item[1][0])
    return (pair for item, (_, pair) in ranked if not proposals.was_made(night.db, item))


def _could_merge(pair: Sequence[Fact]) -> bool:
    fuller = max((fact.statement for fact in pair), key=len)
    return any(fact.origin != "user" for fact in pair) and not wording.lost_number(pair, fuller)
