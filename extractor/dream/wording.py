"""What a model writes in a dream goes to the judge, with the stored quotes of the facts that it came from."""

import sqlite3
from collections.abc import Sequence
from dataclasses import replace

from extractor.core.records import Evidence, Fact, Hints
from extractor.memory import store
from extractor.verify.exact import check_wording
from extractor.verify.judge import Case, Known, case_from_quotes

Triple = tuple[str, str, str]

_QUOTES_PER_FACT = 12  # its first citation at the longest; later evidence only repeats it
_BETWEEN_SOURCES = "; "


def evidence_of(db: sqlite3.Connection, facts: Sequence[Fact]) -> list[Evidence]:
    return [each for fact in facts for each in store.evidence(db, fact.id)]


def drawn_from(facts: Sequence[Fact], triple: Triple) -> Fact:
    """A new fact with all of these facts' citations, and the rest as the last of them has it."""
    citations = (citation for fact in facts for citation in fact.source.split(_BETWEEN_SOURCES) if citation)
    source, last = _BETWEEN_SOURCES.join(dict.fromkeys(citations)), facts[-1]
    subject, predicate, object = triple
    id = store.fact_id(last.scope, *triple, source)
    return replace(last, id=id, subject=subject, predicate=predicate, object=object, source=source, origin="extracted")


def case_for(db: sqlite3.Connection, result: Fact, facts: Sequence[Fact], compared: Sequence[Fact]) -> Case:
    """Raises ValueError if the result's words fail the exact checks. The facts' own words are not checked again."""
    quoted = [case_from_quotes(fact, _quotes(db, fact), (), Hints()) for fact in facts]
    turns = [turn for case in quoted for turn in case.cited]
    turns = [replace(turn, session="quotes", line=line) for line, turn in enumerate(turns, 1)]
    candidate = replace(quoted[0].candidate, fact=replace(result, because=None))
    if not (settled := result.triple in (fact.triple for fact in facts)):
        candidate = check_wording(candidate, turns, [fact.statement for fact in facts])
    return Case(candidate, turns, known=[Known(fact) for fact in compared], settled=settled)


def _quotes(db: sqlite3.Connection, fact: Fact) -> list[Evidence]:
    """A line that the user wrote is its own quote."""
    return [] if fact.origin == "user" else store.evidence(db, fact.id)[:_QUOTES_PER_FACT]
