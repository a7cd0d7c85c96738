"""Picking the one fact that a person means."""

import sqlite3

from extractor.core import words
from extractor.core.errors import UsageError
from extractor.core.records import Fact
from extractor.memory import erasure, store
from extractor.recall.keywords import LONGEST_QUERY, keywords
from extractor.recall.selection import ANYWHERE, Reach

_MOST_LISTED = 10
_MOST_READ = 1000


def pick_fact(
    db: sqlite3.Connection, id_or_words: str, *, prefer_current: bool = False, reach: Reach = ANYWHERE
) -> Fact:
    """The fact with this id, or the only one with all these words. Raises UsageError, listing the candidates.

    Similarity never picks, since `forget` acts on the answer. `prefer_current` lets an active fact beat the others.
    Words find only what is within `reach`.
    """
    asked = " ".join(id_or_words.encode(errors="replace").decode().split())
    if not asked:
        raise UsageError("Name a fact by its id or by some of its words. `extractor recall QUERY` shows both.")
    if len(asked) > LONGEST_QUERY:
        raise UsageError(f"That is over {LONGEST_QUERY:,} characters. Name the fact by its id or by a few words.")
    every_word = words.terms(asked)
    terms = keywords(asked) or every_word
    found = [fact for fact in _by_id(db, asked.lower()) if fact.id not in reach.hidden.facts]
    found = found or _by_words(db, terms, "AND", reach)
    found = [fact for fact in found if words.terms(fact.statement) == every_word] or found
    if prefer_current:
        found = [fact for fact in found if fact.status == "active"] or found
    if len(found) == 1:
        return found[0]
    if found:
        raise UsageError(f"{asked!r} fits more than one fact. Give more words, or one of the ids:{_listing(found)}")
    if run := erasure.forgotten_in(db, asked.lower()):
        raise UsageError(f"{asked} was forgotten in run {run}, so nothing is left of it.")
    if near := _by_words(db, terms, "OR", reach):
        raise UsageError(f"No fact has the id or all the words of {asked!r}. The nearest are:{_listing(near)}")
    raise UsageError(f"No fact has the id or the words {asked!r}. Look for it with `extractor recall --all QUERY`.")


def _by_id(db: sqlite3.Connection, start: str) -> list[Fact]:
    if len(start) < store.SHORTEST_ID:
        return []
    rows = db.execute("SELECT * FROM facts WHERE id BETWEEN ?1 AND ?1 || '~'", (start,))
    return [store.fact_from_row(row) for row in rows]


def _by_words(db: sqlite3.Connection, terms: list[str], operator: str, reach: Reach) -> list[Fact]:
    if not terms:
        return []
    within, values = reach.condition()
    rows = db.execute(
        "SELECT facts.* FROM facts JOIN (SELECT rowid AS hit, rank FROM fact_words WHERE text MATCH :words) "
        f"ON number = hit WHERE {within} ORDER BY rank LIMIT {_MOST_READ}",
        values | {"words": f" {operator} ".join(f'"{term}"' for term in terms)},
    )
    return [store.fact_from_row(row) for row in rows]


def _listing(facts: list[Fact]) -> str:
    lines = [f"{fact.id}  {' '.join(fact.statement.split())} ({fact.status})" for fact in facts[:_MOST_LISTED]]
    if len(facts) > _MOST_LISTED:
        lines.append("and more")
    return "".join(f"\n  {line}" for line in lines)
