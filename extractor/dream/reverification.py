"""Finds the cited turns that no longer say what their stored quotes say.

Only a cited transcript whose file has changed is read, and into a scratch store, so that old text is not kept again.
"""

import os
import re
import sqlite3
import tempfile
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

from extractor.collect.sources.listing import find_sources
from extractor.collect.transcripts import Transcripts
from extractor.core import clock, database
from extractor.core.workspace import Workspace
from extractor.memory import store

_LARGE_BYTES = 8 * 2**20  # a source of this size, which may grow with every turn, is read once a day at most
_CUT = "…"  # at the ends of a quote that is only part of its turn
_GONE = "gone"

_SESSION = "rtrim(rtrim(evidence.source, '0123456789'), ':')"  # of SESSION:LINE
_CITED = f"SELECT fact_id, turn_key, quote, at, {_SESSION} AS session FROM evidence"


def compare_cited_turns(workspace: Workspace, db: sqlite3.Connection, today: date) -> None:
    """Brings the table `changed_turns` up to date."""
    copies = db.execute(
        f"""SELECT session, sources.id, path, compared.stamp, compared.day FROM copies
            JOIN sources ON sources.id = copies.source
            LEFT JOIN compared_sources compared ON compared.source = sources.id
            WHERE session IN (SELECT {_SESSION} FROM evidence)"""
    ).fetchall()
    if not copies:
        return
    stamps = find_sources(_reading_only(workspace, {os.fsdecode(copy["path"]) for copy in copies})).stamps
    paths, due = defaultdict(set), {}
    for copy in copies:
        path = os.fsdecode(copy["path"])
        paths[copy["session"]].add(path)
        if path in stamps and _is_due(copy, path, str(stamps[path]), today):
            due[copy["session"], copy["id"]] = str(stamps[path])
    if not due:
        return
    sessions = {session: paths[session] for session, _ in due}
    cited = [row for row in db.execute(_CITED) if row["session"] in sessions]
    whole = {session for session, own in sessions.items() if own <= stamps.keys()}
    found = _compare(_reading_only(workspace, set().union(*sessions.values()) & stamps.keys()), cited, whole)
    if found is not None:
        with database.transaction(db):
            _record(db, found)
            compared = [(stamp, today.isoformat(), source) for (_, source), stamp in due.items()]
            db.executemany(
                "INSERT OR REPLACE INTO compared_sources SELECT id, ?, ? FROM sources WHERE id = ?", compared
            )


def _is_due(copy: sqlite3.Row, path: str, stamp: str, today: date) -> bool:
    if copy["stamp"] == stamp:
        return False
    try:
        return copy["day"] != today.isoformat() or Path(path).stat().st_size < _LARGE_BYTES
    except FileNotFoundError:
        return False


def _reading_only(workspace: Workspace, paths: Collection[str]) -> Workspace:
    return replace(workspace, settings=replace(workspace.settings, sessions=tuple(map(Path, sorted(paths)))))


def _compare(
    workspace: Workspace, cited: list[sqlite3.Row], whole: Collection[str]
) -> dict[tuple[str, str], str | None] | None:
    """For each fact and turn, None if the turn is as quoted, else a digest of what it says now.

    A turn that is missing has changed only if its session is still there, in every copy that it had (`whole`).
    """
    first = date.fromisoformat(min(row["at"] for row in cited)[:10]) - timedelta(days=1)
    with _scratch_store(workspace) as scratch:
        transcripts = Transcripts(workspace, scratch)
        # A turn with no timestamp takes its file's, which may be as late as today.
        if transcripts.scan(first, clock.today(workspace.settings.timezone) + timedelta(days=1)).errors:
            return None  # `extract` reports what cannot be read, and the next dream tries again
        texts = {turn.key: turn.text for turn in transcripts.turns(row["turn_key"] for row in cited)}
        present = {session for (session,) in scratch.execute("SELECT session FROM copies JOIN turns ON copy = id")}
    found: dict[tuple[str, str], str | None] = {}
    for fact, key, quote, _, session in cited:
        if key in texts:
            found[fact, key] = None if _still_says(texts[key], quote) else store.short_hash(texts[key])
        elif session in present and session in whole:
            found[fact, key] = _GONE
    return found


@contextmanager
def _scratch_store(workspace: Workspace) -> Iterator[sqlite3.Connection]:
    with tempfile.TemporaryDirectory() as empty:
        scratch = database.connect_to_copy(replace(workspace, root=Path(empty)))
    with closing(scratch):
        yield scratch


def _still_says(text: str, quote: str) -> bool:
    now, then = (" ".join(re.findall(r"\w+", unicodedata.normalize("NFKC", each))) for each in (text, quote))
    return then in now if quote.startswith(_CUT) or quote.endswith(_CUT) else then == now


def _record(db: sqlite3.Connection, found: dict[tuple[str, str], str | None]) -> None:
    """A change that a person has accepted stays accepted until the turn changes again."""
    rows = [(*pair, digest) for pair, digest in found.items()]
    db.executemany("DELETE FROM changed_turns WHERE fact_id = ? AND turn_key = ? AND digest IS NOT ?", rows)
    changed = [row for row in rows if row[2]]
    db.executemany("INSERT OR IGNORE INTO changed_turns (fact_id, turn_key, digest) VALUES (?, ?, ?)", changed)
