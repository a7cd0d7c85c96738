"""Facts as lines of text."""

from extractor.core.records import EVERYWHERE, MAIN_SCOPE, Fact


def describe(fact: Fact) -> str:
    """A fact in one line, without its id."""
    notes = [
        str(fact.date),
        f"confidence {fact.confidence:.2f}",
        fact.scope != MAIN_SCOPE and (EVERYWHERE if fact.scope == EVERYWHERE else f"in {fact.scope}"),
        fact.until and f"until {fact.until}",
        fact.superseded_on and f"superseded {fact.superseded_on}",
        fact.status not in ("active", "superseded") and fact.status,
    ]
    because = f"; because: {fact.because}" if fact.because else ""
    return " ".join(f"{fact.statement}{because} ({', '.join(note for note in notes if note)})".split())


def listing(facts: list[Fact]) -> str:
    return "\n".join(f"{fact.id}  {describe(fact)}" for fact in facts) or "No fact matches."
