"""Files the facts in MemPalace. It follows the change log from a cursor, so what one run misses the next one sends.

Every step may be repeated, since MemPalace takes the same drawer or triple only once, and a row says "begun" before
anything is sent. So either side may be killed at any point.
"""

import logging
import os
import re
import sqlite3
from collections.abc import Set
from contextlib import closing, suppress
from datetime import UTC, date
from typing import Any, NamedTuple, Self

from extractor.core import clock, database, locks
from extractor.core.records import Fact
from extractor.core.terminal import count, one_line, progress_bar
from extractor.core.words import terms
from extractor.core.workspace import APP_NAME, Workspace
from extractor.exports import mempalace_server
from extractor.exports.mempalace_server import Call, Down, Refused
from extractor.memory import changes, erasure, exclusion, store
from extractor.memory.markdown.escaping import storable

log = logging.getLogger(__name__)

NAME = "mempalace"
_LONGEST_ANSWER = 60.0  # seconds; the first may load an embedding model
_REFUSALS_IN_A_ROW = 5  # by then it is the server, not the facts

_EMPTY = r"database missing|No palace found"  # until its first drawer
_GONE = rf"{_EMPTY}|Drawer not found"
_SHOWN_OF_A_MATCH = 200  # characters

ROOT_WING = "root"  # the only one that older servers have
_LONGEST = 128  # characters of a name or of a triple's part


class Triple(NamedTuple):
    """Whole, as the first line of a drawer has it."""

    subject: str
    predicate: str
    object: str

    @classmethod
    def of(cls, fact: Fact) -> Self:
        return cls(*map(_one_line, (fact.subject, fact.predicate, fact.object)))

    @classmethod
    def in_drawer(cls, content: str, subject_length: int, predicate_length: int) -> Self:
        line, start = content.partition("\n")[0], subject_length + 1
        end = start + predicate_length
        return cls(line[:subject_length], line[start:end], line[end + 1 :])

    def for_graph(self) -> dict[str, str] | None:
        """None for a line of the user's that is no triple."""
        parts = {"subject": _cut(self.subject), "predicate": _name(self.predicate, "is"), "object": _cut(self.object)}
        return parts if self.subject and self.object else None

    @property
    def digest(self) -> str:
        """The same for triples that the graph cannot tell apart."""
        parts = (self.for_graph() or self._asdict()).values()
        return store.short_hash(*(part.lower().replace(" ", "_").replace("'", "") for part in parts))


def update_palace(workspace: Workspace) -> bool:
    """Returns False, having logged why, if the palace is left behind."""
    with locks.if_free(workspace, NAME) as free, closing(database.connect(workspace)) as db:
        try:
            # Whoever holds the lock goes round again for the changes that were made meanwhile.
            while free and _follow(workspace, db):
                pass
        except (Down, Refused) as error:
            log.warning("degraded: %s (%s). Nothing is lost: the next run catches up.", NAME, error)
            return False
    return True


def _follow(workspace: Workspace, db: sqlite3.Connection) -> bool:
    """Returns whether the log had anything new. The server is started only if that concerns the palace."""
    settings = workspace.settings
    palace = settings.mempalace, os.environ.get("MEMPALACE_PALACE_PATH")
    cursor = _cursor(db, store.short_hash(*palace, *exclusion.rules(workspace)))
    hidden = exclusion.excluded(workspace, db).facts
    latest = changes.latest(db)
    changed = dict.fromkeys(change.id for change in changes.since(db, cursor) if change.target == "facts")
    if behind := [id for id in changed if _is_behind(db, id, is_excluded=id in hidden)]:
        # What must go comes first, so that a long backlog never keeps a forgotten fact there.
        behind.sort(key=lambda id: id not in hidden and _current(db, id) is not None)
        with mempalace_server.connect(settings.mempalace, min(settings.timeout_seconds, _LONGEST_ANSWER)) as call:
            _catch_up(db, call, behind, hidden)
        log.info("MemPalace: %s brought up to date.", count(len(behind), "fact"))
        if any(_is_forgotten(db, id) for id in behind):
            log.warning("MemPalace cannot delete a triple, so its graph keeps what you forgot as history.")
    db.execute("UPDATE palace_cursor SET last_change = ?", (latest,))
    return latest > cursor


def _cursor(db: sqlite3.Connection, palace: str) -> int:
    """With another command or other exclusions, every fact is offered again. A palace takes nothing twice."""
    with database.transaction(db):
        if row := db.execute("SELECT last_change FROM palace_cursor WHERE palace_hash = ?", (palace,)).fetchone():
            return int(row[0])
        db.execute("UPDATE palace_filings SET state = 'begun' WHERE state != 'ended'")
        db.execute("INSERT OR REPLACE INTO palace_cursor VALUES (1, ?, 0)", (palace,))
    return 0


def _catch_up(db: sqlite3.Connection, call: mempalace_server.Call, ids: list[str], hidden: Set[str]) -> None:
    """A fact that is refused holds back the cursor, but not the facts after it."""
    refusal, in_a_row = None, 0
    with progress_bar("Filing in MemPalace", len(ids)) as advance:
        for id in ids:
            try:
                _bring_into_line(db, call, id, is_excluded=id in hidden)
                in_a_row = 0
            except Refused as error:
                refusal, in_a_row = Refused(f"fact {id}, {error}"), in_a_row + 1
            if in_a_row == _REFUSALS_IN_A_ROW:
                break
            advance(1)
    if refusal:
        raise refusal


def _is_behind(db: sqlite3.Connection, id: str, *, is_excluded: bool) -> bool:
    fact, row = None if is_excluded else _current(db, id), _row(db, id)
    if fact:
        return not row or row["state"] in ("begun", "ended") or row["content_hash"] != _content_hash(fact)
    return row is not None and (row["state"] != "ended" or is_excluded or _is_forgotten(db, id))


def _bring_into_line(db: sqlite3.Connection, call: Call, id: str, *, is_excluded: bool) -> None:
    fact, row = None if is_excluded else _current(db, id), _row(db, id)
    can_resume = row and fact and row["state"] == "begun" and row["content_hash"] == _content_hash(fact)
    if row and not can_resume:
        _withdraw(db, call, row, keep_drawer=not (fact or is_excluded or _is_forgotten(db, id)))
    if fact:
        _file(db, call, fact)


def _file(db: sqlite3.Connection, call: Call, fact: Fact) -> None:
    triple, text = Triple.of(fact), _drawer_text(fact)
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
    value = set(terms(triple.object or triple.subject))
    if any(match["content"].startswith(text[:_SHOWN_OF_A_MATCH]) for match in matches):
        return False  # our own, from a run that was killed
    for match in matches:
        drawer = match["id"].partition("_chunk_")[0]
        ours = db.execute("SELECT 1 FROM palace_filings WHERE drawer = ?", (drawer,)).fetchone()
        if not ours and value <= set(terms(match["content"])):
            return True
    return False


def _add_drawer(call: Call, fact: Fact, text: str) -> str:
    drawer = {"room": fact.kind or "facts", "content": text, "source_file": _source(fact.id), "added_by": APP_NAME}
    try:
        added = call("add_drawer", wing=_name(fact.scope, ROOT_WING), **drawer)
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


def _current(db: sqlite3.Connection, id: str) -> Fact | None:
    fact = store.get(db, id)
    return fact if fact and fact.status == "active" else None


def _is_forgotten(db: sqlite3.Connection, id: str) -> bool:
    return any(change.action == erasure.ACTION for change in changes.history(db, id))


def _row(db: sqlite3.Connection, id: str) -> sqlite3.Row | None:
    row: sqlite3.Row | None = db.execute("SELECT * FROM palace_filings WHERE id = ?", (id,)).fetchone()
    return row


def _set_state(db: sqlite3.Connection, id: str, state: str) -> None:
    db.execute("UPDATE palace_filings SET state = ? WHERE id = ?", (state, id))


def _content_hash(fact: Fact) -> str:
    return store.short_hash(_drawer_text(fact), Triple.of(fact))


def _source(id: str) -> str:
    return f"{APP_NAME}:{id}"


def _drawer_text(fact: Fact) -> str:
    details = {"Because": fact.because, "Until": fact.until, "Scope": fact.scope, "Source": fact.source}
    lines = [f"{label}: {_one_line(str(value))}" for label, value in details.items() if value]
    return "\n".join([" ".join(Triple.of(fact)), *lines, f"Fact {fact.id} of {fact.date}"])


def _name(text: str, otherwise: str) -> str:
    """A wing, room or predicate: letters and digits, with spaces or `_.'-` only between them."""
    allowed = re.sub(r"\.{2,}", ".", re.sub(r"[^\w .'-]+", "-", text.replace("’", "'")))
    return allowed.lstrip("_ .'-")[:_LONGEST].rstrip("_ .'-") or otherwise


def _cut(text: str) -> str:
    """Two long values that begin alike must stay two."""
    if len(text) <= _LONGEST:
        return text
    mark = f"… {store.short_hash(text)[:6]}"
    return text[: _LONGEST - len(mark)] + mark


def _one_line(text: str) -> str:
    return one_line(storable(text).replace("\0", " "))
