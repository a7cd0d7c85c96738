"""Which fact or session a person means."""

import sqlite3
from typing import get_args

from extractor.core.errors import UsageError
from extractor.core.records import Fact, Status
from extractor.jobs.forget import survey
from extractor.jobs.forget.traces import content_words
from extractor.memory import erasure, store
from extractor.recall.why import pick_fact

_SHORTEST_PREFIX = 6


def named_fact(db: sqlite3.Connection, id_or_words: str) -> Fact:
    """An undone or reworded fact can be picked by its old words too, because the change log still has them."""
    try:
        return pick_fact(db, id_or_words)
    except UsageError:
        asked = set(content_words(id_or_words))

        def fits(fact: Fact) -> bool:
            return fact.id == id_or_words.strip() or (bool(asked) and asked <= set(content_words(fact.statement)))

        former = {fact.id: fact for fact in erasure.former_wordings(db) if fits(fact)}
        if len(former) != 1 or any(map(fits, store.facts(db, statuses=get_args(Status)))):
            raise
        id, fact = former.popitem()
        return store.get(db, id) or fact


def named_session(db: sqlite3.Connection, asked: str) -> str:
    asked, known = asked.strip(), survey.known_sessions(db)
    if asked in known:
        return asked
    fitting = sorted(each for each in known if len(asked) >= _SHORTEST_PREFIX and each.startswith(asked))
    if len(fitting) > 1:
        raise UsageError(f"{len(fitting)} sessions begin with {asked!r}, such as {fitting[0]}. Give the whole id.")
    if not fitting:
        raise UsageError(
            f"There is no session {asked!r} in the transcripts or the memory. A fact's `source` has the id before "
            "its colon; --sessions names transcripts that are kept elsewhere."
        )
    return fitting[0]
