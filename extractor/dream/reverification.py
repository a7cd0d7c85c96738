"""Finds the cited turns that no longer say what their stored quotes say.

Only a cited transcript whose file has changed is read, and into a scratch store, so that old text is not kept again.
"""

import json
import os
import sqlite3
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

from extractor.collect.listing import find_sources
from extractor.collect.transcripts import Transcripts
from extractor.core import clock, database
from extractor.core.words import spans, unicode_form
from extractor.core.workspace import Workspace
from extractor.memory import standings, store

_LARGE_BYTES = 8 * 2**20  # a source of this size, which may grow with every turn, is read once a day at most
_CUT = "…"  # at the ends of a quote that is only part of its turn
_GONE = "gone"


def compare_cited_turns(workspace: Workspace, db: sqlite3.Connection, today: date) -> None:
    """Brings the table `changed_turns` up to date."""
    copies = db.execute(
        f"""SELECT session, sources.id, path, compared.stamp, compared.day FROM copies
            JOIN sources ON sources.id = copies.source
            LEFT JOIN compared_sources compared ON compared.source = sources.id
            WHERE session {store.AMONG}""",
        (json.dumps([*store.quoted_sessions(db)]),),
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
    cited = store.quotes_of_sessions(db, sessions)
    whole = {session for session, own in sessions.items() if own <= stamps.keys()}
    found = _compare(_reading_only(workspace, set().union(*sessions.values()) & stamps.keys()), cited, whole)
    if found is not None:
        with database.transaction(db):
            standings.note_changed_turns(db, found)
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
    workspace: Workspace, cited: list[store.Quote], whole: Collection[str]
) -> dict[tuple[str, str], str | None] | None:
    """For each fact and turn, None if the turn is as quoted, else a digest of what it says now.

    A turn that is missing has changed only if its session is still there, in every copy that it had (`whole`).
    """
    first = date.fromisoformat(min(quote.at for quote in cited)[:10]) - timedelta(days=1)
    with _scratch_store(workspace) as scratch:
        transcripts = Transcripts(workspace, scratch)
        # A turn with no timestamp takes its file's, which may be as late as today.
        if transcripts.scan(first, clock.today(workspace.settings.timezone) + timedelta(days=1)).errors:
            return None  # `extract` reports what cannot be read, and the next dream tries again
        texts = {turn.key: turn.text for turn in transcripts.turns(quote.turn_key for quote in cited)}
        present = {session for (session,) in scratch.execute("SELECT session FROM copies JOIN turns ON copy = id")}
    found: dict[tuple[str, str], str | None] = {}
    for quote in (quote for quote in cited if quote.is_verbatim):
        if (text := texts.get(quote.turn_key)) is not None:
            found[quote.fact_id, quote.turn_key] = None if _still_says(text, quote.text) else store.short_hash(text)
        elif quote.session in present and quote.session in whole:
            found[quote.fact_id, quote.turn_key] = _GONE
    return found


@contextmanager
def _scratch_store(workspace: Workspace) -> Iterator[sqlite3.Connection]:
    with tempfile.TemporaryDirectory() as empty:
        scratch = database.connect_to_copy(replace(workspace, root=Path(empty)))
    with closing(scratch):
        yield scratch


def _still_says(text: str, quote: str) -> bool:
    now, then = _wording(text), _wording(quote)
    return then in now if quote.startswith(_CUT) or quote.endswith(_CUT) else then == now


def _wording(text: str) -> str:
    """Without its punctuation and spacing."""
    text = unicode_form("NFKC", text)
    return " ".join(text[start:end] for start, end in spans(text))
