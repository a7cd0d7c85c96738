"""Brings learned.md up to the store: record the intent, replace the file, mark it done.

After a crash before the replacement, the intent is still there. After one behind it, `intake` finds the new lines in
the file and marks them done.
"""

import json
import sqlite3
from datetime import date

from extractor.core.database import transaction
from extractor.core.workspace import Workspace
from extractor.memory import accidents, changes, erasure, late_writes, learned_file, store
from extractor.memory.markdown import places
from extractor.memory.markdown.document import Document
from extractor.memory.markdown.layout import Layout, LineEdit


def is_behind(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM unwritten WHERE NOT held").fetchone() is not None


def write(db: sqlite3.Connection, workspace: Workspace, seen: bytes | None) -> bool:
    """Returns False, with nothing written, if the file no longer holds `seen`."""
    document = None if seen is None else Document(seen)
    if document:
        _respell(db, document)
    edits, prose, erases = _edits(db), accidents.prose_to_restore(db), _erases_a_line(db)
    frame = {row[0] for row in db.execute("SELECT part FROM frame")}
    layout = Layout(document, frame, changes.latest(db))
    # An undo takes away the file that its run made. To archive or forget the last fact does not.
    keep_file = seen is not None and (erases or _archives_a_line(db))
    content = layout.rewrite(edits, prose, keep_file=keep_file) if edits else seen
    with transaction(db):
        db.executemany("INSERT INTO frame VALUES (?)", [(part,) for part in layout.frame - frame])
        accidents.note_write(db)
        for id, vacated in layout.vacated.items():
            places.save(db, id, vacated)
    if content != seen and not learned_file.swap(workspace, seen, content):
        return False
    if erases:
        late_writes.discard(workspace)
    with transaction(db):
        db.executemany("DELETE FROM frame WHERE part = ?", [(part,) for part in frame - layout.frame])
        db.executemany("DELETE FROM places WHERE fact_id = ?", [(each.id,) for each in edits if not each.day])
        db.execute("DELETE FROM unwritten WHERE NOT held")
        accidents.close_if_settled(db)
        learned_file.remember(db, content)
    return True


def _respell(db: sqlite3.Connection, document: Document) -> None:
    """A fact's line is found again by its exact text, so the store must have it as the file's encoding will."""
    rows = db.execute("SELECT id, facts.line FROM unwritten JOIN facts ON id = fact_id WHERE NOT held").fetchall()
    spelled = [(json.dumps(document.spell(json.loads(line))), id) for id, line in rows]
    with transaction(db):
        db.executemany("UPDATE facts SET line = ?1 WHERE id = ?2 AND line != ?1", spelled)


def _archives_a_line(db: sqlite3.Connection) -> bool:
    query = "SELECT 1 FROM unwritten JOIN facts ON id = fact_id WHERE status = 'archived'"
    return db.execute(query).fetchone() is not None


def _erases_a_line(db: sqlite3.Connection) -> bool:
    query = "SELECT 1 FROM unwritten CROSS JOIN changes ON id = fact_id WHERE action = ?"
    return db.execute(query, (erasure.ACTION,)).fetchone() is not None


def _edits(db: sqlite3.Connection) -> list[LineEdit]:
    rows = db.execute(
        """SELECT fact_id, unwritten.line AS old, facts.line AS new, status, day
           FROM unwritten LEFT JOIN facts ON id = fact_id WHERE NOT held ORDER BY number"""
    ).fetchall()
    kept = _lines_of_other_facts(db, [row["old"] for row in rows if row["old"]])
    return [
        LineEdit(
            id=row["fact_id"],
            old=row["old"] and json.loads(row["old"]),
            new=json.loads(row["new"]) if row["status"] in store.IN_FILE else None,
            day=row["day"] and date.fromisoformat(row["day"]),
            places=places.load(db, row["fact_id"]),
            shared=row["old"] in kept,
        )
        for row in rows
        if row["old"] or row["status"] in store.IN_FILE
    ]


def _lines_of_other_facts(db: sqlite3.Connection, lines: list[str]) -> set[str]:
    """Two facts come to share a line when the user copies one, and a mark that told them apart is undone."""
    if not lines:
        return set()
    rows = db.execute(
        """SELECT line FROM facts WHERE origin = 'user' AND status IN (?, ?)
           AND id NOT IN (SELECT fact_id FROM unwritten) AND line IN (SELECT value FROM json_each(?))""",
        (*store.IN_FILE, json.dumps(lines)),
    )
    return {row[0] for row in rows}
