"""What an earlier release stored is redacted again, once, by today's rules. A crash only makes it start over."""

import json
import logging
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import date
from itertools import groupby
from typing import Any, get_args

from extractor.collect.conversation import off_record
from extractor.collect.conversation.off_record import private_spans, without_private
from extractor.collect.redact import SessionSecrets, redact, secret_spans
from extractor.collect.skips import UNDATED
from extractor.core import files, forgotten, runs
from extractor.core.records import REDACTED, Fact, Status
from extractor.core.terminal import count
from extractor.core.workspace import Workspace
from extractor.memory import changes, erasure, learned_file, store
from extractor.memory.difference import without_secrets
from extractor.memory.editor import Editor
from extractor.memory.markdown import lines
from extractor.memory.markdown.escaping import escape

log = logging.getLogger(__name__)

COMMAND = "redact"
_PLAIN_COLUMNS = {"evidence": ["quote"], "review": ["reason"], "progress": ["reason"], "rejections": ["reason"]}
_JSON_COLUMNS = {"turns": ["excerpts"], "answers": ["text"], "runs": ["errors"], "review_steps": ["fields"]}

Scrub = Callable[[str], str]


def redact_store(db: sqlite3.Connection) -> None:
    """Call it in a transaction, with the write lock held."""
    secrets = SessionSecrets()
    _redact_turns(db, secrets)

    def scrub(text: str) -> str:
        return secrets.without_echoes(redact(without_private(text)))

    _redact_facts(db, secrets)
    _rewrite(db, {"turns": ["text"]}, secrets.without_echoes)
    _rewrite(db, _PLAIN_COLUMNS, scrub)
    _rewrite(db, _JSON_COLUMNS, lambda text: _in_json(text, scrub))
    for number, *parts in db.execute("SELECT rowid, subject, predicate, object FROM rejections").fetchall():
        if scrub(" ".join(parts)) != " ".join(parts):
            db.execute(
                "UPDATE rejections SET subject = ?1, predicate = ?1, object = ?1 WHERE rowid = ?2", (REDACTED, number)
            )
    db.execute("INSERT INTO fact_words (fact_words) VALUES ('rebuild')")


def finish(workspace: Workspace, db: sqlite3.Connection, *, dry_run: bool) -> None:
    """Call it once learned.md has followed. It leaves no older form of the text in any file of ours."""
    if not dry_run:
        forgotten.save(workspace, db, erasure.forgotten_ids(db))
        if runs.history(db, COMMAND, 1):
            learned_file.discard_old_files(workspace)
        _rewrite_files(workspace, db)
        with suppress(sqlite3.OperationalError):  # it takes room for a copy, and deleted rows are overwritten anyway
            db.execute("VACUUM")
    db.execute("DELETE FROM read_by_old_rules")
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _redact_turns(db: sqlite3.Connection, secrets: SessionSecrets) -> None:
    """A turn that waits for extraction may have outlived its transcript, so reading that again is not enough."""
    for (copy,) in db.execute("SELECT DISTINCT copy FROM turns").fetchall():
        rows = db.execute("SELECT key, role, at, day, text FROM turns WHERE copy = ? ORDER BY line", (copy,)).fetchall()
        before = ""
        for key, role, _, _, text in rows:
            redacted, before = secrets.redact(without_private(text), "" if role == "assistant" else before), text
            if redacted != text:
                db.execute("UPDATE turns SET text = ? WHERE key = ? AND copy = ?", (redacted, key, copy))
        hidden = list(zip(_off_the_record(rows)))
        db.executemany("DELETE FROM turns WHERE key = ?", hidden)
        db.executemany("INSERT OR IGNORE INTO withdrawn_turns VALUES (?)", hidden)


def _off_the_record(rows: list[sqlite3.Row]) -> list[str]:
    """The keys of a session's turns that were asked to stay out, in words that were not understood then."""
    exchanges: list[list[sqlite3.Row]] = []
    for row in rows:
        exchanges += [[]] if row["role"] != "assistant" or not exchanges else []
        exchanges[-1].append(row)
    hidden: set[int] = set()
    asked_on, last_at, talk_began = UNDATED, 0, 0
    for number, (prompt, *_) in enumerate(exchanges):
        reach = off_record.reach(prompt["text"]) if prompt["role"] != "assistant" else None
        asked_on = asked_on if off_record.goes_on(asked_on, last_at, prompt["day"], prompt["at"]) else UNDATED
        talk_began, last_at = number if prompt["at"] - last_at >= off_record.PAUSE else talk_began, prompt["at"]
        first = number
        if prompt["role"] == "user" and reach:
            asked_on = {"back": UNDATED, "onward": prompt["day"], "talk": prompt["day"]}.get(reach, asked_on)
            first = {"last": max(number - 1, 0), "talk": talk_began}.get(reach, number)
        if reach not in (None, "back") or asked_on != UNDATED:
            hidden.update(range(first, number + 1))
    return [row["key"] for number in hidden for row in exchanges[number]]


def _redact_facts(db: sqlite3.Connection, secrets: SessionSecrets) -> None:
    """A line that we wrote loses its secret. One that the user wrote stays as it is in their file."""
    facts = store.facts(db, statuses=get_args(Status))
    wordings = sorted((each for each in (*facts, *erasure.former_wordings(db)) if _values(each)), key=lambda f: f.id)
    if not wordings:
        return
    editor = Editor(db, runs.start(db, COMMAND))
    for fact in filter(_values, facts):
        public: dict[str, Any] = {
            name: getattr(fact, name) and without_private(getattr(fact, name)) for name in lines.WORDS
        }
        redacted, line = without_secrets(replace(fact, **public)), store.line(db, fact.id)
        line = line if fact.origin == "user" else lines.amend(line, fact, redacted)
        editor.revise(COMMAND, fact.id, {name: getattr(redacted, name) for name in lines.WORDS}, line)
        secrets.redact(fact.statement)
    for id, its_wordings in groupby(wordings, key=lambda fact: fact.id):
        _redact_history(db, id, list(its_wordings))
    changes.mark_undone(db, editor.run, through=changes.latest(db), by=editor.run)  # so that undo passes over it
    runs.finish(db, editor.run, "complete")
    ids = list(dict.fromkeys(fact.id for fact in wordings))
    log.warning(
        "Redacted a secret that the last release had missed in %s: %s. A model may have been sent it, so change it.",
        count(len(ids), "fact"),
        ", ".join(ids),
    )


def _redact_history(db: sqlite3.Connection, id: str, wordings: list[Fact]) -> None:
    values = sorted({value for fact in wordings for value in _values(fact)}, key=len, reverse=True)
    is_the_users = any(fact.origin == "user" for fact in wordings)  # then undo must give their line back as it was
    for number, *sides in db.execute("SELECT number, before, after FROM changes WHERE id = ?", (id,)).fetchall():
        for side, written in zip(("before", "after"), sides, strict=True):
            columns = json.loads(written or "{}")
            for name in columns.keys() & {*lines.WORDS, *(() if is_the_users else ["line"])}:
                for value in values:
                    old, new = (
                        json.dumps(escape(each))[1:-1] if name == "line" else each for each in (value, REDACTED)
                    )
                    columns[name] = columns[name] and columns[name].replace(old, new)
            if columns:
                db.execute(
                    f"UPDATE changes SET {side} = ? WHERE number = ?", (json.dumps(columns, ensure_ascii=False), number)
                )


def _values(fact: Fact) -> list[str]:
    words = " ".join(getattr(fact, name) or "" for name in lines.WORDS)
    return [words[start:end] for start, end in (*secret_spans(words), *private_spans(words, closed_only=True))]


def _rewrite(db: sqlite3.Connection, columns: dict[str, list[str]], scrub: Scrub) -> None:
    db.create_function("scrubbed", 1, scrub, deterministic=True)
    for table, name in ((table, name) for table, names in columns.items() for name in names):
        db.execute(f"UPDATE {table} SET {name} = scrubbed({name}) WHERE {name} NOT NULL AND {name} != scrubbed({name})")


def _in_json(text: str, scrub: Scrub) -> str:
    """Each string by itself, so that the JSON stays valid. A model's answer may be no JSON."""

    def scrubbed(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: scrubbed(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(scrubbed, value))
        return scrub(value) if isinstance(value, str) else value

    try:
        document = json.loads(text)
        return text if (clean := scrubbed(document)) == document else json.dumps(clean)
    except (ValueError, RecursionError):
        return scrub(text)


def _rewrite_files(workspace: Workspace, db: sqlite3.Connection) -> None:
    from extractor.collect import clean_text
    from extractor.collect.transcripts import Transcripts

    for day in [date.fromisoformat(day) for (day,) in db.execute("SELECT day FROM clean_texts")]:
        turns = Transcripts(workspace, db).turns(clean_text.last_written(db, day))
        if not turns:
            clean_text.remove(workspace, db, day)
        elif files.read_if_present(workspace.clean_text_folder / f"{day}.txt") != clean_text.render(turns).encode():
            clean_text.write(workspace, db, day, turns)
    for path in (*workspace.private.glob("*-map.md"), *workspace.private.glob("*.log")):
        files.replace_file(path, redact(path.read_text("utf-8", "replace")).encode())
    for path in workspace.private.glob("*.html"):  # `metrics` makes its page again
        path.unlink()
