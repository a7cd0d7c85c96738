"""Erasing from the store, and from the files beside it."""

import json
import re
import sqlite3
from collections.abc import Collection
from contextlib import suppress
from datetime import date
from pathlib import Path

from extractor.collect import clean_text
from extractor.collect.transcripts import Transcripts
from extractor.core import files
from extractor.core.errors import ExtractorError
from extractor.core.records import MIN_SESSION_PREFIX, Citation
from extractor.core.workspace import Workspace
from extractor.jobs.forget.reach import Reach, cites
from extractor.jobs.forget.traces import Traces, content_words
from extractor.llm import answers
from extractor.llm.protocol import Answer
from extractor.memory import erasure, learned_file, offers, store, word_index
from extractor.memory.editor import Editor
from extractor.memory.markdown.lines import visible_text
from extractor.propose import requests
from extractor.propose.requests import interpret
from extractor.verify import judge

_CLAUSE_END = re.compile(r"(?<=[.!?;])\s+|(?<=[。！？；])|\n|,\s+(?=and\b|but\b)")

_BY_LINE = (".md", ".log", ".txt", ".jsonl")
_ENTRY_START = re.compile(r"(?<=\n)(?! )")  # an indented line belongs to the one above


def erase(editor: Editor, reach: Reach) -> None:
    """Call it inside a change to the memory, and `compact` after that."""
    db = editor.db
    _bring_back_parts(editor, reach)
    erasure.erase(editor, reach.facts)
    _erase_quotes(db, reach)
    _erase_turns(db, reach)
    _erase_answers(db, reach)
    erasure.erase_rows_about(db, reach.facts)
    _erase_mentions(db, reach)
    _keep_out(db, reach)
    word_index.purge(db)


def compact(db: sqlite3.Connection, workspace: Workspace) -> None:
    """Deleted rows are overwritten, but older copies of them stay in the log and in pages that were split."""
    _drop_applied_answers(db)
    db.execute("VACUUM")
    if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        raise ExtractorError(
            f"Another program is reading {workspace.store}, so the erased text is still in that file's log. "
            "Close the program, then run the same `extractor forget` again."
        )


def _bring_back_parts(editor: Editor, reach: Reach) -> None:
    """What another session said gets its own line back when the merged line that stood for it goes."""
    merged = store.merged(editor.db)
    for part in (part for part, heir in merged.items() if heir in reach.facts and part not in reach.facts):
        heir = reach.facts.get(store.last_heir(part, merged))
        if heir and heir.status in store.IN_FILE:
            fields = {name: getattr(heir, name) for name in ("status", "superseded_on", "superseded_by")}
            editor.revise("restore", part, fields)


def _erase_quotes(db: sqlite3.Connection, reach: Reach) -> None:
    for quote in store.quotes_of_turns(db, reach.turns):
        if quote.session == reach.session:
            erasure.erase_quote(db, quote)
        else:
            erasure.cut_quote(db, quote, _own_clauses(db, quote, reach))


def _own_clauses(db: sqlite3.Connection, quote: store.Quote, reach: Reach) -> list[str]:
    """Those that are only about the fact that stays."""
    fact = store.get(db, quote.fact_id)
    stated, value = (set(content_words(text)) for text in ((fact.statement, fact.object) if fact else ("", "")))
    return [
        clause
        for clause in _CLAUSE_END.split(quote.text)
        if value.intersection(content_words(clause))
        and reach.traces.values_in(clause) <= stated
        and not reach.traces.are_in(clause)
    ]


def _erase_turns(db: sqlite3.Connection, reach: Reach) -> None:
    keys = (json.dumps([*reach.turns]),)
    db.execute(f"DELETE FROM turns WHERE key {store.AMONG}", keys)
    db.execute(f"DELETE FROM progress WHERE state != 'done' AND key {store.AMONG}", keys)
    db.execute("DELETE FROM turns WHERE copy IN (SELECT id FROM copies WHERE session = ?)", (reach.session,))
    query = f"SELECT rowid, excerpts FROM turns WHERE excerpts NOT NULL AND key {store.AMONG}"
    for row, excerpts in db.execute(query, (json.dumps([*reach.excerpts]),)).fetchall():
        left = [(kind, reach.traces.without(text)) for kind, text in json.loads(excerpts)]
        db.execute("UPDATE turns SET excerpts = ? WHERE rowid = ?", (json.dumps(left), row))


def _erase_answers(db: sqlite3.Connection, reach: Reach) -> None:
    """An answer that waits was paid for, so its other facts stay, and so do the judge's verdicts on them."""
    _drop_applied_answers(db)
    for (purpose,) in db.execute("SELECT DISTINCT purpose FROM answers").fetchall():
        for answer in answers.unapplied(db, purpose):
            whole = answer.text + json.dumps(answer.note)
            named = any(id in whole for id in reach.facts)
            if not (named or reach.traces.are_in(answer.text) or reach.turns.keys() & answer.covers):
                continue
            if purpose == requests.PURPOSE:
                kept = [fact for fact in interpret(answer).facts if _may_stay(fact, reach)]
                _reword(db, answer, {"facts": kept})
            elif purpose == judge.PURPOSE:
                _reword(db, answer, {"verdicts": _bare_verdicts(answer)})
            else:
                db.execute("DELETE FROM answers WHERE id = ?", (answer.id,))


def _reword(db: sqlite3.Connection, answer: Answer, content: object) -> None:
    db.execute("UPDATE answers SET text = ? WHERE id = ?", (json.dumps(content), answer.id))


def _bare_verdicts(answer: Answer) -> list[dict[str, object]]:
    """Only labels and fixed words, since a reason may quote any turn. One on a forgotten candidate comes to nothing."""
    from extractor.verify.model_judge import read_answer

    labels = answer.note["labels"]
    return [
        {
            **{name: getattr(verdict, name) for name in ("support", "lasting", "basis", "rule")},
            "fact": labels[id],
            "reason": erasure.MARK,
            "same": [labels[other] for other in (*verdict.related("same"), *verdict.related("maybe replaces"))],
            "replaces": [labels[other] for other, relation in verdict.relations.items() if "replaces" in relation],
        }
        for id, verdict in read_answer(answer).verdicts.items()
    ]


def _drop_applied_answers(db: sqlite3.Connection) -> None:
    """All of them, since nothing reads one again."""
    db.execute("DELETE FROM answers WHERE applied_at NOT NULL")


def _may_stay(candidate: object, reach: Reach) -> bool:
    if isinstance(candidate, dict) and not reach.traces.are_in(json.dumps(candidate)):
        with suppress(ValueError):
            citation = Citation.parse(str(candidate.get("source")))
            return not any(cites(citation, source) for source in reach.turns.values())
    return False


def _erase_mentions(db: sqlite3.Connection, reach: Reach) -> None:
    """Text that no id leads to."""
    erasure.erase_mentions(
        db,
        reach.traces.are_in,
        lambda source: _names_a_session(source, reach),
        reach.turns,
        whole_session=bool(reach.session),
        sparing={fact.id for fact in reach.similar},
    )
    db.create_function("tells", 1, reach.traces.are_in)
    db.execute("UPDATE progress SET reason = ? WHERE reason NOT NULL AND tells(reason)", (erasure.MARK,))
    db.execute(
        "UPDATE runs SET errors = json_array(?1), not_activity_reason = iif(not_activity_reason IS NULL, NULL, ?1) "
        "WHERE tells(json_array(errors, not_activity_reason))",
        (erasure.MARK,),
    )


def _names_a_session(source: str, reach: Reach) -> bool:
    """In full, or by the start of its id."""
    given = source.removeprefix("[").rpartition(":")[0] or source
    is_prefix = len(given) >= MIN_SESSION_PREFIX
    return any(each in source or (is_prefix and each.startswith(given)) for each in reach.sessions)


def _keep_out(db: sqlite3.Connection, reach: Reach) -> None:
    """Arms the triggers in unwanted.sql."""
    named = [("turn", key) for key in reach.turns] + [("session", reach.session)] * bool(reach.session)
    lines = [(each.session, *lines) for each in reach.citations for lines in each.ranges]
    db.executemany("INSERT OR IGNORE INTO forgotten VALUES (?, ?)", named)
    db.executemany("INSERT OR IGNORE INTO forgotten_lines VALUES (?, ?, ?)", lines)
    db.executemany("INSERT OR IGNORE INTO forgotten_excerpts VALUES (?)", zip(reach.excerpts))
    db.executemany("INSERT OR IGNORE INTO sessions_with_gaps VALUES (?)", zip(reach.sessions))


# The files. All are made from the store, so they can go before it changes, and again after.


def sweep(workspace: Workspace, db: sqlite3.Connection, ids: Collection[str], traces: Traces) -> None:
    """The caller holds the write lock, so no draft of learned.md is in use."""
    learned_file.discard_old_files(workspace)
    for path in learned_file.late_saves(workspace):
        _sweep_version(path, traces)
    _rewrite_clean_text(workspace, db, traces)
    for path in (workspace.learned.resolve(), workspace.instincts.resolve()):
        for draft in path.parent.glob(f".{path.name}.*.tmp"):
            draft.unlink(missing_ok=True)
    store = {workspace.store.name + ending for ending in ("", "-wal", "-shm")}
    for path in workspace.private.rglob("*"):
        if path.parent == offers.folder(workspace):  # ids alone, by which a session learns that its fact has gone
            continue
        # Closing any handle on the store or on a lock would release this process's hold on it.
        if path.is_file() and not path.is_symlink() and path.name not in store and path.suffix != ".lock":
            _sweep_report(path, ids, traces)


def lines_left(workspace: Workspace, traces: Traces) -> list[int]:
    """The numbers of the lines of learned.md that still have the words. They are the user's to delete."""
    document = learned_file.parse(workspace.learned, learned_file.read(workspace.learned))
    numbered = zip(document.line_numbers(), document.lines, strict=True)
    return [number for number, line in numbered if traces.are_in(line)]


def _rewrite_clean_text(workspace: Workspace, db: sqlite3.Connection, traces: Traces) -> None:
    days = [date.fromisoformat(day) for (day,) in db.execute("SELECT day FROM clean_texts")]
    for day in days:
        keys = clean_text.last_written(db, day)
        turns = Transcripts(workspace, db).turns(keys)
        written = _text_of(workspace.clean_text_folder / f"{day}.txt")  # a turn may have been edited since
        if not turns:
            clean_text.remove(workspace, db, day)
        elif len(turns) < len(keys) or traces.are_in(written):
            clean_text.write(workspace, db, day, turns)
    accounted_for = {f"{day}.txt" for day in days}
    for path in workspace.clean_text_folder.glob("*????-??-??.txt*"):
        if path.name not in accounted_for:
            path.unlink(missing_ok=True)


def _sweep_version(path: Path, traces: Traces) -> None:
    """A version of learned.md is as an editor saved it: in any encoding, and perhaps with wrapped lines."""
    document = learned_file.parse(path, path.read_bytes())
    if telling := [index for index, line in enumerate(document.lines) if traces.are_in(visible_text(line))]:
        document.delete(telling)
        files.replace_file(path, document.to_bytes())


def _sweep_report(path: Path, ids: Collection[str], traces: Traces) -> None:
    """A map or a log loses lines. A page, a draft or a copy of the store cannot be mended, and goes whole."""
    if path.suffix == ".tmp":
        path.unlink(missing_ok=True)
        return
    text = _text_of(path)

    def is_clean(part: str) -> bool:
        return not any(id in part for id in ids) and not traces.are_in(part)

    if path.suffix in _BY_LINE:
        if (left := "".join(filter(is_clean, _ENTRY_START.split(text)))) != text:
            files.replace_file(path, left.encode())
    elif path.suffix == ".html" or not is_clean(text):
        path.unlink(missing_ok=True)


def _text_of(path: Path) -> str:
    return (files.read_if_present(path) or b"").decode(errors="replace")
