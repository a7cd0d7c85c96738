"""Whatever text a model writes in a dream is held against the stored quotes of the facts that it came from."""

import re
import sqlite3
from collections.abc import Sequence
from dataclasses import replace

from extractor.core import clock
from extractor.core.records import Evidence, Excerpt, Fact, Turn
from extractor.core.settings import Settings
from extractor.memory import store
from extractor.verify import gates, schema
from extractor.verify.claim import Claim
from extractor.verify.grounding import Grounding
from extractor.verify.session import Session, Vocabulary
from extractor.verify.support import Support
from extractor.verify.translation import Translation

Triple = tuple[str, str, str]

_QUOTES_PER_FACT = 12  # its first citation at the longest; later evidence only repeats it
_BETWEEN_SOURCES = "; "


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
    try:
        draft = schema.read_draft(dict(zip(("subject", "predicate", "object"), triple, strict=True), confidence=1))
    except ValueError as error:
        return str(error)
    turns = _quoted_turns(db, facts, settings)
    grounding = Grounding(Vocabulary(turn.text for turn in turns), Translation(settings))
    session = Session("quotes", turns)
    claim = Claim(draft, turns[-1].day, session.passage(turns[-1]).language.code)
    return gates.secret(claim) or gates.concrete(draft) or grounding.check(Support(claim, session, turns))[1]


def lost_number(facts: Sequence[Fact], statement: str) -> str | None:
    """A number that one of the facts states and this text does not. Facts with different numbers are no duplicates."""
    kept = set(re.findall(r"\d+", statement))
    return next((each for fact in facts for each in re.findall(r"\d+", fact.statement) if each not in kept), None)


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
