"""Notes that tie facts together and change none of them. They are kept as review items that ask nobody anything."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence

from extractor.memory import changes, proposals
from extractor.memory.editor import Editor
from extractor.memory.proposals import NOTED, Item

CROSS_REFERENCE, SUGGEST_MERGE = "CROSS_REFERENCE", "SUGGEST_MERGE"


def note(editor: Editor, kind: str, reason: str, ids: Sequence[str]) -> str | None:
    """Returns the note's id, or None if these facts were tied in this way before."""
    item = proposals.item_id(kind, ids)
    if proposals.state(editor.db, item):
        return None
    proposals.record(editor.db, editor.run, item, kind, reason, {id: {} for id in ids}, NOTED)
    return item


def suggestions(db: sqlite3.Connection) -> list[Item]:
    """The merges that prune suggested, and that consolidate has yet to look at."""
    rows = db.execute("SELECT id FROM review WHERE kind = ? AND state = ? ORDER BY rowid", (SUGGEST_MERGE, NOTED))
    return [item for (id,) in rows.fetchall() if (item := proposals.get(db, id, NOTED))]


def take_up(editor: Editor, suggestion: Item) -> None:
    changes.apply(editor.db, editor.run, "take up", "review", suggestion.id, {"state": "taken up"})


def related(db: sqlite3.Connection) -> dict[str, list[str]]:
    """The ids of the facts that each fact is cross-referenced with."""
    rows = db.execute(
        """SELECT DISTINCT one.fact_id, other.fact_id FROM review
           JOIN review_steps one ON one.item = review.id
           JOIN review_steps other ON other.item = review.id AND other.fact_id != one.fact_id
           JOIN facts ON facts.id = other.fact_id WHERE review.kind = ? ORDER BY number""",
        (CROSS_REFERENCE,),
    )
    found = defaultdict(list)
    for id, other in rows:
        found[id].append(other)
    return dict(found)
