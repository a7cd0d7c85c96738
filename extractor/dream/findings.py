"""What in the memory needs a person, and the answer that settles each case."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, get_args

from extractor.core.dream_settings import DreamSettings
from extractor.dream.decay import Rated

Severity = Literal["Critical", "High", "Medium"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)


class Finding(NamedTuple):
    severity: Severity
    kind: str
    fact: Rated
    problem: str
    answer: Literal["confirm", "archive"]  # the `extractor review` action that clears it


def find(rated: Sequence[Rated], settings: DreamSettings) -> list[Finding]:
    """Most severe first, and then as in `rated`."""
    current = [fact for fact in rated if fact.freshness != "SUPERSEDED"]
    found = [*(finding for fact in current for finding in _of_fact(fact, settings)), *_of_subjects(current)]
    return sorted(found, key=lambda finding: SEVERITIES.index(finding.severity))


def track(db: sqlite3.Connection, findings: Sequence[Finding]) -> tuple[int, int]:
    """Remember the open findings. Returns how many are new, and how many of the earlier ones were acted on."""
    now = {(finding.fact.id, finding.kind) for finding in findings}
    before = {(id, kind) for id, kind in db.execute("SELECT fact_id, kind FROM findings")}
    # A finding may also pass by itself, as when its fact is used again.
    answered = """SELECT NOT EXISTS (SELECT 1 FROM facts WHERE id = ?1 AND status = 'active')
                  OR EXISTS (SELECT 1 FROM confirmations WHERE fact_id = ?1)"""
    acted_on = sum(db.execute(answered, (id,)).fetchone()[0] for id, _ in before - now)
    db.executemany("DELETE FROM findings WHERE fact_id = ? AND kind = ?", before - now)
    db.executemany("INSERT INTO findings VALUES (?, ?)", sorted(now - before))
    return len(now - before), acted_on


def _of_fact(fact: Rated, settings: DreamSettings) -> Iterator[Finding]:
    if fact.freshness == "EXPIRED":
        yield Finding("Critical", "EXPIRED", fact, "Its last day has passed, and nothing has replaced it.", "archive")
        return
    if fact.freshness == "NEEDS_REVERIFICATION":
        yield Finding("High", "NEEDS_REVERIFICATION", fact, "The lines that it cites have changed.", "confirm")
    if fact.standing < settings.weak_below:
        problem = f"Its standing is {fact.standing:.2f}, and it was last said or used on {fact.seen}."
        yield Finding("High", "LOW_STANDING", fact, problem, "confirm")
    if fact.outdated:
        yield Finding("High", "NEEDS_REBUILD", fact, "It was made under an older fact schema.", "confirm")


def _of_subjects(current: Sequence[Rated]) -> Iterator[Finding]:
    subjects = defaultdict(list)
    for fact in current:
        if fact.freshness != "EXPIRED":  # those have their finding
            subjects[fact.scope, fact.subject.casefold()].append(fact)
    for facts in subjects.values():
        if not any(fact.freshness in ("FRESH", "AGING") for fact in facts):
            problem = "Its subject has no FRESH or AGING fact, and this is the latest."
            yield Finding("Medium", "COVERAGE_GAP", max(facts, key=lambda fact: fact.seen), problem, "confirm")
