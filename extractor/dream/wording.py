"""Whatever text a model writes in a dream is held against the stored quotes of the facts that it came from."""

import re
import sqlite3
from collections.abc import Sequence
from dataclasses import replace

from extractor.core import clock
from extractor.core.records import Evidence, Excerpt, Fact, Turn
from extractor.core.settings import Settings
from extractor.memory import store
from extractor.recall.keywords import keywords
from extractor.verify.reconcile.reading import read_statement
from extractor.verify.text.tokens import fold
from extractor.verify.text.words import stem
from extractor.verify.verifier import check_rewording

Triple = tuple[str, str, str]

_QUOTES_PER_FACT = 12  # its first citation at the longest; later evidence only repeats it
_BETWEEN_SOURCES = "; "
_STEM_LETTERS = 6


def triple_of(fact: Fact) -> Triple:
    return fact.subject, fact.predicate, fact.object


def evidence_of(db: sqlite3.Connection, facts: Sequence[Fact]) -> list[Evidence]:
    return [each for fact in facts for each in store.evidence(db, fact.id)]


def drawn_from(facts: Sequence[Fact], triple: Triple) -> Fact:
    """A new fact with all of these facts' citations, and the rest as the last of them has it."""
    citations = (citation for fact in facts for citation in fact.source.split(_BETWEEN_SOURCES) if citation)
    source, last = _BETWEEN_SOURCES.join(dict.fromkeys(citations)), facts[-1]
    subject, predicate, object = triple
    id = store.fact_id(last.scope, *triple, source)
    return replace(last, id=id, subject=subject, predicate=predicate, object=object, source=source, origin="extracted")


def ungrounded(db: sqlite3.Connection, facts: Sequence[Fact], triple: Triple, settings: Settings) -> str | None:
    """Why the text fails the gates, if it does."""
    return check_rewording(triple, _quoted_turns(db, facts, settings), settings)


def lost_number(facts: Sequence[Fact], statement: str) -> str | None:
    """A number that one of the facts states and this text does not. Facts with different numbers are no duplicates."""
    kept = set(re.findall(r"\d+", statement))
    return next((each for fact in facts for each in re.findall(r"\d+", fact.statement) if each not in kept), None)


def lost_point(facts: Sequence[Fact], merged: Fact) -> str | None:
    """Why one of the facts is no duplicate of the merged one. Grounding only looks for what a text adds."""
    kept, denies = _stems(merged.statement), read_statement(merged, "").negative
    for fact in facts:
        # One name will do: "Postmark's API" may become "Postmark".
        names = " ".join(piece for piece in fact.object.split() if piece[0].isupper())
        if any(stems and stems.isdisjoint(kept) for stems in (_stems(_topic(fact)), _stems(names))):
            return f"the merged fact would lose {names or fact.statement!r}"
        if read_statement(fact, "").negative != denies:
            return "one of them denies what another says"
    return None


def speaks_of(db: sqlite3.Connection, later: Fact, earlier: Fact) -> bool:
    """Whether the later fact, or a turn that it cites, names anything that the earlier one is about."""
    quotes = (each.quote for each in store.evidence(db, later.id)[:_QUOTES_PER_FACT])
    return not _stems(_topic(earlier)).isdisjoint(_stems(" ".join([later.statement, *quotes])))


def _topic(fact: Fact) -> str:
    return f"{fact.subject} {fact.object}"


def _stems(text: str) -> set[str]:
    """Cut short, so that "Postgres" meets "PostgreSQL"."""
    return {stem(fold(term))[:_STEM_LETTERS] for term in keywords(text)}


def _quoted_turns(db: sqlite3.Connection, facts: Sequence[Fact], settings: Settings) -> list[Turn]:
    """The quotes as one conversation. A line that the user wrote is its own quote."""
    quotes: dict[str, Evidence] = {}
    for fact in facts:
        evidence = store.evidence(db, fact.id)[:_QUOTES_PER_FACT]
        if fact.origin == "user" or not evidence:
            evidence = [Evidence(fact.id, "", "user", clock.start_of(fact.day, settings.timezone), fact.statement)]
        quotes |= {f"{each.turn_key} {each.quote}": each for each in evidence}
    # A fact may have taken a name from turns that it does not cite. As an excerpt, that is known and proves nothing.
    names = tuple(Excerpt("memory", fact.statement) for fact in facts)
    return [
        Turn(
            key,
            "quotes",
            line,
            each.role,
            each.quote,
            each.at,
            each.at.astimezone(settings.timezone).date(),
            excerpts=names,
        )
        for line, (key, each) in enumerate(quotes.items(), 1)
    ]
