"""Brings the palace into line with one fact.

Every step may be repeated, since MemPalace takes the same drawer or triple only once, and a row says "begun" before
anything is sent. So either side may be killed at any point.
"""

import re
import sqlite3
from contextlib import suppress
from datetime import UTC, date
from typing import Any

from extractor.core import clock
from extractor.core.records import Fact
from extractor.core.workspace import APP_NAME
from extractor.exports.mempalace import wording
from extractor.exports.mempalace.server import Call, Refused
from extractor.exports.mempalace.wording import ROOT_WING, Triple
from extractor.memory import erasure, store

_EMPTY = r"database missing|No palace found"  # until its first drawer
_GONE = rf"{_EMPTY}|Drawer not found"
_SHOWN_OF_A_MATCH = 200  # characters


def is_behind(db: sqlite3.Connection, id: str, *, is_excluded: bool) -> bool:
    fact, row = None if is_excluded else current(db, id), _row(db, id)
    if fact:
        return not row or row["state"] in ("begun", "ended") or row["content_hash"] != _content_hash(fact)
    return row is not None and (row["state"] != "ended" or is_excluded or is_forgotten(db, id))


def catch_up(db: sqlite3.Connection, call: Call, id: str, *, is_excluded: bool) -> None:
    fact, row = None if is_excluded else current(db, id), _row(db, id)
    can_resume = row and fact and row["state"] == "begun" and row["content_hash"] == _content_hash(fact)
    if row and not can_resume:
        _withdraw(db, call, row, keep_drawer=not (fact or is_excluded or is_forgotten(db, id)))
    if fact:
        _file(db, call, fact)


def _file(db: sqlite3.Connection, call: Call, fact: Fact) -> None:
    triple, text = Triple.of(fact), wording.drawer_text(fact)
    db.execute(
        "INSERT OR IGNORE INTO palace_filings VALUES (?, 'begun', NULL, ?, ?, ?, ?)",
        (fact.id, _content_hash(fact), triple.digest, len(triple.subject), len(triple.predicate)),
    )
    begun = _row(db, fact.id)
    if not (begun and begun["drawer"]) and _is_duplicate(db, call, triple, text):
        _set_state(db, fact.id, "duplicate")
        return
    drawer = _add_drawer(call, fact, text)
    db.execute("UPDATE palace_filings SET drawer = ? WHERE id = ?", (drawer, fact.id))
    if parts := triple.for_graph():
        since = min(fact.date, clock.today(UTC))  # a triple cannot end before it begins
        call("kg_add", **parts, valid_from=since.isoformat(), source_file=_source(fact.id), source_drawer_id=drawer)
    _set_state(db, fact.id, "filed")


def _is_duplicate(db: sqlite3.Connection, call: Call, triple: Triple, text: str) -> bool:
    """Whether somebody else has filed it. Embeddings take port 8080 for port 8443, so the value must be there too."""
    matches = _call_ignoring(_EMPTY, call, "check_duplicate", content=" ".join(triple)).get("matches", [])
    value = set(re.findall(r"\w+", (triple.object or triple.subject).casefold()))
    if any(match["content"].startswith(text[:_SHOWN_OF_A_MATCH]) for match in matches):
        return False  # our own, from a run that was killed
    for match in matches:
        drawer = match["id"].partition("_chunk_")[0]
        ours = db.execute("SELECT 1 FROM palace_filings WHERE drawer = ?", (drawer,)).fetchone()
        if not ours and value <= set(re.findall(r"\w+", match["content"].casefold())):
            return True
    return False


def _add_drawer(call: Call, fact: Fact, text: str) -> str:
    drawer = {"room": fact.kind or "facts", "content": text, "source_file": _source(fact.id), "added_by": APP_NAME}
    try:
        added = call("add_drawer", wing=wording.name(fact.scope, ROOT_WING), **drawer)
    except Refused as refusal:
        if "wing" not in str(refusal).lower():
            raise
        added = call("add_drawer", wing=ROOT_WING, **drawer)
    return str(added["drawer_id"])


def _withdraw(db: sqlite3.Connection, call: Call, row: sqlite3.Row, *, keep_drawer: bool) -> None:
    """The triple goes first, because once a fact is forgotten only its drawer has the words."""
    id, drawer = row["id"], row["drawer"]
    if drawer:
        content = _call_ignoring(_GONE, call, "get_drawer", drawer_id=drawer).get("content", "")
        if row["state"] != "ended":
            _invalidate(db, call, row, content)
        if keep_drawer and content:
            said = content.partition("\n")[0]
            call("update_drawer", drawer_id=drawer, content=f"{said}\nNo longer current. See `extractor why {id}`.")
            _set_state(db, id, "ended")
            return
        _call_ignoring(_GONE, call, "delete_drawer", drawer_id=drawer)
    elif row["state"] == "begun":  # the drawer may have been filed, and the answer lost
        _call_ignoring(_EMPTY, call, "delete_by_source", source_file=_source(id), dry_run=False)
    db.execute("DELETE FROM palace_filings WHERE id = ?", (id,))


def _invalidate(db: sqlite3.Connection, call: Call, row: sqlite3.Row, content: str) -> None:
    query = "SELECT 1 FROM palace_filings WHERE triple_hash = ? AND id != ? AND state = 'filed'"
    if db.execute(query, (row["triple_hash"], row["id"])).fetchone():
        return  # the graph has no scopes, and another scope's fact still needs it
    fact = store.get(db, row["id"])
    known = [Triple.in_drawer(content, row["subject_length"], row["predicate_length"])]
    known += [Triple.of(fact)] if fact else []  # somebody may have edited or deleted the drawer
    if parts := next((triple.for_graph() for triple in known if triple.digest == row["triple_hash"]), None):
        _end_triple(call, parts, fact.superseded_on if fact else None)


def _end_triple(call: Call, parts: dict[str, str], day: date | None) -> None:
    """With a time of day, or it would count as true until midnight."""
    if day and day <= clock.today(UTC):
        with suppress(Refused):  # it was filed with a later start
            call("kg_invalidate", **parts, ended=f"{day}T00:00:00Z")
            return
    call("kg_invalidate", **parts, ended=f"{clock.now().astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}")


def _call_ignoring(harmless: str, call: Call, tool: str, **arguments: object) -> dict[str, Any]:
    """The tool's answer, or an empty one if its refusal matches `harmless`."""
    try:
        return call(tool, **arguments)
    except Refused as refusal:
        if re.search(harmless, str(refusal)):
            return {}
        raise


def current(db: sqlite3.Connection, id: str) -> Fact | None:
    fact = store.get(db, id)
    return fact if fact and fact.status == "active" else None


def is_forgotten(db: sqlite3.Connection, id: str) -> bool:
    return bool(db.execute("SELECT 1 FROM changes WHERE id = ? AND action = ?", (id, erasure.ACTION)).fetchone())


def _row(db: sqlite3.Connection, id: str) -> sqlite3.Row | None:
    row: sqlite3.Row | None = db.execute("SELECT * FROM palace_filings WHERE id = ?", (id,)).fetchone()
    return row


def _set_state(db: sqlite3.Connection, id: str, state: str) -> None:
    db.execute("UPDATE palace_filings SET state = ? WHERE id = ?", (state, id))


def _content_hash(fact: Fact) -> str:
    return store.short_hash(wording.drawer_text(fact), Triple.of(fact))


def _source(id: str) -> str:
    return f"{APP_NAME}:{id}"
